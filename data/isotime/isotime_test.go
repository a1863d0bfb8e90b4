package isotime_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"duckflow/data/isotime"
)

func TestIntervals(t *testing.T) {
	for text, want := range map[string]string{
		"2024/2025-02":                    "2024-01-01T00:00:00Z 2025-02-01T00:00:00Z",
		"2024-01-31 10:00:00.5-03:30/P1M": "2024-01-31T13:30:00.5Z 2024-02-29T13:30:00.5Z",
		"P1WT1.25S/2024-01-08T01+0100":    "2023-12-31T23:59:58.75Z 2024-01-08T00:00:00Z",
	} {
		start, end, err := isotime.ParseInterval(text)
		assert.NoError(t, err)
		assert.Equal(t, want, start.Format(time.RFC3339Nano)+" "+end.Format(time.RFC3339Nano))
	}
	for _, text := range []string{"2024", "2025/2024", "2024-02-30/2025", "2024-01-01T25:00/2025", "P1D/P1D", "2024/P", "01/02/2024"} {
		_, _, err := isotime.ParseInterval(text)
		assert.Error(t, err, text)
	}
}
