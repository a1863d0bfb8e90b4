package message

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"
)

// jsonScanner reads tokens. After an error it stands at the end of the text.
type jsonScanner struct {
	text  string
	at    int
	exact bool
	err   error
}

func (s *jsonScanner) stop(err error) {
	if s.err == nil {
		s.err = err
	}
	s.at = len(s.text)
}

var errJSONEnd = errors.New("SyntaxError: Unexpected end of JSON input")

func (s *jsonScanner) fail() {
	if s.at >= len(s.text) {
		s.stop(errJSONEnd)
		return
	}
	c, _ := utf8.DecodeRuneInString(s.text[s.at:])
	s.stop(fmt.Errorf("SyntaxError: Unexpected token %q in JSON at position %d", c, utf8.RuneCountInString(s.text[:s.at])))
}

// next skips white space and returns the byte after it, or 0.
func (s *jsonScanner) next() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *jsonScanner) take(c byte) bool {
	if s.next() != c {
		return false
	}
	s.at++
	return true
}

func (s *jsonScanner) expect(c byte) {
	if !s.take(c) {
		s.fail()
	}
}

func (s *jsonScanner) scalar() Value {
	c := s.next()
	if c == '"' {
		return String(Detached(s.string(), s.text))
	}
	start := s.at
	switch s.skipScalar(c); {
	case s.err != nil:
		return Undefined
	case c == 'n':
		return Null
	case c == 't' || c == 'f':
		return Bool(c == 't')
	}
	text := s.text[start:s.at]
	f := ParseDecimal(text)
	if s.exact && math.Abs(f) > MaxSafeInteger {
		if n, whole := new(big.Int).SetString(text, 10); whole {
			return BigInt(n)
		}
	}
	return Number(f)
}

// skipScalar checks and passes the scalar that starts with c.
func (s *jsonScanner) skipScalar(c byte) {
	switch c {
	case '"':
		s.skipString()
	case 't':
		s.word("true")
	case 'f':
		s.word("false")
	case 'n':
		s.word("null")
	default:
		s.number()
	}
}

func (s *jsonScanner) word(word string) {
	if strings.HasPrefix(s.text[s.at:], word) {
		s.at += len(word)
	} else {
		s.fail()
	}
}

func (s *jsonScanner) skip(c byte) bool {
	if s.at < len(s.text) && s.text[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *jsonScanner) digits() {
	text, end := s.text, s.at
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	if end == s.at {
		s.fail()
	} else {
		s.at = end
	}
}

func (s *jsonScanner) number() {
	if s.skip('-'); !s.skip('0') {
		s.digits()
	}
	if s.skip('.') {
		s.digits()
	}
	if s.skip('e') || s.skip('E') {
		_ = s.skip('+') || s.skip('-')
		s.digits()
	}
}
