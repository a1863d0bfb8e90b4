package engine

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// instance is a running node; it is the node's Host.
type instance struct {
	engine   *Engine
	receiver node.Receiver
	wires    [][]*instance
	closed   bool
	runaways int // the latest messages in a row whose code had to be stopped
	load
	counters

	saved       *flow.Node
	credentials map[string]any
	info        node.Info
	scope       *scope
	logger      func() *slog.Logger

	finish              func() (node.Node, error) // of a node that has been prepared
	impl                node.Node
	failure             error // why the node did not start
	building            bool
	hasStatus           bool
	leaving             bool // a deploy or a stop is about to close the node
	removed, restarting bool // why it is leaving; neither if the flow is stopping
	closing             bool
	soon                []func()
	holds               map[*hold]bool

	uses        []string    // the ids that the node depends on
	users       []*instance // of a config node that is on no tab
	watches     []node.Watch
	completions []*instance // the nodes that watch this one complete
}

func (e *Engine) newInstance(saved *flow.Node) *instance {
	in := saved.Scope.Flow()
	n := &instance{engine: e, saved: saved, credentials: e.credentials[saved.SavedID()], scope: e.scopeOf(saved.Scope)}
	n.guarded, n.highWater = cycleLimit, highWater
	n.info = node.Info{ID: saved.ID, Type: saved.Type, Name: saved.Name, Flow: in.ID, Path: in.Path + "/" + saved.SavedID(), Alias: saved.Alias}
	if name, ok := n.substitute(saved.Name).(string); ok {
		n.info.Name = name
	}
	n.logger = sync.OnceValue(func() *slog.Logger {
		return e.options.Logger.With("type", n.info.Type, "node", n.info)
	})
	return n
}

// build makes the node, unless another already needed it as its config.
func (n *instance) build() {
	if n.impl != nil {
		return
	}
	n.building = true
	t, known := n.engine.typeOf(n.saved)
	defer func() {
		if cause := recover(); cause != nil {
			n.failure = panicError(n.Logger(), cause)
		}
		switch n.building = false; {
		case !known:
			n.Logger().Warn(n.failure.Error())
			n.Status(node.Status{Fill: "red", Shape: "ring", Text: "unknown type"})
		case n.failure != nil:
			n.Error(n.failure, nil)
			n.Status(node.Status{Fill: "red", Shape: "ring", Text: "not started"})
		}
		if n.failure != nil {
			n.impl = node.ReceiverFunc(func(*message.Object) error { return n.failure })
		} else if n.impl == nil {
			n.impl = struct{}{}
		}
		n.receiver, _ = n.impl.(node.Receiver)
		if trace, receiver := n.engine.options.Trace, n.receiver; trace != nil && receiver != nil {
			n.receiver = node.ReceiverFunc(func(msg *message.Object) error {
				trace(n.info, msg)
				return receiver.Receive(msg)
			})
		}
	}()
	if finish := n.finish; finish != nil {
		n.finish = nil
		n.impl, n.failure = finish()
	} else if known {
		n.impl, n.failure = t.New(n)
	} else {
		n.failure = fmt.Errorf("the node type %q is unknown", n.info.Type)
	}
}

func (n *instance) Info() node.Info       { return n.info }
func (n *instance) Realm() *message.Realm { return n.engine.realm }
func (n *instance) Logger() *slog.Logger  { return n.logger() }
func (n *instance) Restarting() bool      { return n.restarting }
func (n *instance) Manual() bool          { return n.engine.options.Manual }

func (n *instance) Decode(into any) error {
	if err := flow.Decode(n.substitute(n.saved.Fields), into); err != nil {
		return fmt.Errorf("invalid settings: %w", err)
	}
	return nil
}

func (n *instance) Credentials(into any) error {
	if flow.Decode(n.substitute(n.credentials), into) != nil {
		return errors.New("invalid credentials") // the decoder's error would quote them
	}
	return nil
}

func (n *instance) substitute(saved any) any {
	return flow.Substitute(saved, func(name string) (any, bool) {
		v := n.Env(name)
		return message.Export(v), !message.IsUndefined(v)
	})
}

func (n *instance) Peer(id string) (node.Node, error) {
	if !slices.Contains(n.uses, id) {
		n.uses = append(n.uses, id)
	}
	peer := n.engine.nodes[id]
	switch {
	case peer == nil:
		return nil, fmt.Errorf("no enabled node has the id %q", id)
	case peer.building:
		return nil, fmt.Errorf("config node %s depends on itself", peer.info.Label())
	}
	if peer.build(); peer.failure != nil {
		return nil, peer.failure
	}
	return peer.impl, nil
}

func (n *instance) Shared(key any, create func() any) any {
	value, exists := n.engine.shared[key]
	if !exists && create != nil {
		value = create()
		n.engine.shared[key] = value
		if closer, ok := value.(io.Closer); ok {
			n.engine.closers = append(n.engine.closers, closer)
		}
	}
	return value
}

// receive hands msg to the node.
func (n *instance) receive(msg *message.Object) {
	if n.receiver == nil {
		return
	}
	defer n.recoverFrom(msg)
	switch err := n.receiver.Receive(msg); {
	case err == nil:
		n.complete(msg)
	case !errors.Is(err, node.ErrLater):
		n.Error(err, msg)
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
	err := panicError(n.Logger(), cause)
	// The message may be what cannot be cloned for a catch node, and a thrown
	// value what cannot be printed.
	defer func() {
		if again := recover(); again != nil {
			n.Error(fmt.Errorf("the error could not be reported: %v", panicError(n.Logger(), again)), nil) //nolint:errorlint // %v survives a panic in Error
		}
	}()
	n.Error(err, msg)
}

func panicError(logger *slog.Logger, cause any) error {
	switch cause := cause.(type) {
	case runtime.Error:
	case error:
		return cause
	case message.Value:
		return &message.Thrown{Value: cause}
	}
	logger.Error("internal error; please report it", "panic", cause, "stack", string(debug.Stack()))
	return fmt.Errorf("internal error: %v", cause)
}
