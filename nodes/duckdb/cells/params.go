package cells

import (
	"fmt"
	"strings"

	"duckflow/data/sqltext"
	"duckflow/data/value"
	"duckflow/runtime/message"
)

// Params reads msg.params: an array, or an object whose keys may start with $.
// Of an object, only the values for the given placeholders are read.
func Params(realm *message.Realm, given message.Value, placeholders []string) (*sqltext.Params, error) {
	params := &sqltext.Params{}
	add := func(label any, member message.Value) error {
		v, err := FromMessage(realm, member)
		if err != nil {
			return fmt.Errorf("msg.params[%#v]: %w", label, err)
		}
		params.Values = append(params.Values, v)
		return nil
	}
	switch kind := message.KindOf(given); {
	case kind == message.KindArray:
		items := message.Items(given.(*message.Object))
		params.Values = make([]value.Value, 0, len(items))
		for i, item := range items {
			if err := add(i, item); err != nil {
				return nil, err
			}
		}
	case kind == message.KindObject:
		params.Names = []string{}
		for key, member := range message.Entries(given.(*message.Object)) {
			if name := strings.TrimPrefix(key, "$"); sqltext.IndexName(placeholders, name) >= 0 {
				if err := add(key, member); err != nil {
					return nil, err
				}
				params.Names = append(params.Names, name)
			}
		}
	case !message.IsNullish(given):
		return nil, fmt.Errorf("msg.params must be an array or an object, not a %s", kind)
	case placeholders != nil:
		return nil, fmt.Errorf("the SQL has parameters, but msg.params is %s", kind)
	}
	return params, nil
}
