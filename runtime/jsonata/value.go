package jsonata

import (
	"math"

	"duckflow/runtime/message"
)

// value is a message value, except that undefined is nil, an array is a *list
// and a function a *function. Those two embed the interface only to satisfy
// it; [run.export] replaces them before anything else can see them.
type value = message.Value

// types is a set of the language's types.
type types uint16

const (
	tMissing types = 1 << iota
	tNull
	tBool
	tNumber
	tString
	tArray
	tObject
	tFunction
	tBigInt // also symbols: primitives that JSON lacks

	tAny = tBigInt<<1 - 1
)

func typeOf(v value) types {
	switch v.(type) {
	case nil:
		return tMissing
	case *message.Object:
		return tObject
	case *list:
		return tArray
	case *function:
		return tFunction
	}
	switch message.KindOf(v) {
	case message.KindNumber:
		return tNumber
	case message.KindString:
		return tString
	case message.KindBool:
		return tBool
	case message.KindNull:
		return tNull
	}
	return tBigInt
}

// adopt takes in a message value without copying it.
func adopt(v message.Value) value {
	o, isObject := v.(*message.Object)
	switch {
	case !isObject && message.IsUndefined(v):
		return nil
	case !isObject:
		return v
	}
	switch o.ClassName() {
	case "Array":
		return &list{source: o, sourceLength: message.Len(o)}
	case "Function", "AsyncFunction":
		return &function{script: o}
	}
	return o
}

// export gives v as a message value.
func (r *run) export(v value) message.Value {
	switch v := v.(type) {
	case nil:
		return message.Undefined
	case *function:
		return r.exportFunction(v)
	case *list:
		if v.source != nil {
			return v.source
		}
		r.enter()
		defer r.leave()
		return r.Realm.NewArray(r.exportAll(v.items))
	}
	return v
}

func (r *run) exportAll(values []value) []message.Value {
	r.spend(len(values))
	exported := make([]message.Value, len(values))
	for i, v := range values {
		exported[i] = r.export(v)
	}
	return exported
}

// numeric returns v if it is a number other than NaN. Infinity is an error.
func numeric(v value) (float64, bool) {
	f, ok := message.AsNumber(v)
	if math.IsInf(f, 0) {
		panic(outOfRange(v))
	}
	return f, ok && !math.IsNaN(f)
}

func outOfRange(v value) failure { return fail("D1001", "the number %s is out of range", v) }

// truthy is $boolean, with false for nothing.
func (r *run) truthy(v value) bool {
	switch v := v.(type) {
	case nil, *function:
		return false
	case *list:
		r.enter()
		defer r.leave()
		for i := range v.len() {
			if r.spend(1); r.truthy(v.at(i)) {
				return true
			}
		}
		return false
	case *message.Object:
		if b, ok := message.AsBytes(v); ok {
			return len(b) > 0
		}
		return len(r.keys(v)) > 0
	}
	switch typeOf(v) {
	case tNumber:
		f, ok := numeric(v)
		return ok && f != 0
	case tBigInt:
		return false
	}
	return v.ToBoolean()
}

func (r *run) keys(o *message.Object) []string {
	keys := message.Keys(o)
	r.spend(len(keys))
	return keys
}

func get(o *message.Object, key string) value { return adopt(message.Get(o, key)) }

// identical is JavaScript's ===.
func identical(a, b value) bool {
	switch x := a.(type) {
	case *list:
		y, ok := b.(*list)
		return ok && (x == y || x.source != nil && x.source == y.source)
	case nil, *function:
		return a == b
	}
	switch b.(type) {
	case nil, *list, *function:
		return false
	}
	return a.StrictEquals(b)
}

// equal compares arrays by their items and objects by their own keys.
func (r *run) equal(a, b value) bool {
	if identical(a, b) {
		return true
	}
	switch x := a.(type) {
	case *list:
		y, ok := b.(*list)
		return ok && x.len() == y.len() && r.equalItems(x, y)
	case *message.Object:
		y, ok := b.(*message.Object)
		return ok && r.equalMembers(x, y)
	}
	return false
}

func (r *run) equalItems(a, b *list) bool {
	r.enter()
	defer r.leave()
	for i := range a.len() {
		if r.spend(1); !r.equal(a.at(i), b.at(i)) {
			return false
		}
	}
	return true
}

func (r *run) equalMembers(a, b *message.Object) bool {
	if message.KindOf(a) == message.KindBuffer {
		return message.Equal(a, b)
	}
	r.enter()
	defer r.leave()
	keys := r.keys(a)
	if len(keys) != len(r.keys(b)) {
		return false
	}
	for _, key := range keys {
		if !message.Has(b, key) || !r.equal(get(a, key), get(b, key)) {
			return false
		}
	}
	return true
}
