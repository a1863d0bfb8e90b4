package timeindex_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/value"
)

func TestTheDocumentedStatements(t *testing.T) {
	d := openMemory(t)
	d.save("my_measurement/old.parquet", "SELECT now() - INTERVAL 2 HOUR AS time, 1 AS value")
	d.save("my_measurement/new.parquet", "SELECT now() - INTERVAL 2 MINUTE AS time, 2 AS value")
	require.Equal(t, "2", d.rows("INSTALL gigapi FROM community; LOAD gigapi; CALL gigapi_index('my_measurement', 'DIR/my_measurement')"))
	require.NoError(t, os.Remove(d.dir+"/my_measurement/old.parquet"))
	require.Equal(t, "2", d.rows("SELECT value FROM gigapi('SELECT * FROM my_measurement WHERE time > now() - interval ''1 hour''');"))
	require.Equal(t, "2", d.rows("SELECT 1; gigapi SELECT value FROM My_Measurement WHERE time > now() - interval '1 hour';"))
	require.Equal(t, "2", d.rows("GIGAPI SELECT value FROM my_measurement WHERE time > current_timestamp - ? * interval '1 hour'", value.OfInt(1)))
	require.Equal(t, `SELECT * FROM read_parquet(['dummy/file1.parquet', 'dummy/file2.parquet']) WHERE ("value" > 10)`,
		d.rows("SELECT gigapi_dry_run('SELECT * FROM my_table WHERE value > 10');"))
	d.fails("GIGAPI FROM my_measurement", "old.parquet")
	d.fails("FROM my_measurement", "does not exist")
}

func TestOpensOnlyTheFilesThatCanMatch(t *testing.T) {
	for _, timeFormat := range []string{"%s", "(%s)::TIMESTAMPTZ", "(%s)::TIMESTAMP_MS"} {
		d := openMemory(t)
		testPruning(t, d, d.saveHours(6, timeFormat))
	}
}

func testPruning(t *testing.T, d db, paths []string) {
	d.rows("CALL gigapi_index('m', 'DIR/m'); CREATE TABLE n AS FROM range(6) t(v); CREATE TABLE out (time TIMESTAMP, v INT)")
	at := strings.NewReplacer("@1", "'2026-03-29 01:00:00'", "@2", "'2026-03-29 02:00:00'", "@4", "'2026-03-29 04:00:00'", "@5", "TIMESTAMP '2026-03-29 05:00:00'")
	for sql, kept := range map[string][]int{
		"SELECT v FROM m WHERE time >= @1 AND time < @2":                                                          {1},
		"SELECT v FROM m WHERE @4 <= \"TIME\" AND v >= 0":                                                         {4, 5},
		"SELECT v FROM m WHERE time BETWEEN @1 AND @2":                                                            {1, 2},
		"SELECT v FROM m WHERE time < @1 OR time >= @5":                                                           {0, 5},
		"SELECT v FROM m WHERE time IN (@1, @4)":                                                                  {1, 4},
		"SELECT v FROM m WHERE NOT (time >= @1 AND time < @5)":                                                    {0, 5},
		"SELECT v FROM m WHERE time > @5 + INTERVAL 1 DAY":                                                        {},
		"SELECT v FROM m WHERE time >= @5 AND time > @5 - random() * INTERVAL 1 DAY":                              {5},
		"SELECT a.v FROM n JOIN m a USING (v) WHERE a.time < @1":                                                  {0},
		"SELECT m.v FROM n LEFT JOIN m ON m.v = n.v AND m.time = @4 WHERE m.v IS NOT NULL":                        {4},
		"SELECT unnest([a.v, b.v]) FROM m a, m b WHERE a.time = @1 AND b.time = @4":                               {1, 4},
		"SELECT v FROM n WHERE v IN (SELECT v FROM m WHERE time < @1)":                                            {0},
		"SELECT v FROM (SELECT v, time AS t FROM m) s WHERE s.t = @2":                                             {2},
		"WITH é AS (FROM m), m AS (FROM é) SELECT v FROM m WHERE time = @2 UNION SELECT v FROM é WHERE time = @4": {2, 4},
		"WITH g AS (SELECT time, max(v) AS v FROM m GROUP BY ALL) SELECT v FROM g WHERE time = @1":                {1},
	} {
		only(t, paths, kept, func() {
			want := strings.Trim(strings.ReplaceAll(d.rows("SELECT ?::INT[]::VARCHAR", listOf(kept)), ",", ""), "[]")
			require.Equal(t, want, d.rows("GIGAPI SELECT DISTINCT * FROM ("+at.Replace(sql)+") ORDER BY 1"), sql)
		})
	}
	only(t, paths, []int{3}, func() {
		from, to := value.OfTime(day.Add(3*time.Hour)), value.OfString("2026-03-29T03:25:00Z")
		require.Equal(t, "7,3", d.rows("GIGAPI SELECT ?, count(*) FROM m WHERE time BETWEEN ? AND ?", value.OfInt(7), from, to))
		require.Equal(t, "3", d.rows("SELECT count(*) FROM gigapi(?) WHERE time BETWEEN ? AND ?", value.OfString("FROM m"), from, to))
		require.Equal(t, "3", d.rows("GIGAPI INSERT INTO out SELECT * FROM m WHERE time BETWEEN $1 AND $2", from, to))
		require.Equal(t, "3", d.rows("GIGAPI COPY (FROM m WHERE time BETWEEN $1 AND $2) TO 'DIR/out.csv'", from, to))
		require.Equal(t, "3", d.rows("GIGAPI CREATE TABLE kept AS FROM m WHERE time BETWEEN $1 AND $2", from, to))
		require.Equal(t, "1", d.rows("GIGAPI WITH m AS (SELECT now(), 1) INSERT INTO out SELECT * FROM m"))
		require.Contains(t, d.rows("GIGAPI EXPLAIN ANALYZE FROM m WHERE time = '2026-03-29 03:00:00'"), "Total Files Read: 1")
	})
}

func listOf(numbers []int) value.Value {
	items := make([]value.Value, len(numbers))
	for i, n := range numbers {
		items[i] = value.OfInt(int64(n))
	}
	return value.OfList(items)
}

func TestNanosecondsCompareWithTimestampsToo(t *testing.T) {
	for timeFormat, conditions := range map[string][]string{
		"epoch_ns(%s)":       {"time = 1774746600000000000", "time = 1.7747466e18", "time = '1774746600000000000'", "time = '2026-03-29T03:10:00+02:00'"},
		"(%s)::TIMESTAMP_NS": {"time = '2026-03-29 01:10:00'"},
	} {
		d := openMemory(t)
		paths := d.saveHours(3, timeFormat)
		d.rows("CALL gigapi_index('m', 'DIR/m')")
		only(t, paths, []int{1}, func() {
			for _, condition := range append(conditions, "time = TIMESTAMP '2026-03-29 01:10:00' AND time < now() + INTERVAL 100 YEAR", "time = TIMESTAMPTZ '2026-03-29 01:10:00'") {
				require.Equal(t, "1", d.rows("GIGAPI SELECT v FROM m WHERE "+condition))
			}
			require.Equal(t, "1", d.rows("GIGAPI SELECT v FROM m WHERE time = ?", value.OfTime(day.Add(70*time.Minute))))
		})
	}
}

func TestPruningChangesNeitherColumnsNorTypes(t *testing.T) {
	d := openMemory(t)
	d.save("m/site=a b/1.parquet", "SELECT DATE '2026-01-01' AS time, 1 AS v")
	d.save("m/site=[b]/2.parquet", "SELECT TIMESTAMP '2026-01-02 10:00:00' AS Time, 2.5::DOUBLE AS v, {x: [1]} AS late")
	d.save("m/3.parquet", "SELECT NULL::TIMESTAMP AS time, 3 AS v")
	d.rows("CALL gigapi_index('m', 'DIR/m')")
	require.Equal(t, "DOUBLE,true,a b", d.rows("GIGAPI SELECT typeof(v), late.x IS NULL, site FROM m WHERE time < '2026-01-01 05:00:00'"))
	require.Equal(t, "1", d.rows("GIGAPI SELECT v::INT FROM m WHERE v < 1.4"))
	require.Equal(t, "2.5", d.rows("GIGAPI SELECT v FROM m WHERE site = '[b]'"))
	require.Equal(t, "3", d.rows("GIGAPI SELECT v FROM m WHERE time IS NULL OR time > '2030-01-01'"))
	require.Equal(t, "0", d.rows("GIGAPI SELECT count(late) FROM m WHERE time > '2030-01-01'"))
}

func TestWhatHasNoIndexPassesThrough(t *testing.T) {
	d := openMemory(t)
	d.rows("CREATE TABLE gigapi (time TIMESTAMP, v INT); INSERT INTO gigapi (v) VALUES (1)")
	require.Equal(t, "1", d.rows("GIGAPI SELECT v FROM gigapi WHERE time IS NULL"))
	require.Equal(t, "1", d.rows("SELECT v FROM gigapi($$FROM gigapi; -- the end$$)"))
	require.Equal(t, "gigapi('x')", d.rows("SELECT 'gigapi(''x'')'"))
	require.Equal(t, "0", d.rows("SELECT count(*) FROM duckdb_schemas() WHERE schema_name LIKE 'duckflow%'"))
}

func TestBadStatements(t *testing.T) {
	d := openMemory(t)
	d.save("none/1.parquet", "SELECT 1 AS v")
	d.save("text/1.parquet", "SELECT 'noon' AS time")
	d.save("mixed/1.parquet", "SELECT 1::BIGINT AS time")
	d.save("mixed/2.parquet", "SELECT now() AS time")
	require.NoError(t, os.WriteFile(d.save("cut/1.parquet", "SELECT now() AS time"), []byte("PAR1"), 0o600))
	d.save("cut/2.parquet", "SELECT now() AS time")
	for sql, cause := range map[string]string{
		"GIGAPI":                                                      "followed by a query",
		"GIGAPI SELEC 1":                                              "syntax error",
		"GIGAPI CREATE VIEW v AS FROM m":                              "today's list of files",
		"FROM gigapi()":                                               "takes a query",
		"FROM gigapi(NULL)":                                           "is NULL",
		"FROM gigapi('DROP TABLE t')":                                 "not one SELECT",
		"FROM gigapi('SELECT 1), (SELECT 2')":                         "syntax error",
		"CALL gigapi_index('m', 'DIR/absent')":                        "absent: no such file",
		"CALL gigapi_index('m', 'DIR/none')":                          "no column named time",
		"CALL gigapi_index('m', 'DIR/text')":                          "its time is VARCHAR",
		"CALL gigapi_index('m', 'DIR/mixed')":                         "a number in some files",
		"CALL gigapi_index('m', 'DIR/cut')":                           "cut/1.parquet as m",
		"CALL gigapi_index('m', 's3://bucket/m')":                     "no secret says how",
		"CREATE SECRET gigapi (TYPE redis, PORT 'x')":                 "PORT",
		"CREATE SECRET gigapi (TYPE redis, HOTS 'x')":                 "has no HOTS",
		"CREATE PERSISTENT SECRET gigapi (TYPE redis, PORT 1)":        "start-up SQL",
		"SET gigapi_cache_size = 'much'":                              "not a size",
		"CALL gigapi_index('m', 'DIR/none/1.parquet'); GIGAPI FROM m": "not a directory",
	} {
		d.fails(sql, cause)
	}
	d.fails("GIGAPI FROM m", "does not exist")
}

func TestTheEmbeddedIndexLastsAndFollowsItsFolder(t *testing.T) {
	dir := t.TempDir()
	file := database.Options{Path: filepath.Join(dir, "db.duckdb")}
	d := open(t, file, dir)
	paths := d.saveHours(3, "%s")
	d.rows("BEGIN; CALL gigapi_index('s.m', 'DIR/m'); ROLLBACK")
	require.NoError(t, os.Remove(paths[0]))
	d.save("m/1.parquet", "SELECT TIMESTAMP '2030-01-01' AS time, 9 AS v")
	require.Equal(t, "2", d.rows("CALL gigapi_index('s.m', 'DIR/m')"))
	require.NoError(t, d.Close())

	d = open(t, file, dir)
	require.Equal(t, "7", d.rows("GIGAPI SELECT count(m.v) FROM s.m"))
	require.Equal(t, "9", d.rows("GIGAPI SELECT v FROM s.m WHERE time > '2029-01-01'"))
	d.fails("CALL gigapi_drop_index('s.m'); GIGAPI FROM s.m", "does not exist")
}
