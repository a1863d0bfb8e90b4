package engine

import (
	"context"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
)

// Inspect makes the nodes of a graph and drops them, so that whatever is wrong
// with their settings is logged. None is started or closed, so none runs code.
// It is for an engine that has no flow, and node.Inspection among its services.
func (e *Engine) Inspect(ctx context.Context, graph *flow.Graph, credentials flow.Credentials) error {
	return e.Do(ctx, func(*message.Realm) {
		p := e.plan(Deployment{Graph: graph, Credentials: credentials})
		e.credentials, e.scopes, e.starting = p.Credentials, p.scopes, true
		made := e.replaceNodes(graph.Nodes)
		for _, n := range made {
			if _, known := e.typeOf(n.saved); known {
				n.build()
			}
		}
		for _, n := range made {
			n.closed = true
		}
		e.timers.stopThoseOfClosedNodes()
		e.replaceNodes(nil)
	})
}
