package sequence

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/runtime/message"
	_ "duckflow/test/seeded"
)

func TestOrderingAgreesWithComparison(t *testing.T) {
	realm := message.NewRealm()
	generators := []*rapid.Generator[message.Value]{
		rapid.Map(rapid.Float64(), message.Number),
		rapid.Map(rapid.IntRange(-9, 9), message.Int[int]),
		rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune("ab\x00é\ud7ff\uffff😀")), 0, 12, -1), message.String),
		rapid.Map(rapid.StringMatching("(2026-01-01T)?(0000000){0,2}[0é\x00]{0,4}[\uffff😀]?"), message.String),
	}
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom([]int{0, 5, 200}).Draw(t, "length")
		keys := rapid.SliceOfN(rapid.SampledFrom(generators).Draw(t, "kind"), n, n).Draw(t, "keys")
		o := ordering{descending: rapid.Bool().Draw(t, "descending")}
		want := make([]int, n)
		for i := range want {
			want[i] = i
		}
		slices.SortStableFunc(want, func(a, b int) int {
			if o.descending {
				a, b = b, a
			}
			order, _ := realm.Compare(keys[a], keys[b])
			return order
		})
		require.Equal(t, want, o.of(realm, keys))
	})
}
