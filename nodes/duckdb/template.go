package duckdb

import (
	"errors"
	"fmt"
	"strings"

	"duckflow/data/sqltext"
	"duckflow/data/value"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
)

// template is what sql`…` makes: SQL with a ? for each value, which is never
// read as SQL. String(template) has the values as literals.
type template struct {
	text   string
	values []value.Value
}

func (t *template) inline() (string, error) { return sqltext.Inline(t.text, t.values) }

// sqlTag returns the function behind sql`…`.
func sqlTag(realm *message.Realm) func([]message.Value) (message.Value, error) {
	class := message.NewHostClass[*template](realm)
	for _, name := range [...]string{"toString", "toJSON"} {
		class.Method(name, func(t *template, _ message.HostCall) (message.Value, error) {
			text, err := t.inline()
			return message.String(text), err
		})
	}
	return func(args []message.Value) (message.Value, error) {
		if len(args) == 0 || message.KindOf(args[0]) != message.KindArray || message.Len(args[0].(*message.Object)) != len(args) {
			return nil, errors.New("sql is a template tag: write sql`…`, without brackets")
		}
		parts, t := args[0].(*message.Object), &template{values: make([]value.Value, 0, len(args)-1)}
		var text strings.Builder
		text.Grow(128)
		text.WriteString(cells.Text(message.At(parts, 0)))
		for i, arg := range args[1:] {
			if inner, nested := message.HostValue[*template](arg); nested {
				text.WriteString(inner.text)
				t.values = append(t.values, inner.values...)
			} else {
				v, err := cells.FromMessage(realm, arg)
				if err != nil {
					return nil, fmt.Errorf("value %d of sql`…`: %w", i+1, err)
				}
				text.WriteString("? ")
				t.values = append(t.values, v)
			}
			text.WriteString(cells.Text(message.At(parts, i+1)))
		}
		t.text = text.String()
		return class.New(t), nil
	}
}
