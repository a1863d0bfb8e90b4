package parquet

import (
	"testing"

	"duckflow/data/sqltext"
)

// FuzzStatement checks that no statement makes a parser panic or hang. It runs no SQL.
func FuzzStatement(f *testing.F) {
	f.Add(`COPY (FROM read_parquet(['{a,b}.parquet'], filename = true) JOIN 'c.csv' USING (id)) TO ('o' || '.parquet') WITH (FORMAT parquet, COMPRESSION zstd)`)
	f.Add(`COPY (FROM read_csv(,)) TO 'o' (,)`)
	f.Fuzz(func(_ *testing.T, sql string) {
		Extension{}.Claim(sql)
		tokens := sqltext.ListTokens(sql)
		var splices []sqltext.Splice
		for _, r := range findReads(tokens) {
			splices = append(splices[:0], r.become(r.paths.In(sql), true))
		}
		sqltext.ApplySplices(sql, splices)
		if c, ok := parseCopy(tokens); ok {
			c.writesParquet(c.target.In(sql))
		}
	})
}
