package parquet_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/parquet"
	"duckflow/runtime/engine/flowtest"
)

func start(t *testing.T) *flowtest.Flow {
	t.Chdir(t.TempDir())
	flow := flowtest.Start(t, slices.Concat(common.Types(), duckdb.Types(), parquet.Types()), `[
		{"id": "tab", "type": "tab"}, {"id": "db", "type": "duckdb"},
		{"id": "catch", "z": "tab", "type": "catch", "wires": [["out-errors"]]},
		{"id": "exec", "z": "tab", "type": "duckdb-sql", "mydb": "db", "sqlquery": "msg.sql", "wires": [["out-exec"]]},
		{"id": "all", "z": "tab", "type": "duckdb-sql", "mydb": "db", "sqlquery": "msg.sql-all", "wires": [["out-rows"]]},
		{"id": "each", "z": "tab", "type": "duckdb-sql", "mydb": "db", "sqlquery": "each", "sql": "SELECT rowid, n FROM v WHERE n > 1", "wires": [["out-rows"]]},
		{"id": "merge", "z": "tab", "type": "parquet merge", "mydb": "db", "compression": "zstd", "deleteInputs": true, "wires": [["out"]]}]`)
	flow.Send("exec", `{sql: "COPY (SELECT 1 n) TO 'a.parquet'; COPY (SELECT 2 n) TO 'b.parquet'"}`)
	require.Len(t, flow.Messages("out-exec"), 1, "a COPY sends a message on")
	return flow
}

func TestMergeTakesItsFilesFromTheMessage(t *testing.T) {
	flow := start(t)
	flow.Send("merge", `{files: "a*.parquet", filename: "it's.parquet"}`, `{files: ["b.parquet"], filename: "it's.parquet"}`)
	reports := flow.Payloads("out")
	require.Len(t, reports, 2)
	require.Regexp(t, `^{"output":"it's.parquet","rows":2,"files":1,"bytes":\d{3},"carried":1,"deleted":1}$`, reports[1])
	flow.Send("all", `{sql: "SELECT DISTINCT compression FROM parquet_metadata('*.parquet')"}`)
	require.Equal(t, []string{`[{"compression":"ZSTD"}]`}, flow.Payloads("out-rows"))
}

func TestMergeErrorsAreCaught(t *testing.T) {
	flow := start(t)
	for msg, cause := range map[string]string{
		`{filename: "x.parquet"}`:                     "msg.files must be a string",
		`{files: "*.parquet"}`:                        "msg.filename must be a string",
		`{files: [], filename: "x.parquet"}`:          "no file is given",
		`{files: "*.nothing", filename: "x.parquet"}`: "no file matches *.nothing",
	} {
		flow.Send("merge", msg)
		caught := flow.Messages("out-errors")
		require.Len(t, caught, 1)
		require.Contains(t, caught[0], cause)
	}
	require.Empty(t, flow.Messages("out"))
}

func TestTheDialectWorksInTheSQLNode(t *testing.T) {
	flow := start(t)
	flow.Send("exec", `{sql: "CREATE VIRTUAL TABLE v USING parquet('{a,b}.parquet')"}`)
	flow.Send("each", "{}")
	require.Equal(t, []string{`{"rowid":2,"n":2}`}, flow.Payloads("out-rows"))
}
