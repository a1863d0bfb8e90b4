package message

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"duckflow/runtime/message/internal/direct"
)

// escapes has the letter after the backslash for each character that JSON
// escapes, and unescapes has the reverse, but for u.
var escapes, unescapes = func() (letters, characters [256]byte) {
	for c := range ' ' {
		letters[c] = 'u'
	}
	for i, c := range []byte("\"\\\b\f\n\r\t") {
		letter := `"\bfnrt`[i]
		letters[c], characters[letter] = letter, c
	}
	characters['/'] = '/'
	return letters, characters
}()

// plainEnd returns the offset of the first quote, backslash or control
// character in text at or after i, or its length.
func plainEnd(text string, i int) int {
	const ones = 0x0101010101010101
	for ; i+8 <= len(text); i += 8 {
		// Subtracting sets a byte's top bit if it was too small, and spoils only those after it.
		word := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		if found := ((word - ' '*ones) | ((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) &^ word & (0x80 * ones); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && escapes[text[i]] == 0 {
		i++
	}
	return i
}

// AppendQuoted writes s as a JSON string.
func AppendQuoted(b []byte, s string) []byte {
	if !utf8.ValidString(s) {
		s = string([]rune(s))
	}
	return appendQuotedValid(b, s)
}

func appendQuotedValid(b []byte, s string) []byte {
	b = append(slices.Grow(b, len(s)+len(s)/8+2), '"')
	for start := 0; ; {
		end := plainEnd(s, start)
		if b = append(b, s[start:end]...); end == len(s) {
			return append(b, '"')
		}
		b, start = appendEscape(b, s[end]), end+1
	}
}

// AppendQuotedText writes a string value as JSON.
func AppendQuotedText(b []byte, text Value) []byte {
	if units := direct.Units(text); units != nil {
		return append(appendUnits(append(b, '"'), units, true), '"')
	}
	return AppendQuoted(b, text.String())
}

func appendEscape(b []byte, c byte) []byte {
	const hexDigits = "0123456789abcdef"
	if b = append(b, '\\', escapes[c]); escapes[c] == 'u' {
		b = append(b, '0', '0', hexDigits[c>>4], hexDigits[c&15])
	}
	return b
}

// skipString checks and passes a string, and reports whether it has escapes.
func (s *jsonScanner) skipString() (escaped bool) {
	text := s.text
	for at := s.at + 1; ; escaped = true {
		switch at = plainEnd(text, at); {
		case at < len(text) && text[at] == '"':
			s.at = at + 1
			return escaped
		case at == len(text) || text[at] != '\\':
			s.at = at
		case at+1 < len(text) && unescapes[text[at+1]] != 0:
			at += 2
			continue
		default:
			if _, ok := unicodeEscape(text[at:]); ok {
				at += 6
				continue
			}
			s.at = at + 1
		}
		s.fail()
		return false
	}
}

func (s *jsonScanner) string() string {
	start := s.at + 1
	escaped := s.skipString()
	switch {
	case s.err != nil:
		return ""
	case escaped:
		return unescape(s.text[start : s.at-1])
	}
	return s.text[start : s.at-1]
}

// unescape decodes the inside of a string that has been checked.
func unescape(text string) string {
	b := make([]byte, 0, len(text))
	for at := 0; ; {
		end := plainEnd(text, at)
		if b = append(b, text[at:end]...); end == len(text) {
			return unsafe.String(unsafe.SliceData(b), len(b)) // nothing else has b
		}
		if c := unescapes[text[end+1]]; c != 0 {
			b, at = append(b, c), end+2
			continue
		}
		unit, _ := unicodeEscape(text[end:])
		at = end + 6
		if low, ok := unicodeEscape(text[at:]); ok {
			if pair := utf16.DecodeRune(unit, low); pair != utf8.RuneError {
				unit, at = pair, at+6
			}
		}
		b = utf8.AppendRune(b, unit)
	}
}

func unicodeEscape(s string) (rune, bool) {
	if len(s) < 6 || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
