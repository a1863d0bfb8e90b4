package sqltext

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"

	"duckflow/data/value"
)

// Quote returns s as a string literal.
func Quote(s string) string { return string(appendString(nil, s)) }

// QuoteList returns a list literal of strings.
func QuoteList(texts []string) string {
	items := make([]value.Value, len(texts))
	for i, text := range texts {
		items[i] = value.OfString(text)
	}
	return string(AppendLiteral(nil, value.OfList(items)))
}

// AppendLiteral writes v as SQL. An instant is an untyped string with its
// zone, which keeps its meaning in a column of any type and a session of any zone.
func AppendLiteral(b []byte, v value.Value) []byte {
	switch v.Kind {
	case value.Null:
		return append(b, "NULL"...)
	case value.Default:
		return append(b, "DEFAULT"...)
	case value.String:
		return appendString(b, v.Text)
	case value.Time:
		return append(v.AppendText(append(b, '\'')), '\'')
	case value.Blob:
		return append(v.AppendText(append(b, '\'')), "'::BLOB"...)
	case value.JSON:
		return append(appendString(b, v.Text), "::JSON"...)
	case value.Float:
		return appendDouble(b, v)
	case value.List, value.Struct:
		return appendNested(b, v)
	case value.Wide:
		if n, whole := new(big.Int).SetString(v.Text, 10); whole && n.BitLen() > 127 {
			return appendString(b, v.Text) // Bare, it would be a DOUBLE.
		}
	}
	return v.AppendText(b)
}

func appendString(b []byte, s string) []byte {
	if strings.IndexByte(s, 0) >= 0 {
		// SQL text ends at a NUL.
		b = append(b, "concat_ws(chr(0)"...)
		for part := range strings.SplitSeq(s, "\x00") {
			b = appendString(append(b, ','), part)
		}
		return append(b, ')')
	}
	return append(append(append(b, '\''), strings.ReplaceAll(s, "'", "''")...), '\'')
}

func appendDouble(b []byte, v value.Value) []byte {
	if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
		return append(v.AppendText(append(b, '\'')), "'::DOUBLE"...)
	}
	start := len(b)
	if b = v.AppendText(b); bytes.IndexByte(b[start:], 'e') < 0 {
		b = append(b, "e0"...) // Without an exponent it would be a DECIMAL.
	}
	return b
}

func appendNested(b []byte, v value.Value) []byte {
	brackets := "[]"
	if v.Kind == value.Struct {
		if brackets = "{}"; len(v.Items) == 0 {
			return append(b, "MAP {}"...) // A struct cannot be empty.
		}
	}
	b = append(b, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			b = append(b, ", "...)
		}
		if v.Kind == value.Struct {
			b = append(appendString(b, v.Keys[i]), ": "...)
		}
		b = AppendLiteral(b, item)
	}
	return append(b, brackets[1])
}

// literal moves past a constant, a placeholder or DEFAULT. It declines any
// spelling whose type in DuckDB it cannot be sure of.
func (l *Lexer) literal() (v value.Value, ok bool) {
	switch {
	case l.Kind == String:
		v, ok = value.OfString(l.Unquoted()), true
	case l.Kind == Number:
		v, ok = parseNumber(l.Text)
	case l.Kind == Placeholder:
		v, ok = value.Value{Kind: value.Param, Text: l.Text[1:]}, true
	case l.Is("-"):
		minus := l.Start
		if l.Next(); l.Kind == Number && l.Start == minus+1 {
			v, ok = parseNumber(l.sql[minus:l.End()])
		}
	case l.Is("NULL"):
		ok = true
	case l.IsAny("TRUE", "FALSE"):
		v, ok = value.OfBool(l.Is("TRUE")), true
	case l.Is("DEFAULT"):
		v, ok = value.Value{Kind: value.Default}, true
	}
	l.Next()
	if v.Kind == value.String && l.Is("::") {
		v = l.typedString(v)
	}
	return v, ok
}

func parseNumber(text string) (value.Value, bool) {
	if strings.ContainsAny(text, "eE") {
		f, err := strconv.ParseFloat(text, 64)
		return value.OfFloat(f), err == nil
	}
	const widest = 38
	digits := strings.TrimPrefix(text, "-")
	padded := len(digits) > 1 && digits[0] == '0' && digits[1] != '.'
	if digits[0] == '.' || text[len(text)-1] == '.' || padded || len(digits) > widest {
		return value.Value{}, false
	}
	return value.OfDigits(text), true
}

// typedString reads back the casts that AppendLiteral writes, so that a column
// with a BLOB, a list or a NaN among its NULLs and numbers keeps one shape.
func (l *Lexer) typedString(v value.Value) value.Value {
	before := l.Token
	typed := v
	switch {
	case l.Take("::", "JSON"):
		typed.Kind = value.JSON
	case l.Take("::", "BLOB"):
		if blob, ok := unescapeBlob(v.Text); ok {
			typed = value.Value{Kind: value.Blob, Text: blob}
		}
	case (v.Text == "NaN" || v.Text == "Infinity" || v.Text == "-Infinity") && l.Take("::", "DOUBLE"):
		f, _ := strconv.ParseFloat(v.Text, 64)
		typed = value.OfFloat(f)
	}
	if typed.Kind == value.String || l.Is("[") {
		l.Token = before
		return v
	}
	return typed
}

func unescapeBlob(text string) (string, bool) {
	blob := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+3 < len(text) && text[i+1] == 'x' {
			n, err := strconv.ParseUint(text[i+2:i+4], 16, 8)
			if err != nil {
				return "", false
			}
			c, i = byte(n), i+3
		} else if c == '\\' || c > '~' {
			return "", false
		}
		blob = append(blob, c)
	}
	return string(blob), true
}
