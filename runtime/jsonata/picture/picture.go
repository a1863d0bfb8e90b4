// Package picture formats and parses numbers and times by the picture strings
// of XPath and XQuery Functions 3.1, as far as JSONata supports them.
package picture

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Error is a mistake in a picture, with JSONata's code for it.
type Error struct{ Code, Text string }

func (e *Error) Error() string { return e.Text }

func mistake(code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// maxLength bounds a picture, and the width that it may ask for.
const maxLength = 10_000

func checkLength(n int) error {
	if n > maxLength {
		return mistake("D2015", "the picture or its result is longer than the limit of %d characters", maxLength)
	}
	return nil
}

// Round rounds f to decimal places, which may be negative; a half goes to the
// even neighbour. It goes by f's shortest decimal form, so 2.675 is a half.
func Round(f float64, places int) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return f
	}
	shifted := shift(f, places)
	if math.IsInf(shifted, 0) {
		return f
	}
	if rounded := math.RoundToEven(shifted); rounded != 0 {
		return shift(rounded, -places)
	}
	return 0
}

// shift moves f's decimal point to the right without a rounding error.
func shift(f float64, places int) float64 {
	if places == 0 {
		return f
	}
	var room [48]byte
	text := strconv.AppendFloat(room[:0], f, 'e', -1, 64)
	mark := slices.Index(text, 'e') + 1
	exponent, _ := strconv.Atoi(string(text[mark:]))
	f, _ = strconv.ParseFloat(string(strconv.AppendInt(text[:mark], int64(exponent+places), 10)), 64)
	return f
}

// separator is a grouping mark and the number of digits on its inner side.
type separator struct {
	digits int
	mark   string
}

// grouping is the separators of a run of digits.
type grouping []separator

// interval returns the distance between the separators if they are all alike
// and evenly spaced, in which case they repeat for ever, or else 0.
func (g grouping) interval() int {
	for i, s := range g {
		if s.mark != g[0].mark || s.digits != (i+1)*g[0].digits {
			return 0
		}
	}
	if len(g) == 0 {
		return 0
	}
	return g[0].digits
}

func (g grouping) markAt(digits int) string {
	for _, s := range g {
		if s.digits == digits {
			return s.mark
		}
	}
	return ""
}

// writeInteger writes ASCII digits in the script of zero, padded to width and
// grouped from the right.
func (g grouping) writeInteger(text *strings.Builder, digits string, width int, zero rune) {
	digits = strings.Repeat("0", max(0, width-len(digits))) + digits
	interval := g.interval()
	for i, digit := range digits {
		switch left := len(digits) - i; {
		case i == 0:
		case interval == 0:
			text.WriteString(g.markAt(left))
		case left%interval == 0:
			text.WriteString(g[0].mark)
		}
		text.WriteRune(zero + digit - '0')
	}
}
