package vtable

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPiecesHoldEachWantedGroupOnceAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		l := &layout{columns: []string{"a"}, files: make([]file, 1+random.IntN(3)*random.IntN(15))}
		for i := range l.files {
			l.files[i].footer = &footer{}
			for range random.IntN(120) {
				l.files[i].groupRows = append(l.files[i].groupRows, 1+random.Int64N(50_000))
			}
		}
		l.index()
		wanted, density := l.everything(), random.Float64()*random.Float64()
		for i := range wanted {
			wanted[i] = random.Float64() < density
		}
		pieces, last := l.pieces(wanted), 0
		require.LessOrEqual(t, len(pieces), maxPieces)
		for i, g := range l.groups {
			var holders []int
			for at, p := range pieces {
				if first := g.first - l.offsets[g.file]; slices.Contains(p.files, g.file) && p.first <= first && first+g.rows <= p.end {
					holders = append(holders, at)
				}
			}
			if wanted[i] {
				require.Len(t, holders, 1)
				require.GreaterOrEqual(t, holders[0], last)
				last = holders[0]
			}
		}
	}
}
