package message

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ParseJSON is JSON.parse. Strings in the result share text's memory.
func (r *Realm) ParseJSON(text string) (Value, error) {
	return (&jsonParser{realm: r, text: text}).document()
}

// ParseExactJSON is ParseJSON, except that a whole number beyond ±2^53
// becomes a BigInt.
func (r *Realm) ParseExactJSON(text string) (Value, error) {
	return (&jsonParser{realm: r, text: text, exact: true}).document()
}

// jsonParser builds values in one pass. The standard library's decoders lose
// key order or allocate for every token.
type jsonParser struct {
	realm *Realm
	text  string
	at    int
	depth int
	exact bool
	items []any // the elements of every open array
	err   error
}

func (p *jsonParser) document() (Value, error) {
	v := p.value()
	if p.next(); p.at < len(p.text) {
		p.fail()
	}
	if p.err != nil {
		return Undefined, p.err
	}
	return v, nil
}

func (p *jsonParser) fail() Value {
	if p.err == nil && p.at >= len(p.text) {
		p.err = fmt.Errorf("SyntaxError: Unexpected end of JSON input")
	} else if p.err == nil {
		c, _ := utf8.DecodeRuneInString(p.text[p.at:])
		p.err = fmt.Errorf("SyntaxError: Unexpected %q in JSON at position %d", c, p.at)
	}
	return Undefined
}

// next skips white space and returns the byte after it, or 0.
func (p *jsonParser) next() byte {
	for ; p.at < len(p.text) && p.err == nil; p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *jsonParser) take(c byte) bool {
	if p.next() != c {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) value() Value {
	switch c := p.next(); c {
	case '{', '[':
		if p.depth++; p.depth > MaxDepth {
			p.err = ErrTooDeep
			return Undefined
		}
		defer func() { p.depth-- }()
		if p.at++; c == '{' {
			return p.object()
		}
		return p.array()
	case '"':
		return String(p.string())
	case 't':
		return p.word("true", True)
	case 'f':
		return p.word("false", False)
	case 'n':
		return p.word("null", Null)
	}
	return p.number()
}

func (p *jsonParser) word(word string, v Value) Value {
	if !strings.HasPrefix(p.text[p.at:], word) {
		return p.fail()
	}
	p.at += len(word)
	return v
}

func (p *jsonParser) object() Value {
	o := p.realm.NewObject()
	for more := p.next() != '}'; more; more = p.take(',') {
		if p.next() != '"' {
			return p.fail()
		}
		key := p.string()
		if !p.take(':') {
			return p.fail()
		}
		Set(o, key, p.value())
	}
	if !p.take('}') {
		return p.fail()
	}
	return o
}

func (p *jsonParser) array() Value {
	start := len(p.items)
	for more := p.next() != ']'; more; more = p.take(',') {
		item := p.value()
		p.items = append(p.items, item)
	}
	if !p.take(']') {
		return p.fail()
	}
	array := p.realm.vm.NewArray(p.items[start:]...)
	p.items = p.items[:start]
	return array
}

func (p *jsonParser) skip(set string) bool {
	if p.at < len(p.text) && strings.IndexByte(set, p.text[p.at]) >= 0 {
		p.at++
		return true
	}
	return false
}

func (p *jsonParser) digits() {
	start := p.at
	for p.at < len(p.text) && isDigit(p.text[p.at]) {
		p.at++
	}
	if p.at == start {
		p.fail()
	}
}

func (p *jsonParser) number() Value {
	start := p.at
	if p.skip("-"); !p.skip("0") {
		p.digits()
	}
	wholeEnd := p.at
	if p.skip(".") {
		p.digits()
	}
	if p.skip("eE") {
		p.skip("+-")
		p.digits()
	}
	text := p.text[start:p.at]
	f, _ := strconv.ParseFloat(text, 64) // out of range is ±Inf, as in JavaScript
	if p.exact && p.at == wholeEnd && (f > MaxSafeInteger || f < -MaxSafeInteger) {
		if n, ok := new(big.Int).SetString(text, 10); ok {
			return BigInt(n)
		}
	}
	return Number(f)
}

// MaxSafeInteger is the largest whole number that no other rounds to.
const MaxSafeInteger = 1<<53 - 1

func (p *jsonParser) string() string {
	p.at++
	start := p.at
	var unescaped []byte
	for p.at < len(p.text) && p.err == nil {
		switch c := p.text[p.at]; {
		case c == '"':
			tail := p.text[start:p.at]
			if p.at++; unescaped == nil {
				return tail
			}
			return string(append(unescaped, tail...))
		case c == '\\':
			unescaped = append(unescaped, p.text[start:p.at]...)
			unescaped = utf8.AppendRune(unescaped, p.escape())
			start = p.at
		case c < ' ':
			p.fail()
		default:
			p.at++
		}
	}
	p.fail()
	return ""
}

func (p *jsonParser) escape() rune {
	p.at++
	if p.skip(`"\/bfnrt`) {
		return rune("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, p.text[p.at-1])])
	}
	unit, ok := unicodeEscape(p.text[p.at-1:])
	if !ok {
		p.fail()
		return 0
	}
	p.at += 5
	if low, ok := unicodeEscape(p.text[p.at:]); ok {
		if pair := utf16.DecodeRune(unit, low); pair != utf8.RuneError {
			p.at += 6
			return pair
		}
	}
	return unit
}

func unicodeEscape(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
