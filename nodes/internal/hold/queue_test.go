package hold_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/nodes/internal/hold"
	_ "duckflow/test/seeded"
)

func TestQueueAgreesWithASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var queue hold.Queue[int]
		var model []int
		for i, step := range rapid.SliceOfN(rapid.IntRange(0, 2), 100, 100).Draw(t, "steps") {
			switch {
			case step == 0 && len(model) > 0:
				require.Equal(t, model[0], queue.Pop())
				model = model[1:]
			case step == 1:
				queue.PushFront(i)
				model = slices.Insert(model, 0, i)
			default:
				queue.Push(i)
				model = append(model, i)
			}
			require.Equal(t, len(model), queue.Len())
		}
	})
}
