package duckdb_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// pivot takes its columns from the rows, so DuckDB makes several statements of it.
const pivot = "PIVOT (SELECT range AS k, 'x' AS c, 2 AS v FROM range(2)) ON c USING sum(v)"

func TestAPivotHasRowsAndACountWhereverItRuns(t *testing.T) {
	r := startRig(t, sqlNode("each", "each", pivot), sqlNode("prepared", "prepared", "FROM ("+pivot+") WHERE k = $1"),
		funcNode(`msg.procQuery = "`+pivot+`"; msg.procTable = "dst"; msg.proc = (row) => row`))
	require.Len(t, r.run("each", "{}"), 2)
	require.Equal(t, []string{`[{"k":1,"x":2}]`}, r.run("prepared", "{params: [1]}"))
	r.run("func", "{}")
	require.Equal(t, `[{"k":0,"x":2},{"k":1,"x":2}]`, r.rows("FROM dst ORDER BY k"))
	require.Equal(t, `[{"Count":2}]`, r.rows("INSERT INTO dst FROM ("+pivot+")"))
	require.Equal(t, `[{"n":4}]`, r.rows("BEGIN; INSERT INTO dst FROM ("+pivot+"); ROLLBACK; SELECT count(*) AS n FROM dst"))
}

func TestAFailedPivotLeavesNoTransaction(t *testing.T) {
	for _, sql := range []string{"PIVOT missing ON c", "INSERT INTO missing FROM (" + pivot + ")", "CREATE TABLE t AS SELECT error('no' || k) FROM (" + pivot + ")"} {
		r := startRig(t)
		r.Send("ask", sqlMessage(sql))
		require.NotEmpty(t, r.failure())
		require.Equal(t, `[{"a":1}]`, r.rows("BEGIN; COMMIT; SELECT 1 AS a"))
	}
}
