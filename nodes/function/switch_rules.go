package function

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/property"
)

type savedSwitchRule struct {
	Test       string  `json:"t"`
	Value      *string `json:"v"`
	ValueType  string  `json:"vt"`
	Value2     *string `json:"v2"`
	Value2Type string  `json:"v2t"`
	IgnoreCase bool    `json:"case"`
}

// switchRule tests v, the switch's property of msg. "otherwise" is nil.
type switchRule func(msg *message.Object, v message.Value) (bool, error)

// switchTest compares v with a rule's operands.
type switchTest func(msg *message.Object, v, a, b message.Value) (bool, error)

func (n *switchNode) compile(saved savedSwitchRule) (switchRule, error) {
	if saved.Test == "else" {
		return nil, nil
	}
	if check := valueCheck(saved.Test); check != nil {
		return func(_ *message.Object, v message.Value) (bool, error) { return check(v), nil }, nil
	}
	if saved.Test == "jsonata_exp" && saved.ValueType == "jsonata" && saved.Value != nil {
		return n.expressionRule(*saved.Value)
	}
	if saved.ValueType == "json" || saved.ValueType == "null" {
		// Here these are not kinds of value but the names of types.
		saved.Value, saved.ValueType = new(saved.ValueType), "str"
	}
	test, err := n.test(saved)
	if err != nil {
		return nil, err
	}
	first, err := n.savedOperand(saved.ValueType, saved.Value)
	if err != nil {
		return nil, err
	}
	second, err := n.savedOperand(saved.Value2Type, saved.Value2)
	return func(msg *message.Object, v message.Value) (bool, error) {
		a, err := first(msg)
		if err != nil {
			return false, err
		}
		b, err := second(msg)
		if err != nil {
			return false, err
		}
		return test(msg, v, a, b)
	}, err
}

// savedOperand guesses the type of an operand that was saved without one.
func (n *switchNode) savedOperand(kind string, text *string) (property.Getter, error) {
	switch {
	case kind == "prev":
		return func(*message.Object) (message.Value, error) { return n.previous, nil }, nil
	case text == nil:
		return undefinedOperand, nil
	case kind == "" && !math.IsNaN(property.Number(*text).Float()):
		kind = "num"
	}
	return n.operand(kind, *text)
}

func undefinedOperand(*message.Object) (message.Value, error) { return message.Undefined, nil }

// operand gives undefined for a property that cannot be read.
func (n *switchNode) operand(kind, text string) (property.Getter, error) {
	if !isPlace(kind) {
		return property.Compile(n.host, kind, text)
	}
	get := newPlace(n.host, kind, text).get
	return func(msg *message.Object) (message.Value, error) {
		v, _ := get(msg)
		return v, nil
	}, nil
}

func (n *switchNode) expressionRule(text string) (switchRule, error) {
	expression, err := property.CompileExpression(n.host, text)
	return func(msg *message.Object, _ message.Value) (bool, error) {
		var position []property.Binding
		if parts := hold.Parts(msg, "id", "index"); parts != nil {
			position = []property.Binding{{Name: "I", Value: message.Get(parts, "index")}, {Name: "N", Value: message.Get(parts, "count")}}
		}
		result, err := expression.Evaluate(msg, position...)
		return result == message.True, err
	}, err
}

// valueCheck returns the test of the given name if it takes no operand.
func valueCheck(name string) func(v message.Value) bool {
	switch name {
	case "true":
		return message.True.StrictEquals
	case "false":
		return message.False.StrictEquals
	case "null":
		return message.IsNullish
	case "nnull":
		return func(v message.Value) bool { return !message.IsNullish(v) }
	case "empty":
		return func(v message.Value) bool { return sizeOf(v) == 0 }
	case "nempty":
		return func(v message.Value) bool { return sizeOf(v) > 0 }
	}
	return nil
}

// sizeOf is -1 for a value that is neither empty nor not.
func sizeOf(v message.Value) int {
	switch kind := message.KindOf(v); {
	case kind == message.KindString:
		return len(v.String())
	case kind == message.KindArray || kind == message.KindBuffer:
		return message.Len(v.(*message.Object))
	case kind >= message.KindObject && kind != message.KindFunction:
		return len(message.Keys(v.(*message.Object)))
	}
	return -1
}

func (n *switchNode) test(saved savedSwitchRule) (switchTest, error) {
	realm := n.host.Realm()
	by := func(holds func(v, a message.Value) bool) (switchTest, error) {
		return func(_ *message.Object, v, a, _ message.Value) (bool, error) { return holds(v, a), nil }, nil
	}
	byOrder := func(holds func(order int) bool) (switchTest, error) {
		return by(func(v, a message.Value) bool {
			order, ordered := realm.Compare(v, a)
			return ordered && holds(order)
		})
	}
	switch saved.Test {
	case "eq":
		return by(message.Value.Equals)
	case "neq":
		return by(func(v, a message.Value) bool { return !v.Equals(a) })
	case "lt":
		return byOrder(func(order int) bool { return order < 0 })
	case "lte":
		return byOrder(func(order int) bool { return order <= 0 })
	case "gt":
		return byOrder(func(order int) bool { return order > 0 })
	case "gte":
		return byOrder(func(order int) bool { return order >= 0 })
	case "btwn":
		return func(_ *message.Object, v, a, b message.Value) (bool, error) {
			toA, orderedA := realm.Compare(v, a)
			toB, orderedB := realm.Compare(v, b)
			return orderedA && orderedB && toA*toB <= 0, nil
		}, nil
	case "cont":
		return by(func(v, a message.Value) bool { return strings.Contains(v.String(), a.String()) })
	case "regex":
		return regExpTest(realm, saved.IgnoreCase), nil
	case "istype":
		return by(func(v, a message.Value) bool { return isOfType(realm, v, a.String()) })
	case "hask":
		return by(hasKey)
	case "jsonata_exp":
		return by(func(_, a message.Value) bool { return a == message.True })
	case "head":
		return byPosition(func(index, _, a, _ float64) bool { return index < a }), nil
	case "tail":
		return byPosition(func(index, count, a, _ float64) bool { return count-a <= index }), nil
	case "index":
		return byPosition(func(index, _, a, b float64) bool { return a <= index && index <= b }), nil
	}
	return nil, fmt.Errorf("the test %q is unknown", saved.Test)
}

// regExpTest compiles the pattern again only when it changes.
func regExpTest(realm *message.Realm, ignoreCase bool) switchTest {
	flags, compiledFrom := message.String(""), message.Undefined
	if ignoreCase {
		flags = message.String("i")
	}
	var compiled *message.Object
	return func(_ *message.Object, v, pattern, _ message.Value) (_ bool, err error) {
		if compiled == nil || !pattern.StrictEquals(compiledFrom) {
			if compiled, err = realm.Construct("RegExp", pattern, flags); err != nil {
				return false, err
			}
			compiledFrom = pattern
		}
		found, err := invokeMatcher(realm, compiled, "test", v)
		return found == message.True, err
	}
}

func isOfType(realm *message.Realm, v message.Value, name string) bool {
	switch kind := message.KindOf(v); {
	case name == "json":
		_, err := realm.ParseJSON(v.String())
		return err == nil
	case kind == message.KindArray || kind == message.KindNull:
		return name == kind.String()
	case kind == message.KindBuffer:
		return name == "buffer"
	case kind == message.KindNumber && math.IsNaN(v.ToFloat()):
		return false
	}
	return name == message.TypeOf(v)
}

func hasKey(v, key message.Value) bool {
	if message.TypeOf(key) == "object" {
		return false
	}
	if o, ok := v.(*message.Object); ok {
		return message.HasOwn(o, key.String())
	}
	return message.Member(v, key.String()) != nil
}

var errNoParts = errors.New("a rule needs a sequence, but the message has no msg.parts")

func byPosition(holds func(index, count, a, b float64) bool) switchTest {
	return func(msg *message.Object, _, a, b message.Value) (bool, error) {
		parts := hold.Parts(msg)
		if parts == nil {
			return false, errNoParts
		}
		index, count := message.Get(parts, "index"), message.Get(parts, "count")
		return holds(message.ToFloat(index), message.ToFloat(count), message.ToFloat(a), message.ToFloat(b)), nil
	}
}
