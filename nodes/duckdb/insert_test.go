package duckdb_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

var insertNode = fields{"id": "insert", "type": "duckdb insert", "table": "t"}

func TestInsertWritesByNameWithDefaults(t *testing.T) {
	r := startRig(t, insertNode)
	r.rows("CREATE TABLE t (a INT, b TEXT DEFAULT 'none', twice AS (a * 2), j JSON)")
	require.Equal(t, []string{`{"B":"x","a":1}`, `[{"a":2},{"a":3,"b":null,"j":"text"},{"a":4,"j":[1]}]`, `[]`},
		r.run("insert", "{payload: {B: 'x', a: 1}}", "{payload: [{a: 2}, {a: 3, b: null, j: 'text'}, {a: 4, b: undefined, j: [1]}]}", "{payload: []}"))
	require.Equal(t, `[{"a":1,"b":"x","twice":2,"j":null},{"a":2,"b":"none","twice":4,"j":null},{"a":3,"b":null,"twice":6,"j":"text"},`+
		`{"a":4,"b":"none","twice":8,"j":[1]}]`, r.rows("FROM t"))
}

func TestAMessageIsStoredWholeOrNotAtAll(t *testing.T) {
	r := startRig(t, insertNode)
	r.rows("CREATE TABLE t (a INT)")
	r.Send("insert", "{payload: {a: 1}}", "{payload: [{a: 2}, {a: 2}, {a: 2}, {a: 'x'}]}", "{payload: [{a: 3}, {c: 3}]}", "{payload: 'text'}",
		"{payload: {}}", "{payload: {a: 1, A: 2}}", "{payload: {a: new Date(NaN)}}", "{payload: {a: 4}}")
	failures := r.errors()
	for _, want := range []string{`msg.payload\[3\]: Conversion Error`, `no column "c"`, "must be an object", "no properties", "same column", "Invalid Date"} {
		require.Regexp(t, want, failures)
	}
	require.Equal(t, `[{"a":1},{"a":4}]`, r.rows("FROM t"))
}

func TestInsertCreatesAndWidens(t *testing.T) {
	r := startRig(t, with(insertNode, fields{"create": true, "addColumns": true, "table": ""}))
	for _, payload := range []string{"{v: 20, note: null}", "{v: 20.5}", "{v: '21.25', note: 7, at: new Date(0), more: {a: 1}}"} {
		r.run("insert", "{table: 'main.my t', payload: "+payload+"}")
	}
	r.Send("insert", "{table: 'my t', payload: {v: 'n/a', never: 1}}")
	require.Contains(t, r.failure(), "n/a")
	require.Equal(t, `[{"v":20,"note":null,"at":null,"more":null},{"v":20.5,"note":null,"at":null,"more":null},`+
		`{"v":21.25,"note":7,"at":"1970-01-01T00:00:00.000Z","more":{"a":1}}]`, r.rows(`FROM "my t"`))

	r.run("insert", "{table: 'ids', payload: {v: 9007199254740993n}}")
	r.Send("insert", "{table: 'ids', payload: {v: 0.5}}")
	require.Contains(t, r.failure(), "would change its stored value 9007199254740993")
}

func TestUpsertKeepsTheLastValueAndTheOtherColumns(t *testing.T) {
	r := startRig(t, with(insertNode, fields{"create": true, "upsert": true, "keys": "k"}))
	r.run("insert", "{payload: {k: 'a', v: 0, w: 9}}", "{payload: [1, 2, 3, 4, 5].map((v) => ({k: v % 2 ? 'a' : 'b', v}))}", "{payload: {k: 'b'}}")
	require.Equal(t, `[{"k":"a","v":5,"w":9},{"k":"b","v":4,"w":null}]`, r.rows("FROM t ORDER BY k"))
}
