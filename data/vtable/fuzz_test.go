package vtable

import (
	"testing"

	"duckflow/data/sqltext"
)

// FuzzStatement checks that no statement makes a parser panic or hang. It runs no SQL.
func FuzzStatement(f *testing.F) {
	f.Add(`CREATE OR REPLACE VIRTUAL TABLE IF NOT EXISTS s."t" USING parquet('a/*.parquet')`)
	f.Add(`FROM t WHERE a IS NOT x'00ff' AND b BETWEEN 1 AND 2 AND CASE WHEN c AND d IS 1 THEN 1 END ORDER BY 1`)
	f.Fuzz(func(t *testing.T, sql string) {
		if c, ok := parseCreate(sql); ok {
			_, _ = c.path(nil)
		}
		cutAtAnds(sqltext.ListTokens(sql), 0)
		if respelled, _ := respell(sql); respelled != sql && !sqltext.Mentions(sql, "IS", "x") {
			t.Errorf("%q became %q", sql, respelled)
		}
	})
}
