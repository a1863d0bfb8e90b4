package message

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"

	"github.com/dop251/goja"
)

// ToFloat is JavaScript's Number(v), which unlike v.ToFloat takes a BigInt.
func ToFloat(v Value) float64 {
	if n, ok := AsBigInt(v); ok {
		f, _ := new(big.Float).SetInt(n).Float64()
		return f
	}
	return v.ToFloat()
}

var leadingNumber = regexp.MustCompile(`^[+-]?(Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)`)

// ParseFloat is JavaScript's parseFloat(v): the number that v starts with, or NaN.
func ParseFloat(v Value) float64 {
	if f, ok := AsNumber(v); ok {
		return f
	}
	text := leadingNumber.FindString(Trim(v.String()))
	if text == "" {
		return math.NaN()
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range is ±Inf
	return f
}

// Compare orders a and b as JavaScript's < and > do. It reports false when
// they have no order, as NaN and undefined have none.
func (r *Realm) Compare(a, b Value) (order int, ordered bool) {
	if x, ok := a.(goja.String); ok {
		if y, ok := b.(goja.String); ok {
			return x.CompareTo(y), true
		}
	}
	if isNumeric(a) && isNumeric(b) {
		x, y := a.ToFloat(), b.ToFloat()
		return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
	}
	if r.compare == nil {
		function, _ := r.vm.RunString("(a, b) => a < b ? -1 : a > b ? 1 : a <= b ? 0 : null")
		r.compare, _ = goja.AssertFunction(function)
	}
	result, err := r.compare(Undefined, a, b)
	if err != nil {
		panic(err)
	}
	return int(result.ToInteger()), !goja.IsNull(result)
}

// isNumeric reports whether a comparison converts v straight to a float.
func isNumeric(v Value) bool {
	return goja.IsNumber(v) || goja.IsString(v) || IsNullish(v)
}

// Try runs f and returns what a conversion or a getter in it threw.
func (r *Realm) Try(f func() error) (err error) {
	if thrown := r.vm.Try(func() { err = f() }); thrown != nil {
		return &Thrown{Value: thrown.Value()}
	}
	return err
}
