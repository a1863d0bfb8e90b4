package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"duckflow/runtime/message"
)

// Info identifies a node. It may be read on any goroutine.
type Info struct {
	ID, Type, Name string
	// Flow is the id of the tab or subflow instance that holds the node.
	Flow string
	// Path is the ids from the tab down to the node, joined by slashes.
	Path string
	// Alias is the id that a node in a subflow has in the subflow's definition.
	Alias string
}

// Label is the node's name or, if it has none, its id.
func (i Info) Label() string {
	if i.Name != "" {
		return i.Name
	}
	return i.ID
}

// Host is a node's view of the engine.
type Host interface {
	Environment
	Wires
	Reports
	Scheduler
	Receipts

	Info() Info
	// Decode fills a struct from the node's saved fields, by json tag, after
	// ${ENV} substitution. Absent fields keep their values, so set defaults
	// first. Numbers and booleans saved as strings are converted, and an empty
	// string leaves a number or boolean as it was.
	Decode(into any) error
	// Credentials is Decode for the node's credentials.
	Credentials(into any) error
	// Manual reports that the flow is run by `run --once` or a test, so a
	// [Button] must fire only when pressed.
	Manual() bool
	// Restarting reports, from Stop on, that a deploy is about to make the node
	// anew. What it keeps in [Shared] for its successor it should otherwise release.
	Restarting() bool
	// Peer returns the running node with the given id; see [ConfigNode].
	Peer(id string) (Node, error)
	// Shared returns the engine-wide value stored under key; see [Shared].
	Shared(key any, create func() any) any
}

// Environment is what a node's properties and expressions can refer to.
type Environment interface {
	Realm() *message.Realm
	// Env returns an environment variable as the node sees it, or undefined.
	Env(name string) message.Value
	Context(scope ContextScope) Context
	// Now is the engine's clock, which tests replace with a virtual one.
	Now() time.Time
}

// Wires sends messages. A send never blocks. Every recipient but the first
// gets a clone, and the sender must not change a message it has sent.
type Wires interface {
	// Send sends msg from the first output.
	Send(msg *message.Object)
	// SendTo sends msg from one output, counted from 0.
	SendTo(output int, msg *message.Object)
	// SendAll sends messages from several outputs at once; nil is skipped.
	SendAll(outputs [][]*message.Object)
	// Forward queues msg for the node with the given id, as if wired to it,
	// and reports whether that node is running.
	Forward(id string, msg *message.Object) bool
	// Hand is Forward without the queue: the node has msg before Hand returns.
	Hand(id string, msg *message.Object) bool
}

// Reports tells catch, complete and status nodes, the log and the editor what
// a node is doing.
type Reports interface {
	// Done completes a message, or fails it when err is not nil.
	Done(msg *message.Object, err error)
	// Watched reports whether a complete node sees what Done completes. If none
	// does, a node need not keep a message only to complete it later.
	Watched() bool
	// Error offers err to the catch nodes, and logs it if none takes it or msg
	// is nil.
	Error(err error, msg *message.Object)
	// Refuse counts input that the node had no room for, and logs why at most
	// every few seconds. Any goroutine may use it.
	Refuse(why string)
	// Logger names the node in each record. Any goroutine may use it.
	Logger() *slog.Logger
	Status(Status)
	// Progress reports on long work; the last call for it has Finished set.
	Progress(Progress)
	// Debug shows a value in the debug sidebar or on standard output.
	Debug(Debug)
	// Watch makes the node receive the errors, statuses or completions of others.
	Watch(Watch)
}

// Scheduler gives a node timers, and a way to use other goroutines.
type Scheduler interface {
	// After calls f once. The flow is not idle until it has.
	After(d time.Duration, f func()) Timer
	// Every calls f repeatedly, and does not keep `run --once` alive.
	Every(d time.Duration, f func()) Timer
	// Soon calls f after the messages that are queued now, like setImmediate.
	Soon(f func())
	// Begin records work that continues on another goroutine. Until it ends,
	// the flow is not idle and it counts towards the node's backlog.
	Begin() Work
	// Post runs f on the loop. It is for other goroutines only, may block
	// briefly, and reports false if the engine has stopped.
	Post(f func()) bool
	// Congested reports whether a node downstream has too long a backlog.
	Congested() bool
	// WhenClear calls f in a later turn of the loop, once Congested is false.
	WhenClear(f func())
	// Admit is for a source's own goroutine: it waits until Congested is false
	// and then until f has run on the loop.
	Admit(ctx context.Context, f func()) error
}

// Timer is a pending call.
type Timer interface{ Stop() }

// Work is something a node is waiting for; see [Scheduler.Begin].
type Work interface {
	// End calls then, if it is not nil, and ends the work. Call it once, on the loop.
	End(then func())
	// Continue calls f, on the loop, as a part of the work that does not end
	// it: what f sends is covered by the work's receipt; see [Receipts].
	Continue(f func())
}

// ErrStopped is returned for work that arrives after its node or engine stopped.
var ErrStopped = errors.New("the flow has stopped")

// ConfigNode returns the config node with the given id, making it first if need be.
func ConfigNode[T any](h Host, id string) (T, error) {
	peer, err := h.Peer(id)
	config, ok := peer.(T)
	if err == nil && !ok {
		err = fmt.Errorf("node %s is of the wrong type", id)
	}
	return config, err
}

// Shared returns the engine's one value of type T, which create makes on first
// use. With a nil create it returns the zero T unless the engine was given one.
// The value outlives every deploy; if create made it and it is an io.Closer,
// the engine closes it last of all, off the loop.
func Shared[T any](h Host, create func() T) T {
	var build func() any
	if create != nil {
		build = func() any { return create() }
	}
	value, _ := h.Shared(reflect.TypeFor[T](), build).(T)
	return value
}
