package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// cellsOf returns the rows that f finds in text.
func cellsOf(t testing.TB, f *csvFile, text string) (rows [][]string, err error) {
	_, err = f.rows(t.Context(), strings.NewReader(text), -1, func(fields []field, _ int) error {
		row := make([]string, len(fields))
		for i, cell := range fields {
			row[i] = cell.text
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// FuzzCSV checks that any text gets an error or rows, and that a tidy copy has the same rows.
func FuzzCSV(f *testing.F) {
	for _, seed := range []string{cleanCSV, "T\n\na;b\r\n1,5;\"x\"\"\n\"\r\n", "a\tb\n13/1/26 1:02 pm\t(1 234.5)\n", "a,b\n2026-01-02T03:04:05Z,1e3\n5\", \"\"\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, err := findLayout(head{text, true}, ReadOptions{})
		if err != nil {
			return
		}
		file := &csvFile{layout: l}
		rows, err := cellsOf(t, file, text)
		if err != nil {
			return
		}
		var copied strings.Builder
		require.NoError(t, file.copy(t.Context(), &copied, strings.NewReader(text), -1))
		file.skip, file.first = 0, nil
		again, err := cellsOf(t, file, copied.String())
		require.NoError(t, err)
		require.Equal(t, rows, again)
		for column := range l.names {
			s := sheet{columns: []*profile{{}}}
			for _, row := range rows {
				s.columns[0].add(row[column], 0)
			}
			_, _ = s.judge(s.columns[0], wanted{}, ReadOptions{})
		}
	})
}

// DuckDB must find the rows that the survey saw, and be able to cast them as it judged.
func TestDuckDBAgreesWithTheSurvey(t *testing.T) {
	b := newBench(t)
	loose := rapid.StringMatching(`[a1,;"\\ \t\n\r#]{0,3}|"[a1,;\n\r ]{0,3}"`)
	values := rapid.SampledFrom([]string{
		`[-+−(]?\d{0,3}([., ']\d{3}){0,2}([.,]\d{1,20})?([eE]-?\d{1,3})?[-)]?`,
		`(1?[1-9]|2026|26)[-/. ](0?[1-9]|Jan|march)[-/. ](2026|1\d)(,?[ T]1?\d:[0-5]\d(:[0-5]\d(\.\d{1,9})?)?( ?[pA]M|Z| UTC|\+0\d(:?30)?)?)?`,
		`2026-0?[1-9]-1?[1-9][ T]1?\d:[0-5]\d(:[0-5]\d(\.\d{1,9})?(Z| UTC|-0\d(:?30)?)?)?`,
	})
	rapid.Check(t, func(rt *rapid.T) {
		value, end := rapid.StringMatching(values.Draw(rt, "kind")), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(rt, "end")
		text := "a;b" + end
		for range rapid.IntRange(1, 2).Draw(rt, "rows") {
			text += loose.Draw(rt, "text") + ";" + value.Draw(rt, "value") + end
		}
		path := b.write("a.csv", text)
		o := ReadOptions{ColumnTypes: "a VARCHAR", Delimiter: ";", SkipRows: "0", HeaderRows: "1", DateFormat: "DMY"}
		if err := b.load(Replace, o, path); err != nil {
			require.True(rt, strings.HasPrefix(err.Error(), path+": "), "%q: not an error of ours: %v", text, err)
			return
		}
		file := &csvFile{textFile: textFile{path: path}, options: o}
		require.NoError(rt, file.findLayout())
		rows, err := cellsOf(t, file, text)
		require.NoError(rt, err)
		var want strings.Builder
		for _, row := range rows {
			fmt.Fprintf(&want, "; %s|%t", row[0], row[1] != "")
		}
		require.Equal(rt, "a VARCHAR|b BOOLEAN"+want.String(), b.show("SELECT coalesce(a, '') AS a, concat(b) <> '' AS b FROM t"), "%q", text)
	})
}
