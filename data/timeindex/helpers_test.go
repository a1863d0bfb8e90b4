package timeindex_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex"
	"duckflow/data/value"
)

// db is a session, and a folder that its SQL calls DIR.
type db struct {
	*database.Session
	t   *testing.T
	dir string
}

func open(t *testing.T, options database.Options, dir string) db {
	options.Dialect = dialect.Extensions
	d := db{new(database.Pool).Session(options), t, dir}
	t.Cleanup(func() { d.Close() })
	return d
}

func openMemory(t *testing.T) db { return open(t, database.Options{}, t.TempDir()) }

// ask returns a line for each row, with commas between its cells.
func (d db) ask(sql string, params ...value.Value) (lines []string, err error) {
	var given *sqltext.Params
	if params != nil {
		given = &sqltext.Params{Values: params}
	}
	result, err := d.Query(d.t.Context(), strings.ReplaceAll(sql, "DIR", d.dir), given)
	if err != nil {
		return nil, err
	}
	for row := range result.All() {
		cells := make([]string, len(result.Names))
		for i := range cells {
			cells[i] = row.Cell(i).String()
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return lines, nil
}

func (d db) rows(sql string, params ...value.Value) string {
	d.t.Helper()
	lines, err := d.ask(sql, params...)
	require.NoError(d.t, err, sql)
	return strings.Join(lines, " ")
}

func (d db) fails(sql, cause string) {
	d.t.Helper()
	_, err := d.ask(sql)
	require.ErrorContains(d.t, err, cause, sql)
}

// save writes a query's rows to a file under the folder, and returns its path.
func (d db) save(name, query string) string {
	d.t.Helper()
	path := filepath.Join(d.dir, name)
	require.NoError(d.t, os.MkdirAll(filepath.Dir(path), 0o700))
	d.rows(fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, sqltext.Quote(path)))
	return path
}

var day = time.Date(2026, 3, 29, 0, 0, 0, 0, time.UTC) // when Europe's clocks go forward

// saveHours writes the files m/0.parquet and so on, each with a row every ten minutes, whose v is the hour.
func (d db) saveHours(count int, timeFormat string) (paths []string) {
	for hour := range count {
		instant := fmt.Sprintf("TIMESTAMP '2026-03-29' + INTERVAL %d HOUR + i * INTERVAL 10 MINUTE", hour)
		paths = append(paths, d.save(fmt.Sprintf("m/%d.parquet", hour), fmt.Sprintf("SELECT "+timeFormat+" AS time, %d AS v FROM range(6) t(i)", instant, hour)))
	}
	return paths
}

// only runs check while, of paths, only those at the given positions can be read.
func only(t *testing.T, paths []string, kept []int, check func()) {
	for i, path := range paths {
		if !slices.Contains(kept, i) {
			require.NoError(t, os.Rename(path, path+".away"))
			defer func() { require.NoError(t, os.Rename(path+".away", path)) }()
		}
	}
	check()
}

func (d db) writer(policy timeindex.Policy) *timeindex.Writer {
	w, err := timeindex.NewWriter(d.dir, sqltext.Name{"m"}, policy)
	require.NoError(d.t, err)
	return w
}

func reading(minute, v int) []timeindex.Row {
	return []timeindex.Row{{Time: day.Add(time.Duration(minute) * time.Minute), Names: []string{"v"}, Values: []value.Value{value.OfInt(int64(v))}}}
}

// write adds a file for each v from from up to to.
func (d db) write(w *timeindex.Writer, minute, from, to int) {
	d.t.Helper()
	for v := from; v < to; v++ {
		require.NoError(d.t, w.Write(d.t.Context(), d.Session, [][]timeindex.Row{reading(minute, v)})[0])
	}
}

func (d db) files() []string {
	paths, err := filepath.Glob(filepath.Join(d.dir, "m/date=*/hour=*/*"))
	require.NoError(d.t, err)
	return paths
}

// hasOnce checks that m has n rows, all different.
func (d db) hasOnce(n int) {
	d.t.Helper()
	require.Equal(d.t, fmt.Sprintf("%d,%[1]d", n), d.rows("GIGAPI SELECT count(*), count(DISTINCT v) FROM m"))
}
