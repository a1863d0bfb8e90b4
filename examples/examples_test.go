package examples_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes"
	"duckflow/runtime/tester"
)

func TestExamples(t *testing.T) {
	paths, err := tester.Find(".")
	require.NoError(t, err)
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			results, err := tester.Run(t.Context(), path, tester.Options{Types: nodes.All()})
			require.NoError(t, err)
			require.NotEmpty(t, results)
			for _, result := range results {
				assert.Empty(t, strings.Join(result.Failures, "\n"), result.Name)
			}
		})
	}
}
