//go:build faults && linux

package faults

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// unlocked reports whether another process can open the database.
func (d *device) unlocked() bool {
	return exec.Command(binary(d.t), "sql", "--db", d.path("data.duckdb"), "SELECT 1").Run() == nil
}

func TestLockedDatabase(t *testing.T) {
	holder := serve(t, withDatabase())
	holder.must(holder.sql(createReadings))
	shown := chain("status", fields{"type": "status", "scope": []string{"insert2"}}, function(`node.warn("status " + msg.status.fill)`))
	rows, d := new(ledger), newDevice(t, t.TempDir(), withDatabase(ping(), shown, logger("insert", insertReadings())))
	require.NoError(t, os.Symlink(holder.path("data.duckdb"), d.path("data.duckdb")))
	d.start()
	assert.Regexp(t, `(?i)lock.*PID \d+`, rows.post(d, "/insert").body)
	assert.Equal(t, "pong", d.post("/ping", fields{}).body)
	lastStatus := func() string { log := d.log(); return log[strings.LastIndex(log, "status ")+1:] }
	d.until("the status is red", func() bool { return strings.Contains(lastStatus(), " red") })
	assert.Equal(t, 1, strings.Count(d.log(), "cannot open the database"))

	require.Zero(t, holder.terminate())
	d.until("the status is green", func() bool { return strings.Contains(lastStatus(), " green") })
	d.must(rows.post(d, "/insert"))
	rows.check(d, "readings")
}

func TestRedeploysUnderLoad(t *testing.T) {
	// Two config nodes spell one file differently.
	flowOf := func(version int) flow {
		return withDatabase(flow{{"id": "alias", "type": "duckdb", "db": "./data.duckdb", "name": version / 2}},
			logger("one", insertReadings().with("name", version)), logger("two", insertReadings().with("mydb", "alias")))
	}
	rows, d := new(ledger), serve(t, flowOf(0))
	d.must(d.sql(createReadings))
	posting := func(path string) func() {
		return func() {
			r := rows.post(d, path)
			assert.True(t, r.ok() || r.status == 503, "%d %s", r.status, r.body)
		}
	}
	stop := repeat(posting("/one"), posting("/two"), posting("/one"), posting("/two"))
	defer stop()
	for version := range 50 {
		before := rows.count()
		d.must(d.deploy(flowOf(version), []string{"full", "flows", "nodes"}[version%3]))
		d.until("rows are stored", func() bool { return rows.count() > before+4 })
	}
	stop()
	rows.check(d, "readings")
	assert.Equal(t, rows.count()*batchRows, d.number("SELECT count(*) FROM readings"), "rows were stored but not acknowledged")
	t.Logf("%d of %d batches were acknowledged", rows.count(), rows.last.Load())

	d.must(d.deploy(withDatabase(), "nodes"))
	assert.False(t, d.unlocked(), "one user is left")
	d.must(d.deploy(ping(), "nodes"))
	assert.True(t, d.unlocked(), "no user is left")
}

func TestLongQueryIsRolledBack(t *testing.T) {
	const tenMinutes = `COPY (SELECT 1) TO 'began.csv'; INSERT INTO readings SELECT 1, 1, max(md5(i::TEXT)) FROM range(100000000000) t(i)`
	f := withDatabase(endpoint("script", query("exec", "BEGIN; INSERT INTO readings VALUES (0, 0, ''); "+tenMinutes+"; COMMIT")),
		endpoint("run", transform(`msg.beforeProc = "INSERT INTO readings VALUES (0, 0, '')"; msg.afterProc = `+asJSON(tenMinutes))))
	for _, c := range []struct {
		name, path string
		interrupt  func(*device)
	}{
		{"a redeploy", "/script", func(d *device) {
			d.must(d.deploy(f, "full"))
			assert.Contains(d.t, d.log(), "cancelled")
		}},
		{"SIGTERM", "/run", func(d *device) {
			assert.Equal(d.t, 1, d.terminate())
			assert.Contains(d.t, d.log(), "did not finish within 15s")
			d.start()
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := serve(t, f)
			d.must(d.sql(createReadings))
			answered := make(chan reply)
			go func() { answered <- d.post(c.path, fields{}) }()
			d.until("the query runs", func() bool { return d.glob("began.csv") != nil })
			c.interrupt(d)
			assert.False(t, (<-answered).ok())
			assert.Zero(t, d.number("SELECT count(*) FROM readings"))
		})
	}
}

func TestShutdownDrains(t *testing.T) {
	const rows = 50_000
	d := serve(t, withDatabase(endpoint("burst",
		function(`node.send([Array.from({length: `+asJSON(rows)+`}, (_, i) => ({payload: {i}})), msg])`).with("outputs", 2).with("wires", [][]string{{"sink0"}, {"burst2"}})),
		chain("sink", insertReadings())))
	d.must(d.sql(createReadings))
	d.must(d.post("/burst", fields{}))
	require.Zero(t, d.terminate())
	d.start()
	assert.Equal(t, rows, d.number("SELECT count(DISTINCT i) FROM readings"))
}
