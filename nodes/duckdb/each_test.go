package duckdb_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachSendsEveryRowSoThatJoinUndoesIt(t *testing.T) {
	r := startRig(t, wired(sqlNode("each", "each", "SELECT i FROM range(?) t(i) ORDER BY i DESC;"), "join"),
		wired(fields{"id": "join", "type": "join", "mode": "auto"}, "sum"),
		fields{"id": "sum", "type": "function", "func": `
			return {payload: [msg.topic, msg.parts, msg.payload.length, msg.payload.every((row, at) => row.i === msg.payload.length - 1 - at)]};`})
	require.Equal(t, []string{`["a",null,20000,true]`, `["c",{"id":"outer"},1,true]`},
		r.run("each", "{topic: 'a', params: [20000]}", "{topic: 'b', params: [0]}", "{topic: 'c', params: [1], parts: {id: 'outer'}}"))
	require.Equal(t, `[]`, r.rows("SHOW TABLES"))
}

func TestEachLetsGoOfTheSessionAndIgnoresLaterWrites(t *testing.T) {
	r := startRig(t, wired(sqlNode("each", "each", "FROM t"), "insert"), fields{"id": "insert", "type": "duckdb insert", "table": "t", "wires": [][]string{}})
	r.rows("SET preserve_insertion_order = false; CREATE TABLE t AS FROM range(10000)")
	r.run("each", "{}")
	require.Equal(t, `[{"n":20000,"d":10000}]`, r.rows(`SELECT count(*) AS n, count(DISTINCT range) AS d FROM t`))
}

func TestEachTakesAnyStatementWithRows(t *testing.T) {
	r := startRig(t, sqlNode("each", "each", "CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2) RETURNING a"))
	require.Equal(t, []string{`{"a":1}`, `{"a":2}`}, r.run("each", "{}"))
}

func TestALostSnapshotIsAnError(t *testing.T) {
	const rows = 200_000
	r := startRig(t, wired(sqlNode("each", "each", "FROM range("+strconv.Itoa(rows)+")"), "first"),
		wired(fields{"id": "first", "type": "function", "func": "if (msg.parts.index === 0) return {sql: 'ROLLBACK'};"}, "ask"))
	r.rows("BEGIN")
	r.Send("each", "{}")
	require.Contains(t, r.failure(), "snapshot was lost")
}
