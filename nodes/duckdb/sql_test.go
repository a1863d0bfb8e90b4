package duckdb_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExecAndMessageSQLSendNoPayload(t *testing.T) {
	r := startRig(t, sqlNode("exec", "exec", "CREATE TEMP TABLE t (a INT); INSERT INTO t VALUES (1); -- done"), fields{"id": "msg", "type": "duckdb-sql"})
	r.Send("exec", "{payload: 1, topic: 'kept'}")
	r.Send("msg", "{payload: 1, sql: 'INSERT INTO t VALUES (2)'}", "{sql: ' ; '}")
	require.Equal(t, []string{`{"topic":"kept"}`, `{"sql":"INSERT INTO t VALUES (2)"}`}, r.Messages("out"))
	require.Equal(t, `[{"a":1},{"a":2}]`, r.rows("SELECT 0; FROM t;"))
}

func TestASyntaxErrorAnywhereRunsNothing(t *testing.T) {
	r := startRig(t)
	r.Send("ask", sqlMessage("CREATE TABLE t (a INT); SELEC 1"))
	require.Contains(t, r.failure(), "Parser Error")
	require.Equal(t, `[]`, r.rows("SHOW TABLES"))
}

func TestValuesOut(t *testing.T) {
	r := startRig(t, wired(sqlNode("q", "msg.sql-all", ""), "kind"), fields{"id": "kind", "type": "function", "func": `
		const v = msg.payload[0].v;
		return {payload: [v === null ? "null" : typeof v === "object" ? v.constructor.name : typeof v, v]};`})
	for sql, want := range map[string]string{
		"9007199254740991::BIGINT":                   `["number",9007199254740991]`,
		"9007199254740993::BIGINT":                   `["bigint",9007199254740993]`,
		"18446744073709551615::UBIGINT":              `["bigint",18446744073709551615]`,
		"(-170141183460469231731687303715884105727)": `["bigint",-170141183460469231731687303715884105727]`,
		"(-123456789012345678901234567890)::BIGNUM":  `["bigint",-123456789012345678901234567890]`,
		"sum(1)":                                      `["number",1]`,
		"-0.05::DECIMAL(4,2)":                         `["number",-0.05]`,
		"1.1::DECIMAL(38,30)":                         `["number",1.1]`,
		"12345678901234567.891::DECIMAL(20,3)":        `["string","12345678901234567.891"]`,
		"TIMESTAMPTZ '2024-06-01 12:00:00+02'":        `["Date","2024-06-01T10:00:00.000Z"]`,
		"TIMESTAMP_S '1969-12-31 23:59:59'":           `["Date","1969-12-31T23:59:59.000Z"]`,
		"DATE '2024-02-29'":                           `["Date","2024-02-29T00:00:00.000Z"]`,
		"'infinity'::DATE":                            `["string","infinity"]`,
		"TIME '01:02:03.5'":                           `["string","01:02:03.5"]`,
		"TIMETZ '01:02:03-05:30'":                     `["string","01:02:03-05:30"]`,
		"INTERVAL '14 months 1 day -2 hours'":         `["string","1 year 2 months 1 day -02:00:00"]`,
		"UUID 'f0000000-0000-0000-0000-00000000000a'": `["string","f0000000-0000-0000-0000-00000000000a"]`,
		`'\x00\xFF'::BLOB`:                            `["Buffer",{"type":"Buffer","data":[0,255]}]`,
		"'0101'::BIT":                                 `["string","0101"]`,
		"'b'::ENUM('a', 'b')":                         `["string","b"]`,
		"[[1, NULL], NULL, []]":                       `["Array",[[1,null],null,[]]]`,
		"[1, 2]::INT[2]":                              `["Array",[1,2]]`,
		"{z: 1, a: {b: 'a string of some length'}}":   `["Object",{"z":1,"a":{"b":"a string of some length"}}]`,
		"MAP {'k': [1]}":                              `["Object",{"k":[1]}]`,
		"union_value(n := 2)":                         `["number",2]`,
		`'{"n": 12345678901234567890}'::JSON`:         `["Object",{"n":12345678901234567890}]`,
		"NULL":                                        `["null",null]`,
	} {
		require.Equal(t, []string{want}, r.run("q", sqlMessage("SELECT "+sql+" AS v")), sql)
	}
	require.Equal(t, `[{"2024":1,"b":2,"1":3,"b_1":4}]`, r.rows(`SELECT 1 AS "2024", 2 AS b, 3 AS "1", 4 AS b`))
	require.Equal(t, `[{"k":1,"x":2}]`, r.rows(`PIVOT (SELECT 1 AS k, 'x' AS c, 2 AS v) ON c USING sum(v)`))
}

func TestValuesInAreTheSameAloneAndTogetherInAnyZone(t *testing.T) {
	const row = `{params: [new Date(1717243200123), new Date(1717243200123), 2n ** 70n, 1.1, Buffer.from([0, 39]), [1, null], {a: "x"}, {j: [1]}, "nul\0'"]}`
	const want = `{"ts":"2024-06-01T12:00:00.123Z","tz":"2024-06-01T12:00:00.123Z","h":1180591620717411303424,"d":1.1,` +
		`"b":{"type":"Buffer","data":[0,39]},"l":[1,null],"s":{"a":"x"},"j":{"j":[1]},"v":"nul\u0000'"}`
	r := startRig(t, sqlNode("gathered", "prepared", "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"),
		sqlNode("bound", "prepared", "SELECT 1; INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"))
	r.rows(`SET TimeZone = 'Asia/Kolkata';
		CREATE TABLE t (ts TIMESTAMP, tz TIMESTAMPTZ, h HUGEINT, d DECIMAL(38,30), b BLOB, l INT[], s STRUCT(a TEXT), j JSON, v TEXT)`)
	r.run("gathered", row)
	r.run("gathered", row, row, row, row, row, row)
	r.run("bound", row)
	require.Equal(t, "["+want+"]", r.rows("SELECT DISTINCT * FROM t"))
	require.Equal(t, `[{"n":8}]`, r.rows("SELECT count(*) AS n FROM t"))
}

func TestTextWithAnOffsetKeepsItsInstant(t *testing.T) {
	r := startRig(t, sqlNode("bound", "prepared", "SELECT 1; INSERT INTO t VALUES (?)"), fields{"id": "insert", "type": "duckdb insert", "table": "t"})
	r.rows("CREATE TABLE t (ts TIMESTAMP)")
	r.run("bound", "{params: ['2024-06-01T14:00:00+02:00']}")
	r.run("insert", "{payload: ['2024-06-01 07:00-05', '2024-06-01T12:00:00Z', '2024-06-01 12:00:00'].map((ts) => ({ts}))}")
	require.Equal(t, `[{"ts":"2024-06-01T12:00:00.000Z","n":4}]`, r.rows("SELECT ts, count(*) AS n FROM t GROUP BY ts"))
}

func TestParameters(t *testing.T) {
	r := startRig(t, sqlNode("place", "prepared", "SELECT ?::INT + ? AS n"), sqlNode("name", "all", "SELECT $a AS a, $b AS b, $a IN $list AS c"))
	require.Equal(t, []string{`[{"n":3}]`}, r.run("place", "{params: [1, 2]}"))
	require.Equal(t, []string{`[{"a":1,"b":"2024-01-01T00:00:00.000Z","c":true}]`},
		r.run("name", "{params: {a: 1, $b: new Date('2024-01-01'), list: [1, 2.5], unused() {}}}"))
	for _, c := range [][3]string{
		{"place", "{params: [1]}", "has 2 parameters, but 1 values"},
		{"place", "{}", "msg.params is undefined"},
		{"place", "{params: 'x'}", "must be an array or an object"},
		{"place", "{params: {a: 1}}", "give an array"},
		{"place", "{params: [1, () => 1]}", "msg.params[1]: a function cannot be stored"},
		{"name", "{params: {a: 1, list: []}}", "parameter $b"},
		{"name", "{params: [1, 2, 3]}", "give an object"},
	} {
		r.Send(c[0], c[1])
		require.Contains(t, r.failure(), c[2])
		require.Equal(t, "red", r.fill(c[0]))
	}
	r.run("place", "{params: [1, 2]}")
	require.Equal(t, "green", r.fill("place"))
}

func TestABadRowFailsOnlyItsOwnMessage(t *testing.T) {
	r := startRig(t, sqlNode("insert", "prepared", `INSERT INTO t (k, "at") VALUES (?, now()) RETURNING k`))
	r.rows(`CREATE TABLE t (k INT PRIMARY KEY, "at" TIMESTAMP NOT NULL)`)
	var msgs, want []string
	for i := range 500 {
		msgs, want = append(msgs, fmt.Sprintf("{params: [%d]}", i)), append(want, fmt.Sprintf(`[{"k":%d}]`, i))
		if i == 100 || i == 300 {
			msgs = append(msgs, "{params: ['many']}", "{params: [7]}")
		}
	}
	r.Send("insert", msgs...)
	require.Equal(t, want, r.Payloads("out"))
	failures := r.errors()
	require.Len(t, failures, 4)
	require.Contains(t, failures[0], "Could not convert string 'many'")
	require.Contains(t, failures[1], `Duplicate key "k: 7"`)
}

func TestNodesShareATransaction(t *testing.T) {
	r := startRig(t, sqlNode("insert", "prepared", "INSERT INTO t VALUES (?)"))
	r.rows("CREATE TABLE t (a INT); BEGIN")
	require.Len(t, r.run("insert", "{params: [1]}", "{params: [2]}", "{params: [3]}", "{params: [4]}"), 4)
	require.Equal(t, `[{"n":0}]`, r.rows("ROLLBACK; SELECT count(*) AS n FROM t"))

	r.rows("BEGIN")
	r.Send("insert", "{params: [1]}", "{params: [2]}", "{params: [3]}", "{params: ['x']}", "{params: [5]}")
	require.Len(t, r.Payloads("out"), 3)
	require.Len(t, r.errors(), 2)
	r.Send("ask", sqlMessage("COMMIT"))
	require.Contains(t, r.failure(), "COMMIT stored nothing")
	require.Equal(t, `[{"n":0}]`, r.rows("SELECT count(*) AS n FROM t"))
}

func TestExtensionsLoadOnlyWhereAllowed(t *testing.T) {
	const msg = "{sql: 'SELECT 1 AS a', extension: 'json'}"
	r := startRig(t)
	r.Send("ask", msg)
	require.Contains(t, r.failure(), "allowExtensions")
	r = startRig(t, fields{"id": "db", "type": "duckdb", "allowExtensions": true})
	r.Send("ask", msg)
	require.Equal(t, []string{`[{"a":1}]`}, r.Payloads("out-rows"))
}
