package files

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// bench is a database and a folder.
type bench struct {
	*database.Session
	t   testing.TB
	dir string
}

func newBench(t testing.TB) bench {
	b := bench{new(database.Pool).Session(database.Options{}), t, t.TempDir()}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func (b bench) with(t testing.TB) bench { return bench{b.Session, t, b.dir} }

func (b bench) write(name, text string) string {
	path := filepath.Join(b.dir, name)
	require.NoError(b.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(b.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (b bench) exec(sql string) {
	b.t.Helper()
	require.NoError(b.t, b.Exec(context.Background(), sql))
}

// load imports files into the table t.
func (b bench) load(ifExists IfExists, o ReadOptions, paths ...string) error {
	_, err := Import{Source{Paths: paths, Format: CSV, Options: o}, sqltext.Name{"t"}, ifExists}.Run(context.Background(), b.Session)
	return err
}

// show prints a query as "a BIGINT|b VARCHAR; 1|x; 2|NULL".
func (b bench) show(query string) string {
	b.t.Helper()
	columns, err := describe(context.Background(), b.Session, query)
	require.NoError(b.t, err)
	var cells []string
	for _, c := range columns {
		cells = append(cells, c.name+" "+c.typeName)
	}
	lines := []string{strings.Join(cells, "|")}
	result, err := b.Query(context.Background(), "SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM ("+query+")", nil)
	require.NoError(b.t, err)
	for row := range result.All() {
		for i := range cells {
			cells[i] = row.Cell(i).Text
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "; ")
}

// read imports text as a file of the given name, and shows the table or the error.
func (b bench) read(name, text string, o ReadOptions) string {
	b.t.Helper()
	if err := b.load(Replace, o, b.write(name, text)); err != nil {
		return "error: " + err.Error()
	}
	return b.show("FROM t")
}
