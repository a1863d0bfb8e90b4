package parquet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect/dialecttest"
	"duckflow/data/parquet"
	"duckflow/data/value"
)

type folder struct{ dialecttest.DB }

// newFolder works in a folder that has dir/a.parquet, with n = 1 and 2, and dir/b.parquet, with n = 3.
func newFolder(t *testing.T) folder {
	t.Chdir(t.TempDir())
	f := folder{dialecttest.Open(t, database.Options{})}
	f.write("dir/a.parquet", "SELECT unnest([1, 2]) n")
	f.write("dir/b.parquet", "SELECT 3 n")
	return f
}

func (f folder) write(path, query string) {
	require.NoError(f.T, os.MkdirAll(filepath.Dir(path), 0o777))
	f.Run(fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet)", query, path))
}

func (f folder) holds(path, rows string) { f.Gives("FROM '"+path+"'", rows) }

const (
	merged    = "dir/Merged.parquet"
	mergeCopy = "COPY (SELECT * FROM read_parquet('dir/*.parquet')) TO 'dir/Merged.parquet' (FORMAT PARQUET)"
)

func TestCopyIntoItsOwnGlobDoesNotDouble(t *testing.T) {
	for _, statement := range []string{
		mergeCopy,
		"copy (from 'dir/*.parquet') to './dir/../dir/Merged.parquet'",
		"COPY (FROM parquet_scan(['dir/*.parquet', 'dir/a*'])) TO 'dir/Merged.parquet' WITH (COMPRESSION zstd, KV_METADATA {mine: 'kept'})",
		"COPY (FROM read_parquet('dir/')) TO ('dir/' || 'Merged.parquet')",
		"COPY (FROM read_parquet('**/{a,b,Merged}.parquet')) TO 'dir/Merged.parquet' (RETURN_FILES)",
		"SET VARIABLE g = 'dir/*'; COPY (FROM read_parquet(getvariable('g'))) TO 'dir/Merged.parquet'",
		"CREATE VIRTUAL TABLE IF NOT EXISTS v USING parquet('dir/*.parquet'); COPY (FROM v WHERE n > 0) TO 'dir/Merged.parquet'",
	} {
		t.Run(statement, func(t *testing.T) {
			f := newFolder(t)
			for range 3 {
				f.Run(statement)
				f.holds(merged, "1 2 3")
			}
			f.Gives("SELECT count(*) FROM glob('dir/*')", "3")
		})
	}
}

func TestCopyRecordsItsSourcesBesideTheUsersMetadata(t *testing.T) {
	f := newFolder(t)
	f.write("dir/ü.parquet", "SELECT 4 n")
	for range 2 {
		f.Gives("COPY (FROM read_parquet(?) WHERE n > ?) TO ? (KV_METADATA {mine: 'kept'})", "3", value.OfString("dir/*.parquet"), value.OfInt(1), value.OfString(merged))
	}
	f.Gives(`SELECT decode(value)::JSON->>'$[*].path' FROM parquet_kv_metadata('dir/Merged.parquet') WHERE key = 'duckflow.sources'`, `["a.parquet","b.parquet","ü.parquet"]`)
	f.Gives("SELECT decode(value) FROM parquet_kv_metadata('dir/Merged.parquet') WHERE key = 'mine'", "kept")
}

func TestCopyRefusesToLoseRows(t *testing.T) {
	f := newFolder(t)
	f.Run(mergeCopy)
	require.NoError(t, os.Remove("dir/a.parquet"))
	f.Refuses(mergeCopy, "a.parquet, which vanished")
	require.NoError(t, os.Remove("dir/b.parquet"))
	f.Refuses(mergeCopy, "a.parquet and 1 more, which vanished")
	f.write("dir/c.parquet", "SELECT 4 n")
	for range 2 {
		f.Run("COPY (FROM read_parquet(['dir/Merged.parquet', 'dir/*.parquet'])) TO 'dir/Merged.parquet'")
		f.holds(merged, "1 2 3 4")
	}
	f.Refuses(mergeCopy, "vanished")
	f.Run("COPY (SELECT n * 2 AS n FROM 'dir/Merged.parquet' WHERE Merged.n > 1) TO 'dir/Merged.parquet'")
	f.holds(merged, "4 6 8")
}

func TestCopyOverAChangedSourceOrAStrangersFile(t *testing.T) {
	f := newFolder(t)
	f.write(merged, "SELECT 99 n")
	f.Refuses(mergeCopy, "does not say which files")
	f.write(merged, "SELECT unnest([3, 1]) n")
	f.Run(mergeCopy)
	f.write("dir/b.parquet", "SELECT unnest([3, 4]) n")
	f.Run(mergeCopy)
	f.write("dir/b.parquet", "SELECT 5 n")
	f.Refuses(mergeCopy, "b.parquet, since changed")
	f.holds(merged, "1 2 3 4")

	// An output that lies outside its inputs follows them.
	for _, n := range []string{"6", "77"} {
		f.write("dir/b.parquet", "SELECT "+n+" n")
		f.Run("COPY (FROM 'dir/b.parquet') TO 'out.parquet'")
		f.holds("out.parquet", n)
	}
	require.NoError(t, os.Remove(merged))
	f.Run(mergeCopy)
	require.NoError(t, os.Rename("dir", "moved"))
	f.Gives("COPY (FROM 'moved/*.parquet') TO 'moved/Merged.parquet'", "3")
}

func TestCopyUnitesSchemasByName(t *testing.T) {
	f := newFolder(t)
	f.write("dir/c.parquet", "SELECT 'x' note, 2.6::DOUBLE n")
	f.Run(mergeCopy)
	f.holds(merged, "1|NULL 2|NULL 3|NULL 2.6|x")
}

func TestBraces(t *testing.T) {
	f := newFolder(t)
	f.write("dir/{a,x}.parquet", "SELECT 7 n")
	f.Gives("FROM read_parquet('dir/{b,a,a*,none}.parquet')", "3 1 2")
	f.Gives("SELECT sum(n) FROM 'dir/{a,{b,c}}.parquet' WHERE 'x' IS DISTINCT FROM '{a,b}.parquet'", "6")
	f.Gives("FROM read_parquet(?) WHERE n > ?", "2 3", value.OfString("dir/{a,b}.parquet"), value.OfInt(1))
	f.Gives("FROM 'dir/{a,x}.parquet'", "7")
	f.Gives("COPY (SELECT 1 n) TO 'a.csv'; COPY (SELECT 2 n) TO 'b.csv'; FROM '{a,b}.csv'", "1 2")
	f.Refuses("FROM 'dir/{x,y}.parquet'", "no file matches dir/{x,y}.parquet")
	f.Run("CREATE VIEW v AS FROM read_parquet('dir/{a,b}*.parquet')")
	f.write("dir/b2.parquet", "SELECT 4 n")
	f.Gives("FROM v", "1 2 3 4")
}

func TestOtherSQLIsDeclined(t *testing.T) {
	for _, sql := range []string{"INSERT INTO t VALUES (?, '{a,b}')", "FROM read_parquet('*.parquet')", "SELECT {a: 1} FROM t"} {
		require.Equal(t, database.Declined, parquet.Extension{}.Claim(sql), sql)
	}
}

func TestHistorianQueries(t *testing.T) {
	f := newFolder(t)
	for i, name := range []string{"sales_1", "inventory_1", "data_2020", "data_2024_1", "deep/er"} {
		f.write("dump/"+name+".parquet", fmt.Sprintf(`SELECT 'p' AS name, ['int64', 'string'][%d] AS value_internal_type, 's' AS value_system_type,
			nullif(%d, 2)::BIGINT AS value_int64, NULL::DOUBLE AS value_double, 'on' AS value_string, NULL::BOOL AS value_boolean`, i%2+1, i%2+1))
	}
	f.Run("SET memory_limit = '4GB'")
	for glob, rows := range map[string]string{"*": "4", "data_202?": "1", "data_2024_*": "1", "{sales,inventory}_*": "2", "**/*": "5"} {
		f.Gives("COPY (SELECT * FROM read_parquet('dump/"+glob+".parquet')) TO 'dump/merged.parquet' (FORMAT PARQUET)", rows)
	}
	f.Gives("COPY (SELECT * FROM read_parquet([\n'dump/sales_1.parquet',\n'dump/inventory_1.parquet'\n])) TO 'dump/merged.parquet' (FORMAT PARQUET);\nSELECT 1 AS value;", "1")
	f.Gives("COPY (SELECT * FROM read_parquet('dump/') WHERE value_int64 IS NOT NULL) TO 'Filtered.parquet' (FORMAT PARQUET)", "4")
	f.Gives("COPY (SELECT * EXCLUDE (name), name AS point FROM read_parquet('dump/')) TO 'dump/Renamed.parquet' (FORMAT PARQUET)", "7")
	f.Run(`COPY (SELECT * EXCLUDE (name, value_internal_type, value_system_type, value_int64, value_double, value_string, value_boolean), name AS pointName,
		CASE WHEN value_internal_type IN ('int64', 'double') THEN COALESCE(value_int64::DOUBLE, value_double::DOUBLE) ELSE NULL END AS valueNumeric,
		CASE WHEN value_internal_type NOT IN ('int64', 'double') THEN to_json(COALESCE(value_string::VARCHAR, value_boolean::VARCHAR))::VARCHAR ELSE NULL END AS valueOther
		FROM read_parquet('dump/merged.parquet')) TO 'dump/modeled.parquet' (FORMAT PARQUET)`)
	f.holds("dump/modeled.parquet", `p|1|NULL p|NULL|"on"`)
}

func TestAnyCopyToAFileIsWholeOrNothing(t *testing.T) {
	f := newFolder(t)
	f.Run("CREATE TABLE t AS SELECT 1 AS n, 2 AS m")
	for path, copied := range map[string]string{"a.csv": "t", "b.csv.gz": "main.t (n, m)", "c.json": "(FROM t)", "it''s.parquet": "t"} {
		f.Gives("COPY "+copied+" TO '"+path+"'", "1")
		f.holds(path, "1|2")
	}
	f.Run("COPY t TO 'old.csv' DELIMITER ';' CSV HEADER; COPY t FROM 'old.csv' (DELIMITER ';'); COPY t TO 'e.txt' WITH (FORMAT parquet)")
	f.Gives("FROM read_parquet('e.txt')", "1|2 1|2")
	const failing = "(SELECT if(range < 300000, range, error('midway')) FROM range(400000))"
	f.Refuses("COPY "+failing+" TO 'a.csv'", "midway")
	f.Refuses("COPY "+failing+" TO 'new.csv'", "midway")
	f.holds("a.csv", "1|2")
	require.NoFileExists(t, "new.csv")
}

func TestACopyToAFolderIsWholeOrNothing(t *testing.T) {
	f := newFolder(t)
	listed := func(want string) { f.Gives("FROM glob('out/**') ORDER BY ALL", want) }
	const failing = "COPY (SELECT range % 2 AS p, if(range < 2000000, range, error('midway')) AS n FROM range(2100000)) TO 'out' (FORMAT parquet, PARTITION_BY p"
	f.Refuses(failing+")", "midway")
	require.NoDirExists(t, "out")
	f.Gives("COPY (SELECT range AS p, 1 AS n FROM range(2)) TO 'out' (FORMAT parquet, PARTITION_BY p)", "2")
	const both = "out/p=0/data_0.parquet out/p=1/data_0.parquet"
	listed(both)
	f.Refuses("COPY (SELECT 1 AS p, 2 AS n) TO 'out' (FORMAT parquet, PARTITION_BY p, OVERWRITE false)", `"out" is not empty`)
	f.Refuses(failing+", OVERWRITE)", "midway")
	f.Refuses(failing+", APPEND)", "midway")
	listed(both)
	f.Run("COPY (SELECT 1 AS p, 2 AS n) TO 'out' (FORMAT parquet, PARTITION_BY p, APPEND)")
	f.Run("COPY (SELECT 0 AS p, 3 AS n) TO 'out' (FORMAT parquet, PARTITION_BY p, OVERWRITE_OR_IGNORE)")
	f.Gives("SELECT p, n FROM 'out/**/*.parquet' ORDER BY ALL", "0|3 1|1 1|2")
	f.Run("COPY (SELECT p, sum(n)::INT AS n FROM 'out/**/*.parquet' WHERE p = 1 GROUP BY p) TO 'out' (FORMAT parquet, PARTITION_BY p, OVERWRITE true)")
	listed("out/p=1/data_0.parquet")
	f.Gives("SELECT n FROM 'out/**/*.parquet'", "3")

	for options, name := range map[string]string{
		"COMPRESSION gzip": "data_0.csv.gz", "FILE_EXTENSION 'csv.gz'": "data_0.csv.gz", "FORMAT json": "data_0.json", "FORMAT parquet, FILENAME_PATTERN 'x{i}'": "x0.parquet",
	} {
		f.Run("COPY (SELECT 7 AS n) TO 'out' (PER_THREAD_OUTPUT, OVERWRITE, " + options + ")")
		listed("out/" + name)
		f.holds("out/"+name, "7")
	}
}
