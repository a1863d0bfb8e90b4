package property

import (
	"regexp"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// ContextKey is a place in flow or global context, as a dialog saves it.
type ContextKey struct {
	context    node.Context
	store, key string
	dynamic    message.Path // set when the key has a [msg.…] reference
}

var storePrefix = regexp.MustCompile(`^#:\((\S+?)\)::`)

// SplitStore separates the store from the key in "#:(store)::key".
func SplitStore(text string) (store, key string) {
	if match := storePrefix.FindStringSubmatch(text); match != nil {
		return match[1], text[len(match[0]):]
	}
	return "", text
}

// ParseContextKey reads a property of type "flow" or "global".
func ParseContextKey(env node.Environment, kind, text string) (*ContextKey, error) {
	k := &ContextKey{context: env.Context(node.GlobalScope)}
	if kind == "flow" {
		k.context = env.Context(node.FlowScope)
	}
	var err error
	if k.store, k.key = SplitStore(text); strings.Contains(k.key, "[msg") {
		k.dynamic, err = message.ParsePath(k.key)
	}
	return k, err
}

// Get returns the stored value.
func (k *ContextKey) Get(msg *message.Object) (message.Value, error) {
	key, err := k.resolve(msg)
	if err != nil {
		return message.Undefined, err
	}
	return k.context.Get(k.store, key)
}

// Set stores v; undefined deletes the key.
func (k *ContextKey) Set(msg *message.Object, v message.Value) error {
	key, err := k.resolve(msg)
	if err != nil {
		return err
	}
	return k.context.Set(k.store, key, v)
}

func (k *ContextKey) resolve(msg *message.Object) (string, error) {
	if k.dynamic == nil || msg == nil {
		return k.key, nil
	}
	path, err := k.dynamic.Resolve(msg)
	return path.String(), err
}
