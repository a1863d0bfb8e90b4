package engine

import (
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// memoryContext keeps one scope's context in an object.
type memoryContext struct {
	realm  *message.Realm
	values *message.Object
}

func (n *instance) Context(scope node.ContextScope) node.Context {
	name := [...]string{n.info.ID + ":" + n.info.Flow, n.info.Flow, "global"}[scope]
	c := n.engine.contexts[name]
	if c == nil {
		c = &memoryContext{n.Realm(), n.Realm().NewObject()}
		n.engine.contexts[name] = c
	}
	return c
}

func (c *memoryContext) Get(_, key string) (message.Value, error) {
	path, err := message.ParsePath(key)
	if err != nil {
		return message.Undefined, err
	}
	return path.Lookup(c.values), nil
}

func (c *memoryContext) Set(_, key string, v message.Value) error {
	path, err := message.ParsePath(key)
	if err == nil {
		_, err = path.Set(c.realm, c.values, v)
	}
	return err
}

func (c *memoryContext) Keys(string) []string { return message.Keys(c.values) }
