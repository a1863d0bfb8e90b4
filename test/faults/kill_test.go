//go:build faults && linux

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	sourceRows = 20_000
	copiedRows = 3_000
)

// counter numbers attempts at something that replaces its last result.
type counter struct{ tried, acked, acks int }

func (c *counter) try(attempt func(n int) reply) {
	if c.tried++; attempt(c.tried).ok() {
		c.acked, c.acks = c.tried, c.acks+1
	}
}

func (c *counter) check(t *testing.T, what string, found int) {
	t.Helper()
	require.True(t, c.acked <= found && found <= c.tried, "%s is number %d, but %d was acknowledged and %d tried", what, found, c.acked, c.tried)
}

// busyFlow does all that a kill could interrupt. Its version is in a node's code and in a credential.
func busyFlow(version int) flow {
	secret := fields{"id": "vault", "type": "tab", "env": []fields{{"name": "KEY", "type": "cred"}}, "credentials": fields{"KEY": strconv.Itoa(version)}}
	f := endpoint("version", function(fmt.Sprintf(`msg.payload = [%d, +env.get("KEY")]; return msg`, version)))
	for _, n := range f {
		n["z"] = "vault"
	}
	return withDatabase(append(f, secret),
		logger("insert", insertReadings()),
		endpoint("run", transform(fmt.Sprintf(`const run = msg.payload.n
			msg.beforeProc = "DELETE FROM copy"
			msg.procQuery = "FROM source LIMIT %d"
			msg.procTable = "copy"
			msg.proc = (row) => ({run, i: row.i})
			msg.afterProc = "UPDATE runs SET run = " + run`, copiedRows))),
		endpoint("export", export("source", "csv", "out/source.csv"), export("source", "parquet", "out/source.parquet")),
		endpoint("drop", function(fmt.Sprintf(`msg.filename = "inbox/" + msg.payload.n + ".parquet"
			msg.sql = "CREATE OR REPLACE TEMP TABLE dropped AS SELECT " + msg.payload.n + " AS batch, i FROM range(%d) t(i)"; return msg`, batchRows)),
			query("msg.sql", ""), export("dropped", "parquet", "")),
		logger("series", fields{"type": "timeseries out", "mydb": "db", "table": "series", "folder": "lake"}),
		endpoint("merge", fields{"type": "parquet merge", "mydb": "db", "files": "inbox/*.parquet", "output": "archive.parquet", "deleteInputs": true}),
		endpoint("remember", function(`const n = msg.payload.n; global.set("state", {n, filler: Array(20000).fill(n)}); return msg`)),
		endpoint("recall", function(`const s = global.get("state"); msg.payload = s ? [s.n, s.filler.filter((n) => n == s.n).length] : [0, 20000]; return msg`)),
	)
}

type killTrial struct {
	*device
	rows, dropped, series                    ledger
	runs, exports, merges, deploys, memories counter
	savedMemory                              int // the newest that was seen on the disk
}

func TestKill(t *testing.T) {
	random, k := seeded(t), &killTrial{device: serve(t, nil)}
	k.prepare(busyFlow(0))
	kills := size(15, 200)
	// A slow machine gets more rounds, so that each kind of work has been done.
	for round := 0; round < kills || slices.Contains(k.progress(), 0); round++ {
		require.Less(t, round, kills+100, "some work is never acknowledged: %v", k.progress())
		// Jobs take turns at the database, so with all of them the slowest would get most kills.
		jobs := slices.DeleteFunc(k.jobs(), func(func()) bool { return random.IntN(2) == 0 })
		// A slow machine must get as far as a quick one.
		var done atomic.Int64
		for i, job := range jobs {
			jobs[i] = func() { job(); done.Add(1) }
		}
		stop, enough := repeat(jobs...), random.Int64N(int64(4*len(jobs)+1))
		k.until("work is under way", func() bool { return done.Load() >= enough })
		time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		k.kill()
		stop()
		if random.IntN(4) == 0 { // The power fails again as it recovers.
			k.launch()
			time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond))))
			k.kill()
		}
		k.start()
		k.check()
		if round%5 == 4 {
			t.Logf("%d kills; batches, runs, exports, merges, compacted files, deploys and the last context saved: %v", round+1, k.progress())
		}
	}
	k.must(k.post("/export", fields{}))
	assert.Len(t, k.glob("out/*"), 2, "unfinished files pile up")
}

func (k *killTrial) prepare(f flow) {
	require.NoError(k.t, os.Mkdir(k.path("out"), 0o755))
	require.NoError(k.t, os.Mkdir(k.path("inbox"), 0o755))
	k.must(k.deploy(f, "full"))
	k.must(k.sql(fmt.Sprintf(`%s; CREATE TABLE source AS SELECT i, md5(i::TEXT) AS note FROM range(%d) t(i);
		CREATE TABLE runs AS SELECT 0 AS run; CREATE TABLE copy AS SELECT 0 AS run, i FROM source LIMIT %d`, createReadings, sourceRows, copiedRows)))
}

func (k *killTrial) progress() []int {
	return []int{k.rows.count(), k.runs.acks, k.exports.acks, k.merges.acks, len(k.glob("lake/series/*/*/*.[2-9].parquet")), k.deploys.acks, k.savedMemory}
}

func (k *killTrial) jobs() []func() {
	posting := func(c *counter, path string) func() {
		return func() { c.try(func(n int) reply { return k.post(path, fields{"n": n}) }) }
	}
	batch := func() { k.rows.post(k.device, "/insert") }
	return []func(){
		// Sixteen files start a compaction.
		func() { k.series.post(k.device, "/series") }, func() { k.series.post(k.device, "/series") },
		batch, batch, posting(&k.runs, "/run"), posting(&k.exports, "/export"), posting(&k.memories, "/remember"),
		func() {
			k.dropped.post(k.device, "/drop")
			k.dropped.post(k.device, "/drop")
			posting(&k.merges, "/merge")()
		},
		func() {
			k.deploys.try(func(n int) reply { return k.deploy(busyFlow(n), []string{"nodes", "flows", "nodes", "full"}[n%4]) })
			time.Sleep(50 * time.Millisecond)
		},
		func() {
			k.sql("CHECKPOINT")
			time.Sleep(300 * time.Millisecond)
		},
		func() {
			var saved struct{ State struct{ N int } }
			if text, err := os.ReadFile(k.path("context/global/global.json")); err == nil && assert.NoError(k.t, json.Unmarshal(text, &saved)) {
				k.savedMemory = saved.State.N
			}
			time.Sleep(50 * time.Millisecond)
		},
	}
}

func (k *killTrial) pair(path string) (pair [2]int) {
	require.NoError(k.t, json.Unmarshal([]byte(k.must(k.post(path, fields{}))), &pair))
	return pair
}

func (k *killTrial) check() {
	t := k.t
	k.rows.check(k.device, "readings")

	k.runs.check(t, "the func run", k.number("FROM runs"))
	require.Equal(t, copiedRows, k.number("SELECT count(*) FROM copy"), "a run is half applied")
	require.Equal(t, copiedRows, k.number("SELECT count(*) FROM copy JOIN runs USING (run)"), "a run is half applied")

	for _, file := range []string{"out/source.csv", "out/source.parquet"} {
		if k.exports.acks > 0 || k.glob(file) != nil {
			require.Equal(t, sourceRows, k.number("SELECT count(*) FROM '"+file+"' WHERE note = md5(i::TEXT)"), "%s is partial", file)
		}
	}

	k.must(k.dropped.post(k.device, "/drop"))
	k.must(k.post("/merge", fields{}))
	k.dropped.check(k.device, "'archive.parquet'")
	require.Empty(t, k.glob("inbox/*"), "merged or unfinished files are left")

	if k.series.count() > 0 {
		k.series.check(k.device, "gigapi('FROM series')")
	}

	versions := k.pair("/version")
	k.deploys.check(t, "the flow", versions[0])
	k.deploys.check(t, "the credential", versions[1])

	memory := k.pair("/recall")
	require.GreaterOrEqual(t, memory[0], k.savedMemory, "context that was saved is lost")
	require.Equal(t, 20_000, memory[1], "context is partial")

	require.NotRegexp(t, "level=(WARN|ERROR)", k.log())
}
