package duckdb_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConfigSettings(t *testing.T) {
	r := startRig(t, fields{"id": "db", "type": "duckdb", "memoryLimit": "64MiB", "threads": "1", "startupSql": "CREATE TEMP MACRO two() AS 2"})
	require.Equal(t, `[{"m":"64.0 MiB","t":1,"two":2,"downloads":false}]`, r.rows(`SELECT current_setting('memory_limit') AS m,
		current_setting('threads') AS t, two() AS two, current_setting('autoinstall_known_extensions') AS downloads`))
	require.Equal(t, `[{"n":12000000}]`, r.rows("CREATE TABLE spilled AS SELECT hash(range) FROM range(12000000); SELECT count(*) AS n FROM spilled"))
}

func TestTwoConfigsShareOneFileAndARedeployRollsBack(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "link")))
	nodes := []fields{
		{"id": "db", "type": "duckdb", "db": filepath.Join(dir, "a.duckdb")},
		{"id": "again", "type": "duckdb", "db": filepath.Join(dir, "link", "a.duckdb")},
		with(sqlNode("other", "all", "FROM t"), fields{"mydb": "again"}),
	}
	r := startRig(t, nodes...)
	r.rows("CREATE TABLE t AS SELECT 1 AS a; BEGIN; INSERT INTO t VALUES (2)")
	require.Equal(t, []string{`[{"a":1}]`}, r.run("other", "{}"))
	r.Deploy(flowOf(t, with(nodes[0], fields{"readOnly": true})))
	require.Contains(t, r.Log(), "a transaction was left open")
	require.Equal(t, `[{"a":1}]`, r.rows("FROM t"))
	r.Send("ask", sqlMessage("DELETE FROM t"))
	require.Contains(t, r.failure(), "read-only")
}

func TestADatabaseThatCannotOpenIsTriedAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "later")
	r := startRig(t, fields{"id": "db", "type": "duckdb", "db": filepath.Join(dir, "a.duckdb")})
	r.Send("ask", sqlMessage("SELECT 1"))
	require.Contains(t, r.failure(), "No such file or directory")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.Equal(t, `[{"a":1}]`, r.rows("SELECT 1 AS a"))
}

func TestStoppingCancelsALongQuery(t *testing.T) {
	r := startRig(t)
	r.Queue("ask", sqlMessage("SELECT sum(hash(range)) FROM range(1e15::BIGINT)"), sqlMessage("SELECT 1"))
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	require.ErrorIs(t, r.Engine.Stop(ended), context.Canceled)
	require.Empty(t, r.Payloads("out-rows"))
	r.Deploy(flowOf(t))
	r.errors()
	require.Equal(t, `[{"a":1}]`, r.rows("SELECT 1 AS a"))
}
