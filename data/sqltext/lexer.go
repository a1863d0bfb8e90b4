// Package sqltext reads and writes DuckDB's SQL as text: tokens, statements,
// names, literals, and the plain writes that can be batched.
package sqltext

import "strings"

// TokenKind classifies a [Token].
type TokenKind uint8

// The kinds of token.
const (
	End          TokenKind = iota
	Word                   // a keyword or a bare name
	QuotedName             // "name"
	String                 // 'text'
	EscapeString           // E'text' or $tag$text$tag$
	Number
	Placeholder // ?, ?1, $1 or $name
	Symbol      // one character, or ::
	Unclosed    // a string, name or comment that runs to the end
)

// Token is a piece of SQL; spaces and comments make none.
type Token struct {
	Kind  TokenKind
	Text  string // as written
	Start int
}

// End is the offset just past the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is the given keyword or symbol.
func (t Token) Is(text string) bool {
	return len(t.Text) == len(text) && (t.Kind == Symbol || t.Kind == Word) && strings.EqualFold(t.Text, text)
}

// IsAny reports whether the token is one of the given keywords or symbols.
func (t Token) IsAny(texts ...string) bool {
	for _, text := range texts {
		if t.Is(text) {
			return true
		}
	}
	return false
}

// IsName reports whether the token can name something.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Unquoted returns the contents of a String or QuotedName, and any other token as written.
func (t Token) Unquoted() string {
	if t.Kind != String && t.Kind != QuotedName {
		return t.Text
	}
	quote, inside := t.Text[:1], t.Text[1:len(t.Text)-1]
	if !strings.Contains(inside, quote) {
		return inside
	}
	return strings.ReplaceAll(inside, quote+quote, quote)
}

// Nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t Token) Nesting() int {
	if t.Kind == Symbol {
		switch t.Text[0] {
		case '(', '[', '{':
			return 1
		case ')', ']', '}':
			return -1
		}
	}
	return 0
}

// Lexer walks over SQL; its Token is the current one.
type Lexer struct {
	Token
	sql string
}

// Lex returns a lexer at the first token of sql.
func Lex(sql string) Lexer { return lexFrom(sql, 0) }

func lexFrom(sql string, offset int) Lexer {
	l := Lexer{Token: Token{Start: offset}, sql: sql}
	l.Next()
	return l
}

// Take moves past the given keywords or symbols if they all come next.
func (l *Lexer) Take(texts ...string) bool {
	if !l.Is(texts[0]) {
		return false
	}
	before := l.Token
	for _, text := range texts {
		if !l.Is(text) {
			l.Token = before
			return false
		}
		l.Next()
	}
	return true
}

// Next moves to the next token.
func (l *Lexer) Next() {
	start, closed := skipBlanks(l.sql, l.End())
	kind, length := Unclosed, len(l.sql)-start
	if closed {
		kind, length = scan(l.sql[start:])
	}
	l.Token = Token{kind, l.sql[start : start+length], start}
}

func skipBlanks(sql string, at int) (next int, closed bool) {
	for at < len(sql) {
		switch c := sql[at]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f':
			at++
		case c == '-' && strings.HasPrefix(sql[at:], "--"):
			at = span(sql, at, func(c byte) bool { return c != '\n' && c != '\r' })
		case c == '/' && strings.HasPrefix(sql[at:], "/*"):
			length := blockComment(sql[at:])
			if length < 0 {
				return at, false
			}
			at += length
		default:
			return at, true
		}
	}
	return at, true
}

func blockComment(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func scan(s string) (TokenKind, int) {
	if s == "" {
		return End, 0
	}
	var second byte
	if len(s) > 1 {
		second = s[1]
	}
	switch c := s[0]; {
	case c == '\'':
		return quoted(String, s)
	case c == '"':
		return quoted(QuotedName, s)
	case isDigit(c) || c == '.' && isDigit(second):
		return Number, number(s)
	case c|0x20 == 'e' && second == '\'':
		return escaped(s)
	case startsWord(c):
		return Word, span(s, 0, func(c byte) bool { return inWord(c) || c == '$' })
	case c == '?':
		return Placeholder, span(s, 1, isDigit)
	case c == '$':
		return dollar(s)
	case c == ':' && second == ':':
		return Symbol, 2
	}
	return Symbol, 1
}

func quoted(kind TokenKind, s string) (TokenKind, int) {
	for at := 1; ; at++ {
		closing := strings.IndexByte(s[at:], s[0])
		if closing < 0 {
			return Unclosed, len(s)
		}
		if at += closing + 1; at == len(s) || s[at] != s[0] {
			return kind, at
		}
	}
}

func escaped(s string) (TokenKind, int) {
	for i := 2; i < len(s); i++ {
		switch {
		case s[i] == '\\' || strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == '\'':
			return EscapeString, i + 1
		}
	}
	return Unclosed, len(s)
}

func dollar(s string) (TokenKind, int) {
	if digits := span(s, 1, isDigit); digits > 1 {
		return Placeholder, digits
	}
	end := span(s, 1, inWord)
	switch {
	case end < len(s) && s[end] == '$':
		tag := s[:end+1]
		if closing := strings.Index(s[len(tag):], tag); closing >= 0 {
			return EscapeString, closing + 2*len(tag)
		}
		return Unclosed, len(s)
	case end > 1:
		return Placeholder, end
	}
	return Symbol, 1
}

func number(s string) int {
	end := span(s, 0, isDigit)
	if end < len(s) && s[end] == '.' {
		end = span(s, end+1, isDigit)
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		digits := end + 1
		if digits < len(s) && (s[digits] == '+' || s[digits] == '-') {
			digits++
		}
		if past := span(s, digits, isDigit); past > digits {
			return past
		}
	}
	return end
}

func span(s string, at int, in func(byte) bool) int {
	for at < len(s) && in(s[at]) {
		at++
	}
	return at
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func startsWord(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func inWord(c byte) bool     { return startsWord(c) || isDigit(c) }
