package duckdb_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// rare has the types that JSON, and JavaScript, carry worst.
const rare = `CREATE TYPE twins AS UNION(a INT, b INT, s VARCHAR, bytes BLOB, list INT[]); CREATE TABLE src AS SELECT
	['POINT Z (0.1 1e-300 inf)', 'POINT M EMPTY', 'MULTIPOINT (1 2, EMPTY)', 'GEOMETRYCOLLECTION (POLYGON ((0 0, 1 1, 0 1)))', NULL][i]::GEOMETRY AS shape,
	'LINESTRING (0 0, 1 1)'::GEOMETRY('OGC:CRS84') AS placed, [shape] AS shapes,
	[union_value(b := 1)::twins, union_value(s := '1'), union_value(a := NULL), union_value(bytes := '\xFF'::BLOB), union_value(list := [1])][i] AS either,
	{within: [either]} AS eithers, union_tag(either)::TEXT AS tag,
	MAP {['it''s', 'a,"b', NULL]: 1, []: 2} AS by_list, MAP {{a: i}: '\xFF'::BLOB} AS by_struct, MAP {'\xFF\x00'::BLOB: 1} AS by_blob,
	'123456789012345678901234567890123456789012345678'::BIGNUM AS vast, [12345678901234567890.123456789, 1.5] AS decimals, '0101'::BIT AS bits
	FROM range(1, 6) t(i);`

func TestRareTypesSurviveAProc(t *testing.T) {
	const made, given = `msg.procTable = "dst";`, `msg.procTable = "dst"; msg.beforeProc = "CREATE TABLE dst AS FROM src LIMIT 0";`
	for name, code := range map[string]string{
		"the row":         made + `msg.proc = (row) => row`,
		"a copy":          made + `msg.proc = (row) => ({...row})`,
		"once read":       given + `msg.proc = (row) => { Object.values(row); return row; }`,
		"in the template": given + `msg.proc = (row) => "INSERT INTO dst VALUES (" + ` + documented + ` + ")"`,
	} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t, funcNode(`msg.procQuery = "FROM src"; `+code))
			r.rows(rare)
			r.run("func", "{}")
			require.Equal(t, `[]`, r.rows(differences))
			require.Equal(t, `[]`, r.rows("FROM dst WHERE [union_tag(either), union_tag(eithers.within[1])]::TEXT[] IS DISTINCT FROM [tag, tag]"))
			const types = "SELECT column_name, column_type FROM (DESCRIBE %s) ORDER BY 1"
			require.Equal(t, r.rows(fmt.Sprintf(types, "src")), r.rows(fmt.Sprintf(types, "dst")))
		})
	}
}

func TestRareTypesSurviveAProcThatDeletesColumns(t *testing.T) {
	const query = `msg.procQuery = "SELECT 1 AS x, 2 AS y, * FROM src, (SELECT 3 AS z)"; msg.beforeProc = "CREATE TABLE dst AS FROM src LIMIT 0";`
	const drop = `delete row.z; delete row.x; row.x = 1; delete row.y; delete row.x;`
	for name, code := range map[string]string{
		"the row":         `msg.procTable = "dst"; msg.proc = (row) => { ` + drop + ` return row; }`,
		"once read":       `msg.procTable = "dst"; msg.proc = (row) => { Object.values(row); ` + drop + ` return {...row}; }`,
		"in the template": `msg.proc = (row) => { ` + drop + ` return "INSERT INTO dst VALUES (" + ` + documented + ` + ")"; }`,
		"in many ways": `msg.procTable = "dst"; msg.proc = (row) => {
			for (let i = 0; i < 50; i++) ({...row})["k" + i] = 1;
			` + drop + ` return row; }`,
	} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t, funcNode(query+code))
			r.rows(rare)
			r.run("func", "{}")
			require.Equal(t, `[]`, r.rows(differences))
			require.Equal(t, `[]`, r.rows("FROM dst WHERE union_tag(either)::TEXT IS DISTINCT FROM tag"))
		})
	}
}

func TestAValueFromJavaScriptFindsItsUnionMember(t *testing.T) {
	r := startRig(t, funcNode(`msg.procQuery = "SELECT 1"; msg.procTable = "t"; msg.proc = () => ({u: msg.value})`))
	r.rows("CREATE TABLE t (u UNION(a INT, b INT, day DATE, list INT[]))")
	r.run("func", "{value: new Date(0)}", "{value: [1]}")
	require.Equal(t, `[{"tag":"day"},{"tag":"list"}]`, r.rows("SELECT union_tag(u) AS tag FROM t"))
	r.Send("func", "{value: 1}")
	require.Contains(t, r.failure(), "ambiguous")
}

func TestAMapKeyThatJSONWouldChangeIsRefused(t *testing.T) {
	r := startRig(t, funcNode(`msg.procQuery = "SELECT MAP {[unhex('FF')]: 1} AS m"; msg.procTable = "t"; msg.proc = (row) => row`))
	r.Send("func", "{}")
	require.Contains(t, r.failure(), "a MAP key of the type BLOB[] cannot be written")
}
