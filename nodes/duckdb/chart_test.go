package duckdb_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/runtime/node"
)

func TestChartAnnouncesTheFirstAndLastOfABurst(t *testing.T) {
	r := startRig(t, fields{"id": "chart", "type": "duckdb chart", "table": "t"})
	updates := func() int {
		return len(slices.DeleteFunc(r.Statuses("chart"), func(s node.Status) bool { return !strings.HasPrefix(s.Text, "updated ") }))
	}
	r.Send("chart", "{}", "{}", "{}")
	require.Equal(t, 1, updates())
	r.Advance(time.Minute)
	require.Equal(t, 2, updates())
}
