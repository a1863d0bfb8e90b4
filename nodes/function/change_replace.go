package function

import (
	"fmt"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// search is what a change rule looks for.
type search struct {
	// pattern is the text or RegExp to find within a string, if any.
	pattern message.Value
	// whole is a string and scalar a number or boolean that, matched whole,
	// is replaced by the new value itself, whatever its type.
	whole, scalar message.Value
}

func (r changeRule) replace(h node.Host, target place, value property.Getter) (edit, error) {
	find, err := r.search(h)
	if err != nil {
		return nil, fmt.Errorf("invalid 'from' property: %w", err)
	}
	toBool := r.ToType == "bool" && r.Scope == "msg"
	return func(msg *message.Object) error {
		to, err := value(msg)
		if err != nil {
			return err
		}
		s, err := find(msg)
		if err != nil {
			return err
		}
		current, err := target.get(msg)
		switch {
		case err != nil:
			return err
		case s.whole != nil && current.StrictEquals(s.whole), s.scalar != nil && current.StrictEquals(s.scalar):
			return target.set(msg, to)
		case s.pattern == nil || message.KindOf(current) != message.KindString:
			return nil
		}
		replaced, err := replaceText(h.Realm(), current, s.pattern, to)
		if err != nil {
			return err
		}
		if toBool && replaced.String() == to.String() {
			replaced = to
		}
		return target.set(msg, replaced)
	}, nil
}

func (r changeRule) search(h node.Host) (func(*message.Object) (search, error), error) {
	if isPlace(r.FromType) {
		from := newPlace(h, r.FromType, r.From)
		return func(msg *message.Object) (search, error) {
			v, err := from.get(msg)
			if err != nil {
				return search{}, err
			}
			switch kind := message.KindOf(v); kind {
			case message.KindString:
				return search{pattern: v, whole: v}, nil
			case message.KindRegExp:
				return search{pattern: v}, nil
			case message.KindNumber, message.KindBool:
				return search{scalar: v}, nil
			default:
				// Node-RED reports this and still passes the message on.
				h.Error(fmt.Errorf("Invalid 'from' property: unsupported type: %s", kind), msg)
				return search{}, nil
			}
		}, nil
	}
	text := message.String(r.From)
	s := search{pattern: text, whole: text}
	switch r.FromType {
	case "re":
		expression, err := h.Realm().Construct("RegExp", text, message.String("g"))
		if err != nil {
			return nil, err
		}
		s = search{pattern: expression}
	case "env":
		s.pattern = property.Env(h, r.From).ToString()
		s.whole = s.pattern
	case "num":
		s.scalar = text.ToNumber()
	case "bool":
		if r.From == "true" || r.From == "false" {
			s.scalar = message.Bool(r.From == "true")
		}
	}
	return func(*message.Object) (search, error) { return s, nil }, nil
}

// replaceText replaces every occurrence of a text, or what a RegExp matches,
// expanding $1 and the like in the replacement.
func replaceText(realm *message.Realm, text, pattern, replacement message.Value) (message.Value, error) {
	method := "replace"
	if literal, ok := message.AsString(pattern); ok {
		method = "replaceAll"
		if with, ok := message.AsString(replacement); ok && literal != "" && !strings.Contains(with, "$") {
			return message.String(strings.ReplaceAll(message.Text(text), literal, with)), nil
		}
	}
	return invokeMatcher(realm, text, method, pattern, replacement)
}
