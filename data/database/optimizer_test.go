package database_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
)

func TestAJoinComesAfterTheLimitBelowIt(t *testing.T) {
	const tables = "CREATE TABLE t AS FROM range(100000) t(i); CREATE TABLE u AS SELECT 13 AS i;"
	for define, firstFive := range map[string]string{
		"": "(FROM t ORDER BY i LIMIT 5)",
		"CREATE VIEW v AS FROM t ORDER BY i FETCH FIRST 5 ROWS ONLY":                "v",
		"CREATE SCHEMA s; CREATE MACRO s.five() AS TABLE FROM t ORDER BY i LIMIT 5": "s.five()",
		"CREATE MACRO m(n) AS TABLE FROM t ORDER BY i LIMIT n":                      "m(5)",
	} {
		options := database.Options{Path: filepath.Join(t.TempDir(), "db")}
		for _, before := range []string{tables + define, ""} {
			session := new(database.Pool).Session(options)
			result, err := session.Query(t.Context(), before+"; FROM "+firstFive+" JOIN u USING (i)", nil)
			require.NoError(t, err)
			require.Zero(t, result.Rows, firstFive)
			require.NoError(t, session.Close())
		}
	}
}

func TestOtherSQLKeepsEveryOptimizer(t *testing.T) {
	const everyKind = `CREATE SCHEMA s; CREATE SEQUENCE s.n; CREATE TYPE mood AS ENUM ('a'); CREATE MACRO m(x) AS x + 1;
		CREATE TABLE p (id INT PRIMARY KEY DEFAULT nextval('s.n'), m mood, twice INT AS (id * 2)); CREATE INDEX i ON p (m);
		CREATE TABLE c (id INT REFERENCES p (id) CHECK (id > 0)); CREATE VIEW s.v AS SELECT ' LIMIT ' FROM p;
		CREATE TABLE gone (n INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone;`
	options := database.Options{Path: filepath.Join(t.TempDir(), `it's "my".db`)}
	for _, before := range []string{everyKind, ""} {
		session := new(database.Pool).Session(options)
		result, err := session.Query(t.Context(), before+"FROM range(9) LIMIT 5; SELECT current_setting('disabled_optimizers')", nil)
		require.NoError(t, err)
		require.Empty(t, result.First().Text)
		require.NoError(t, session.Close())
		options.ReadOnly = true
	}
}
