package dialect_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect/dialecttest"
	"duckflow/data/value"
)

// withWeather has three hours of an indexed table, in a working directory whose name looks like a pattern.
func withWeather(t *testing.T) dialecttest.DB {
	dir := filepath.Join(t.TempDir(), "it's [a] {b,c}")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "w"), 0o700))
	t.Chdir(dir)
	db := dialecttest.Open(t, database.Options{})
	db.Run(`COPY (SELECT TIMESTAMP '2026-01-01' + to_hours(range) AS time, range AS v FROM range(3)) TO 'w/a.parquet';
		CALL gigapi_index('weather', 'w')`)
	return db
}

func TestAFolderNamedLikeAPatternIsAFolder(t *testing.T) {
	db := withWeather(t)
	for _, source := range []string{"w", "w/*.parquet", "w/{a,b}*.parquet", "w/a.parquet"} {
		db.Gives("CREATE OR REPLACE VIRTUAL TABLE vt USING parquet('"+source+"'); SELECT rowid FROM vt WHERE v % 2 = 1", "2")
	}
}

func TestTheTimeIndexInDruidsSQL(t *testing.T) {
	db := withWeather(t)
	const extern = `TABLE(EXTERN('{"type":"inline","data":"1\n2"}', '{"type":"csv","columns":["v"]}')) EXTEND (v BIGINT)`
	db.Gives("GIGAPI SELECT v FROM weather JOIN (SELECT * FROM "+extern+") USING (v) WHERE time > ?", "2", value.OfString("2026-01-01 01:00:00"))
	db.Gives("GIGAPI INSERT INTO daily SELECT TIME_FLOOR(time, 'P1D') AS __time, sum(v) AS v FROM weather GROUP BY 1 PARTITIONED BY DAY; SELECT v FROM daily", "3")
	db.Gives("GIGAPI REPLACE INTO daily OVERWRITE ALL SELECT time AS __time FROM weather PARTITIONED BY DAY", "3")
	db.Gives("INSERT INTO daily SELECT time AS __time FROM gigapi(?) PARTITIONED BY DAY", "3", value.OfString("FROM weather"))
}

func TestStatementsOnAWholeIndexedTable(t *testing.T) {
	db := withWeather(t)
	db.Gives("GIGAPI COPY weather TO 'out.csv'", "3")
	db.Gives("GIGAPI DESCRIBE weather", db.Run("DESCRIBE FROM 'w/a.parquet'"))
	db.Gives("GIGAPI SUMMARIZE weather", db.Run("SUMMARIZE FROM 'w/a.parquet'"))
	db.Gives("CREATE TABLE own AS FROM range(2); GIGAPI COPY own TO 'own.csv'", "2")
}

func TestAnInfiniteConstant(t *testing.T) {
	db := withWeather(t)
	db.Gives("GIGAPI SELECT count(*) FROM weather WHERE v BETWEEN -1e999 AND 1e999", "3")
	db.Gives("CREATE VIRTUAL TABLE vt USING parquet('w'); SELECT max(rowid) FROM vt WHERE v < 1e999", "3")
}

func TestCopyingAVirtualTableAmongItsFilesRepeatsNoRow(t *testing.T) {
	db := withWeather(t)
	db.Run("CREATE VIRTUAL TABLE vt USING parquet('w')")
	for range 3 {
		db.Gives("COPY vt TO 'w/all.parquet'", "3")
	}
	db.Gives("COPY vt (v) TO 'v.csv'; SELECT DISTINCT * FROM 'v.csv' ORDER BY v", "0 1 2")
}

func TestAnUnfinishedCopyMatchesNoGlobAndKeepsItsFormat(t *testing.T) {
	db := withWeather(t)
	for _, ending := range []string{".csv", ".tsv", ".json", ".jsonl", ".ndjson.gz", ".csv.zst", ".parquet"} {
		query := "COPY (SELECT count(*) AS n, 1 AS m FROM glob('**/*" + ending + "') WHERE contains(file, 'partial')) TO "
		db.Run(query + "'ours" + ending + "';" + query + "'plain" + ending + "' (USE_TMP_FILE true)")
		db.Gives("FROM 'ours"+ending+"'", "0|1")
		db.Gives("SELECT count(DISTINCT content) FROM read_blob('*"+ending+"')", "1")
	}
}
