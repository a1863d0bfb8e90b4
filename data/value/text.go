package value

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendText writes v as text that DuckDB casts back to it; NULL as nothing.
func (v Value) AppendText(b []byte) []byte {
	switch v.Kind {
	case Bool:
		return strconv.AppendBool(b, v.Int != 0)
	case Int:
		return strconv.AppendInt(b, v.Int, 10)
	case Decimal:
		return append(b, WithPoint(strconv.FormatInt(v.Int, 10), int(v.Scale))...)
	case Float:
		return appendFloat(b, v.Float())
	case Blob:
		return appendBlob(b, v.Text)
	case Time:
		return appendTime(b, v.Time())
	case List, Struct:
		return v.AppendJSON(b)
	}
	return append(b, v.Text...)
}

func (v Value) String() string {
	if v.Kind == String {
		return v.Text
	}
	return string(v.AppendText(nil))
}

// WithPoint moves the decimal point of an integer scale places to the left.
func WithPoint(integer string, scale int) string {
	if scale == 0 {
		return integer
	}
	sign := ""
	if integer[0] == '-' {
		sign, integer = "-", integer[1:]
	}
	for len(integer) <= scale {
		integer = "0" + integer
	}
	return sign + integer[:len(integer)-scale] + "." + integer[len(integer)-scale:]
}

func appendFloat(b []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(b, "Infinity"...)
	case math.IsInf(f, -1):
		return append(b, "-Infinity"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, f, 'f', -1, 64)
}

func appendBlob(b []byte, blob string) []byte {
	const hexDigits = "0123456789ABCDEF"
	for i := range len(blob) {
		if c := blob[i]; c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			b = append(b, '\\', 'x', hexDigits[c>>4], hexDigits[c&15])
		} else {
			b = append(b, c)
		}
	}
	return b
}

// appendTime writes ISO 8601 as JavaScript does, with more digits if they count.
func appendTime(b []byte, t time.Time) []byte {
	b = t.AppendFormat(b, time.RFC3339) // the one layout that package time writes quickly
	fraction, one := t.Nanosecond(), int(time.Second)
	for one > 1000 && fraction%1000 == 0 {
		fraction, one = fraction/1000, one/1000
	}
	zone := len(b) - 1
	b = strconv.AppendInt(b[:zone], int64(one+fraction), 10)
	b[zone] = '.' // over the 1 that kept the leading zeros
	return append(b, 'Z')
}

// AppendJSON writes v as the JSON that DuckDB reads, which has NaN and Infinity.
func (v Value) AppendJSON(b []byte) []byte {
	switch v.Kind {
	case Null:
		return append(b, "null"...)
	case String, Blob, Time:
		b, _ = jsontext.AppendQuote(b, v.String())
		return b
	case List, Struct:
		brackets := "[]"
		if v.Kind == Struct {
			brackets = "{}"
		}
		b = append(b, brackets[0])
		for i, item := range v.Items {
			if i > 0 {
				b = append(b, ',')
			}
			if v.Kind == Struct {
				b = append(OfString(v.Keys[i]).AppendJSON(b), ':')
			}
			b = item.AppendJSON(b)
		}
		return append(b, brackets[1])
	}
	return v.AppendText(b)
}

// NeedsSQL reports whether v cannot go to a column as JSON: it is or holds an
// expression, or holds a BLOB, which DuckDB's cast from JSON would not unescape.
func (v Value) NeedsSQL() bool {
	return v.Kind == SQL || v.Nested != nil && slices.ContainsFunc(v.Items, func(item Value) bool { return item.Kind == Blob || item.NeedsSQL() })
}

// Flat returns a list or struct as JSON, which DuckDB casts to whatever nested
// type a column has, and any other value as it is.
func (v Value) Flat() Value {
	if v.Nested == nil {
		return v
	}
	return Value{Kind: JSON, Text: string(v.AppendJSON(nil))}
}
