package link

import (
	"math"
	"strings"
	"unicode/utf8"

	"duckflow/runtime/message"
)

// Text is Buffer's toString: bytes that are not UTF-8 become U+FFFD.
func Text(raw string) message.Value {
	if !utf8.ValidString(raw) {
		raw = message.DecodeUTF8([]byte(raw))
	}
	return message.String(raw)
}

// Wire returns the bytes that stand for a payload: a Buffer's own, an object
// as JSON, and anything else as text. Any goroutine may keep them.
func Wire(payload message.Value) (string, error) {
	if text, ok := message.AsString(payload); ok {
		return text, nil
	}
	if raw, ok := message.AsBytes(payload); ok {
		return string(raw), nil
	}
	if message.TypeOf(payload) == "object" {
		return message.ToJSON(payload)
	}
	return payload.String(), nil
}

// Whole returns the whole number that v starts with, if it lies from low to high.
func Whole(v message.Value, low, high int) (int, bool) {
	n, isNumber := message.AsNumber(v)
	switch text, _ := message.AsString(v); {
	case isNumber:
	case message.IsNullish(v):
		return 0, false
	case strings.HasPrefix(text, "0x"):
		n = message.ToFloat(v)
	default:
		n = message.ParseFloat(v)
	}
	if n = math.Trunc(n); n >= float64(low) && n <= float64(high) {
		return int(n), true
	}
	return 0, false
}
