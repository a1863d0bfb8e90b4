package property

import (
	"fmt"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Setter stores v in a property; undefined deletes it. It reports false when
// the way to the property is blocked by something that is not an object.
type Setter func(msg *message.Object, v message.Value) (bool, error)

// CompileSetter prepares to write a property of type msg, flow or global.
func CompileSetter(env node.Environment, kind, text string) (Setter, error) {
	switch kind {
	case "msg":
		path, err := message.ParseMessagePath(text)
		realm := env.Realm()
		return func(msg *message.Object, v message.Value) (bool, error) { return path.Set(realm, msg, v) }, err
	case "flow", "global":
		key, err := ParseContextKey(env, kind, text)
		return func(msg *message.Object, v message.Value) (bool, error) { return true, key.Set(msg, v) }, err
	}
	return nil, fmt.Errorf("a property of type %q cannot be set", kind)
}
