package trino_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	data "duckflow/data/trino"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/function"
	"duckflow/nodes/internal/peertest"
	"duckflow/nodes/sequence"
	"duckflow/nodes/trino"
	"duckflow/runtime/engine/flowtest"
)

// start runs a node n, whose source is the coordinator, beside a node "local" that runs msg.sql on the database.
func start(t *testing.T, fields string, others ...string) (*coordinator, *flowtest.Flow) {
	c := newCoordinator(t)
	if !strings.Contains(fields, "wires") {
		fields += `,"wires":[["out"]]`
	}
	nodes := append([]string{
		`{"id":"tab","type":"tab"}`, `{"id":"db","type":"duckdb"}`,
		fmt.Sprintf(`{"id":"cluster","type":"trino","url":%q,"user":"me","catalog":"lake","sessionProperties":"query_priority = 2\n\n"}`, c.URL),
		`{"id":"n","z":"tab","mydb":"db","source":"cluster",` + fields + `}`,
		`{"id":"local","z":"tab","type":"duckdb-sql","mydb":"db","sqlquery":"msg.sql-all","wires":[["out-local"]]}`,
	}, others...)
	f := flowtest.Start(t, slices.Concat(duckdb.Types(), trino.Types(), sequence.Types(), function.Types()), "["+strings.Join(nodes, ",")+"]")
	require.Empty(t, f.Log())
	return c, f
}

func local(f *flowtest.Flow, sql string) string {
	f.Send("local", fmt.Sprintf("{sql: %q}", sql))
	return strings.Join(f.Payloads("out-local"), "")
}

func TestStatementsAndParameters(t *testing.T) {
	c, f := start(t, `"type":"duckdb-sql","sqlquery":"msg.sql-all"`)
	f.Send("n", `{sql: "USE a.b; SELECT $name, '?', $list, $at, $name;", params: {name: "it's", list: [1, 2.5], at: new Date(0)}}`, `{sql: "pages 1"}`)
	assert.Equal(t, []string{"USE a.b",
		`EXECUTE IMMEDIATE 'SELECT ?, ''?'', ?, ?, ?' USING 'it''s', ARRAY[1, DOUBLE '2.5'], TIMESTAMP '1970-01-01 00:00:00 Z', 'it''s'`, "pages 1"}, locked(c, &c.queries))
	headers := locked(c, &c.headers)
	assert.Equal(t, []string{"me", "lake", "query_priority=2"}, []string{headers.Get("X-Trino-User"), headers.Get("X-Trino-Catalog"), headers.Get("X-Trino-Session")})
	payloads := f.Payloads("out")
	require.Len(t, payloads, 2)
	assert.Equal(t, "[]", payloads[0])
	assert.True(t, strings.HasPrefix(payloads[1], `[{"n":0},{"n":1},`) && strings.HasSuffix(payloads[1], `{"n":999}]`))

	f.Send("n", `{sql: "pages 1 then fail"}`, `{sql: "SELECT ?, ?", params: [1]}`)
	assert.Empty(t, f.Payloads("out"))
	assert.Contains(t, f.Log(), "Trino: DIVISION_BY_ZERO: Division by zero")
	assert.Contains(t, f.Log(), "2 parameters, but 1 values")
}

func TestAJoinUndoesEachRow(t *testing.T) {
	_, f := start(t, `"type":"duckdb-sql","sqlquery":"each","sql":"pages 3","wires":[["join"]]`,
		`{"id":"join","z":"tab","type":"join","mode":"auto","wires":[["check"]]}`,
		`{"id":"check","z":"tab","type":"function","func":"return {payload: [msg.topic, msg.payload.length, msg.payload.every((row, i) => row.n === i)]}","wires":[["out"]]}`)
	f.Send("n", `{topic: "a"}`, `{topic: "b"}`)
	assert.Equal(t, []string{`["a",3000,true]`, `["b",3000,true]`}, f.Payloads("out"))
}

func TestImportIsAllOrNothing(t *testing.T) {
	_, f := start(t, `"type":"duckdb import","duckdbimport":"import-query","importtablename":"t","ifExists":"replace"`)
	f.Send("n", `{sql: "pages 0"}`)
	assert.Equal(t, `[{"column_type":"BIGINT"}]`, local(f, "SELECT column_type FROM (DESCRIBE t)"))
	f.Send("n", `{sql: "pages 3"}`, `{sql: "pages 5 then fail"}`)
	assert.Equal(t, []string{`[{"Count":0}]`, `[{"Count":3000}]`}, f.Payloads("out"))
	assert.Equal(t, `[{"n":3000,"last":2999}]`, local(f, "SELECT count(*) AS n, max(n) AS last FROM t"))
}

func TestProcQuery(t *testing.T) {
	_, f := start(t, `"type":"duckdb func","duckdbfunc":"msg.procQuery = msg.topic; msg.procTable = 't'; msg.proc = (row) => ({twice: row.n * 2}); msg.afterProc = 'SELECT count(*) AS n, max(twice) AS last FROM t'"`)
	f.Send("n", `{topic: "pages 4 then fail"}`, `{topic: "pages 2"}`)
	assert.Equal(t, []string{`[{"n":2000,"last":3998}]`}, f.Payloads("out"))
	assert.Contains(t, f.Log(), "msg.procQuery: Trino: DIVISION_BY_ZERO")
}

func TestAFailingProcCancelsItsQuery(t *testing.T) {
	c, f := start(t, `"type":"duckdb func","duckdbfunc":"msg.procQuery = 'pages 1000000'; msg.proc = () => { throw new Error('no more') }"`)
	f.Send("n", `{}`)
	assert.Contains(t, f.Log(), "no more")
	assert.True(t, locked(c, &c.cancelled))
}

func TestRowsStreamAndADeployCancels(t *testing.T) {
	for _, fields := range []string{
		`"type":"duckdb-sql","sqlquery":"each","sql":"pages 1 then hang"`,
		`"type":"duckdb import","importtablename":"t","sql":"pages 1 then hang"`,
		`"type":"duckdb func","duckdbfunc":"msg.procQuery = 'pages 1 then hang'; msg.proc = () => {}"`,
	} {
		t.Run(strings.Split(fields, `"`)[3], func(t *testing.T) {
			t.Parallel() // Each deploy first waits for the flow to drain.
			c, f := start(t, fields)
			f.Queue("n", "{}")
			peertest.Until(t, "the second page to be asked for", func() bool { return locked(c, &c.served) == 2 })
			if strings.Contains(fields, "each") {
				peertest.Until(t, "rows", func() bool { return len(f.Payloads("out")) > 0 })
				f.Queue("local", `{sql: "SELECT 1"}`)
				peertest.Until(t, "the database to answer meanwhile", func() bool { return len(f.Payloads("out-local")) > 0 })
			}
			f.Deploy("[]")
			assert.True(t, locked(c, &c.cancelled))
		})
	}
}

func TestSecretsAreNotSentInTheClear(t *testing.T) {
	for want, options := range map[string]data.Options{
		"only to an https:// URL": {URL: "http://127.0.0.1:1", Token: "secret"},
		"in their own fields":     {URL: "https://me:secret@127.0.0.1:1"},
		"with no path":            {URL: "127.0.0.1:1"},
	} {
		_, err := data.New(options)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}
