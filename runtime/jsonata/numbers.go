package jsonata

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"duckflow/runtime/jsonata/picture"
	"duckflow/runtime/message"
)

var numberText = regexp.MustCompile(`^(-?[0-9]+(\.[0-9]+)?([Ee][-+]?[0-9]+)?|0[xX][0-9A-Fa-f]+|0[oO][0-7]+|0[bB][01]+)$`)

func toNumber(c call) value {
	v := c.args[0]
	switch typeOf(v) {
	case tNumber, tBool, tBigInt:
		return message.Number(message.ToFloat(v))
	case tString:
		text := c.string(0)
		if f, err := strconv.ParseFloat(text, 64); err == nil && isPlainDecimal(text) {
			return message.Number(f)
		}
		if numberText.MatchString(text) {
			if number := v.ToNumber(); !math.IsInf(number.ToFloat(), 0) {
				return number
			}
		}
	}
	panic(fail("D3030", "%s cannot be made a number", describe(v)))
}

// isPlainDecimal spares most numbers the regular expression.
func isPlainDecimal(text string) bool {
	return strings.Trim(text, "-.0123456789") == "" && !strings.HasSuffix(text, ".") && !strings.HasPrefix(strings.TrimPrefix(text, "-"), ".")
}

func round(c call) value { return message.Number(picture.Round(c.number(0), whole(c.number(1)))) }

func squareRoot(f float64) float64 {
	if f < 0 {
		panic(fail("D3060", "%v is negative, so it has no square root", f))
	}
	return math.Sqrt(f)
}

func raise(c call) value {
	f := math.Pow(c.number(0), c.number(1))
	if math.IsNaN(f) || math.IsInf(f, 0) || c.args[1] == nil {
		panic(fail("D3061", "%s to the power of %s is not a number that JSON can hold", c.args[0], describe(c.args[1])))
	}
	// math.Pow multiplies its way there and gathers rounding errors.
	if base, exponent := c.number(0), c.number(1); exponent == math.Trunc(exponent) && math.Abs(exponent) > 2 && math.Abs(exponent) < 1100 && base != 0 && !math.IsInf(base, 0) {
		f = integerPower(base, int(exponent))
	}
	return message.Number(f)
}

func integerPower(base float64, exponent int) float64 {
	const precision = 128
	result, square := big.NewFloat(1).SetPrec(precision), big.NewFloat(base).SetPrec(precision)
	if exponent < 0 {
		square.Quo(result, square)
		exponent = -exponent
	}
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	f, _ := result.Float64()
	return f
}

func total(items *list) (sum float64) {
	for i := range items.len() {
		sum += items.at(i).ToFloat()
	}
	return sum
}

func sum(c call) value { return message.Number(total(c.list(0))) }

func average(c call) value {
	if items := c.list(0); items.len() > 0 {
		return message.Number(total(items) / float64(items.len()))
	}
	return nil
}

func extreme(better func(a, b float64) float64) func(call) value {
	return given(func(c call) value {
		items := c.list(0)
		if items.len() == 0 {
			return nil
		}
		best := items.at(0).ToFloat()
		for i := range items.len() {
			best = better(best, items.at(i).ToFloat())
		}
		return message.Number(best)
	})
}

func formatBase(c call) value {
	radix := 10.0
	if c.args[1] != nil {
		radix = picture.Round(c.number(1), 0)
	}
	if !(radix >= 2 && radix <= 36) {
		panic(fail("D3100", "the radix of $formatBase must be from 2 to 36, not %v", radix))
	}
	f := picture.Round(c.number(0), 0)
	switch {
	case radix == 10 || math.IsNaN(f) || math.IsInf(f, 0):
		return message.String(message.Number(f).String())
	case math.Abs(f) <= message.MaxSafeInteger:
		return message.String(strconv.FormatInt(int64(f), int(radix)))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return message.String(n.Text(int(radix)))
}

func formatNumber(c call) value {
	symbols := map[string]string{}
	if options, ok := c.args[2].(*message.Object); ok {
		for _, key := range c.keys(options) {
			symbols[key] = c.text(get(options, key), "")
		}
	}
	return message.String(must(picture.FormatNumber(c.number(0), c.string(1), symbols)))
}

func formatInteger(c call) value {
	return message.String(must(picture.FormatInteger(c.number(0), c.string(1))))
}

func parseInteger(c call) value {
	return message.Number(must(picture.ParseInteger(c.string(0), c.string(1))))
}
