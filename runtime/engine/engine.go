// Package engine runs a flow graph. One goroutine, the loop, owns every
// message, all context and the JavaScript runtime; everything else reaches it
// through a bounded channel. The engine names no node type.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"duckflow/runtime/contextstore"
	"duckflow/runtime/flow"
	"duckflow/runtime/js"
	"duckflow/runtime/memory"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Options configure an [Engine].
type Options struct {
	Types    []node.Type
	Logger   *slog.Logger
	Observer Observer
	// Manual keeps inject nodes from firing by themselves.
	Manual bool
	// VirtualTime makes the clock jump to the next timer whenever nothing else
	// is in flight, while a caller waits for the engine.
	VirtualTime bool
	// Epoch is when virtual time starts; zero means now.
	Epoch time.Time
	// LookupEnv reads the process's environment; nil means os.LookupEnv.
	LookupEnv func(name string) (string, bool)
	// Services are what node.Shared returns for their types.
	Services []any
	// Host, if set, may take on a node, whether or not Types has its type.
	Host func(saved *flow.Node, native bool) (node.Type, bool)
	// Trace, if set, is shown each message on the loop just before a node gets it.
	Trace func(to node.Info, msg *message.Object)
	// Context configures the context stores. If one cannot be read, every
	// deploy fails with the reason.
	Context contextstore.Settings
}

// Observer is told, on the loop, what nodes show. It must not keep the values.
type Observer interface {
	Debug(node.Info, node.Debug)
	Status(node.Info, node.Status)
	Progress(node.Info, node.Progress)
}

// Engine runs one deployed graph at a time. Its methods are for any goroutine
// but the loop.
type Engine struct {
	options    Options
	types      map[string]node.Type
	scripts    *js.Runtime
	unreadable error // why the context stores could not be opened
	inbox      chan func()
	stopped    chan struct{}
	deploying  sync.Mutex
	heap       memory.Limit
	uncaught   atomic.Int64
	awaited    atomic.Bool                 // the loop should serve its inbox before the next message
	published  atomic.Pointer[[]*instance] // order, for other goroutines

	// The rest belongs to the loop.
	realm       *message.Realm
	graph       *flow.Graph // the last to be deployed, even if it has been stopped
	credentials flow.Credentials
	nodes       map[string]*instance
	order       []*instance
	scopes      map[scopeKey]*scope
	contexts    *contextstore.Stores
	shared      map[any]any
	closers     []io.Closer
	queue       []delivery
	spare       []delivery
	receipt     *receipt // of the message being handled
	timers      timers
	pressure    pressure
	work        int
	waiters     []waiter
	starting    bool // nodes are being made
	quit        bool
	closeErr    error
}

const inboxSize = 1024

// New starts an engine with no flow. [Engine.Close] ends it.
func New(options Options) *Engine {
	if options.LookupEnv == nil {
		options.LookupEnv = os.LookupEnv
	}
	e := &Engine{
		options: options,
		types:   map[string]node.Type{},
		inbox:   make(chan func(), inboxSize),
		stopped: make(chan struct{}),
		realm:   message.NewRealm(),
		nodes:   map[string]*instance{},
		shared:  map[any]any{},
		timers:  newTimers(options.VirtualTime, options.Epoch),
	}
	e.published.Store(new([]*instance))
	for _, t := range options.Types {
		e.types[t.Name] = t
	}
	for _, given := range options.Services {
		e.shared[reflect.TypeOf(given)] = given
	}
	e.heap = service[memory.Limit](e).OrDefault()
	e.scripts = js.New(e.realm, e.timers.now, service[js.Limits](e))
	e.shared[reflect.TypeOf(e.scripts)] = e.scripts
	e.contexts, e.unreadable = contextstore.Open(options.Context, e.realm, options.Logger, func(f func()) bool {
		return e.post(func() { e.scripts.Watch(f) }) // saving runs getters and toJSON
	})
	go func() {
		defer close(e.stopped)
		defer e.scripts.Close()
		e.loop()
		e.closeErr = e.contexts.Close()
	}()
	return e
}

func service[T any](e *Engine) T {
	given, _ := e.shared[reflect.TypeFor[T]()].(T)
	return given
}

// Close stops the flow, as [Engine.Stop] does, saves the context and ends the loop.
func (e *Engine) Close(ctx context.Context) error {
	select {
	case <-e.stopped:
		return nil
	default:
	}
	err := e.Stop(ctx)
	go e.post(func() { e.quit = true })
	select {
	case <-e.stopped:
	case <-time.After(closeTimeout):
		return errors.Join(err, errors.New("the loop is stuck"))
	}
	e.deploying.Lock()
	defer e.deploying.Unlock()
	for _, closer := range slices.Backward(e.closers) {
		err = errors.Join(err, closer.Close())
	}
	e.closers = nil
	return errors.Join(err, e.closeErr)
}

// Do runs f on the loop and waits for it. If ctx ends first, f may still run.
func (e *Engine) Do(ctx context.Context, f func(*message.Realm)) error {
	done := make(chan struct{})
	var failure error
	if err := e.postUnless(ctx, func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				failure = panicError(e.options.Logger, cause)
			}
		}()
		f(e.realm)
	}); err != nil {
		return err
	}
	if err := e.awaitSoon(ctx, done); err != nil {
		return err
	}
	return failure
}

// Deliver queues the messages that build makes for the node with the given id.
func (e *Engine) Deliver(ctx context.Context, id string, build func(*message.Realm) []*message.Object) error {
	return withNode(ctx, e, id, func(n *instance, _ node.Node) {
		for _, msg := range build(e.realm) {
			e.route(nil, n, identified(msg))
		}
	})
}

// Buttons lists the nodes that [Engine.Press] can fire, in file order.
func (e *Engine) Buttons(ctx context.Context) ([]node.Info, error) {
	var buttons []node.Info
	err := e.Do(ctx, func(*message.Realm) {
		for _, n := range e.order {
			if _, ok := n.impl.(node.Button); ok {
				buttons = append(buttons, n.info)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return buttons, nil
}

// Press fires the given buttons in one turn of the loop.
func (e *Engine) Press(ctx context.Context, ids ...string) error {
	return e.Do(ctx, func(*message.Realm) {
		for _, id := range ids {
			if n := e.nodes[id]; n != nil {
				if button, ok := n.impl.(node.Button); ok {
					n.guard(func() { button.Press(nil) })
				}
			}
		}
	})
}

// PressWith fires one button with the body that the editor posted. A body that
// is not a JSON object counts as none. It may return [ErrNoNode].
func (e *Engine) PressWith(ctx context.Context, id string, body []byte) error {
	return withNode(ctx, e, id, func(n *instance, button node.Button) {
		parsed, _ := e.realm.ParseJSON(string(body))
		object, _ := message.AsObject(parsed)
		n.guard(func() { button.Press(object) })
	})
}

// SetActive turns a debug node on or off until it restarts. It may return [ErrNoNode].
func (e *Engine) SetActive(ctx context.Context, id string, active bool) error {
	return withNode(ctx, e, id, func(_ *instance, toggle node.Toggle) { toggle.SetActive(active) })
}

// ErrNoNode reports an id that no running node of the right kind has.
var ErrNoNode = errors.New("no such node is running")

// withNode runs f on the loop if the node is a T.
func withNode[T any](ctx context.Context, e *Engine, id string, f func(*instance, T)) error {
	found := false
	if err := e.Do(ctx, func(*message.Realm) {
		if n := e.nodes[id]; n != nil {
			var impl T
			if impl, found = n.impl.(T); found {
				f(n, impl)
			}
		}
	}); err != nil || found {
		return err
	}
	return fmt.Errorf("%w: %q", ErrNoNode, id)
}

// WaitIdle returns once no message, work or one-shot timer is in flight.
func (e *Engine) WaitIdle(ctx context.Context) error {
	return e.waitUntil(ctx, func() bool { return e.drained() && e.timers.awaited == 0 })
}

// Sleep returns once d has passed on the engine's clock and the flow has drained.
func (e *Engine) Sleep(ctx context.Context, d time.Duration) error {
	woken := false
	e.post(func() { (&instance{engine: e}).After(d, func() { woken = true }) })
	return e.waitUntil(ctx, func() bool { return woken && e.drained() })
}

func (e *Engine) drained() bool {
	return len(e.queue) == 0 && e.work == 0 && len(e.pressure.paused) == 0
}
