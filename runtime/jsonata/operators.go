package jsonata

import (
	"cmp"
	"math"
	"strings"

	"duckflow/runtime/message"
)

func (c *compiler) binary(n *node, tail bool) evaluator {
	operator := n.text
	if operator == "&" {
		return concatenate(c.compileAll(concatenated(n, nil)))
	}
	left := c.compile(n.children[0])
	right := c.compileAt(n.children[1], tail && (operator == "??" || operator == "?:"))
	switch operator {
	case "and", "or":
		decisive := operator == "or"
		return func(r *run, context value, scope *frame) value {
			if r.truthy(left(r, context, scope)) == decisive {
				return message.Bool(decisive)
			}
			return message.Bool(r.truthy(right(r, context, scope)))
		}
	case "??", "?:":
		anyValue := operator == "??"
		return func(r *run, context value, scope *frame) value {
			if v := left(r, context, scope); v != nil && (anyValue || r.truthy(v)) {
				return v
			}
			return right(r, context, scope)
		}
	}
	operate := operation(operator)
	return func(r *run, context value, scope *frame) value {
		return operate(r, left(r, context, scope), right(r, context, scope))
	}
}

func operation(operator string) func(r *run, a, b value) value {
	switch operator {
	case "+", "-", "*", "/", "%":
		return func(_ *run, a, b value) value { return arithmetic(operator, a, b) }
	case "=", "!=":
		want := operator == "="
		return func(r *run, a, b value) value { return message.Bool(a != nil && b != nil && r.equal(a, b) == want) }
	case "in":
		return includes
	case "..":
		return integerRange
	}
	below, same, above := operator[0] == '<', len(operator) == 2, operator[0] == '>'
	return func(_ *run, a, b value) value {
		s, t := typeOf(a), typeOf(b)
		switch both := s | t; {
		case both&^(tMissing|tNumber|tString) != 0:
			panic(fail("T2010", "%s compares numbers or strings, not %s and %s", operator, describe(a), describe(b)))
		case both&tMissing != 0:
			return nil
		case s != t:
			panic(fail("T2009", "%s cannot compare %s with %s", operator, describe(a), describe(b)))
		case s == tNumber:
			x, y := a.ToFloat(), b.ToFloat()
			return message.Bool(below && x < y || same && x == y || above && x > y)
		}
		order := message.OrderStrings(a, b)
		return message.Bool(below && order < 0 || same && order == 0 || above && order > 0)
	}
}

func arithmetic(operator string, a, b value) value {
	x, ok := numeric(a)
	if !ok && a != nil {
		panic(fail("T2001", "the left side of %s must be a number, not %s", operator, describe(a)))
	}
	y, ok := numeric(b)
	if !ok && b != nil {
		panic(fail("T2002", "the right side of %s must be a number, not %s", operator, describe(b)))
	}
	if a == nil || b == nil {
		return nil
	}
	switch operator[0] {
	case '+':
		x += y
	case '-':
		x -= y
	case '*':
		x *= y
	case '/':
		x /= y
	default:
		x = remainder(x, y)
	}
	return message.Number(x)
}

func remainder(x, y float64) float64 {
	// math.Mod is many times slower than the processor's division.
	if m, n := int64(x), int64(y); m > 0 && n > 0 && float64(m) == x && float64(n) == y && max(x, y) <= message.MaxSafeInteger {
		return float64(m % n)
	}
	return math.Mod(x, y)
}

func negate(operand evaluator) evaluator {
	return func(r *run, context value, scope *frame) value {
		v := operand(r, context, scope)
		if f, ok := numeric(v); ok {
			return message.Number(-f)
		}
		if v != nil {
			panic(fail("D1002", "only a number can be negated, not %s", describe(v)))
		}
		return nil
	}
}

func includes(r *run, item, among value) value {
	l, ok := among.(*list)
	if !ok || item == nil {
		return message.Bool(item != nil && identical(item, among))
	}
	for i := range l.len() {
		if r.spend(1); identical(item, l.at(i)) {
			return message.True
		}
	}
	return message.False
}

func integerRange(r *run, from, to value) value {
	bound := func(v value, code string) float64 {
		f, ok := message.AsNumber(v)
		if v != nil && (!ok || f != math.Trunc(f) || math.IsInf(f, 0)) {
			panic(fail(code, "a range runs between integers, and %s is not one", describe(v)))
		}
		return f
	}
	first, last := bound(from, "T2003"), bound(to, "T2004")
	if from == nil || to == nil || first > last {
		return nil
	}
	if last-first >= maxItems {
		panic(fail("D2014", "the range is longer than the limit of %d items", maxItems))
	}
	items := make([]value, int(last-first)+1)
	for i := range items {
		items[i] = message.Number(first + float64(i))
	}
	r.spend(len(items))
	return arrayOf(items)
}

// concatenated lists the operands of a & b & c, to be joined in one go.
func concatenated(n *node, operands []*node) []*node {
	if left := n.children[0]; left.kind == binaryNode && left.text == "&" && left.bare() {
		operands = concatenated(left, operands)
	} else {
		operands = append(operands, left)
	}
	return append(operands, n.children[1])
}

func concatenate(operands []evaluator) evaluator {
	return func(r *run, context value, scope *frame) value {
		parts, size := make([]string, 0, 8), 0
		for _, operand := range operands {
			part := r.text(operand(r, context, scope), "")
			parts, size = append(parts, part), size+len(part)
			checkText(size)
		}
		if len(parts[0]) < longText {
			r.spendOnText(size)
			return message.String(strings.Join(parts, ""))
		}
		if r.lastText.String() == parts[0] {
			parts = parts[1:]
		} else {
			r.lastText.Reset()
		}
		r.spendOnText(size - r.lastText.Len())
		r.lastText.Grow(size - r.lastText.Len())
		for _, part := range parts {
			r.lastText.WriteString(part)
		}
		return message.String(r.lastText.String())
	}
}

// longText is the length from which a string is worth adding to in place.
const longText = 256

// order compares two numbers or two strings.
func order(a, b value) int {
	if x, ok := message.AsNumber(a); ok {
		return cmp.Compare(x, b.ToFloat())
	}
	return message.OrderStrings(a, b)
}
