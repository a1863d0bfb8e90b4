package direct

import (
	"unsafe"

	"github.com/dop251/goja"
)

// as gives boxed, whose memory never changes, one of goja's types. ToValue
// would box it a second time.
func as(kind unsafe.Pointer, boxed any) goja.Value {
	return words{kind, (*words)(unsafe.Pointer(&boxed)).data}.value()
}

// Integer returns n, which lies within ±2^53.
func Integer(n int64) goja.Value { return as(kinds.integer, n) }

// Fraction returns f, which is finite and not whole.
func Fraction(f float64) goja.Value { return as(kinds.float, f) }

// ASCII returns s, which has no other characters.
func ASCII(s string) goja.Value { return as(kinds.ascii, s) }

// AsInteger returns v if goja keeps it as a whole number. It is a comparison where ToInteger is a call.
func AsInteger(v goja.Value) (int64, bool) { return read[int64](v, kinds.integer) }

// AsFloat returns v if goja keeps it as a double.
func AsFloat(v goja.Value) (float64, bool) { return read[float64](v, kinds.float) }

// AsASCII returns v if goja keeps it as a string of ASCII.
func AsASCII(v goja.Value) (string, bool) { return read[string](v, kinds.ascii) }

func read[T any](v goja.Value, kind unsafe.Pointer) (t T, ok bool) {
	if w := wordsOf(v); w.kind == kind {
		return *(*T)(w.data), true
	}
	return t, false
}

// Units returns the memory of a string that goja keeps as UTF-16, or nil.
func Units(v goja.Value) []uint16 {
	if w := wordsOf(v); w.kind == kinds.utf16 {
		return (*(*[]uint16)(w.data))[1:] // after a byte-order mark
	}
	return nil
}

// Size returns about how many bytes a string takes. Its Length would make a
// UTF-16 copy of one that came from Go.
func Size(s goja.String) int {
	switch wordsOf(s).kind {
	case kinds.utf8:
		return len(s.String())
	case kinds.utf16:
		return 2 * s.Length()
	}
	return s.Length()
}
