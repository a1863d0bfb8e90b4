package message

import (
	"math"
	"math/bits"
	"strconv"
)

// maxExactDigits is how many decimal digits always fit a float64.
const maxExactDigits = 15

// ParseDecimal reads a number that strconv.ParseFloat accepts, and is quicker
// for those without an exponent that data mostly holds. As in JavaScript, a
// number out of range is infinite.
func ParseDecimal(text string) float64 {
	const mostDigits = 19 // that fit a uint64
	digits, sign := text, 1.0
	if len(text) > 1 && text[0] == '-' {
		digits, sign = text[1:], -1
	}
	var whole uint64
	at, scale := 0, uint64(1)
	for ; at < len(digits) && isDigit(digits[at]); at++ {
		whole = whole*10 + uint64(digits[at]-'0')
	}
	count := at
	if at < len(digits) && digits[at] == '.' {
		for at++; at < len(digits) && isDigit(digits[at]); at++ {
			whole, scale = whole*10+uint64(digits[at]-'0'), scale*10
		}
		count = at - 1
	}
	switch {
	case at < len(digits) || count > mostDigits:
		f, _ := strconv.ParseFloat(text, 64)
		return f
	case scale == 1 || whole <= MaxSafeInteger: // Both are exact, or there is no division, so it rounds once.
		return sign * (float64(whole) / float64(scale))
	}
	return sign * quotient(whole, scale)
}

// quotient is a/b, correctly rounded.
func quotient(a, b uint64) float64 {
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<shiftA, b<<shiftB
	q, rest := bits.Div64(a>>2, a<<62, b) // 62 or 63 bits
	if rest != 0 {
		q |= 1 // keeps what is only near a tie from rounding as one
	}
	const bias, fraction = 1023, 52
	return float64(int64(q)) * math.Float64frombits(uint64(bias+shiftB-shiftA-62)<<fraction)
}
