package message

import "github.com/dop251/goja"

// StringOfUnits returns the string of these UTF-16 code units, which unlike a
// Go string may hold half of a surrogate pair.
func StringOfUnits(units []uint16) Value { return goja.StringFromUTF16(units) }

// OrderStrings compares two strings by UTF-16 code unit, as JavaScript's < does.
func OrderStrings(a, b Value) int { return a.(goja.String).CompareTo(b.(goja.String)) }
