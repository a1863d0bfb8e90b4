package node

import "duckflow/runtime/message"

// ContextScope says who shares a [Context].
type ContextScope uint8

// The scopes.
const (
	NodeScope ContextScope = iota
	FlowScope
	GlobalScope
)

// Context is state that lasts between messages. A key is a property expression
// such as a.b[0]; store names a configured store, and "" the default one.
type Context interface {
	// Get returns the stored value itself, not a copy, or undefined.
	Get(store, key string) (message.Value, error)
	// Set stores v itself; undefined deletes the key.
	Set(store, key string, v message.Value) error
	Keys(store string) []string
}
