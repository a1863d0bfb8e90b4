package message

import "strconv"

// maxExactDigits is how many decimal digits always fit a float64.
const maxExactDigits = 15

// ParseDecimal reads a number that strconv.ParseFloat accepts, and is quicker
// for the short ones without an exponent that data mostly holds. As in
// JavaScript, a number out of range is infinite.
func ParseDecimal(text string) float64 {
	digits := text
	if len(text) > 1 && text[0] == '-' {
		digits = text[1:]
	}
	var whole, scale int64
	exact := len(digits) <= maxExactDigits
	for i := 0; i < len(digits) && exact; i++ {
		if c := digits[i]; isDigit(c) {
			whole, scale = whole*10+int64(c-'0'), scale*10
		} else {
			exact, scale = c == '.', 1
		}
	}
	if len(digits) < len(text) {
		whole, exact = -whole, exact && whole != 0
	}
	switch {
	case !exact:
		f, _ := strconv.ParseFloat(text, 64)
		return f
	case scale > 1:
		return float64(whole) / float64(scale) // both are exact, so it rounds only once
	}
	return float64(whole)
}
