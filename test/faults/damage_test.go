//go:build faults && linux

package faults

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func damages() map[string]func(string) string {
	return map[string]func(string) string{
		"emptied": func(string) string { return "" },
		"halved":  func(text string) string { return text[:len(text)/2] },
		"zeroed":  func(text string) string { return strings.Repeat("\x00", len(text)) },
	}
}

// configured returns a stopped device that has saved a flow, a credential and context.
func configured(t *testing.T) *device {
	d := serve(t, nil)
	d.must(d.deploy(busyFlow(7), "full"))
	d.must(d.post("/remember", fields{"n": 9}))
	require.Zero(t, d.terminate())
	return d
}

func TestDamagedFile(t *testing.T) {
	for _, file := range []string{"flows.json", "flows_cred.json", ".config.runtime.json", "context/global/global.json"} {
		t.Run(filepath.Base(file), func(t *testing.T) {
			d := configured(t)
			for how, damage := range damages() {
				damaged := damage(d.read(file))
				d.write(file, damaged)
				d.start()
				assert.Equal(t, "[7,7]", d.post("/version", fields{}).body, how)
				assert.Equal(t, "[9,20000]", d.post("/recall", fields{}).body, how)
				assert.Regexp(t, "damaged.*"+file, d.log(), how)
				aside := d.glob(file + ".damaged-*")
				require.NotEmpty(t, aside, how)
				kept, err := os.ReadFile(slices.Max(aside))
				require.NoError(t, err)
				assert.Equal(t, damaged, string(kept), how)
				d.kill()
			}
		})
	}
}

func TestDamagedFlowsWithNoGoodCopy(t *testing.T) {
	d := configured(t)
	whole := d.read("flows.json")
	for _, copied := range d.glob(".flows.json.*") {
		require.NoError(t, os.Remove(copied))
	}
	for _, how := range []string{"halved", "zeroed"} {
		damaged := damages()[how](whole)
		d.write("flows.json", damaged)
		d.launch()
		assert.Equal(t, 1, d.exitCode(), how)
		assert.Regexp(t, "flows.json is damaged.*no good copy", d.log())
		assert.Equal(t, damaged, d.read("flows.json"))
	}
	d.write("flows.json", "")
	d.start()
	assert.Regexp(t, "level=WARN.*empty.*flows.json", d.log())
}

const writeAheadLog = "data.duckdb.wal"

// crashed returns a device that was killed with rows in DuckDB's log.
func crashed(t *testing.T, rows *ledger, last string) *device {
	d := serve(t, withDatabase(ping(), logger("insert", insertReadings())))
	d.must(d.sql(createReadings + "; CHECKPOINT"))
	for range 20 {
		d.must(rows.post(d, "/insert"))
	}
	d.must(d.sql(last))
	d.kill()
	return d
}

func TestTornLog(t *testing.T) {
	random, rows := seeded(t), new(ledger)
	d := crashed(t, rows, "SELECT 1")
	for round := range size(6, 60) {
		// The last commit stands for one that the power cut short.
		d.start()
		d.must(rows.post(d, "/insert"))
		committed := len(d.read(writeAheadLog))
		d.must(d.sql("INSERT INTO readings SELECT -1 - " + asJSON(round) + ", i, md5(i::TEXT) FROM range(20) t(i)"))
		d.kill()
		log := d.read(writeAheadLog)
		cut := committed + random.IntN(len(log)-committed)
		how, torn := "cut short", log[:cut]
		if round == 1 {
			cut, torn = committed, log[:committed]
		}
		if round%2 == 1 { // The file had grown, but its last blocks were never written.
			how, torn = "ending in zeros", torn+strings.Repeat("\x00", len(log)-cut)
		}
		t.Logf("%s at %d of a commit from %d to %d", how, cut, committed, len(log))
		d.write(writeAheadLog, torn)
		d.start()
		rows.check(d, "readings")
		d.must(rows.post(d, "/insert"))
		d.kill()
	}
	d.start()
	rows.check(d, "readings")
}

func TestSchemaChangesBeforeAKill(t *testing.T) {
	for _, change := range []string{
		"CREATE INDEX by_batch ON readings (batch); DROP INDEX by_batch; ALTER TABLE readings ADD COLUMN extra INT DEFAULT 7",
		"BEGIN; ALTER TABLE readings ADD COLUMN extra INT DEFAULT 7; CREATE INDEX by_batch ON readings (batch); DROP INDEX by_batch; COMMIT",
		"ALTER TABLE readings ADD COLUMN extra INT DEFAULT 7; CREATE UNIQUE INDEX by_row ON readings (batch, i); UPDATE readings SET note = 'x'",
		"ALTER TABLE readings ADD COLUMN extra INT DEFAULT 7; ALTER TABLE readings ADD COLUMN seen TIMESTAMP DEFAULT now()",
		"CREATE TABLE other (seen TIMESTAMP DEFAULT current_timestamp); CHECKPOINT; ALTER TABLE other ADD COLUMN a INT; ALTER TABLE readings ADD COLUMN extra INT DEFAULT 7",
		"CREATE SEQUENCE ids; ALTER TABLE readings ADD COLUMN extra INT DEFAULT 7; ALTER TABLE readings ADD COLUMN id INT DEFAULT nextval('ids')",
	} {
		t.Run(change, func(t *testing.T) {
			rows := new(ledger)
			d := crashed(t, rows, change)
			for range 2 {
				d.start()
				d.must(rows.post(d, "/insert"))
				rows.check(d, "readings")
				assert.Equal(t, rows.count()*batchRows, d.number("SELECT count(*) FROM readings WHERE extra = 7"))
				d.kill()
			}
		})
	}
}

func TestLogThatCannotBeReplayed(t *testing.T) {
	rows := new(ledger)
	d := crashed(t, rows, "SELECT 1")
	whole := d.read(writeAheadLog)
	damaged := whole[:len(whole)/2] + "a bad sector" + whole[len(whole)/2+len("a bad sector"):]
	d.write(writeAheadLog, damaged)
	d.start()
	refused := rows.post(d, "/insert")
	assert.Equal(t, 500, refused.status)
	assert.Contains(t, refused.body, writeAheadLog)
	assert.Contains(t, d.log(), writeAheadLog)
	assert.Equal(t, "pong", d.post("/ping", fields{}).body)
	handles := d.metric("process_open_fds")
	for range 20 {
		rows.post(d, "/insert")
	}
	assert.Less(t, d.metric("process_open_fds"), handles+10, "failing to open leaks files")
	require.Equal(t, damaged, d.read(writeAheadLog), "the log is kept")

	d.write("mended", whole)
	require.NoError(t, os.Rename(d.path("mended"), d.path(writeAheadLog)))
	d.until("the database opens", func() bool { return d.sql("SELECT 1").ok() })
	rows.check(d, "readings")
}
