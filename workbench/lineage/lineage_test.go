package lineage_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/workbench/lineage"
)

func TestOf(t *testing.T) {
	names := func(places []lineage.Place) string {
		var all []string
		for _, place := range places {
			if all = append(all, place.Table); place.File != "" {
				all[len(all)-1] = "'" + place.File + "'"
			}
		}
		return strings.Join(all, " ")
	}
	for sql, want := range map[string]string{
		"select a, b from t x, s.u join v using (id) where a in (select 1 from w) order by a, b":            "t s.u v w > ",
		"WITH a AS (FROM t), b(x) AS MATERIALIZED (FROM a) INSERT INTO out SELECT * FROM b, u":              "t u > out",
		"SELECT extract(year FROM d), a IS NOT DISTINCT FROM b, 'FROM no' FROM t -- FROM no":                "t > ",
		`CREATE OR REPLACE TEMP VIEW "My v" AS FROM read_csv(['a.csv', 'b.csv'], sep = ';'), range(3), u`:   "'a.csv' 'b.csv' u > My v",
		"COPY (FROM t JOIN 'x.parquet' ON true) TO 'y.csv' (HEADER); COPY u (a) FROM 'z.csv'":               "t 'x.parquet' 'z.csv' > 'y.csv' u",
		"COPY t TO 'a.csv'; DELETE FROM u USING v WHERE u.a = v.a; UPDATE w SET a = 1, b = 2 FROM x":        "t v x > 'a.csv' u w",
		"MERGE INTO t USING (FROM s) ON (id) WHEN MATCHED THEN UPDATE SET a = 1, b = 2":                     "s > t",
		"INSERT INTO t (a, b) FROM (VALUES (1, x)), (a JOIN b ON true) ON CONFLICT (a) DO UPDATE SET c = 1": "a b > t",
		"CREATE TABLE IF NOT EXISTS t (a INT, b INT); PIVOT u ON a USING sum(b); INSERT INTO v VALUES (":    "u > t v",
		"Greetings from Lisbon": " > ",
	} {
		touched := lineage.Of(sql)
		assert.Equal(t, want, names(touched.Reads)+" > "+names(touched.Writes), sql)
	}
}
