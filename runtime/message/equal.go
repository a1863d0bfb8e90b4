package message

import "bytes"

// Equal reports whether a and b hold the same data, as RED.util.compareObjects
// does: arrays and Buffers by element, other objects by their own keys in any
// order. Unlike there, Dates must also hold the same instant.
func Equal(a, b Value) bool { return equal(a, b, 0) }

func equal(a, b Value, depth int) bool {
	if a.StrictEquals(b) {
		return true
	}
	x, xIsObject := a.(*Object)
	y, yIsObject := b.(*Object)
	if !xIsObject || !yIsObject {
		return false
	}
	if depth > MaxDepth {
		panic(ErrTooDeep)
	}
	kind := objectKind(x)
	if kind != objectKind(y) || kind == KindFunction {
		return false
	}
	switch kind {
	case KindBuffer:
		p, _ := AsBytes(x)
		q, _ := AsBytes(y)
		return bytes.Equal(p, q)
	case KindDate:
		p, _ := AsTime(x)
		q, _ := AsTime(y)
		return p.Equal(q)
	case KindArray:
		n := Len(x)
		if n != Len(y) {
			return false
		}
		for i := range n {
			if !equal(At(x, i), At(y, i), depth+1) {
				return false
			}
		}
		return true
	}
	matched := 0
	for key, v := range Entries(x) {
		if other := y.Get(key); other == nil || !equal(v, other, depth+1) {
			return false
		}
		matched++
	}
	return matched == len(Keys(y))
}
