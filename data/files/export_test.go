package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/data/sqltext"
	_ "duckflow/test/seeded"
)

// save exports the table source.
func (b bench) save(name string, o WriteOptions) (string, error) {
	path := filepath.Join(b.dir, name)
	_, err := Export{sqltext.Name{"source"}, path, formatOf(name, CSV), o}.Run(context.Background(), b.Session)
	return path, err
}

func (b bench) saved(name string, o WriteOptions) string {
	b.t.Helper()
	path, err := b.save(name, o)
	require.NoError(b.t, err)
	text, err := os.ReadFile(path)
	require.NoError(b.t, err)
	return string(text)
}

func TestExportedText(t *testing.T) {
	b := newBench(t)
	b.exec(`CREATE TABLE source AS FROM (VALUES (-1.5, '=1+1'), (2, '@a, b'), (3, 'plain')) v(n, "-x")`)
	assert.Equal(t, "n,'-x\n-1.5,'=1+1\n2.0,\"'@a, b\"\n3.0,plain\n", strings.ReplaceAll(b.saved("a.csv", WriteOptions{}), `"'=1+1"`, "'=1+1"))
	assert.Equal(t, "-1.5\t=1+1\n2.0\t@a, b\n3.0\tplain\n", b.saved("a.TSV", WriteOptions{RawText: true, OmitHeader: true}))
	assert.Equal(t, byteOrderMark+"n;-x\n-1,5;=1+1\n2,0;@a, b\n3,0;plain\n", b.saved("a.csv", WriteOptions{RawText: true, Decimal: ",", BOM: true}))
	assert.True(t, strings.HasPrefix(b.saved("a.json", WriteOptions{}), "[\n\t{\"n\":-1.5,\"-x\":\"=1+1\"},"))
	assert.True(t, strings.HasPrefix(b.saved("a.jsonl", WriteOptions{}), "{\"n\":-1.5,\"-x\":\"=1+1\"}\n{"))
	b.exec("DELETE FROM source")
	assert.Equal(t, "n,'-x\n", b.saved("a.csv", WriteOptions{}))
}

func TestAFailedExportLeavesTheOldFile(t *testing.T) {
	b := newBench(t)
	b.exec("CREATE VIEW source AS SELECT if(range < 300000, range, error('broken')) AS n FROM range(400000)")
	for _, name := range []string{"a.csv", "a.json", "a.parquet"} {
		path := b.write(name, "old")
		_, err := b.save(name, WriteOptions{})
		require.ErrorContains(t, err, "broken")
		text, _ := os.ReadFile(path)
		assert.Equal(t, "old", string(text))
	}
	entries, _ := os.ReadDir(b.dir)
	assert.Len(t, entries, 3)
	_, err := b.save("no/folder.parquet", WriteOptions{})
	assert.ErrorContains(t, err, "no/folder.parquet: no such file")
}

func TestExportThenImportGivesTheTable(t *testing.T) {
	b := newBench(t)
	b.exec(`CREATE TABLE source AS FROM (VALUES
		(1::BIGINT, 12345678901234567890123::DECIMAL(38,0), 0.1::DOUBLE + 0.2, true, DATE '2026-03-04', TIMESTAMP '2026-03-04 05:06:07.5', TIMESTAMPTZ '2026-03-04 05:06:07+02', TIME '05:06:07', '007', '-5'),
		(-2, -1, 2, false, NULL, NULL, NULL, NULL, '', ' é "q", ' || chr(10))) v(i, h, f, b, d, t, z, c, code, note)`)
	for _, name := range []string{"a.csv", "a.tsv", "a.csv.gz", "a.csv.zst"} {
		for _, o := range []WriteOptions{{}, {Decimal: ",", BOM: true}} {
			path, err := b.save(name, o)
			require.NoError(t, err)
			require.NoError(t, b.load(Replace, ReadOptions{}, path), name)
			assert.Equal(t, b.show("FROM source"), b.show("FROM t"), name)
		}
	}
	for _, name := range []string{"a.json", "a.ndjson.gz", "a.parquet"} {
		path, err := b.save(name, WriteOptions{})
		require.NoError(t, err)
		require.NoError(t, b.load(Replace, ReadOptions{}, path), name)
		assert.Equal(t, b.show("FROM source"), b.show("FROM t"), name)
	}
}

func TestParquetKeepsLongIntegers(t *testing.T) {
	b := newBench(t)
	b.exec("CREATE TABLE source AS SELECT 12345678901234567890123 AS n, {hugeint: [n]} AS o")
	path, err := b.save("a.parquet", WriteOptions{})
	require.NoError(t, err)
	require.NoError(t, b.load(Fail, ReadOptions{}, path))
	assert.Contains(t, b.show("FROM t"), "; 12345678901234567890123|{'hugeint': [12345678901234567890123]}")
}

func TestAnyTextComesBack(t *testing.T) {
	b := newBench(t)
	pieces := []string{"", "1", "0", "2.5", "1 234", "03/04/2026", "true", "Total", "x", "é", " ", ",", ";", "|", "\t", "\n", "\r", `"`, "'", "=", "-", "#", `\`, "n/a"}
	cell := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3), func(parts []string) string {
		if len(parts) == 0 {
			return "NULL"
		}
		return sqltext.Quote(strings.Join(parts, ""))
	})
	rapid.Check(t, func(rt *rapid.T) {
		width := rapid.IntRange(1, 3).Draw(rt, "width")
		var rows []string
		for _, cells := range rapid.SliceOfN(rapid.SliceOfN(cell, width, width), 1, 4).Draw(rt, "rows") {
			if row := strings.Join(cells, ", "); strings.Contains(row, "'") {
				rows = append(rows, "("+row+")")
			}
		}
		b.exec(fmt.Sprintf("CREATE OR REPLACE TABLE source (%s VARCHAR)", strings.Join([]string{"a", "b", "c"}[:width], " VARCHAR, ")))
		if rows != nil {
			b.exec("INSERT INTO source VALUES " + strings.Join(rows, ", "))
		}
		text := b.saved("a.csv", WriteOptions{})
		require.Equal(rt, b.show("FROM source"), b.read("b.csv", text, ReadOptions{}), "%q", text)
	})
}

func TestARowOfNullsComesBack(t *testing.T) {
	b := newBench(t)
	b.exec("CREATE TABLE source AS FROM (VALUES ('x', 1::BIGINT), (NULL, NULL), ('y', 2)) v(a, n)")
	assert.Equal(t, b.show("FROM source"), b.read("b.csv", b.saved("a.csv", WriteOptions{}), ReadOptions{}))
}

func TestALargeExportKeepsItsOrderAndItsLateRows(t *testing.T) {
	b := newBench(t)
	b.exec(`CREATE TABLE source AS SELECT nullif(i, 200000) AS n, CASE i WHEN 200000 THEN NULL WHEN 250000 THEN ' x' WHEN 260000 THEN '=1' ELSE 'x' END AS s FROM range(300000) r(i)`)
	path, err := b.save("a.csv", WriteOptions{})
	require.NoError(t, err)
	require.NoError(t, b.load(Replace, ReadOptions{}, path))
	assert.Equal(t, "wrong BIGINT; 0", b.show("SELECT count(*) AS wrong FROM source POSITIONAL JOIN t WHERE source.n IS DISTINCT FROM t.n OR source.s IS DISTINCT FROM t.s"))
}

func TestExportToAURL(t *testing.T) {
	b := newBench(t)
	b.exec("CREATE TABLE source AS SELECT 1::BIGINT AS n")
	for _, name := range []string{"/a.csv", "/a.csv.gz"} {
		count, err := Export{sqltext.Name{"source"}, "file://" + b.dir + name, CSV, WriteOptions{}}.Run(t.Context(), b.Session)
		require.NoError(t, err)
		assert.EqualValues(t, 1, count.First().Int)
		require.NoError(t, b.load(Replace, ReadOptions{}, b.dir+name))
		assert.Equal(t, "n BIGINT; 1", b.show("FROM t"))
	}
}

func TestExportHeedsTheDatabasesLimitsOnFiles(t *testing.T) {
	b := newBench(t)
	b.exec("CREATE TABLE source AS SELECT 1 AS n; SET enable_external_access = false")
	path, err := b.save("a.csv", WriteOptions{})
	require.ErrorContains(t, err, "Permission Error")
	require.NoFileExists(t, path)
}

func TestDoublesAreSpelledAsDuckDBDoes(t *testing.T) {
	b := newBench(t)
	b.exec(`CREATE TABLE source AS SELECT x * pow(10, e) AS f FROM unnest([0, 1, -1.5, 1 / 3, 'nan', 'inf', '-inf']::DOUBLE[]) u(x), range(-20, 23) r(e)`)
	want, err := b.Query(t.Context(), "SELECT string_agg(f::VARCHAR || chr(10), '') FROM source", nil)
	require.NoError(t, err)
	assert.Equal(t, want.First().Text, b.saved("a.csv", WriteOptions{OmitHeader: true}))
	b.exec("CREATE OR REPLACE TABLE source AS SELECT -1 AS n, 1.5::DOUBLE AS f")
	assert.Equal(t, "-1,\"1,5\"\n", b.saved("a.csv", WriteOptions{OmitHeader: true, Decimal: ",", Delimiter: ","}))
	assert.Equal(t, "\"-1\"-1.5\n", b.saved("a.csv", WriteOptions{OmitHeader: true, Delimiter: "-"}))
}
