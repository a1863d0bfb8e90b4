package vtable_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect/dialecttest"
	"duckflow/data/value"
	"duckflow/data/vtable"
)

// demo has the virtual table demo, of three rows.
func demo(t *testing.T, path string) dialecttest.DB {
	t.Chdir(t.TempDir())
	db := dialecttest.Open(t, database.Options{Path: path})
	db.Run(`COPY (FROM (VALUES (10, 'a'), (20, 'b'), (30, 'c')) t(n, s)) TO 'demo.parquet'; CREATE VIRTUAL TABLE demo USING parquet('demo.parquet')`)
	return db
}

func TestRowidIsLeftOutOfStars(t *testing.T) {
	db := demo(t, "")
	for sql, rows := range map[string]string{
		"SELECT * FROM demo": "10|a 20|b 30|c",
		"SELECT 'é', ROWID, * FROM \"Demo\" WHERE rowid = 2":                        "é|2|20|b",
		"FROM main.demo WHERE rowid = 2":                                            "20|b",
		"FROM d: demo SELECT d.* EXCLUDE n, 2 * d.rowid LIMIT 1":                    "a|2",
		"SELECT * EXCLUDE (s) REPLACE (-n AS n) FROM demo ORDER BY rowid DESC":      "-30 -20 -10",
		"SELECT max(COLUMNS(*)), min(COLUMNS('^s')) FROM demo WHERE rowid < 3":      "20|b|a",
		"FROM (demo a JOIN demo b ON a.rowid = b.rowid + 2)":                        "30|c|10|a",
		"SELECT * FROM demo a JOIN demo b USING (rowid) WHERE a.n = 10":             "10|a|10|a",
		"FROM demo d WHERE EXISTS (FROM demo WHERE rowid = d.rowid + 2)":            "10|a",
		"WITH demo AS (SELECT rowid * 2 AS rowid FROM demo) SELECT rowid FROM demo": "2 4 6",
		"CREATE TABLE a AS FROM demo WHERE rowid = 3; FROM a":                       "30|c",
		"CREATE TABLE b (r INT); INSERT INTO b SELECT rowid FROM demo RETURNING r":  "1 2 3",
		"CREATE VIEW c AS SELECT rowid AS r, * FROM demo; FROM c WHERE r = 2":       "2|20|b",
		"COPY (SELECT rowid FROM demo) TO 'r.csv'; FROM 'r.csv'":                    "1 2 3",
		"SELECT column_name FROM (DESCRIBE demo)":                                   "n s",
		"SELECT 1; SELECT rowid FROM demo WHERE s IS NOT 'a' AND n IS 20":           "2",
		"SELECT hex(x'0aFF') FROM demo LIMIT 1":                                     "0AFF",
	} {
		db.Gives(sql, rows)
	}
	db.Refuses("SELECT rowid FROM demo NATURAL JOIN demo b", "same SELECT as NATURAL JOIN")
	db.Refuses("SELECT COLUMNS('.*') FROM demo WHERE rowid = 1", "same SELECT as COLUMNS")
	db.Refuses("CREATE TABLE never (a INT); SELEC FROM demo", "Parser Error")
	db.Refuses("FROM never", "does not exist")
	db.Gives("CREATE TEMP TABLE demo AS SELECT 7; SELECT rowid, * FROM demo", "0|7")
}

func TestGuestsAndSnapshots(t *testing.T) {
	guest := demo(t, "").Guest()
	defer guest.Close()
	snapshot, err := guest.Snapshot(t.Context(), "SELECT rowid FROM demo WHERE s = 'b'", nil)
	require.NoError(t, err)
	window, err := snapshot.Next(t.Context())
	require.NoError(t, err)
	require.Equal(t, value.OfInt(2), window.First())
}

func TestATableLastsAndCanBeRenamedAndDropped(t *testing.T) {
	path := t.TempDir() + "/v.duckdb"
	require.NoError(t, demo(t, path).Close())
	t.Chdir(t.TempDir())
	other := dialecttest.Open(t, database.Options{})
	other.Gives("ATTACH '"+path+"' AS v (READ_ONLY); SELECT max(rowid) FROM v.demo", "3")
	require.NoError(t, other.Close())

	db := dialecttest.Open(t, database.Options{Path: path})
	db.Gives("SELECT max(rowid) FROM demo", "3")
	db.Run("CREATE VIRTUAL TABLE IF NOT EXISTS demo USING parquet('elsewhere')")
	db.Gives("ALTER TABLE demo RENAME TO other; SELECT max(rowid) FROM other", "3")
	db.Gives("BEGIN; DROP TABLE other; ROLLBACK; SELECT max(rowid) FROM other", "3")
	db.Refuses("ALTER TABLE other ADD x INT", "is a virtual table")
	db.Gives("DROP TABLE IF EXISTS other; SHOW TABLES", "")
}

func TestBadDefinitions(t *testing.T) {
	db := demo(t, "")
	require.NoError(t, os.WriteFile("text.parquet", []byte("this is no Parquet file"), 0o666))
	db.Refuses("CREATE VIRTUAL TABLE x USING fts5(a)", "USING parquet('file or glob')")
	db.Refuses("CREATE VIRTUAL TABLE x USING parquet('none.parquet')", "none.parquet: no such file")
	db.Refuses("CREATE VIRTUAL TABLE x USING parquet('none/*')", "no file matches")
	db.Refuses("CREATE VIRTUAL TABLE x USING parquet('text.parquet')", "text.parquet")
	db.Refuses("CREATE VIRTUAL TABLE demo USING parquet('demo.parquet')", "already exists")
	require.NoError(t, os.Remove("demo.parquet"))
	db.Refuses("FROM demo", "virtual table demo: cannot read")
	db.Run("DROP TABLE demo")
}

func TestTypesAndGlobsFollowTheFiles(t *testing.T) {
	db := demo(t, "")
	db.Run(`COPY (SELECT 255::UTINYINT u, 18446744073709551615::UBIGINT big, 1.25::DECIMAL(30, 2) d, true b) TO 'a[1].parquet'`)
	db.Run("CREATE TEMP VIRTUAL TABLE one USING parquet(?)", value.OfString("a[1].parquet"))
	db.Run("CREATE VIRTUAL TABLE many USING parquet('{a,b}*.parquet')")
	db.Gives("FROM one", "255|18446744073709551615|1.25|1")
	db.Run("COPY (SELECT 2.5::DOUBLE u, 'x' more) TO 'b.parquet'")
	db.Gives("SELECT rowid, u, b, more FROM many", "1|255|1|NULL 2|2.5|NULL|x")
	db.Gives("COPY (SELECT 5 AS rowid, 6 AS file_row_number) TO 'a[1].parquet'; SELECT rowid, * FROM one", "5|5|6")
	db.Gives("TABLE one", "5|6")
	db.Gives("COPY (SELECT 6 AS file_row_number) TO 'a[1].parquet'; SELECT rowid, * FROM one", "1|6")
}

func TestOtherSQLIsDeclined(t *testing.T) {
	extension := vtable.New(database.Options{Path: database.Memory})
	require.Equal(t, database.Foreign, extension.Claim("CREATE VIRTUAL TABLE demo USING parquet('x')"))
	require.Equal(t, database.Standard, extension.Claim("FROM demo"))
	require.Equal(t, database.Declined, extension.Claim("SELECT 'demo', rowid FROM t"))
}

// cities has 20 row groups. Only the eighth has Dawson, and its statistics do not show that.
func cities(t *testing.T, path string) dialecttest.DB {
	db := demo(t, path)
	writeCities(db, 7)
	db.Run("CREATE VIRTUAL TABLE c USING parquet('cities.parquet')")
	return db
}

func writeCities(db dialecttest.DB, group int) {
	db.Run(fmt.Sprintf(`COPY (SELECT i, if(i = %d * 2048, 'Dawson', ['Aachen', 'Zurich'][i %% 2 + 1]) city, TIMESTAMPTZ '2020-01-01' + to_seconds(i * 10) AS t
		FROM range(20 * 2048) r(i)) TO 'cities.parquet' (ROW_GROUP_SIZE 2048, COMPRESSION uncompressed, USE_TMP_FILE false)`, group))
}

// readsOnlyItsSlice checks that the plan starts at the eighth group, and that the result is right.
func readsOnlyItsSlice(db dialecttest.DB, where string, values ...value.Value) {
	require.Contains(db.T, db.Run("EXPLAIN SELECT i FROM c WHERE "+where, values...), "14336", where)
	db.Gives("SELECT rowid FROM c WHERE "+where, "14337", values...)
}

func TestSlicesAreRememberedInTheShadowTable(t *testing.T) {
	path := t.TempDir() + "/v.duckdb"
	db := cities(t, path)
	db.Gives("SELECT i FROM c WHERE city = 'Dawson'", "14336")
	db.Gives("SELECT clause, row_groups::JSON->>'$.*' FROM _parquet_slices", `city = 'Dawson'|["[7]"]`)
	readsOnlyItsSlice(db, "c.city = 'Dawson' AND random() >= 0")
	db.Gives("SELECT count(*) FROM _parquet_slices", "1")
	readsOnlyItsSlice(db, "lower(city) = ? AND i BETWEEN 0 AND 1e9", value.OfString("dawson"))

	// Only a reader of the shadow table could be misled so.
	db.Run("UPDATE _parquet_slices SET row_groups = replace(row_groups, '[7]', '[3]')")
	require.NoError(t, db.Close())
	db = dialecttest.Open(t, database.Options{Path: path})
	db.Gives("SELECT i FROM c WHERE city = 'Dawson'", "")
	db.Gives("DROP TABLE c; SELECT count(*) FROM _parquet_slices", "0")
}

func TestAChangedFileIsNoticedThoughItsSizeAndTimeAreNot(t *testing.T) {
	db := cities(t, "")
	before, err := os.Stat("cities.parquet")
	require.NoError(t, err)
	db.Gives("SELECT i FROM c WHERE city = 'Dawson'", "14336")
	writeCities(db, 8)
	require.NoError(t, os.Chtimes("cities.parquet", before.ModTime(), before.ModTime()))
	db.Gives("SELECT i FROM c WHERE city = 'Dawson'", "16384")
}

func TestClausesThatDependOnMoreThanTheRow(t *testing.T) {
	db := cities(t, "")
	for _, n := range []string{"1", "40000"} {
		db.Run("SET VARIABLE n = " + n + "; CREATE OR REPLACE MACRO m(x) AS x = " + n + "; CREATE OR REPLACE TABLE o AS SELECT " + n + " AS wanted")
		for _, from := range []string{"c WHERE i = getvariable('n')", "c WHERE m(i)", "c WHERE i.m()", "c WHERE i IN (FROM o)", "c, o WHERE i = wanted"} {
			db.Gives("SELECT i FROM "+from, n)
		}
	}
	const firstOfDay = "SELECT min(i) FROM c WHERE t::DATE = '2020-01-03'"
	db.Gives(firstOfDay, "17280")
	db.Gives("SET TimeZone = 'Asia/Tokyo'; "+firstOfDay, "14040")
	db.Gives("SELECT count(*) FROM c WHERE city = 'DAWSON'", "0")
	db.Gives("SET default_collation = 'nocase'; SELECT count(*) FROM c WHERE city = 'DAWSON'", "1")
	db.Gives("SELECT i FROM c WHERE abs(i) = 5", "5")
	db.Gives("CREATE MACRO abs(x) AS x - 30000; SELECT i FROM c WHERE abs(i) = 5", "30005")
}

func TestLearningLeavesATransactionAlone(t *testing.T) {
	db := cities(t, "")
	db.Run("ATTACH ':memory:' AS other; CREATE TABLE other.t (i INT); BEGIN; INSERT INTO other.t VALUES (1)")
	db.Gives("SELECT count(*) FROM c WHERE i < 0 * random() AND city::INT = 1", "0")
	readsOnlyItsSlice(db, "city = 'Dawson'")
	db.Gives("INSERT INTO other.t SELECT i FROM c WHERE city = 'Dawson'; COMMIT; FROM other.t", "1 14336")
	db.Gives("SELECT count(*) FROM _parquet_slices", "2")
}

func TestAReadOnlyDatabaseRemembersInMemory(t *testing.T) {
	path := t.TempDir() + "/v.duckdb"
	require.NoError(t, cities(t, path).Close())
	readsOnlyItsSlice(dialecttest.Open(t, database.Options{Path: path, ReadOnly: true}), "city = 'Dawson'")
}

func TestTheShadowTableIsBounded(t *testing.T) {
	db := cities(t, "")
	db.Run("FROM c WHERE i = 0; INSERT INTO _parquet_slices SELECT '', '', '{}', TIMESTAMPTZ '2020-01-01', i FROM range(2000) r(i); FROM c WHERE i = 1")
	db.Gives("SELECT count(*), count(*) FILTER (clause LIKE 'i = _') FROM _parquet_slices", "1000|2")
}

func TestAFilterSeesFilesOfEveryType(t *testing.T) {
	db := demo(t, "")
	db.Run(`COPY (SELECT 1::BIGINT v) TO 'v1.parquet'; COPY (SELECT 1.2::DOUBLE v) TO 'v2.parquet'; CREATE VIRTUAL TABLE v USING parquet('v*.parquet')`)
	for range 3 {
		db.Gives("SELECT count(*) FROM v WHERE v < 1.4", "2")
	}
}
