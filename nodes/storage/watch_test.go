package storage

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine/flowtest"
)

func startWatch(t *testing.T, fields string) *flowtest.Flow {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("dir/old", 0o700))
	put(t, "file", "")
	f := flowtest.Start(t, Types(), `[{"id":"n","type":"watch","wires":[["out"]],`+fields+`},
		{"id":"w","type":"file","overwriteFile":"true","wires":[]}]`)
	f.Wait()
	return f
}

// until returns the distinct messages that arrive up to and including last.
func until(t *testing.T, take func(string) []string, last string) (got []string) {
	require.Eventually(t, func() bool {
		got = append(got, take("out")...)
		return slices.Contains(got, last)
	}, time.Minute, 10*time.Millisecond)
	return slices.Compact(slices.Sorted(slices.Values(got)))
}

func TestWatchAFile(t *testing.T) {
	f := startWatch(t, `"files":"file"`)
	put(t, "other", "")
	f.Send("w", `{filename: "file", payload: "abc"}`)
	updated := `{"payload":"file","topic":"file","file":"file","filename":"file","event":"update","size":3,"type":"file"}`
	assert.Len(t, until(t, f.Messages, updated), 1)
	require.NoError(t, os.Remove("file"))
	until(t, f.Messages, `{"payload":"file","topic":"file","file":"file","filename":"file","event":"remove","type":"none"}`)
}

func TestWatchADirectory(t *testing.T) {
	f := startWatch(t, `"files":"file, dir/"`)
	put(t, "dir/old/deep", "")
	f.Send("w", `{filename: "dir/a", payload: ""}`)
	assert.Len(t, until(t, f.Messages,
		`{"payload":"dir/a","topic":"[\"file\",\"dir/\"]","file":"a","filename":"dir/a","event":"update","size":0,"type":"file"}`), 1)
}

func TestWatchATree(t *testing.T) {
	f := startWatch(t, `"files":"dir,missing/file","recursive":true`)
	assert.Contains(t, f.Log(), "cannot watch missing")
	put(t, "dir/old/a", "")
	require.NoError(t, os.MkdirAll("dir/x/y", 0o700))
	put(t, "dir/x/y/b", "")
	assert.Equal(t, []string{`"dir/old/a"`, `"dir/x"`, `"dir/x/y"`, `"dir/x/y/b"`}, until(t, f.Payloads, `"dir/x/y/b"`))
}
