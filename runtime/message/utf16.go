package message

import (
	"slices"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
)

// StringOfUnits returns the string of these UTF-16 code units, which unlike a
// Go string may hold half of a surrogate pair.
func StringOfUnits(units []uint16) Value { return goja.StringFromUTF16(units) }

// OrderStrings compares two strings by UTF-16 code unit, as JavaScript's < does.
func OrderStrings(a, b Value) int { return a.(goja.String).CompareTo(b.(goja.String)) }

// Text is v.String(), and several times quicker for a script's non-ASCII string.
func Text(v Value) string {
	units := direct.Units(v)
	if units == nil {
		return v.String()
	}
	b := appendUnits(nil, units, false)
	return unsafe.String(unsafe.SliceData(b), len(b)) // nothing else has b
}

// appendUnits writes UTF-16 as UTF-8, escaped for a JSON string if asked.
func appendUnits(b []byte, units []uint16, escape bool) []byte {
	b = slices.Grow(b, len(units)+len(units)/4)
	for i := 0; i < len(units); i++ {
		switch c := rune(units[i]); {
		case c >= utf8.RuneSelf:
			if utf16.IsSurrogate(c) && i+1 < len(units) {
				if pair := utf16.DecodeRune(c, rune(units[i+1])); pair != utf8.RuneError {
					c = pair
					i++
				}
			}
			b = utf8.AppendRune(b, c)
		case escape && escapes[c] != 0:
			b = appendEscape(b, byte(c))
		default:
			b = append(b, byte(c))
		}
	}
	return b
}
