// Package value holds one SQL value, as read from a result, parsed from a
// literal or about to be written.
package value

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Kind says which fields of a [Value] hold it.
type Kind uint8

// The kinds.
const (
	Null    Kind = iota
	Bool         // Int is 0 or 1
	Int          // Int
	Decimal      // Int over 10^Scale, of at most 18 digits
	Wide         // Text is a longer integer or decimal, with Scale digits after the point
	Float        // Int holds the bits
	String       // Text
	Blob         // Text
	Time         // Int is microseconds since 1970, and Nanos the rest
	JSON         // Text
	List         // Items
	Struct       // Items, with Keys
	Default      // the DEFAULT of an INSERT
	Param        // a placeholder: Text is its name or number
	SQL          // Text is an expression of ours, for what has no literal
)

// Value is small enough to copy, and makes no allocation for a scalar.
type Value struct {
	Kind  Kind
	Scale uint8
	Nanos uint16
	// Tag, if not 0, is a hash of the name of the UNION member that held the value.
	Tag  uint32
	Int  int64
	Text string
	*Nested
}

// Nested is the contents of a list or struct.
type Nested struct {
	Keys  []string
	Items []Value
}

// OfBool returns b as a value.
func OfBool(b bool) Value {
	if b {
		return Value{Kind: Bool, Int: 1}
	}
	return Value{Kind: Bool}
}

// OfInt returns n as a value.
func OfInt(n int64) Value { return Value{Kind: Int, Int: n} }

// OfFloat returns f as a DOUBLE.
func OfFloat(f float64) Value { return Value{Kind: Float, Int: int64(math.Float64bits(f))} }

// OfString returns s, which must be UTF-8, as a value.
func OfString(s string) Value { return Value{Kind: String, Text: s} }

// OfTime returns an instant.
func OfTime(t time.Time) Value {
	return Value{Kind: Time, Int: t.UnixMicro(), Nanos: uint16(t.Nanosecond() % 1000)}
}

// OfList returns a list that takes over items.
func OfList(items []Value) Value { return Value{Kind: List, Nested: &Nested{Items: items}} }

// OfStruct returns a struct that takes over keys and items.
func OfStruct(keys []string, items []Value) Value {
	return Value{Kind: Struct, Nested: &Nested{Keys: keys, Items: items}}
}

// OfDigits returns the exact number written as -?digits[.digits].
func OfDigits(text string) Value {
	whole, fraction, pointed := strings.Cut(text, ".")
	if !pointed {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return OfInt(n)
		}
	}
	digits, negative := strings.CutPrefix(whole, "-")
	if len(digits)+len(fraction) > 18 {
		return Value{Kind: Wide, Text: text, Scale: uint8(len(fraction))}
	}
	var n int64
	for _, part := range [...]string{digits, fraction} {
		for i := range len(part) {
			n = n*10 + int64(part[i]-'0')
		}
	}
	if negative {
		n = -n
	}
	return Value{Kind: Decimal, Int: n, Scale: uint8(len(fraction))}
}

// Float returns the number that a Float holds.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Int)) }

// Time returns the instant that a Time holds, in UTC.
func (v Value) Time() time.Time { return time.UnixMicro(v.Int).Add(time.Duration(v.Nanos)).UTC() }

// ExactFloat returns an Int, Decimal, Wide or Float as a float64, and whether
// printing that gives the same number again.
func (v Value) ExactFloat() (float64, bool) {
	const safe, fifteenDigits = 1<<53 - 1, 1e15
	switch {
	case v.Kind == Float:
		return v.Float(), true
	case v.Kind == Int:
		return float64(v.Int), -safe <= v.Int && v.Int <= safe
	case v.Kind == Decimal && -fifteenDigits < v.Int && v.Int < fifteenDigits:
		return float64(v.Int) / math.Pow10(int(v.Scale)), true
	}
	digits := string(v.AppendText(nil))
	if v.Scale > 0 {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	f, _ := strconv.ParseFloat(digits, 64)
	return f, math.Abs(f) <= safe && strconv.FormatFloat(f, 'f', -1, 64) == digits
}

// Size estimates the bytes that v keeps alive.
func (v *Value) Size() int {
	size := 40 + len(v.Text)
	if v.Nested != nil {
		for i := range v.Items {
			size += v.Items[i].Size()
		}
	}
	return size
}
