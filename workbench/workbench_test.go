package workbench

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/function"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
)

type fields = map[string]any

const consolePath = "/data/databases/db/consoles/mine"

type rig struct {
	*flowtest.Flow
	t           *testing.T
	flow        string
	databases   *duckdb.Databases
	mux         *http.ServeMux
	permissions map[string]string
}

func (r *rig) Handle(method, path, permission string, handler http.Handler) {
	r.permissions[method+" "+path] = permission
	r.mux.Handle(method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(path, "{$1}"), handler)
}

func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func start(t *testing.T, path, startup string) *rig {
	r := &rig{t: t, databases: &duckdb.Databases{}, mux: http.NewServeMux(), permissions: map[string]string{}}
	r.flow = encode([]fields{
		{"id": "tab", "type": "tab"},
		{"id": "db", "type": "duckdb", "db": path, "startupSql": startup},
		{"id": "sql", "type": "duckdb-sql", "z": "tab", "mydb": "db", "sqlquery": "msg.sql-all", "wires": [][]string{{"out"}}},
		{"id": "count", "type": "function", "z": "tab", "func": `flow.set("seen.n", (flow.get("seen.n") ?? 0) + 1); return {payload: flow.get("seen.n")}`, "wires": [][]string{{"out"}}},
	})
	r.Flow = flowtest.Start(t, slices.Concat(duckdb.Types(), function.Types()), r.flow, func(o *engine.Options) { o.Services = append(o.Services, r.databases) })
	r.Wait()
	New(r.Engine, r.databases).Mount(r)
	return r
}

func (r *rig) send(ctx context.Context, method, path string, body any) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	r.mux.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(encode(body))))
	return answer
}

func ask[T any](r *rig, method, path string, body any) (answer T) {
	r.t.Helper()
	response := r.send(r.t.Context(), method, path, body)
	require.Equal(r.t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &answer))
	return answer
}

func (r *rig) refuses(method, path string, body any, because string) {
	r.t.Helper()
	response := r.send(r.t.Context(), method, path, body)
	require.NotEqual(r.t, http.StatusOK, response.Code, response.Body.String())
	require.Contains(r.t, response.Body.String(), because)
}

func (r *rig) run(sql string) page {
	r.t.Helper()
	return ask[page](r, "POST", consolePath, fields{"sql": sql})
}

func (r *rig) inFlow(sql string) string {
	r.Send("sql", encode(fields{"sql": sql}))
	return strings.Join(r.Payloads("out"), "")
}

func TestOnlyWritersGetRows(t *testing.T) {
	permissions := start(t, "", "").permissions
	maps.DeleteFunc(permissions, func(_, permission string) bool { return permission == "data.write" })
	require.ElementsMatch(t, []string{"GET /data/databases", "GET /data/databases/:database/tables", "POST /data/lineage"}, slices.Collect(maps.Keys(permissions)))
}

func TestTablesAreListedAsSQLNamesThem(t *testing.T) {
	r := start(t, "", `CREATE TABLE "order" AS SELECT range AS "a b" FROM range(5); DELETE FROM "order" WHERE "a b" = 0;
		CREATE SCHEMA s; CREATE VIEW s.v AS SELECT 'x' AS t, 1 AS a; CREATE TEMP TABLE private (n INT);
		CREATE TABLE gone (n INT); CREATE VIEW z_broken AS FROM gone; DROP TABLE gone`)
	tables := ask[[]table](r, "GET", "/data/databases/db/tables", nil)
	require.Len(t, tables, 3)
	require.Equal(t, table{Name: `"order"`, Rows: new(int64(4)), Columns: []tableColumn{{"a b", `"a b"`, "BIGINT"}}}, tables[0])
	require.Equal(t, table{Name: "s.v", Columns: []tableColumn{{"t", "t", "VARCHAR"}, {"a", "a", "INTEGER"}}}, tables[2])
	r.refuses("GET", "/data/databases/other/tables", nil, "not running")
}

func TestALargeResultIsReadAWindowAtATime(t *testing.T) {
	r := start(t, "", "CREATE TABLE t AS SELECT range AS n FROM range(300000)")
	endless := r.run("FROM range(1e14::BIGINT) WHERE range % 2 = 1")
	require.Nil(t, endless.Total)
	require.Len(t, endless.Rows, pageRows)
	for _, sql := range []string{"select * from T;", "CREATE TABLE once (n INT); FROM t ORDER BY n -- done"} {
		require.Nil(t, r.run(sql).Total)
		require.Equal(t, 300000, ask[map[string]int](r, "GET", consolePath+"/count", nil)["total"])
		for _, offset := range []int{windowRows - pageRows, windowRows - 1, 299998, 400000, 150000, 0} {
			rows := ask[page](r, "GET", fmt.Sprint(consolePath, "/rows?offset=", offset), nil).Rows
			require.Len(t, rows, min(max(300000-offset, 0), pageRows))
			for i, row := range rows {
				require.Equal(t, fmt.Sprint(offset+i), *row[0])
			}
		}
	}
	require.Equal(t, "[[\"\"]]", encode(r.run("SELECT current_setting('disabled_optimizers')").Rows))
	r.refuses("POST", consolePath, fields{"sql": "SELECT 1,\nnothing"}, "LINE 2: nothing")
}

func TestConsolePagesAResultThatStaysStill(t *testing.T) {
	r := start(t, "", fmt.Sprintf("CREATE TABLE t AS SELECT range AS n FROM range(%d)", windowRows))
	require.Equal(t, windowRows, *r.run("FROM t").Total)
	r.inFlow("DELETE FROM t")
	require.Equal(t, `[["9998"],["9999"]]`, encode(ask[page](r, "GET", consolePath+"/rows?offset=9998", nil).Rows))
	require.Len(t, ask[chart](r, "GET", consolePath+"/chart?style=bar", nil).X, maxBars)
	r.refuses("GET", consolePath+"/rows?offset=-1", nil, "not a number of rows")

	cells := r.run("SELECT 170141183460469231731687303715884105727, NULL, DATE '2026-01-02', TIMESTAMP '2026-01-02 03:04:05.5', [1], repeat('é', 5000)").Rows[0]
	require.Equal(t, `["170141183460469231731687303715884105727",null,"2026-01-02","2026-01-02 03:04:05.500","[1]"]`, encode(cells[:5]))
	require.Equal(t, strings.Repeat("é", cellBytes/2)+"…", *cells[5])

	require.False(t, r.run("INSERT INTO t FROM range(150) RETURNING n").IsQuery)
	require.Len(t, ask[page](r, "GET", consolePath+"/rows?offset=100", nil).Rows, 50)
	r.refuses("GET", consolePath+"/file?format=csv", nil, "only the result of a query")
	for _, sql := range []string{"", "SET threads = 1", "DESCRIBE t", "SUMMARIZE t", "EXPLAIN FROM t", "PIVOT t ON n % 2", "SHOW TABLES", "FROM t LIMIT 0"} {
		r.run(sql)
	}
}

func TestConsoleKeepsOutOfTheFlowsSession(t *testing.T) {
	r := start(t, "", "CREATE TABLE t (n INT)")
	r.inFlow("BEGIN; INSERT INTO t VALUES (1)")
	require.Zero(t, *r.run("FROM t").Total)
	r.refuses("POST", consolePath, fields{"sql": "BEGIN; INSERT INTO t VALUES (2)"}, "rolled back")
	r.run("CREATE TEMP TABLE mine AS SELECT 1")
	require.Equal(t, 1, *r.run("FROM mine").Total)
	require.Equal(t, `[{"n":1}]`, r.inFlow("COMMIT; FROM t"))
}

func TestCancelAndDeployEndAQuery(t *testing.T) {
	const endless = "CREATE OR REPLACE TABLE began (n INT); SELECT sum(hash(range)) FROM range(1e14::BIGINT)"
	r := start(t, filepath.Join(t.TempDir(), "a.duckdb"), "")
	begin := func(ctx context.Context) <-chan string {
		r.run("DROP TABLE IF EXISTS began")
		ended := make(chan string)
		go func() { ended <- r.send(ctx, "POST", consolePath, fields{"sql": endless}).Body.String() }()
		for len(ask[[]table](r, "GET", "/data/databases/db/tables", nil)) == 0 {
			continue
		}
		return ended
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := begin(ctx)
	cancel()
	require.Contains(t, <-ended, "cancelled")

	// Opening the file read-only would fail if the console still had it open.
	ended = begin(t.Context())
	r.Deploy(strings.Replace(r.flow, `"startupSql"`, `"readOnly":true,"startupSql"`, 1))
	require.Contains(t, <-ended, "closed")
	require.Equal(t, `[{"n":0}]`, r.inFlow("SELECT count(*) AS n FROM began"))
	r.refuses("GET", consolePath+"/rows?offset=0", nil, "run the query again")
	require.Equal(t, 1, *r.run("SELECT 1").Total)
}

func TestTheOldestOfTooManyConsolesCloses(t *testing.T) {
	r := start(t, "", "")
	for i := range maxConsoles + 1 {
		ask[page](r, "POST", fmt.Sprint(consolePath, i), fields{"sql": "SELECT 1"})
	}
	r.refuses("GET", consolePath+"0/rows?offset=0", nil, "run the query again")
	ask[page](r, "GET", consolePath+"1/rows?offset=0", nil)
}

func TestDownloads(t *testing.T) {
	r := start(t, "", "")
	download := func(format string) string {
		response := r.send(t.Context(), "GET", consolePath+"/file?format="+format, nil)
		require.Equal(t, http.StatusOK, response.Code, response.Body.String())
		return response.Body.String()
	}
	r.run(`SELECT '=1+1' AS "@a", -range AS n FROM range(1, 20001)`)
	csv, parquet := download("csv"), filepath.Join(t.TempDir(), "a.parquet")
	require.True(t, strings.HasPrefix(strings.ReplaceAll(csv, `"`, ""), "\ufeff'@a,n\n'=1+1,-1\n"), csv[:40])
	require.NoError(t, os.WriteFile(parquet, []byte(download("parquet")), 0o600))
	require.Equal(t, `[["=1+1","20000"]]`, encode(r.run(`SELECT "@a", count(*) FROM '`+parquet+`' GROUP BY ALL`).Rows))
}

func TestALargeResultMayUseOurOwnSQL(t *testing.T) {
	file := sqltext.Quote(filepath.Join(t.TempDir(), "a.parquet"))
	r := start(t, "", "COPY (FROM range(30000)) TO "+file+"; CREATE VIRTUAL TABLE v USING parquet("+file+")")
	r.run("SELECT rowid, range FROM v WHERE range >= 5")
	require.Equal(t, 29995, ask[map[string]int](r, "GET", consolePath+"/count", nil)["total"])
	require.Equal(t, `[["30000","29999"]]`, encode(ask[page](r, "GET", consolePath+"/rows?offset=29994", nil).Rows))
	require.Contains(t, ask[chart](r, "GET", consolePath+"/chart?style=line", nil).X, 30000.0)
	require.Contains(t, r.send(t.Context(), "GET", consolePath+"/file?format=csv", nil).Body.String(), "\n30000,29999\n")
}

func TestCharts(t *testing.T) {
	r := start(t, "", "")
	draw := func(style, sql string) chart {
		r.run(sql)
		return ask[chart](r, "GET", consolePath+"/chart?style="+style, nil)
	}
	c := draw("line", "FROM (VALUES ('b', DATE '1970-01-02', 2), ('a', '1970-01-02', 3), ('a', '1970-01-01', 1), ('b', NULL, 9)) _(label, x, y)")
	require.Equal(t, `[[0,86400],[{"label":"a","values":[1,3]},{"label":"b","values":[null,2]}]]`, encode([]any{c.X, c.Series}))

	c = draw("bar", "FROM (VALUES ('b', 2.5, 'nan'::DOUBLE), (NULL, NULL, 1)) _(name, p, q)")
	require.Equal(t, `[["b","NULL"],[{"label":"p","values":[2.5,null]},{"label":"q","values":[null,1]}]]`, encode([]any{c.Labels, c.Series}))

	c = draw("line", "SELECT range % 7 + 100 * (range = 123456)::INT AS y FROM range(500000)")
	require.LessOrEqual(t, len(c.X), 2*lineSlices+2)
	require.Equal(t, 104.0, *c.Series[0].Values[slices.Index(c.X, 123457)], "thinning keeps a spike")
	require.Len(t, draw("line", "SELECT 1 AS x, range AS y FROM range(5000)").X, 2)

	labels := func(c chart) (all []string) {
		for _, s := range c.Series {
			all = append(all, s.Label)
		}
		return all
	}
	const many = "SELECT to_timestamp(range) AS at_, (%s)::TEXT AS s, range AS p, -range AS q FROM range(50000)"
	c = draw("line", fmt.Sprintf(many, "range // 20000"))
	require.Equal(t, []string{"0 p", "1 p", "2 p", "0 q", "1 q", "2 q"}, labels(c))
	require.Equal(t, []float64{49999, -49999}, []float64{c.X[len(c.X)-1], *c.Series[5].Values[len(c.X)-1]})
	require.Equal(t, []string{"p", "q"}, labels(draw("line", fmt.Sprintf(many, "greatest(range, 30000)"))))
	require.Empty(t, draw("line", "SELECT NULL::DATE AS x, 1 AS y FROM range(50000)").X)

	r.run("SELECT 'text'")
	r.refuses("GET", consolePath+"/chart?style=line", nil, "needs a column of numbers")
}

func previewOf(kind, msg string, node fields) fields {
	maps.Copy(node, fields{"id": "n", "z": "tab", "type": kind, "mydb": "db"})
	return fields{"node": node, "msg": msg, "env": []fields{{"name": "WHERE", "type": "str", "value": "t"}}}
}

func TestSQLPreviewsChangeNothing(t *testing.T) {
	r := start(t, "", "CREATE TABLE t AS SELECT range AS n FROM range(5000); CREATE SEQUENCE s")
	out := filepath.Join(t.TempDir(), "out.csv")
	request := func(sql string) fields {
		return previewOf("duckdb-sql", `{"params": [4998]}`, fields{"sqlquery": "all", "sql": sql})
	}
	for sql, rows := range map[string]int{
		"FROM range(1e14::BIGINT)":                                     duckdb.PreviewRows,
		"DROP TABLE t; FROM t WHERE n > ?; DELETE FROM t":              1,
		"INSERT INTO t (n) SELECT 1 ON CONFLICT DO NOTHING":            1,
		"CREATE TABLE u AS (WITH a AS (FROM t LIMIT 2) FROM a)":        2,
		"COPY (FROM t WHERE n IN (1, 2, 3)) TO '" + out + "' (HEADER)": 3,
		"PIVOT t ON n % 2": 1,
		"FROM t LIMIT 0":   0,
	} {
		require.Len(t, ask[previewAnswer](r, "POST", "/data/preview", request(sql)).Input.Rows, rows, sql)
	}
	for _, sql := range []string{"DELETE FROM t", "WITH a AS (SELECT 1) DELETE FROM t", "COPY t TO '" + out + "'", "EXPLAIN ANALYZE DELETE FROM t", ""} {
		r.refuses("POST", "/data/preview", request(sql), "no query to preview")
	}
	r.refuses("POST", "/data/preview", request("SELECT nextval('s')"), "read-only")
	r.refuses("POST", "/data/preview", previewOf("duckdb-sql", "[", fields{}), "must be a JSON object")
	require.NoFileExists(t, out)
	require.Equal(t, `[{"n":5000,"next":1}]`, r.inFlow("SELECT count(*) AS n, nextval('s') AS next FROM t"))
	require.Len(t, ask[[]table](r, "GET", "/data/databases/db/tables", nil), 1)
}

func TestProcPreview(t *testing.T) {
	r := start(t, "", "CREATE TABLE t AS SELECT range AS n, 'O''Brien' AS who FROM range(5000)")
	request := func(proc string) fields {
		code := `msg.beforeProc = "DROP TABLE t"; msg.procQuery = "FROM " + env.get("WHERE"); msg.procTable = "u"; setTimeout(() => {}, 1e6); msg.proc = ` + proc
		return previewOf("duckdb func", "{}", fields{"duckdbfunc": code})
	}
	r.Send("count", "{}")
	shown := ask[previewAnswer](r, "POST", "/data/preview", request(`async row => {
		flow.set("seen.n", flow.get("seen.n") + 1);
		await new Promise((resolve) => setTimeout(resolve, 5));
		if (row.n == 3) throw new Error("three");
		return [null, [{seen: flow.get("seen").n}, {who: row.who}], sql`+"`DELETE FROM t WHERE who = ${row.who}`"+`][row.n];
	}`))
	require.Len(t, shown.Input.Rows, duckdb.PreviewRows)
	require.Equal(t, `[["2","3"],["2",null,"O'Brien"],["3",null,null,"DELETE FROM t WHERE who = 'O''Brien' "]]`, strings.Join(strings.Fields(encode(shown.Output.Rows)), " "))
	require.Regexp(t, "row 4.*three", shown.Failure)
	r.refuses("POST", "/data/preview", request("{{"), "SyntaxError")
	r.Send("count", "{}")
	require.Equal(t, []string{"1", "2"}, r.Payloads("out"))
	require.Len(t, ask[[]table](r, "GET", "/data/databases/db/tables", nil), 1)
}

func TestFilePreviewNeedsNoDeploy(t *testing.T) {
	r, file := start(t, "", ""), filepath.Join(t.TempDir(), "it's.csv")
	require.NoError(t, os.WriteFile(file, []byte("a;b\n1;x\n"), 0o600))
	request := previewOf("duckdb import", encode(fields{"filename": file}), fields{"duckdbimport": "import-csv"})
	request["node"].(fields)["mydb"] = "new"
	require.Equal(t, `[["1","x"]]`, encode(ask[previewAnswer](r, "POST", "/data/preview", request).Input.Rows))
}

func TestCollector(t *testing.T) {
	r, registry := start(t, "", "CREATE TABLE a AS FROM range(5); CREATE TABLE b AS FROM range(7)"), prometheus.NewRegistry()
	registry.MustRegister(NewCollector(r.databases))
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		values[family.GetName()] = family.Metric[0].GetGauge().GetValue()
	}
	require.Equal(t, 12.0, values["duckflow_database_rows"])
	require.Positive(t, values["duckflow_database_memory_bytes"])
}
