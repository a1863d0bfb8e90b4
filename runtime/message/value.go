// Package message owns the values that flow between nodes: their types,
// property paths, cloning and JSON. Values have JavaScript's semantics because
// they are goja's own, so a function node receives them without conversion.
//
// Primitives may be made and read on any goroutine. Objects belong to one
// [Realm] and to the loop that runs it.
package message

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
)

// Value is any JavaScript value. Its String, ToFloat, ToBoolean, Equals and
// StrictEquals methods convert and compare as JavaScript does.
type Value = goja.Value

// Object is a JavaScript object of any kind; a message is one. Read and write
// it with [Get] and [Set], which never yield nil.
type Object = goja.Object

// goja converts primitives without touching the runtime.
var noRuntime *goja.Runtime

// The constant values.
var (
	Undefined = goja.Undefined()
	Null      = goja.Null()
	True      = noRuntime.ToValue(true)
	False     = noRuntime.ToValue(false)
)

// String returns s as a value.
func String(s string) Value {
	const short = 64 // a longer one may never need to be scanned
	if len(s) <= short && isASCII(s) {
		return direct.ASCII(s)
	}
	return noRuntime.ToValue(s)
}

func isASCII(s string) bool {
	var all uint64
	for ; len(s) >= 8; s = s[8:] {
		all |= binary.LittleEndian.Uint64([]byte(s[:8]))
	}
	for i := range len(s) {
		all |= uint64(s[i])
	}
	return all&0x8080808080808080 == 0
}

// Number returns f as a value.
func Number(f float64) Value {
	if math.Abs(f) <= MaxSafeInteger {
		if n := int64(f); float64(n) != f {
			return direct.Fraction(f)
		} else if n != 0 || !math.Signbit(f) {
			return direct.Integer(n)
		}
	}
	return noRuntime.ToValue(f)
}

// Int returns n as a number, rounded if it lies beyond ±2^53.
func Int[T int | int64](n T) Value {
	if -MaxSafeInteger <= int64(n) && int64(n) <= MaxSafeInteger {
		return direct.Integer(int64(n))
	}
	return Number(float64(n))
}

// BigInt returns n as a BigInt.
func BigInt(n *big.Int) Value { return noRuntime.ToValue(n) }

// Bool returns b as a value.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Kind tells apart the values that nodes treat differently.
type Kind uint8

// The kinds. Those from KindObject on are held in an *Object.
const (
	KindUndefined Kind = iota
	KindNull
	KindBool
	KindNumber
	KindBigInt
	KindString
	KindSymbol
	KindObject // a plain object, a row or a class instance
	KindArray
	KindBuffer // a Buffer or any other Uint8Array
	KindDate
	KindFunction
	KindError
	KindRegExp
	KindMap
	KindSet
	KindOther // a Promise, a wider typed array, a boxed primitive, a Go value…
)

func (k Kind) String() string {
	return [...]string{
		"undefined", "null", "boolean", "number", "bigint", "string", "symbol", "object",
		"array", "Buffer", "Date", "function", "Error", "RegExp", "Map", "Set", "object",
	}[k]
}

var (
	plainType = reflect.TypeFor[map[string]any]()
	bytesType = reflect.TypeFor[[]byte]()
	mapType   = reflect.TypeFor[[][2]any]()
	setType   = reflect.TypeFor[[]any]()
	funcType  = reflect.TypeFor[func(goja.FunctionCall) goja.Value]()
	proxyType = reflect.TypeFor[goja.Proxy]()
)

// KindOf classifies v; nil counts as undefined.
func KindOf(v Value) Kind {
	if o, ok := v.(*Object); ok {
		return objectKind(o)
	}
	switch {
	case goja.IsNumber(v):
		return KindNumber
	case goja.IsString(v):
		return KindString
	case v == nil || goja.IsUndefined(v):
		return KindUndefined
	case goja.IsNull(v):
		return KindNull
	case v == True || v == False:
		return KindBool
	case goja.IsBigInt(v):
		return KindBigInt
	}
	return KindSymbol
}

func objectKind(o *Object) Kind {
	if _, isRow := AsRow(o); isRow || direct.PlainOf(o) != nil {
		return KindObject
	}
	if dense := direct.ArrayOf(o); dense != nil {
		return KindArray
	}
	switch o.ClassName() {
	case "Object":
		switch o.ExportType() {
		case plainType, proxyType:
			return KindObject
		case bytesType:
			return KindBuffer
		case mapType:
			return KindMap
		case setType:
			return KindSet
		case funcType: // goja gives an async arrow function no class of its own
			return KindFunction
		}
	case "Array":
		return KindArray
	case "Date":
		return KindDate
	case "Function", "AsyncFunction", "GeneratorFunction":
		return KindFunction
	case "Error":
		return KindError
	case "RegExp":
		return KindRegExp
	}
	if _, callable := goja.AssertFunction(o); callable { // an async arrow function has no class of its own
		return KindFunction
	}
	return KindOther
}

// TypeOf is JavaScript's typeof.
func TypeOf(v Value) string {
	if k := KindOf(v); k != KindNull && (k < KindObject || k == KindFunction) {
		return k.String()
	}
	return "object"
}

// IsUndefined reports whether v is undefined.
func IsUndefined(v Value) bool { return v == nil || goja.IsUndefined(v) }

// IsNullish reports whether v is undefined or null.
func IsNullish(v Value) bool { return IsUndefined(v) || goja.IsNull(v) }

// AsString returns v's text if v is a string.
func AsString(v Value) (string, bool) {
	if text, ok := direct.AsASCII(v); ok {
		return text, true
	}
	if goja.IsString(v) {
		return Text(v), true
	}
	return "", false
}

// AsNumber returns v's value if v is a number.
func AsNumber(v Value) (float64, bool) {
	if n, ok := direct.AsInteger(v); ok {
		return float64(n), true
	}
	return direct.AsFloat(v)
}

// AsBigInt returns v's value if v is a BigInt.
func AsBigInt(v Value) (*big.Int, bool) {
	if !goja.IsBigInt(v) {
		return nil, false
	}
	n, ok := v.Export().(*big.Int)
	return n, ok
}

// AsObject returns v if it is a plain object, a row or a class instance.
func AsObject(v Value) (*Object, bool) { return asKind(v, KindObject) }

// AsArray returns v if it is an array.
func AsArray(v Value) (*Object, bool) { return asKind(v, KindArray) }

func asKind(v Value, k Kind) (*Object, bool) {
	if o, ok := v.(*Object); ok && objectKind(o) == k {
		return o, true
	}
	return nil, false
}

// AsBytes returns a Buffer's own memory, not a copy.
func AsBytes(v Value) ([]byte, bool) {
	o, ok := asKind(v, KindBuffer)
	if !ok {
		return nil, false
	}
	b, _ := o.Export().([]byte)
	return b, true
}

// subMillisecond is where a Date keeps the exact instant it was made from, so
// that a microsecond timestamp passes through a flow whole.
var subMillisecond = goja.NewSymbol("nanoseconds")

// AsTime returns the instant of a valid Date.
func AsTime(v Value) (time.Time, bool) {
	o, ok := asKind(v, KindDate)
	if !ok {
		return time.Time{}, false
	}
	t, ok := o.Export().(time.Time)
	if exact := o.GetSymbol(subMillisecond); ok && exact != nil {
		// The milliseconds within the second show whether the Date was set since.
		if nanos := int(exact.ToInteger()); nanos/1e6 == t.Nanosecond()/1e6 {
			t = t.Add(time.Duration(nanos % 1e6))
		}
	}
	return t, ok
}

// NewID returns a random message id: 16 hexadecimal digits.
func NewID() string {
	var raw [8]byte
	var text [16]byte
	binary.LittleEndian.PutUint64(raw[:], rand.Uint64())
	hex.Encode(text[:], raw[:])
	return string(text[:])
}
