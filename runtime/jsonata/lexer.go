package jsonata

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"duckflow/runtime/message"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenOperator
	tokenName
	tokenVariable
	tokenLiteral
)

type token struct {
	kind    tokenKind
	text    string
	literal value
	start   int
}

const (
	whitespace    = " \t\n\r\v"
	operatorChars = ".[]{}(),@#;:?+-*/%|=<>^&!~"
)

var numberLiteral = regexp.MustCompile(`^(0|[1-9][0-9]*)(\.[0-9]+)?([Ee][-+]?[0-9]+)?`)

type lexer struct {
	source string
	at     int
}

// mistake is a syntax error at a byte offset.
func (l *lexer) mistake(at int, code, format string, args ...any) failure {
	return fail(code, "%s, at character %d", fmt.Sprintf(format, args...), utf8.RuneCountInString(l.source[:at])+1)
}

func (l *lexer) skipBlanks() {
	for {
		rest := strings.TrimLeft(l.source[l.at:], whitespace)
		l.at = len(l.source) - len(rest)
		if !strings.HasPrefix(rest, "/*") {
			return
		}
		length := strings.Index(rest[2:], "*/")
		if length < 0 {
			panic(l.mistake(l.at, "S0106", "the comment is not closed"))
		}
		l.at += length + 4
	}
}

func (l *lexer) scan() token {
	l.skipBlanks()
	t := token{start: l.at}
	rest := l.source[l.at:]
	if rest == "" {
		return t
	}
	switch c := rest[0]; {
	case strings.IndexByte(operatorChars, c) >= 0:
		t.kind, t.text = tokenOperator, l.operator(rest)
	case c == '"' || c == '\'':
		t.kind, t.literal = tokenLiteral, l.quoted(c)
		t.text = l.source[t.start:l.at]
	case c == '`':
		name, _, closed := strings.Cut(rest[1:], "`")
		if !closed {
			panic(l.mistake(l.at, "S0105", "the quoted name is not closed"))
		}
		l.at += len(name) + 2
		t.kind, t.text = tokenName, name
	case '0' <= c && c <= '9':
		t.text = numberLiteral.FindString(rest)
		f, err := strconv.ParseFloat(t.text, 64)
		if err != nil {
			panic(l.mistake(l.at, "S0102", "the number %s is out of range", t.text))
		}
		l.at += len(t.text)
		t.kind, t.literal = tokenLiteral, message.Number(f)
	default:
		l.word(&t, rest)
	}
	return t
}

func (l *lexer) operator(rest string) string {
	switch pair := rest[:min(2, len(rest))]; pair {
	case "..", ":=", "!=", ">=", "<=", "**", "~>", "?:", "??":
		l.at += 2
		return pair
	}
	if rest[0] == '!' || rest[0] == '~' {
		panic(l.mistake(l.at, "S0204", "%s is not an operator", rest[:1]))
	}
	l.at++
	return rest[:1]
}

func (l *lexer) word(t *token, rest string) {
	if end := strings.IndexAny(rest, whitespace+operatorChars); end >= 0 {
		rest = rest[:end]
	}
	l.at += len(rest)
	t.kind, t.text = tokenName, rest
	switch rest {
	case "and", "or", "in":
		t.kind = tokenOperator
	case "true", "false":
		t.kind, t.literal = tokenLiteral, message.Bool(rest == "true")
	case "null":
		t.kind, t.literal = tokenLiteral, message.Null
	default:
		if rest[0] == '$' {
			t.kind, t.text = tokenVariable, rest[1:]
		}
	}
}

func (l *lexer) quoted(mark byte) value {
	start := l.at
	var units []uint16
	for l.at++; l.at < len(l.source); {
		c, size := utf8.DecodeRuneInString(l.source[l.at:])
		l.at += size
		switch c {
		case rune(mark):
			return message.StringOfUnits(units)
		case '\\':
			units = append(units, l.escape())
		default:
			units = utf16.AppendRune(units, c)
		}
	}
	panic(l.mistake(start, "S0101", "the string is not closed"))
}

func (l *lexer) escape() uint16 {
	rest := l.source[l.at:]
	if strings.HasPrefix(rest, "u") {
		unit, err := strconv.ParseUint(rest[1:min(5, len(rest))], 16, 16)
		if err != nil || len(rest) < 5 {
			panic(l.mistake(l.at, "S0104", `\u needs four hexadecimal digits`))
		}
		l.at += 5
		return uint16(unit)
	}
	c, _ := utf8.DecodeRuneInString(rest)
	i := strings.IndexRune(`"\/bfnrt`, c)
	if i < 0 {
		panic(l.mistake(l.at, "S0103", `\%s is not an escape`, rest[:byteOffset(rest, 1)]))
	}
	l.at++
	return uint16("\"\\/\b\f\n\r\t"[i])
}

// regex reads what follows an opening slash. A slash within brackets is text.
func (l *lexer) regex() (pattern, flags string) {
	start, depth := l.at, 0
	inClass := false
	for ; l.at < len(l.source); l.at++ {
		switch c := l.source[l.at]; {
		case c == '\\':
			l.at++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '/' && depth <= 0:
			if pattern = l.source[start:l.at]; pattern == "" {
				panic(l.mistake(start, "S0301", "the regular expression is empty"))
			}
			rest := l.source[l.at+1:]
			flags = rest[:len(rest)-len(strings.TrimLeft(rest, "im"))]
			l.at += 1 + len(flags)
			return pattern, flags
		}
	}
	panic(l.mistake(start, "S0302", "the regular expression is not closed"))
}
