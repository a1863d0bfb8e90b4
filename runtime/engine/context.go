package engine

import (
	"context"

	"duckflow/runtime/contextstore"
	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func (n *instance) Context(kind node.ContextScope) node.Context {
	if kind == node.NodeScope {
		return n.engine.contexts.Of(contextstore.Owner{Flow: n.info.Flow, Node: n.saved.SavedID()})
	}
	return n.scope.Context(kind)
}

func (s *scope) Context(kind node.ContextScope) node.Context {
	if kind == node.GlobalScope {
		return s.engine.contexts.Of(contextstore.Global())
	}
	return s.flow().context
}

// ContextStores lists the context stores and says which is the default.
func (e *Engine) ContextStores() (names []string, fallback string) { return e.options.Context.Names() }

// WithContext runs f on the loop with the context of a node, of a tab or subflow
// instance, or the global one, whose id is ignored. Setting a key to undefined
// deletes it. It returns [ErrNoNode] if the id is not in the deployed flow.
func (e *Engine) WithContext(ctx context.Context, kind node.ContextScope, id string, f func(*message.Realm, node.Context)) error {
	found := false
	if err := e.Do(ctx, func(realm *message.Realm) {
		var owner contextstore.Owner
		if owner, found = e.ownerOf(kind, id); found {
			f(realm, e.contexts.Of(owner))
		}
	}); err != nil || found {
		return err
	}
	return ErrNoNode
}

func (e *Engine) ownerOf(kind node.ContextScope, id string) (contextstore.Owner, bool) {
	switch {
	case kind == node.GlobalScope:
		return contextstore.Global(), true
	case e.graph == nil:
		return contextstore.Owner{}, false
	case kind == node.FlowScope:
		return contextstore.Owner{Flow: id}, e.graph.Has(id)
	}
	for _, saved := range e.graph.Nodes {
		if saved.ID == id {
			return contextstore.Owner{Flow: saved.Scope.Flow().ID, Node: saved.SavedID()}, true
		}
	}
	return contextstore.Owner{}, false
}

// forgetContext deletes the context of what a deploy deleted. A context whose
// owner was not in the old flow either may be another flow file's, and stays.
func (e *Engine) forgetContext(old, next *flow.Graph) {
	deleted := func(id string) bool { return id != "" && old.Has(id) && !next.Has(id) }
	e.contexts.Remove(func(owner contextstore.Owner) bool { return deleted(owner.Flow) || deleted(owner.Node) })
}
