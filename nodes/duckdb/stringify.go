package duckdb

import (
	"fmt"
	"strings"

	"duckflow/data/sqltext"
	"duckflow/data/value"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
)

// The functions that stand in for the documented JSON.stringify(…).slice(1, -1).replaceAll('"', "'").
const (
	literalsOfValues = "__sqlLiteralsOfValues" // when its argument is Object.values(x)
	literalsOf       = "__sqlLiteralsOf"
)

// literals writes true SQL where that idiom wrote JSON with other quotes.
type literals struct {
	realm  *message.Realm
	values []value.Value
	text   []byte
}

func (l *literals) ofValues(args []message.Value) (message.Value, error) {
	o, ok := args[0].(*message.Object)
	if !ok {
		return nil, fmt.Errorf("Object.values needs an object, not %s", message.KindOf(args[0]))
	}
	// Getters may run this again, so the buffer is taken until it is done with.
	values := l.values[:0]
	l.values = nil
	_, values, err := cells.AppendProperties(l.realm, values, o)
	if err != nil {
		return nil, err
	}
	cells.FitToSource(o, values)
	l.values = values
	return l.join(nil, values), nil
}

// of gives what lay between the brackets or quotes that slice(1, -1) cut off.
func (l *literals) of(args []message.Value) (message.Value, error) {
	v, err := cells.FromMessage(l.realm, args[0])
	switch {
	case err != nil:
		return nil, err
	case v.Nested != nil:
		return l.join(v.Keys, v.Items), nil
	}
	return message.String(strings.ReplaceAll(v.String(), "'", "''")), nil
}

func (l *literals) join(keys []string, values []value.Value) message.Value {
	text := l.text[:0]
	for i, v := range values {
		if i > 0 {
			text = append(text, ',')
		}
		if keys != nil {
			text = append(text, sqltext.Quote(keys[i])+":"...)
		}
		text = appendCell(text, v)
	}
	l.text = text
	return message.String(string(text))
}

func appendCell(text []byte, v value.Value) []byte {
	switch v.Kind {
	case value.Default: // undefined, which JSON.stringify writes as null
		v = value.Value{}
	case value.Float:
		// A short number stays a decimal literal, as it was, which a double reads back exactly.
		const exactLength = 16
		plain := v.AppendText(text)
		if number := plain[len(text):]; len(number) <= exactLength && v.Float() != 0 && number[len(number)-1] <= '9' {
			return plain
		}
	}
	if !v.NeedsSQL() {
		v = v.Flat()
	}
	return sqltext.AppendLiteral(text, v)
}
