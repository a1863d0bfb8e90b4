//go:build faults && linux

package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=32m"); err != nil {
		t.Skipf("a small disk cannot be mounted, which needs root: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// fill takes all but so many bytes of the disk.
func (d *device) fill(leave int64) {
	require.ErrorIs(d.t, os.WriteFile(d.path("filler"), make([]byte, 32<<20), 0o644), syscall.ENOSPC)
	require.NoError(d.t, os.Truncate(d.path("filler"), max(int64(len(d.read("filler")))-leave, 0)))
}

func TestFullDisk(t *testing.T) {
	const named = "(?i)no space left"
	flowOf := func(version int) flow {
		return slices.Concat(busyFlow(version), endpoint("append", function(`msg.payload = "x".repeat(9999); return msg`),
			fields{"type": "file", "filename": "out/lines.txt", "filenameType": "str", "appendNewline": true, "overwriteFile": "false"}))
	}
	random, k := seeded(t), &killTrial{device: newDevice(t, smallDisk(t), nil)}
	k.start()
	k.prepare(flowOf(0))
	k.must(k.post("/export", fields{}))
	for round := 1; round <= size(4, 40); round++ {
		if round%2 == 0 {
			k.must(k.sql("CHECKPOINT"))
		}
		k.fill(random.Int64N(100 << 10))
		k.until("an insert fails", func() bool {
			r := k.rows.post(k.device, "/insert")
			return !r.ok() && assert.Regexp(t, named, r.body)
		})
		assert.Regexp(t, named, k.post("/export", fields{}).body)
		assert.Regexp(t, named, k.sql("CREATE OR REPLACE TABLE large AS SELECT md5(i::TEXT) FROM range(300000) t(i)").body)
		k.sql("CHECKPOINT") // It may find room in the file, or be a fatal error for DuckDB.
		k.until("appending fails", func() bool {
			r := k.post("/append", fields{})
			return !r.ok() && assert.Regexp(t, named, r.body)
		})
		k.rows.post(k.device, "/insert")
		k.runs.try(func(n int) reply { return k.post("/run", fields{"n": n}) })
		k.until("a deploy fails", func() bool {
			var r reply
			k.deploys.try(func(n int) reply {
				r = k.deploy(append(flowOf(n), fields{"id": "c", "type": "comment", "info": strings.Repeat("x", 1<<20)}), "nodes")
				return r
			})
			return !r.ok() && assert.Regexp(t, named, r.body)
		})
		k.must(k.post("/remember", fields{"n": round}))
		k.until("saving context fails", func() bool { return strings.Contains(k.log(), "context could not be saved") })
		k.rows.check(k.device, "readings") // Reading goes on.

		require.NoError(t, os.Remove(k.path("filler")))
		k.must(k.rows.post(k.device, "/insert"))
		k.must(k.post("/export", fields{}))
		k.must(k.post("/append", fields{}))
		k.must(k.deploy(flowOf(k.deploys.tried), "nodes"))
		k.until("context is saved", func() bool {
			text, _ := os.ReadFile(k.path("context/global/global.json"))
			return strings.Contains(string(text), fmt.Sprintf(`"n": %d,`, round))
		})
		for line := range strings.Lines(k.read("out/lines.txt")) {
			require.Equal(t, 10_000, len(line), "a line is torn")
		}
		k.savedMemory = round
		k.kill()
		k.start()
		k.check()
	}
}

func TestStartOnAFullDisk(t *testing.T) {
	rows, d := new(ledger), newDevice(t, smallDisk(t), withDatabase(ping(), logger("insert", insertReadings())))
	d.start()
	d.must(d.sql(createReadings))
	d.fill(50 << 10)
	d.until("an insert fails", func() bool { return !rows.post(d, "/insert").ok() })
	for _, stop := range []func(){d.kill, func() { d.terminate() }} {
		stop()
		d.start()
		assert.Equal(t, "pong", d.post("/ping", fields{}).body)
		rows.check(d, "readings")
	}
	require.NoError(t, os.Remove(d.path("filler")))
	d.must(rows.post(d, "/insert"))
	rows.check(d, "readings")
}
