package vtable_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect/dialecttest"
	"duckflow/data/value"
)

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// file has rare values in a few of its row groups, and sometimes other columns or types than its fellows.
func (g generator) file(drifts bool) string {
	more := ""
	if drifts {
		more = g.pick("", ", 1 AS more", " REPLACE (k + 0.5e0 AS k)", " EXCLUDE (x)")
	}
	return fmt.Sprintf(`SELECT *%s FROM (SELECT nullif(if(h %% 2500 < 4, h %% 2500, 10 + h %% 3), 3)::INT AS k, if(h %% 9001 = 0, 'rare', 'z' || h %% 2) AS s,
		(i // 2048 + h %% 2 / 2) AS x, {f: i // 4096} AS nested FROM (SELECT i, hash(i + %d) AS h FROM range(%d) r(i)))`, more, g.IntN(1e6), g.IntN(4)*g.IntN(30_000))
}

func (g generator) clause(depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		return fmt.Sprintf(g.pick("%s AND %s", "%s AND %s", "%s OR %s", "(%s OR %s)", "NOT (%s AND %s)", "CASE WHEN %s THEN %s END"), g.clause(depth-1), g.clause(depth-1))
	}
	return g.pick("t.k = 1", "k = $1", "k IS NULL", "t.k IN (0, 2)", "k BETWEEN 0 AND $1", "k < 1e0", "s = 'rare'", "s LIKE '%ar%'", "length(t.s) > 2",
		"x = 3", "x > 20", "t.nested.f = $1", "coalesce(k, 1) = 1", "k <> 11", "k = (SELECT $1)", "t.rowid % 30000 = 1")
}

func (g generator) query() string {
	from := g.pick("@ t", "@ t", "@ t", "@ t JOIN o ON k = n", "@ t LEFT JOIN o ON k = n", "o LEFT JOIN @ t ON k = n", "o FULL JOIN @ t ON k = n",
		"o RIGHT JOIN @ t ON k = n", "@ t ANTI JOIN o ON k = n", "@ t POSITIONAL JOIN o", "(SELECT n AS k FROM o) FULL JOIN @ t USING (k)")
	if from == "@ t" && g.IntN(2) == 0 {
		return "SELECT t.rowid, k, s, $1 FROM @ t WHERE " + g.clause(2) + " LIMIT 50"
	}
	return "SELECT count(*), sum(hash(t.rowid, k, s)), $1 FROM " + from + " WHERE " + g.clause(2)
}

func TestResultsAreThoseOfThePlainScan(t *testing.T) {
	sliced := 0
	for seed := range uint64(4) {
		t.Chdir(t.TempDir())
		g, db, drifts := generator{rand.New(rand.NewPCG(seed, 0))}, dialecttest.Open(t, database.Options{}), seed%2 == 1
		write := func(name, query string) {
			db.Run("COPY (" + query + ") TO '" + name + ".parquet' (ROW_GROUP_SIZE 2048)")
		}
		write("a", "SELECT * FROM ("+g.file(false)+") UNION ALL "+g.file(false))
		db.Run("CREATE VIRTUAL TABLE v USING parquet('*.parquet'); CREATE TABLE o AS SELECT unnest([1, 2, 5]) n")
		queries := make([]string, 14)
		for i := range queries {
			queries[i] = g.query()
		}
		for range 4 {
			db.Run("CREATE OR REPLACE TABLE plain AS SELECT *, row_number() OVER () AS rowid FROM read_parquet('*.parquet', union_by_name = true)")
			for range 25 {
				query, n := g.pick(queries...), value.OfInt(g.Int64N(2))
				virtual := strings.Replace(query, "@", "v", 1)
				begin, end := "", "SELECT 1"
				if g.IntN(4) == 0 {
					begin, end = "BEGIN; ", "COMMIT"
				}
				require.Equal(t, db.Run(strings.Replace(query, "@", "plain", 1), n), db.Run(begin+virtual, n), "seed %d: %s", seed, virtual)
				if db.Run(end); strings.Contains(db.Run("EXPLAIN (FORMAT json) "+virtual, n), "file_row_number<") {
					sliced++
				}
			}
			write(g.pick("b", "c", "0"), g.file(drifts))
			if g.IntN(4) == 0 {
				_ = os.Remove("b.parquet")
			}
		}
	}
	t.Log(sliced)
	require.Greater(t, sliced, 20, "too few queries were read in slices to show anything")
}
