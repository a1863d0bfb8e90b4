package duckdb_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const documented = `JSON.stringify(Object.values(row)).slice(1, -1).replaceAll('"', '\'')`

// awkward has a column of most types, and values that JSON does not carry.
const awkward = `CREATE TABLE keep (a INT); CREATE TABLE src AS SELECT
	['O''Brien', 'back\slash', E'new\nline "quoted"', 'x''); DROP TABLE keep; --', 'é😀' || chr(0), NULL][i % 6 + 1] AS "2024",
	9007199254740993 + i AS big, (i - 9)::TINYINT AS "1", [0.1 + 0.2::DOUBLE, 'NaN', '-inf', 1e300, 2.5, 1e-7][i % 6 + 1] AS d, (i / 10)::FLOAT AS f,
	12345678901234567890.123456789 + i AS wide, (i / 4)::DECIMAL(6,2) AS money, 170141183460469231731687303715884105727 - i AS huge,
	DATE '2024-02-29' + i::INT AS day, TIMESTAMP '2024-01-02 03:04:05.678901' AS ts, TIMESTAMPTZ '2024-01-02 03:04:05+02' AS tz,
	TIMESTAMP_NS '2024-01-02 03:04:05.123456789' AS ns, TIME '01:02:03' AS clock, INTERVAL '1 month 2 seconds' AS span, uuid() AS id,
	'\x00\x27\x5Cz'::BLOB AS bytes, [i, NULL] AS list, ['it''s', '"'] AS words, {a: i, b: ['\xFF'::BLOB], c: DATE '2020-01-01'} AS nested,
	MAP {1: 'one'} AS map, '{"a":[1]}'::JSON AS doc, i % 2 = 0 AS even, 'b'::ENUM('a', 'b') AS mood
	FROM range(18) t(i)`

// differences lists the cells of src that dst does not have in the same row.
const differences = `WITH cells AS (FROM (SELECT 'src' AS side, row_number() OVER () AS n, COLUMNS(*)::TEXT FROM src
		UNION ALL BY NAME SELECT 'dst' AS side, row_number() OVER () AS n, COLUMNS(*)::TEXT FROM dst)
	UNPIVOT INCLUDE NULLS (cell FOR name IN (COLUMNS(* EXCLUDE (side, n)))))
	SELECT name, min(a.cell) AS src, arg_min(b.cell, a.cell) AS dst FROM (FROM cells WHERE side = 'src') a
	FULL JOIN (FROM cells WHERE side = 'dst') b USING (n, name) WHERE a.cell IS DISTINCT FROM b.cell GROUP BY name ORDER BY name`

func TestTheDocumentedTemplateCopiesAnyRow(t *testing.T) {
	for name, proc := range map[string]string{
		"as documented": `function(row) { return "INSERT INTO dst VALUES(" + ` + documented + ` + ");"; }`,
		"by a variable": "(row) => { let v; v = " + documented + "; const sql = `INSERT INTO dst VALUES (${v})`; return sql; }",
		"by a helper": `(row) => ["INSERT INTO dst SELECT", values(row)].join(" ");
			function values(row) { return JSON.stringify(Object.values(row)).slice(1, -1).replace(/"/g, "'"); }`,
	} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t, funcNode(`msg.beforeProc = "CREATE TABLE dst AS FROM src LIMIT 0;"; msg.procQuery = "SELECT * FROM src";
				msg.afterProc = "SELECT count(*) AS n FROM dst LIMIT 10;"; msg.proc = `+proc))
			r.rows("SET TimeZone = 'America/New_York';" + awkward)
			r.Send("func", "{}")
			require.Empty(t, r.errors())
			require.Len(t, r.Messages("out"), 1)
			require.Equal(t, `[]`, r.rows("FROM keep;"+differences))
		})
	}
}

func TestObjectsAndTheTagCopyAnyRow(t *testing.T) {
	for name, code := range map[string]string{
		"the row": `msg.procTable = "dst"; msg.proc = (row) => row`,
		"a copy":  `msg.procTable = "dst"; msg.proc = async (row) => [{...row}]`,
		"the tag": "msg.beforeProc = 'CREATE TABLE dst AS FROM src LIMIT 0'; msg.proc = (row) => " +
			"sql`INSERT INTO dst VALUES (${Object.values(row).map((v) => sql`${v}`).reduce((a, b) => sql`${a}, ${b}`)})`",
	} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t, funcNode(`msg.procQuery = "FROM src"; `+code))
			r.rows(awkward)
			r.run("func", "{}")
			require.Equal(t, `[]`, r.rows(differences))
			const types = "SELECT column_name, column_type FROM (DESCRIBE %s) ORDER BY 1"
			require.Equal(t, r.rows(fmt.Sprintf(types, "src")), r.rows(fmt.Sprintf(types, "dst")))
		})
	}
}

func TestATableNamedInTempIsMadeThere(t *testing.T) {
	r := startRig(t, funcNode(`msg.procQuery = "FROM range(" + msg.n + ")"; msg.procTable = "temp.dst"; msg.proc = (row) => ({v: row.range / 2})`))
	r.run("func", "{n: 0}", "{n: 2}")
	require.Equal(t, `[{"v":0},{"v":0.5}]`, r.rows("FROM temp.main.dst"))
}

func TestAListOfTablesLeavesOutItsOwnSnapshot(t *testing.T) {
	for _, query := range []string{"SHOW TABLES", "SELECT table_name AS name FROM information_schema.tables"} {
		r := startRig(t, sqlNode("each", "each", query))
		r.rows("CREATE TABLE t (a INT)")
		require.Equal(t, []string{`{"name":"t"}`}, r.run("each", "{}"))
	}
}

func TestATypeThatCannotBeReadIsNoLostSnapshot(t *testing.T) {
	r := startRig(t, funcNode(`msg.procQuery = "SELECT 1::VARIANT AS v"; msg.proc = () => null`))
	r.Send("func", "{}")
	require.Contains(t, r.failure(), "msg.procQuery: column v: its type cannot be read")
}

func TestTheIdiomIsLeftAloneWhereItIsNotSQL(t *testing.T) {
	r := startRig(t, funcNode(`const row = {a: "it's"}; msg.topic = `+documented+`;
		msg.procQuery = "SELECT 'it''s' AS a"; msg.procTable = "dst"; msg.afterProc = "FROM dst"; msg.proc = (row) => ({text: `+documented+`});`))
	r.Send("func", "{}")
	require.Equal(t, []string{`{"topic":"'it's'","procQuery":null,"procTable":null,"afterProc":null,"proc":null,"payload":[{"text":"'it's'"}],"beforeProc":null}`},
		r.Messages("out"))
}

func TestTheTagKeepsValuesOutOfTheSQL(t *testing.T) {
	r := startRig(t, funcNode("msg.procQuery = 'SELECT 1'; msg.afterProc = 'FROM t'; msg.proc = msg.make(sql);"))
	r.rows("CREATE TABLE t AS SELECT 1 AS n, '' AS s")
	require.Equal(t, []string{`[{"n":3,"s":"'; DROP TABLE t; --"}]`},
		r.run("func", "{make: (sql) => () => sql`UPDATE t SET n = n-${-2}, s = ${\"'; DROP TABLE t; --\"} WHERE n IN ${[1, 2]}`}"))
	r.Send("func", "{make: (sql) => () => sql`INSERT INTO t VALUES (1, '${'x'}')`}")
	require.Contains(t, r.failure(), "inside quotes")
}

func TestEveryRowIsSeenOnceInOrder(t *testing.T) {
	for _, size := range []any{"1", 100, "", 1e6} {
		r := startRig(t, with(funcNode(`let next = 0;
			msg.procQuery = "SELECT id FROM s WHERE NOT done ORDER BY id LIMIT 9000; -- not all";
			msg.proc = (row) => { if (row.id !== next++) throw Error("out of order"); return "UPDATE s SET done = true WHERE id = " + row.id; };
			msg.afterProc = "SELECT count(*) AS n FROM s WHERE done";`), fields{"duckdbfuncbatchsize": size}))
		r.rows("CREATE TABLE s AS SELECT 9999 - range AS id, false AS done FROM range(10000)")
		require.Equal(t, []string{`[{"n":9000}]`}, r.run("func", "{}"))
	}
}

const failing = `msg.beforeProc = "INSERT INTO dst VALUES (-1)";
msg.procQuery = "SELECT range + 1 AS id FROM range(1000)";
msg.proc = function (row) {
	if (row.id === 250 && this.how === "throw") row.missing.field;
	return "INSERT INTO dst VALUES (" + (row.id === 250 ? this.how : row.id) + ")";
};`

func TestARunIsAllOrNothing(t *testing.T) {
	r := startRig(t, funcNode(failing))
	r.rows("CREATE TABLE dst (id INT PRIMARY KEY)")
	for how, want := range map[string]string{
		"throw": `^row 250: TypeError.*line 4`, "'x'": `^row 250: .*line 5.*Could not convert string 'x'`,
		"7": `^row 250: .*line 5.*[dD]uplicate key`, "(": `^row 250: .*line 5.*Parser Error`,
	} {
		r.Send("func", fmt.Sprintf("{how: %q}", how))
		require.Regexp(t, want, r.failure())
		require.Equal(t, "red", r.fill("func"))
		require.Equal(t, `[{"n":0,"tables":1}]`, r.rows("SELECT count(*) AS n, (SELECT count(*) FROM duckdb_tables()) AS tables FROM dst"))
	}
	require.Equal(t, []string{"5"}, r.run("func", "{how: 250, payload: 5}"))
	require.Equal(t, `[{"n":1001}]`, r.rows("SELECT count(*) AS n FROM dst"))
}

func TestAFailedRunAbortsTheFlowsTransaction(t *testing.T) {
	r := startRig(t, funcNode(failing))
	r.rows("CREATE TABLE dst (id INT); BEGIN")
	r.run("func", "{how: 250}")
	require.Equal(t, `[{"n":0}]`, r.rows("ROLLBACK; BEGIN; SELECT count(*) AS n FROM dst"))
	r.Send("func", "{how: 'throw'}")
	require.Contains(t, r.failure(), "row 250")
	r.Send("ask", sqlMessage("COMMIT"))
	require.Contains(t, r.failure(), "COMMIT stored nothing")
	require.Equal(t, `[{"n":0}]`, r.rows("SELECT count(*) AS n FROM dst"))
}

func TestOtherNodesWaitForARun(t *testing.T) {
	r := startRig(t, funcNode(failing), sqlNode("insert", "prepared", "INSERT INTO dst VALUES (?)"))
	r.rows("CREATE TABLE dst (id INT)")
	r.Queue("func", "{how: 'throw'}")
	r.Send("insert", "{params: [-5]}")
	require.Contains(t, r.failure(), "row 250")
	require.Equal(t, `[{"id":-5}]`, r.rows("FROM dst"))
}

func TestARunMayBringItsOwnBeginAndCommit(t *testing.T) {
	r := startRig(t, funcNode(`msg.beforeProc = "BEGIN; CREATE TABLE t (a INT)"; msg.afterProc = "COMMIT; CHECKPOINT; FROM t";
		msg.procQuery = "SELECT 1"; msg.proc = () => "INSERT INTO t VALUES (1)";`))
	require.Equal(t, []string{`[{"a":1}]`}, r.run("func", "{}"))
	r.rows("BEGIN; COMMIT")
}

func TestTwoDatabasesNeedACommitPerBatch(t *testing.T) {
	both := funcNode("msg.procQuery = 'FROM range(5)'; msg.proc = (row) => `INSERT INTO a VALUES (${row.range}); INSERT INTO other.b VALUES (1)`")
	setup := fmt.Sprintf("ATTACH '%s' AS other; CREATE TABLE a (n INT); CREATE OR REPLACE TABLE other.b (n INT)", filepath.Join(t.TempDir(), "other.db"))
	const counts = "SELECT (SELECT count(*) FROM a) AS a, count(*) AS b FROM other.b"
	r := startRig(t, both, with(both, fields{"id": "batches", "commit": "batch"}))
	r.rows(setup)
	r.Send("func", "{}")
	require.Contains(t, r.failure(), `"commit": "batch"`)
	require.Equal(t, `[{"a":0,"b":0}]`, r.rows(counts))
	r.run("batches", "{}")
	require.Equal(t, `[{"a":5,"b":5}]`, r.rows(counts))
}

func TestProcTableGrowsToFitItsRows(t *testing.T) {
	r := startRig(t, funcNode(`msg.procQuery = "SELECT range::INT AS id FROM range(" + msg.rows + ")"; msg.procTable = "my table";
		msg.proc = (row) => row.id === 1 ? undefined : {id: row.id * 1e6, half: row.id / 2, late: row.id < 9000 ? null : true, extra: row.id > 9998 ? "x" : undefined};
		msg.afterProc = 'SELECT count(*) AS n FROM "my table"';`))
	require.Equal(t, []string{`[{"n":0}]`, `[{"n":9999}]`}, r.run("func", "{rows: 0}", "{rows: 10000}"))
	require.Equal(t, `[{"id":0,"half":0,"late":null,"extra":null},{"id":9999000000,"half":4999.5,"late":true,"extra":"x"}]`,
		r.rows(`FROM "my table" WHERE half IN (0, 4999.5)`))
}

func TestFuncNamesWhatIsWrong(t *testing.T) {
	r := startRig(t, funcNode("Object.assign(msg, {procQuery: 'SELECT 1 AS a'}, msg.with)"))
	r.rows("CREATE TABLE t (a INT)")
	for given, want := range map[string]string{
		"{}":                                        "msg.proc must be a function",
		"{proc: () => 5}":                           "row 1: msg.proc: it must return SQL",
		"{proc: (row) => row}":                      "msg.procTable must name the table",
		"{proc: () => ({b: 1}), procTable: 't'}":    `table t has no column "b"`,
		"{proc() {}, procQuery: 'FROM nowhere'}":    "LINE 1: FROM nowhere",
		"{proc() {}, beforeProc: 5}":                "msg.beforeProc must be a string",
		"{proc() {}, afterProc: 'SELECT b'}":        "msg.afterProc: Binder Error",
		"{proc: () => Promise.reject(Error('no'))}": "row 1: Error: no",
	} {
		r.Send("func", "{with: "+given+"}")
		require.Contains(t, strings.ReplaceAll(r.failure(), "\n", " "), want)
	}
}

func TestReturnedLiteralsMeanWhatTheyDoInJavaScript(t *testing.T) {
	for proc, want := range map[string]string{
		`({a, b}) => ({b, "x y": a + 1, gone: undefined})`:                                                    `[{"b":[2,1],"x y":2}]`,
		`(row) => ({...row, c: row.a++, d: row.b.pop(), a: 5})`:                                               `[{"a":5,"b":[2],"c":1,"d":1}]`,
		`(row) => ({...null, ...{z: 1}, z: 2, 7: 3, ["k" + 1]: 4})`:                                           `[{"7":3,"z":2,"k1":4}]`,
		`(row) => row.a > 0 ? [{a: 1}, {...undefined, a: 2}] : {a: 3}`:                                        `[{"a":1},{"a":2}]`,
		`(row) => ({a: 1, get b() { return this.a + 1; }})`:                                                   `[{"a":1,"b":2}]`,
		`(row) => { const o = {x: 1, y: 2}; delete o.x; o.z = o.y; return o; }`:                               `[{"y":2,"z":2}]`,
		`(row) => { var o = {}; Object.defineProperty(o, "g", {enumerable: true, get: () => 4}); return o; }`: `[{"g":4}]`,
		`named; async function named(row) { return {a: await row.a}; }`:                                       `[{"a":1}]`,
	} {
		r := startRig(t, funcNode(`msg.procQuery = "SELECT 1 AS a, [2, 1] AS b"; msg.procTable = "t"; msg.afterProc = "FROM t"; msg.proc = `+proc))
		require.Equal(t, []string{want}, r.run("func", "{}"), proc)
	}
}

func TestAPromiseThatNeverSettlesEndsTheRun(t *testing.T) {
	r := startRig(t, sqlNode("insert", "prepared", "INSERT INTO dst VALUES (?)"), with(funcNode(`context.get("late")?.("DROP TABLE dst");
		msg.procQuery = "FROM range(" + msg.rows + ")";
		msg.proc = (row) => row.range < 2 ? "INSERT INTO dst VALUES (1)" : new Promise((resolve) => context.set("late", resolve));`), fields{"procTimeout": "0.05"}))
	r.rows("CREATE TABLE dst (id INT)")
	r.Queue("func", "{rows: 3}")
	r.Send("insert", "{params: [-5]}")
	require.Regexp(t, "^row 3: .*did not settle in 50ms", r.failure())
	r.run("func", "{rows: 1}")
	require.Equal(t, `[{"id":-5},{"id":1}]`, r.rows("FROM dst"))
}
