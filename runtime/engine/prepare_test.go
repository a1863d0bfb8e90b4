package engine_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/node"
)

func TestEveryNodeIsPreparedBeforeAnyIsMade(t *testing.T) {
	var steps []string
	f := flowtest.Start(t, []node.Type{{Name: "slow", Prepare: func(h node.Host) func() (node.Node, error) {
		steps = append(steps, "prepare "+h.Info().ID)
		return func() (node.Node, error) {
			steps = append(steps, "finish "+h.Info().ID)
			return nil, errors.New("refused late")
		}
	}}}, `[{"id": "a", "type": "slow"}, {"id": "b", "type": "slow"}]`)
	assert.Equal(t, []string{"prepare a", "prepare b", "finish a", "finish b"}, steps)
	assert.Contains(t, f.Log(), "refused late")
}
