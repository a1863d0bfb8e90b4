package files

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIfExists(t *testing.T) {
	b := newBench(t)
	one, two := b.write("1.csv", "a,b\n1,x\n"), b.write("2.csv", "B;a\n1.50;2\n")
	require.NoError(t, b.load(Append, ReadOptions{}, one))
	require.ErrorContains(t, b.load(Fail, ReadOptions{}, two), "set ifExists")
	require.NoError(t, b.load(Append, ReadOptions{}, two))
	require.NoError(t, b.load(Append, ReadOptions{}, b.write("3.csv", "3,y\n")))
	const want = "a BIGINT|b VARCHAR; 1|x; 2|1.50; 3|y"
	assert.Equal(t, want, b.show("FROM t"))

	require.Error(t, b.load(Replace, ReadOptions{}, one, b.write("bad.csv", "a,b\n1,2\n1,2,3\n")))
	require.ErrorContains(t, b.load(Replace, ReadOptions{}, b.dir+"/none.csv"), "none.csv: no such file")
	require.ErrorContains(t, b.load(Replace, ReadOptions{}, b.dir+"/none*.csv"), "no file matches")
	assert.Equal(t, want, b.show("FROM t"))
	require.NoError(t, b.load(Replace, ReadOptions{}, two))
	assert.Equal(t, "B DOUBLE|a BIGINT; 1.5|2", b.show("FROM t"))

	b.exec("DROP TABLE t; CREATE TEMP TABLE t (z INT)")
	require.NoError(t, b.load(Replace, ReadOptions{}, one))
	assert.Equal(t, "a BIGINT|b VARCHAR; 1|x", b.show("FROM temp.t"))
}

func TestAppendChangesNoValue(t *testing.T) {
	b := newBench(t)
	b.exec("CREATE TABLE t (n INT, f DOUBLE, m DECIMAL(20,17), d DATE, l INT[]); COPY (SELECT 2.6 AS n) TO '" + b.dir + "/a.parquet'")
	for name, c := range map[string][2]string{
		"fraction.csv": {"n\n1\n2.6\n", "2.6, which would change as INTEGER"},
		"late.csv":     {"n\n" + strings.Repeat("1\n", 20_000) + "2.6\n", "2.6, which would change"},
		"zero.csv":     {"n\n01234\n", "leading zero"},
		"zero.json":    {`{"n": "01234"}`, "01234, which would change"},
		"id.csv":       {"f\n9007199254740993\n", "which would change as DOUBLE"},
		"time.csv":     {"d\n2026-01-02 03:04:05\n", "which would change as DATE"},
		"order.csv":    {"d\n03/04/2026\n", "dateFormat"},
		"extra.csv":    {"n,more\n1,2\n", `"more", which the table lacks`},
	} {
		assert.ErrorContains(t, b.load(Append, ReadOptions{}, b.write(name, c[0])), c[1], name)
	}
	require.ErrorContains(t, b.load(Append, ReadOptions{}, b.dir+"/a.parquet"), "2.6, which would change")
	require.NoError(t, b.load(Append, ReadOptions{}, b.write("good.csv", "l;d;m;f;n\n[1, 2];13.01.2026;0,12345678901234567;3;2,0\n")))
	require.NoError(t, b.load(Append, ReadOptions{}, b.write("good.json", `{"n": "5", "f": "1.5", "d": null}`)))
	assert.Contains(t, b.show("FROM t"), "[]; 2|3.0|0.12345678901234567|2026-01-13|[1, 2]; 5|1.5|NULL|NULL|NULL")
}

func TestSeveralFiles(t *testing.T) {
	b := newBench(t)
	first := b.write("a.csv", "id,n,zip,day\n1,2,90210,03/04/2026\n")
	b.write("b.csv", "Report\n\nid,n,zip,day\n2,3,10001,13/04/2026\n")
	b.write("c.csv", "ZIP;n;id;more\n01234;2,6;3;x\n")
	b.write("d.csv", "")
	require.NoError(t, b.load(Fail, ReadOptions{}, b.dir+"/{a,b}.csv", b.dir+"/*.csv", first))
	assert.Equal(t, "id BIGINT|n DOUBLE|zip VARCHAR|day DATE|more VARCHAR; 1|2.0|90210|2026-04-03|NULL; 2|3.0|10001|2026-04-13|NULL; 3|2.6|01234|NULL|x", b.show("FROM t"))

	b.exec("COPY (SELECT 1 AS a) TO '" + b.dir + "/1.parquet'; COPY (SELECT 'x' AS b, 2.5::DOUBLE AS a) TO '" + b.dir + "/2.PARQUET' (FORMAT parquet)")
	require.NoError(t, b.load(Replace, ReadOptions{}, b.dir+"/[12].*"))
	assert.Equal(t, "a DOUBLE|b VARCHAR; 1.0|NULL; 2.5|x", b.show("FROM t"))
	require.ErrorContains(t, b.load(Replace, ReadOptions{}, b.dir+"/*"), "each format by itself")

	require.NoError(t, b.load(Replace, ReadOptions{}, "file://"+b.dir+"/c.csv"))
	assert.Equal(t, "n DOUBLE; 2.6", b.show("SELECT n FROM t"))
}

func TestAPipeIsReadOnceAndNotReplaced(t *testing.T) {
	b := newBench(t)
	pipe := filepath.Join(b.dir, "pipe.csv")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	go func() { _ = os.WriteFile(pipe, []byte("n\n"+strings.Repeat("1\n", 50_000)+"0.5\n"), 0) }()
	require.NoError(t, b.load(Fail, ReadOptions{}, pipe))
	b.exec("CREATE TABLE source AS SELECT sum(n) AS n FROM t")
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	defer reader.Close()
	_, err = b.save("pipe.csv", WriteOptions{})
	require.NoError(t, err)
	text, _ := io.ReadAll(reader)
	assert.Equal(t, "n\n50000.5\n", string(text))
}

func TestJSON(t *testing.T) {
	b := newBench(t)
	many := strings.Repeat(`{"n":1,"f":0.5,"d":"2026-01-02"}`+"\n", 30_000)
	for text, want := range map[string]string{
		`[{"a":1,"b":"007","c":1.5},{"c":2,"d":[true]}]`:               "a BIGINT|b VARCHAR|c DOUBLE|d BOOLEAN[]; 1|007|1.5|NULL; NULL|NULL|2.0|[true]",
		byteOrderMark + "{\"a\":\"5\"}\r\n\r\n{\"a\":\"true\"}\r\n":    "a VARCHAR; 5; true",
		`{"a":123456789012345678901234,"b":1e21}`:                      "a DECIMAL(38,0)|b DOUBLE; 123456789012345678901234|1e+21",
		`[{"a":0.5},{"a":9007199254740993}]`:                           "a DECIMAL(38,1); 0.5; 9007199254740993.0",
		`[{"d":"03-04-2026"},{"d":"04-13-2026"}]`:                      "d DATE; 2026-03-04; 2026-04-13",
		`{"t":"2026-01-02T03:04:05+02:00","o":{"d":"03-04-2026"}}`:     "t TIMESTAMP WITH TIME ZONE|o STRUCT(d VARCHAR); 2026-01-02 01:04:05+00|{'d': 03-04-2026}",
		`{"h":"d41d8cd98f00b204e9800998ecf8427e","o":{"uuid":"1:02"}}`: "h VARCHAR|o STRUCT(uuid VARCHAR); d41d8cd98f00b204e9800998ecf8427e|{'uuid': '1:02'}",
		`[{"a":1},{"a":"x"}]`:                                          `a JSON; 1; "x"`,
		`{"a":1,"A":2}`:                                                "a BIGINT|A_1 BIGINT; 1|2",
		`[1,2]`:                                                        "json BIGINT; 1; 2",
		`{"d":"03/04/2026"}`:                                           "set dateFormat",
		`[]`:                                                           "a.json: it is empty",
		byteOrderMark + `[{"a":1},{"a"`:                                "a.json",
		"{\"a\":\"caf\xe9\"}":                                          "Set encoding",
	} {
		if got := b.read("a.json", text, ReadOptions{}); strings.Contains(want, "; ") {
			assert.Equal(t, want, got, text)
		} else {
			assert.Contains(t, got, want, text)
		}
	}
	require.NoError(t, b.load(Replace, ReadOptions{}, b.write("a.jsonl", many+`{"n":2.6,"f":9007199254740993,"d":"soon","late":1}`)))
	assert.Equal(t, "n DOUBLE|f DECIMAL(38,1)|d VARCHAR|late BIGINT; 1.0|0.5|2026-01-02|NULL; 2.6|9007199254740993.0|soon|1", b.show("SELECT DISTINCT * FROM t ORDER BY ALL"))
}

func TestRelation(t *testing.T) {
	b := newBench(t)
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	left := func() int {
		entries, err := filepath.Glob(scratch + "/duckflow-scratch-*/*/*")
		require.NoError(t, err)
		return len(entries)
	}
	rows := "Title\n\nn\tm\n" + strings.Repeat("1\t2\n", 20_000)
	for preview, want := range map[int]string{0: "n DOUBLE; 1.0", 100: "n BIGINT; 1"} {
		relation, err := Source{Paths: []string{b.write("a.tsv", rows+"2.5\t2\n")}, Preview: preview}.Relation(t.Context(), b.Session)
		require.NoError(t, err)
		assert.Equal(t, want, b.show("SELECT n FROM ("+relation.SQL+") LIMIT 1"))
		assert.Equal(t, 1, left())
		relation.Close()
	}
	b.write("b.tsv", rows+"1\n")
	require.Error(t, b.load(Fail, ReadOptions{}, filepath.Join(b.dir, "*.tsv")))
	assert.Zero(t, left())
}
