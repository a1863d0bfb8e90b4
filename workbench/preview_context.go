package workbench

import (
	"context"
	"fmt"
	"strings"

	"duckflow/data/value"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/engine"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// previewHost gives a preview copies of what the running flows keep in their contexts.
type previewHost struct {
	node.Host
	ctx    context.Context
	flows  *engine.Engine
	copied map[string]bool
}

func (h *previewHost) Context(scope node.ContextScope) node.Context {
	return contextCopy{h.Host.Context(scope), h, scope}
}

type contextCopy struct {
	node.Context
	host  *previewHost
	scope node.ContextScope
}

func (c contextCopy) Get(store, key string) (message.Value, error) {
	c.fetch(store, key)
	return c.Context.Get("", key)
}

func (c contextCopy) Set(store, key string, v message.Value) error {
	c.fetch(store, key)
	return c.Context.Set("", key, v)
}

// fetch copies the value that key starts in, once. What SQL could not hold, such as a function, is left undefined.
func (c contextCopy) fetch(store, key string) {
	h, root := c.host, key[:strings.IndexAny(key+".", ".[")]
	mark := fmt.Sprint(c.scope, "/", root)
	if h.copied[mark] {
		return
	}
	h.copied[mark] = true
	owner := h.Info().ID
	if c.scope == node.FlowScope {
		owner = h.Info().Flow
	}
	var copied *value.Value
	err := h.flows.WithContext(h.ctx, c.scope, owner, func(realm *message.Realm, live node.Context) {
		if stored, err := live.Get(store, root); err == nil && stored != message.Undefined {
			if v, err := cells.FromMessage(realm, stored); err == nil {
				copied = &v
			}
		}
	})
	if err == nil && copied != nil {
		_ = c.Context.Set("", root, cells.ToMessage(h.Realm(), *copied))
	}
}
