package message

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsSpace reports whether JavaScript's trim and \s take c for white space.
func IsSpace(c rune) bool { return unicode.IsSpace(c) && c != '\u0085' || c == '\ufeff' }

// Trim is JavaScript's s.trim().
func Trim(s string) string { return strings.TrimFunc(s, IsSpace) }

// DecodeUTF8 is a Buffer's toString(): bytes that are not UTF-8 become U+FFFD.
func DecodeUTF8(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	return string([]rune(string(data)))
}
