package locale

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Decimal is a number as its decimal digits, which is how Intl rounds it.
type Decimal struct {
	digits   string // no leading or trailing zeros, so "" is zero
	point    int    // how many digits precede the decimal point
	negative bool
	nan, inf bool
}

// FromFloat takes the shortest digits that identify f.
func FromFloat(f float64) Decimal {
	d := Decimal{negative: math.Signbit(f) && !math.IsNaN(f), nan: math.IsNaN(f), inf: math.IsInf(f, 0)}
	if f != 0 && !d.nan && !d.inf {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'e', -1, 64), "e")
		d.digits = strings.Replace(mantissa, ".", "", 1)
		d.point, _ = strconv.Atoi(exponent)
		d.point++
	}
	return d
}

// FromBig is exact.
func FromBig(n *big.Int) Decimal {
	digits := strings.TrimLeft(n.String(), "-0")
	return Decimal{digits: strings.TrimRight(digits, "0"), point: len(digits), negative: n.Sign() < 0}
}

// magnitude is the power of ten of the first digit.
func (d Decimal) magnitude() int {
	if d.digits == "" {
		return 0
	}
	return d.point - 1
}

func (d Decimal) shifted(places int) Decimal {
	if d.digits != "" {
		d.point += places
	}
	return d
}

// round keeps the given number of digits after the point.
func (d Decimal) round(places int, mode string) Decimal {
	keep := d.point + places
	if keep >= len(d.digits) {
		return d
	}
	kept, dropped := "", "0"+d.digits
	if keep >= 0 {
		kept, dropped = d.digits[:keep], d.digits[keep:]
	}
	if !d.roundsAway(kept, dropped, mode) {
		if d.digits = strings.TrimRight(kept, "0"); d.digits == "" {
			d.point = 0
		}
	} else if kept = strings.TrimRight(kept, "9"); kept == "" {
		d.digits, d.point = "1", max(d.point, -places)+1
	} else {
		d.digits = kept[:len(kept)-1] + string(kept[len(kept)-1]+1)
	}
	return d
}

func (d Decimal) roundsAway(kept, dropped, mode string) bool {
	direction, half := strings.CutPrefix(mode, "half")
	if half && dropped != "5" {
		return dropped > "5"
	}
	switch strings.ToLower(direction) {
	case "ceil":
		return !d.negative
	case "floor":
		return d.negative
	case "even":
		return kept != "" && kept[len(kept)-1]%2 == 1
	}
	return !strings.EqualFold(direction, "trunc")
}

// split pads the digits before and after the point to the given lengths.
func (d Decimal) split(minInteger, minFraction int) (integer, fraction string) {
	at := min(max(d.point, 0), len(d.digits))
	integer, fraction = d.digits[:at]+zeros(d.point-at), zeros(-d.point)+d.digits[at:]
	return zeros(minInteger-len(integer)) + integer, fraction + zeros(minFraction-len(fraction))
}

func zeros(n int) string { return strings.Repeat("0", max(n, 0)) }
