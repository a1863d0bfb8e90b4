package timeseries_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/timeseries"
	"duckflow/runtime/engine/flowtest"
)

type rig struct {
	*flowtest.Flow
	t   *testing.T
	dir string
}

// start runs the node under test, "store", beside a node for queries.
func start(t *testing.T, dir, settings string) rig {
	flow := fmt.Sprintf(`[{"id": "tab", "type": "tab"}, {"id": "db", "type": "duckdb"},
		{"id": "store", "z": "tab", "type": "timeseries out", "mydb": "db", "folder": %q, "wires": [["out"]], %s},
		{"id": "ask", "z": "tab", "type": "duckdb-sql", "mydb": "db", "sqlquery": "msg.sql-all", "wires": [["out-rows"]]},
		{"id": "catch", "z": "tab", "type": "catch", "wires": [["out-errors"]]}]`, dir, settings)
	return rig{flowtest.Start(t, slices.Concat(common.Types(), duckdb.Types(), timeseries.Types()), flow), t, dir}
}

func (r rig) errors() string { return strings.Join(r.Messages("out-errors"), "\n") }

func (r rig) rows(sql string) string {
	r.t.Helper()
	r.Send("ask", fmt.Sprintf("{sql: %q}", "GIGAPI "+sql))
	require.Empty(r.t, r.errors())
	return strings.Join(r.Payloads("out-rows"), "")
}

func (r rig) files() []string {
	paths, err := filepath.Glob(r.dir + "/*/date=*/hour=*/*")
	require.NoError(r.t, err)
	return paths
}

func TestRowsKeepTheirValues(t *testing.T) {
	r := start(t, t.TempDir(), `"table": "m"`)
	r.Send("store", `{payload: [{time: new Date(0), v: 20, s: "it's", b: true, j: {a: [1]}, id: 9007199254740993n, none: null}, {Time: 3600, V: 20.5}]}`)
	r.Send("store", `{payload: {time: 7200, v: "21.5", s: 7, j: "text", at: new Date(5), raw: Buffer.from("a")}}`, "{payload: []}")
	require.Len(t, r.Messages("out"), 3)
	require.Equal(t, `[{"hour":0,"v":20,"s":"it's","b":true,"j":{"a":[1]},"id":"9007199254740993","at":null,"raw":null},`+
		`{"hour":1,"v":20.5,"s":null,"b":null,"j":null,"id":null,"at":null,"raw":null},`+
		`{"hour":2,"v":21.5,"s":"7","b":null,"j":"text","id":null,"at":"1970-01-01T00:00:00.005Z","raw":{"type":"Buffer","data":[97]}}]`,
		r.rows("SELECT hour(time) AS hour, * EXCLUDE (time) REPLACE (id::VARCHAR AS id) FROM m"))
}

func TestSpellingsOfOneTime(t *testing.T) {
	r := start(t, t.TempDir(), `"table": "m", "timeField": "ts"`)
	for _, spelling := range []string{
		"1767261600", "1767261600000", "1767261600000000", "1767261600000000000n", "'1767261600000'", "new Date(1767261600000)", "'2026-01-01T10:00:00.000Z'",
		"'2026-01-01 10:00'", "'2026/01/01 10:00:00'", "'2026-01-01T12:00:00+02:00'", "'2026-01-01 12:00:00 +0200'", "' 2026-01-01 10:00:00 UTC'",
	} {
		r.Send("store", "{payload: {ts: "+spelling+"}}")
	}
	require.Equal(t, `[{"time":"2026-01-01T10:00:00.000Z","n":12}]`, r.rows("SELECT time, count(*) AS n FROM m GROUP BY ALL"))
}

func TestABadMessageFailsAloneAndWhole(t *testing.T) {
	r := start(t, t.TempDir(), `"table": ""`)
	r.Send("store", "{table: 'm', payload: {v: 1}}")
	bad := map[string]string{
		"{table: 'm', payload: [{v: 5, fresh: 1}, {v: 'warm'}]}": `row 2: column \"v\" is DOUBLE`,
		"{table: 'm', payload: {v: 9007199254740993n}}":          "cannot hold 9007199254740993",
		"{table: 'm', payload: [{v: 5}, 6]}":                     "msg.payload[1]: a row must be an object",
		"{table: 'm', payload: {v: 5, time: '01/02/2026'}}":      "not a Date",
		"{table: 'm', payload: {v: 5, time: '20260102'}}":        `time is \"20260102\"`,
		"{table: 'm', payload: {v: 5, time: '0001-01-01'}}":      "between the years",
		"{table: 'm', payload: {v: 5, V: 6}}":                    "same column",
		"{table: 'm', payload: {}}":                              "no properties",
		"{table: 'm'}":                                           "not undefined",
		"{table: '\"../m\"', payload: 1}":                        "cannot name a time series",
		"{payload: 1}":                                           "no table is named",
	}
	var messages []string
	for msg := range bad {
		messages = append(messages, msg)
	}
	r.Send("store", append(messages, "{table: 'M', payload: {v: 2, fresh: 'text'}}", "{table: 'bare', topic: 'a', payload: 3}")...)
	failures := r.errors()
	for _, cause := range bad {
		require.Contains(t, failures, cause)
	}
	require.Equal(t, `[{"v":1,"fresh":null},{"v":2,"fresh":"text"}]`, r.rows("SELECT v, fresh FROM m ORDER BY v"))
	require.Equal(t, `[{"topic":"a","value":3}]`, r.rows("SELECT * EXCLUDE (time) FROM bare"))
}

func TestCompactsExpiresAndRestarts(t *testing.T) {
	const settings = `"table": "m", "retention": "2", "retentionUnit": "hours"`
	r := start(t, t.TempDir(), settings)
	for v := range 20 {
		r.Send("store", fmt.Sprintf("{payload: {v: %d}}", v))
	}
	require.Less(t, len(r.files()), 20)
	require.Equal(t, `[{"n":190}]`, start(t, r.dir, `"table": "M"`).rows("SELECT sum(v) AS n FROM m"), "a new in-memory database finds the files")
	r.Advance(70 * time.Minute)
	require.Len(t, r.files(), 1)
	r.Advance(time.Hour)
	require.Empty(t, r.files())
	require.Equal(t, `[]`, r.rows("SELECT v FROM m"))
	require.Empty(t, r.Log())
}

func TestAFolderThatCannotBeMadeFailsTheMessage(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(blocked, nil, 0o600))
	r := start(t, blocked, `"table": "m"`)
	r.Send("store", "{payload: 1}")
	require.Contains(t, r.errors(), "not a directory")
	require.Empty(t, r.Messages("out"))
	require.NoError(t, os.Remove(blocked))
	r.Send("store", "{payload: 2}")
	require.Equal(t, `[{"value":2}]`, r.rows("SELECT value FROM m"))
}
