package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	// timerGrace is how long a drain waits for timers; a flow that always has
	// one pending would otherwise never stop early.
	timerGrace = 2 * time.Second
	// closeTimeout is how long closing nodes get to cancel and roll back.
	closeTimeout = 15 * time.Second
)

// Missing returns the nodes of graph that the engine cannot run.
func (e *Engine) Missing(graph *flow.Graph) []*flow.Node {
	return slices.DeleteFunc(slices.Clone(graph.Nodes), func(saved *flow.Node) bool {
		_, known := e.typeOf(saved)
		return known
	})
}

// typeOf does not mistake a canvas node for the config node of the same name.
func (e *Engine) typeOf(saved *flow.Node) (node.Type, bool) {
	t, known := e.types[saved.Type]
	return t, known && (!t.Config || !saved.OnCanvas)
}

// Deploy stops the running flow, as [Engine.Stop] does, and starts graph. A
// node that cannot start is logged, and fails the messages that reach it.
func (e *Engine) Deploy(ctx context.Context, graph *flow.Graph) error {
	return errors.Join(e.Stop(ctx), e.Do(context.WithoutCancel(ctx), func(*message.Realm) { e.start(graph) }))
}

func (e *Engine) start(graph *flow.Graph) {
	e.scopes = map[*flow.Scope]*scope{}
	for _, saved := range graph.Nodes {
		n := e.newInstance(saved)
		e.nodes[saved.ID] = n
		e.order = append(e.order, n)
	}
	for _, n := range e.order {
		n.connect()
	}
	for _, n := range e.order {
		n.build()
	}
	for _, n := range e.order {
		if starter, ok := n.impl.(node.Starter); ok {
			n.guard(starter.Start)
		}
	}
}

func (n *instance) connect() {
	n.wires = make([][]*instance, len(n.saved.Wires))
	for output, ids := range n.saved.Wires {
		for _, id := range ids {
			if to := n.engine.nodes[id]; to != nil {
				n.wires[output] = append(n.wires[output], to)
			}
		}
	}
}

// build makes the node, unless another already needed it as its config.
func (n *instance) build() {
	if n.impl != nil || n.failure != nil {
		return
	}
	t, known := n.engine.typeOf(n.saved)
	if !known {
		n.failure = fmt.Errorf("the node type %q is unknown", n.info.Type)
		n.Logger().Warn(n.failure.Error())
		return
	}
	n.building = true
	defer func() {
		if cause := recover(); cause != nil {
			n.failure = n.panicError(cause)
		}
		if n.building = false; n.failure != nil {
			n.impl = nil
			n.Error(n.failure, nil)
			n.Status(node.Status{Fill: "red", Shape: "ring", Text: "not started"})
		}
		n.receiver, _ = n.impl.(node.Receiver)
	}()
	n.impl, n.failure = t.New(n)
}

// Stop stops the sources, lets what is in flight finish until ctx ends, and
// closes every node. It returns ctx's error if the flow did not drain.
func (e *Engine) Stop(ctx context.Context) error {
	var timerLimit time.Time
	_ = e.Do(context.WithoutCancel(ctx), func(*message.Realm) {
		timerLimit = e.timers.now().Add(timerGrace)
		for _, n := range e.order {
			if stopper, ok := n.impl.(node.Stopper); ok {
				n.guard(stopper.Stop)
			}
		}
	})
	undrained := e.waitUntil(ctx, func() bool { return e.drained() && !e.timers.awaitedBefore(timerLimit) })
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	return errors.Join(undrained, e.closeNodes(closing, false), e.closeNodes(closing, true),
		e.Do(closing, func(*message.Realm) { e.nodes, e.order = map[string]*instance{}, nil }))
}

// closeNodes closes the config nodes or the others, and waits for their work.
func (e *Engine) closeNodes(ctx context.Context, configs bool) error {
	var closed []*instance
	e.post(func() {
		for _, n := range e.order {
			if t, _ := e.typeOf(n.saved); t.Config == configs {
				closed = append(closed, n)
				if closer, ok := n.impl.(node.Closer); ok {
					n.guard(func() { closer.Close(false) })
				}
				n.closed = true
			}
		}
		e.timers.stopThoseOfClosedNodes()
	})
	return e.waitUntil(ctx, func() bool {
		return !slices.ContainsFunc(closed, func(n *instance) bool { return n.work > 0 })
	})
}

// Close stops the flow and ends the loop.
func (e *Engine) Close(ctx context.Context) error {
	err := e.Stop(ctx)
	e.post(func() { e.quit = true })
	select {
	case <-e.stopped:
	case <-time.After(closeTimeout):
		err = errors.Join(err, errors.New("the loop is stuck"))
	}
	return err
}
