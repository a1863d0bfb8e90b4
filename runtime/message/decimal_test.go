package message_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"duckflow/runtime/message"
)

func TestDecimalsRoundAsTheLibraryDoes(t *testing.T) {
	check := func(text string) {
		want, _ := strconv.ParseFloat(text, 64)
		if got := message.ParseDecimal(text); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s is read as %v, not %v", text, got, want)
		}
	}
	for _, text := range []string{"-0", "-0.0", "1.", ".5", "+1.5", "1e400", "9007199254740993", "4503599627370497.5", "9999999999999999999", "18446744073709551617", ".9999999999999999999"} {
		check(text)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 30_000 {
		digits := strconv.FormatUint(random.Uint64()>>random.IntN(24), 10)
		point := random.IntN(len(digits) + 1)
		check("-" + digits[:point] + "." + digits[point:])
		// Halfway between two doubles, cut to 19 digits, is the hardest case.
		low := math.Ldexp(1+random.Float64(), random.IntN(56))
		middle := new(big.Float).SetPrec(60).Add(big.NewFloat(low), big.NewFloat(math.Nextafter(low, math.Inf(1))))
		check(middle.Quo(middle, big.NewFloat(2)).Text('f', 30)[:20])
	}
}
