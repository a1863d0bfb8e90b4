package engine

import (
	"context"
	"errors"
	"slices"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Mode says which nodes a deploy restarts.
type Mode uint8

// The modes. A node has changed if its settings, its credentials, the variables
// around it or a config node that it uses have.
const (
	// Full restarts every node.
	Full Mode = iota
	// ModifiedFlows restarts what is changed or rewired, and all that is wired to it.
	ModifiedFlows
	// ModifiedNodes restarts only what has changed.
	ModifiedNodes
)

// Deployment is a flow to run.
type Deployment struct {
	Graph *flow.Graph
	Mode  Mode
	// Credentials are laid, field by field, over those that Graph has inline.
	Credentials flow.Credentials
}

// Missing returns the nodes of graph that the engine cannot run.
func (e *Engine) Missing(graph *flow.Graph) []*flow.Node {
	return slices.DeleteFunc(slices.Clone(graph.Nodes), func(saved *flow.Node) bool {
		_, known := e.typeOf(saved)
		return known
	})
}

func (e *Engine) typeOf(saved *flow.Node) (node.Type, bool) {
	switch saved.Role {
	case flow.SubflowInput:
		return node.Type{New: newSubflowInput}, true
	case flow.SubflowStatus:
		return node.Type{New: e.newSubflowStatus}, true
	}
	if t, hosted := e.hostedType(saved); hosted {
		return t, true
	}
	return e.nativeType(saved)
}

// Deploy is a full [Engine.DeployWith] with no stored credentials.
func (e *Engine) Deploy(ctx context.Context, graph *flow.Graph) error {
	return e.DeployWith(ctx, Deployment{Graph: graph})
}

// DeployWith replaces the running flow. The nodes that go get a few seconds, or
// until ctx ends, to finish what they have; after that their work is cancelled,
// which is logged. JavaScript that keeps the loop from answering is interrupted.
// A node that cannot start is logged, and fails the messages that reach it.
func (e *Engine) DeployWith(ctx context.Context, d Deployment) error {
	if e.unreadable != nil {
		return e.unreadable
	}
	e.deploying.Lock()
	defer e.deploying.Unlock()
	ctx, cancel := context.WithTimeout(ctx, deployDrain)
	defer cancel()
	var p *plan
	err := e.retire(ctx, deployPatience, func() []*instance {
		p = e.plan(d)
		leaving := slices.DeleteFunc(slices.Clone(e.order), func(n *instance) bool { return !p.stale[n.info.ID] })
		for _, n := range leaving {
			n.restarting = p.next[n.info.ID] != nil
			n.removed = !n.restarting
		}
		return leaving
	})
	if errors.Is(err, node.ErrStopped) {
		return err
	} else if err != nil {
		e.options.Logger.Warn("the old flow did not finish in time, so its work was cancelled", "cause", err)
	}
	return e.Do(context.WithoutCancel(ctx), func(*message.Realm) { e.start(p) })
}

func (e *Engine) start(p *plan) {
	if e.graph != nil {
		e.forgetContext(e.graph, p.Graph)
	}
	for _, warning := range p.Graph.Warnings {
		e.options.Logger.Warn(warning)
	}
	e.graph, e.credentials, e.scopes = p.Graph, p.Credentials, p.scopes
	added := e.replaceNodes(p.Graph.Nodes)
	e.starting = true
	e.indexWatchers(nil) // as in Node-RED, no node sees what another reports while it is being made
	for _, n := range added {
		n.prepare()
	}
	for _, n := range added {
		n.noteConfigs()
		n.build()
	}
	e.starting = false
	e.indexWatchers(e.order)
	for _, n := range added {
		if starter, ok := n.impl.(node.Starter); ok {
			n.guard(starter.Start)
		}
	}
}

// replaceNodes makes the given nodes the running ones, in place of those that
// have closed, and returns those that are new.
func (e *Engine) replaceNodes(saved []*flow.Node) (added []*instance) {
	old, oldOrder := e.nodes, e.order
	e.nodes, e.order = make(map[string]*instance, len(saved)), make([]*instance, len(saved))
	for i, s := range saved {
		n := old[s.ID]
		if n == nil || n.closed {
			n = e.newInstance(s)
			added = append(added, n)
		}
		n.saved, e.nodes[s.ID], e.order[i] = s, n, n
	}
	for _, n := range e.order {
		n.connect()
		if rewirer, ok := n.impl.(node.Rewirer); ok {
			rewirer.Rewire(n.saved.Wires)
		}
	}
	e.pressure.routes++
	for _, n := range oldOrder {
		n.handOver(e.nodes[n.info.ID])
	}
	order := e.order
	e.published.Store(&order)
	return added
}

func (n *instance) connect() {
	n.wires, n.forwards = make([][]*instance, len(n.saved.Wires)), nil
	for output, ids := range n.saved.Wires {
		for _, id := range ids {
			if to := n.engine.nodes[id]; to != nil {
				n.wires[output] = append(n.wires[output], to)
			}
		}
	}
}

// noteConfigs records the config nodes that n names, whether or not it asks for them.
func (n *instance) noteConfigs() {
	for _, field := range n.saved.Fields {
		id, _ := field.(string)
		if config := n.engine.nodes[id]; config != nil && config != n && !config.saved.OnCanvas && !slices.Contains(n.uses, id) {
			n.uses = append(n.uses, id)
		}
	}
}

// handOver passes the messages that came while n was leaving to its successor, if any.
func (n *instance) handOver(successor *instance) {
	for _, d := range n.parked {
		n.engine.unload(n)
		if successor != nil {
			n.engine.receipt = d.receipt
			n.engine.enqueue(successor, d.msg)
			n.engine.receipt = nil
		}
		d.receipt.release()
	}
	n.parked = nil
}

func (n *instance) prepare() {
	if n.impl == nil && n.engine.types[n.saved.Type].Prepare != nil {
		if t, _ := n.engine.typeOf(n.saved); t.Prepare != nil {
			n.guard(func() { n.finish = t.Prepare(n) })
		}
	}
}
