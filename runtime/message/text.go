package message

import "github.com/dop251/goja"

// TextLen returns a string's length in UTF-16 units.
func TextLen(text Value) int { return text.(goja.String).Length() }

// Substring returns the UTF-16 units of a string from start up to end.
func Substring(text Value, start, end int) Value { return text.(goja.String).Substring(start, end) }

// JoinText is items.join(separator). It mends a surrogate pair that
// [Substring] cut, and counts nil as undefined.
func JoinText(items []Value, separator string) Value {
	var b goja.StringBuilder
	between := String(separator).(goja.String)
	for i, item := range items {
		if i > 0 {
			b.WriteString(between)
		}
		if text, ok := item.(goja.String); ok {
			b.WriteString(text)
		} else if !IsNullish(item) {
			b.WriteUTF8String(item.String())
		}
	}
	return b.String()
}

// ToBytes is Buffer.from for a string or an array. A Buffer gives its own memory.
func ToBytes(v Value) ([]byte, bool) {
	if text, ok := AsString(v); ok {
		return []byte(text), true
	}
	array, ok := AsArray(v)
	if !ok {
		return AsBytes(v)
	}
	data := make([]byte, Len(array))
	for i := range data {
		data[i] = byte(At(array, i).ToInteger())
	}
	return data, true
}
