package hold_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/function"
	"duckflow/nodes/internal/nodetest"
	"duckflow/nodes/sequence"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/memory"
)

func TestHoldersAreLimitedInBytes(t *testing.T) {
	for _, fields := range []string{
		`"type":"delay","pauseType":"delay","timeout":1,"timeoutUnits":"hours"`,
		`"type":"delay","pauseType":"rate","rate":1,"rateUnits":"hour"`,
		`"type":"delay","pauseType":"queue","rate":1,"rateUnits":"hour"`,
		`"type":"trigger","bytopic":"topic","duration":0`,
		`"type":"batch","mode":"count","count":1000`,
		`"type":"join","mode":"custom","build":"array"`,
		`"type":"sort","target":"","targetType":"seq","seqKey":"topic"`,
	} {
		t.Run(fields, func(t *testing.T) {
			f := flowtest.Start(t, slices.Concat(function.Types(), sequence.Types()), `[{"id":"n",`+fields+`,"wires":[]}]`,
				func(o *engine.Options) { o.Services = append(o.Services, memory.Limit(4<<20)) })
			for _, size := range []string{"10", "2e5"} {
				assert.Empty(t, f.Log())
				for _, msg := range nodetest.Numbered(100, `{payload: Buffer.alloc(`+size+`), topic: "`+size+`-%[1]d", parts: {id: 1, index: %[1]d}}`) {
					f.Queue("n", msg)
					require.NoError(t, f.Engine.Sleep(t.Context(), 0))
				}
			}
			assert.Contains(t, f.Log(), "the limit of memory for one node")
		})
	}
}
