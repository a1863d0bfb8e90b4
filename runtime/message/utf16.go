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
	b := appendUnits(make([]byte, 0, len(units)+len(units)/8+8), units)
	return unsafe.String(unsafe.SliceData(b), len(b)) // nothing else has b
}

// AppendQuotedText writes a string value as JSON.
func AppendQuotedText(b []byte, text Value) []byte {
	units := direct.Units(text)
	if units == nil {
		return AppendQuoted(b, text.String())
	}
	if !slices.ContainsFunc(units, func(c uint16) bool { return c < utf8.RuneSelf && !verbatim[c] }) {
		return append(appendUnits(append(b, '"'), units), '"')
	}
	return AppendQuoted(b, Text(text))
}

func appendUnits(b []byte, units []uint16) []byte {
	for i := 0; i < len(units); i++ {
		c := rune(units[i])
		if c < utf8.RuneSelf {
			b = append(b, byte(c))
			continue
		}
		if utf16.IsSurrogate(c) && i+1 < len(units) {
			if pair := utf16.DecodeRune(c, rune(units[i+1])); pair != utf8.RuneError {
				c = pair
				i++
			}
		}
		b = utf8.AppendRune(b, c)
	}
	return b
}
