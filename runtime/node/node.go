// Package node is the API that every node is written against. A node gets a
// [Host] when it is made and does everything through it. Unless a method says
// otherwise, nodes and hosts are used only on the engine's loop, which must
// never wait for a disk, a socket or a database.
package node

import (
	"errors"

	"duckflow/runtime/message"
)

// Type declares a kind of node.
type Type struct {
	// Name is the type as flows save it.
	Name string
	// Config marks a node that lives off the canvas and serves others.
	Config bool
	// Network marks a node that can reach other machines or devices. `duckflow
	// test` replaces it with an inert one.
	Network bool
	// KeepsEmptyName makes a name saved as "" appear as "", not undefined, in
	// errors, statuses and NR_NODE_NAME, as it does for a few types in Node-RED.
	KeepsEmptyName bool
	// Credentials lists the secret fields, which are stored apart from the flow.
	Credentials []Credential
	// New makes one node. It reads its settings with [Host.Decode]. It opens
	// nothing, unless it has made sure that this is no [Inspection].
	New func(Host) (Node, error)
	// Prepare, if set, is New in two steps, for a type that has work for another
	// core. A deploy prepares all such nodes before it makes any.
	Prepare func(Host) (finish func() (Node, error))
}

// Inspection is a service of an engine that makes nodes only to check their settings.
type Inspection bool

// Credential declares a field that a node reads with [Host.Credentials].
type Credential struct {
	Name string
	// Password keeps the value from being shown again in the editor.
	Password bool
}

// Node is a running node. It implements whichever of [Receiver], [Starter],
// [Stopper], [Closer], [Button] and [Toggle] it needs.
type Node any

// Receiver is a node with an input.
type Receiver interface {
	// Receive handles msg. Returning nil completes the message, and an error
	// fails it, which a catch node can see; [ErrLater] does neither.
	Receive(msg *message.Object) error
}

// ErrLater is returned by a Receiver that will call [Host.Done] itself, or
// that never completes its messages.
var ErrLater = errors.New("the node completes the message later")

// Starter is called once every node of the deploy exists. Sources start here.
type Starter interface{ Start() }

// Stopper is called before the flow drains: a source stops taking input.
type Stopper interface{ Stop() }

// Closer is called after the flow has drained or run out of time to. It
// cancels what is still running; the engine cancels the node's timers and
// waits for its [Work], including any begun here. Config nodes close last.
type Closer interface {
	// Close is told whether a deploy deleted or disabled the node. If not, it
	// is being restarted, or the whole flow is stopping; see [Host.Restarting].
	Close(removed bool)
}

// Rewirer is a node that stays through a deploy and needs to know its wires.
type Rewirer interface{ Rewire(wires [][]string) }

// Neighbours is what a [Host] offers a node that runs in another process.
type Neighbours interface {
	// NativeConfig returns, for reading its settings, the host of a built-in config node, or nil.
	NativeConfig(id string) Host
}

// Button is a node that can be fired by hand or by `run --once`.
type Button interface {
	// Press fires the node. body is what the editor posted, or nil.
	Press(body *message.Object)
}

// Toggle is a node that the editor turns on and off without a deploy.
type Toggle interface{ SetActive(active bool) }

// ReceiverFunc makes a node of a function.
type ReceiverFunc func(msg *message.Object) error

// Receive calls f.
func (f ReceiverFunc) Receive(msg *message.Object) error { return f(msg) }

// Coded is an error with a code, which a catch node shows as msg.error.code.
type Coded interface {
	error
	Code() string
}
