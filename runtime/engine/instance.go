package engine

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// instance is a running node; it is the node's Host.
type instance struct {
	engine *Engine
	saved  *flow.Node
	info   node.Info
	scope  *scope
	logger func() *slog.Logger

	impl     node.Node
	receiver node.Receiver
	failure  error // why there is no impl
	soon     []func()
	building bool
	closed   bool

	wires       [][]*instance
	forwards    []*instance
	downstream  map[*instance]bool
	completions []*instance // the nodes that watch this one complete

	backlog   int
	work      int
	pauses    int
	congested bool
}

func (e *Engine) newInstance(saved *flow.Node) *instance {
	flowID := saved.Scope.Flow().ID
	n := &instance{engine: e, saved: saved, scope: e.scopeOf(saved.Scope)}
	n.info = node.Info{ID: saved.ID, Type: saved.Type, Name: saved.Name, Flow: flowID, Path: flowID + "/" + saved.ID}
	n.logger = sync.OnceValue(func() *slog.Logger {
		return e.options.Logger.With("type", n.info.Type, "node", n.info.Label())
	})
	return n
}

func (n *instance) Info() node.Info       { return n.info }
func (n *instance) Realm() *message.Realm { return n.engine.realm }
func (n *instance) Logger() *slog.Logger  { return n.logger() }
func (n *instance) Manual() bool          { return n.engine.options.Manual }

func (n *instance) Decode(into any) error {
	fields := flow.Substitute(n.saved.Fields, func(name string) (any, bool) {
		v := n.Env(name)
		return v.Export(), !message.IsUndefined(v)
	})
	if err := flow.Decode(fields, into); err != nil {
		return fmt.Errorf("invalid settings: %w", err)
	}
	return nil
}

func (n *instance) Peer(id string) (node.Node, error) {
	peer := n.engine.nodes[id]
	switch {
	case peer == nil:
		return nil, fmt.Errorf("no enabled node has the id %q", id)
	case peer.building:
		return nil, fmt.Errorf("config node %s depends on itself", peer.info.Label())
	}
	peer.build()
	return peer.impl, peer.failure
}

func (n *instance) Shared(key any, create func() any) any {
	value, exists := n.engine.shared[key]
	if !exists && create != nil {
		value = create()
		n.engine.shared[key] = value
	}
	return value
}

// receive hands msg to the node. A node that could not start fails each message.
func (n *instance) receive(msg *message.Object) {
	defer n.recoverFrom(msg)
	switch {
	case n.closed:
	case n.failure != nil:
		n.Error(n.failure, msg)
	case n.receiver != nil:
		if err := n.receiver.Receive(msg); !errors.Is(err, node.ErrLater) {
			n.Done(msg, err)
		}
	}
}

// guard runs a node's callback so that a panic is only that node's error.
func (n *instance) guard(f func()) {
	defer n.recoverFrom(nil)
	f()
}

func (n *instance) recoverFrom(msg *message.Object) {
	cause := recover()
	if cause == nil {
		return
	}
	err := n.panicError(cause)
	// The message itself may be what cannot be handled, or cloned for a catch node.
	defer func() {
		if recover() != nil {
			n.Error(err, nil)
		}
	}()
	n.Error(err, msg)
}

func (n *instance) panicError(cause any) error {
	switch cause := cause.(type) {
	case runtime.Error:
	case error:
		return cause
	case message.Value:
		return &message.Thrown{Value: cause}
	}
	n.Logger().Error("internal error; please report it", "panic", cause, "stack", string(debug.Stack()))
	return fmt.Errorf("internal error: %v", cause)
}
