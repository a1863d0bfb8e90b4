package function

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type changeRule struct {
	Action   string `json:"t"`
	Property string `json:"p"`
	Scope    string `json:"pt"`
	To       string `json:"to"`
	ToType   string `json:"tot"`
	From     string `json:"from"`
	FromType string `json:"fromt"`
	IsRegExp bool   `json:"re"`
	DeepCopy bool   `json:"dc"`
}

// edit applies one rule. An error fails the message.
type edit func(msg *message.Object) error

// errUnreadable marks a value that lies beneath a missing property. The rule
// that wanted it is skipped.
var errUnreadable = errors.New("the value cannot be read")

func newChange(h node.Host) (node.Node, error) {
	rules, err := changeRules(h)
	if err != nil {
		return nil, err
	}
	edits := make([]edit, len(rules))
	for i, rule := range rules {
		if edits[i], err = rule.withTypes().compile(h); err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return node.ReceiverFunc(func(msg *message.Object) error {
		for _, apply := range edits {
			if err := apply(msg); err != nil && !errors.Is(err, errUnreadable) {
				return err
			}
		}
		h.Send(msg)
		return nil
	}), nil
}

// changeRules also reads the oldest layout, which has one rule in the node itself.
func changeRules(h node.Host) ([]changeRule, error) {
	var config struct {
		Rules    []changeRule `json:"rules"`
		Action   string       `json:"action"`
		Property string       `json:"property"`
		From     string       `json:"from"`
		To       string       `json:"to"`
	}
	if err := h.Decode(&config); err != nil || config.Rules != nil {
		return config.Rules, err
	}
	rule := changeRule{Action: config.Action, Property: config.Property, From: config.From, To: config.To}
	if rule.Action == "replace" {
		rule.Action = "set"
	}
	// A "reg" of null means true, so it must be told from a missing one.
	var fields map[string]any
	err := h.Decode(&fields)
	isRegExp, saved := fields["reg"]
	rule.IsRegExp = saved && (isRegExp == nil || h.Realm().From(isRegExp).ToBoolean())
	return []changeRule{rule}, err
}

// withTypes fills in the types that rules were once saved without.
func (r changeRule) withTypes() changeRule {
	if path, ok := strings.CutPrefix(r.To, "msg."); ok && r.Action == "set" && r.ToType == "" {
		r.To, r.ToType = path, "msg"
	}
	if r.IsRegExp {
		r.FromType = "re"
	}
	r.Scope, r.ToType, r.FromType = cmp.Or(r.Scope, "msg"), cmp.Or(r.ToType, "str"), cmp.Or(r.FromType, "str")
	return r
}

func (r changeRule) compile(h node.Host) (edit, error) {
	target := newPlace(h, r.Scope, r.Property)
	switch r.Action {
	case "delete":
		return func(msg *message.Object) error { return target.set(msg, message.Undefined) }, nil
	case "move":
		return r.move(target, newPlace(h, r.ToType, r.To)), nil
	case "set", "change":
	default:
		return func(*message.Object) error { return nil }, nil
	}
	value, err := r.value(h)
	if err != nil {
		return nil, err
	}
	if r.Action == "change" {
		return r.replace(h, target, value)
	}
	return func(msg *message.Object) error {
		v, err := value(msg)
		if err != nil {
			return err
		}
		return target.set(msg, v)
	}, nil
}

// value prepares the rule's "to" property.
func (r changeRule) value(h node.Host) (_ property.Getter, err error) {
	var get property.Getter
	if isPlace(r.ToType) {
		get = newPlace(h, r.ToType, r.To).get
	} else if get, err = property.Compile(h, r.ToType, r.To); err != nil {
		return nil, fmt.Errorf("invalid 'to' property: %w", err)
	}
	if !r.DeepCopy {
		return get, nil
	}
	return func(msg *message.Object) (message.Value, error) {
		v, err := get(msg)
		return h.Realm().Clone(v), err
	}, nil
}

func (r changeRule) move(from, to place) edit {
	// A move into the property's own child must clear the way first.
	clearFirst := r.ToType == r.Scope && (r.Property == r.To || !strings.Contains(r.Property, r.To))
	return func(msg *message.Object) error {
		v, err := from.get(msg)
		switch {
		case clearFirst:
			return firstFailure(from.set(msg, message.Undefined), to.set(msg, v))
		case err == nil:
			if err := firstFailure(to.set(msg, v)); err != nil {
				return err
			}
		}
		return from.set(msg, message.Undefined)
	}
}

func firstFailure(errs ...error) error {
	for _, err := range errs {
		if err != nil && !errors.Is(err, errUnreadable) {
			return err
		}
	}
	return nil
}

// place is a property of the message or of context, with the change node's
// tolerance: only a failure to write context fails the message.
type place struct {
	get property.Getter
	set func(msg *message.Object, v message.Value) error
}

func isPlace(kind string) bool { return kind == "msg" || kind == "flow" || kind == "global" }

func newPlace(h node.Host, kind, text string) place {
	read, readErr := property.Compile(h, kind, text)
	write, writeErr := property.CompileSetter(h, kind, text)
	if err := cmp.Or(readErr, writeErr); err != nil {
		h.Logger().Warn("a rule is skipped: " + err.Error())
		return place{
			get: func(*message.Object) (message.Value, error) { return message.Undefined, errUnreadable },
			set: func(*message.Object, message.Value) error { return errUnreadable },
		}
	}
	dependsOnMessage := kind == "msg" || strings.Contains(text, "[msg")
	return place{
		get: func(msg *message.Object) (message.Value, error) {
			v, err := read(msg)
			switch {
			case err == nil:
				return v, nil
			case dependsOnMessage:
				return message.Undefined, errUnreadable
			}
			return message.Undefined, nil
		},
		set: func(msg *message.Object, v message.Value) error {
			stored, err := write(msg, v)
			if err == nil {
				if !stored && !message.IsUndefined(v) {
					h.Logger().Warn("Cannot set property of non-object type: " + text)
				}
				return nil
			}
			if _, badPath := errors.AsType[*message.PathError](err); badPath && dependsOnMessage {
				return errUnreadable
			}
			return err
		},
	}
}
