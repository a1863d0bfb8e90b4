package duckdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportAndExportFiles(t *testing.T) {
	dir := t.TempDir()
	in, out := filepath.Join(dir, "it's.CSV"), filepath.Join(dir, "out.csv")
	require.NoError(t, os.WriteFile(in, []byte("Sales\r\nday;n;note\r\n03/04/2026;1,234;=1\r\n"), 0o644))
	load := fields{"id": "unsure", "type": "duckdb import", "duckdbimport": "import-csv", "importtablename": "main.my table", "skipRows": "", "headerRows": ""}
	r := startRig(t, load,
		with(load, fields{"id": "load", "ifExists": "append", "dateFormat": "DMY", "decimal": ",", "skipRows": 1}),
		fields{"id": "save", "type": "duckdb export", "duckdbexport": "export-csv", "duckdbexportfile": out, "delimiter": "tab"})

	r.Send("unsure", fmt.Sprintf("{filename: %q}", in))
	require.Contains(t, r.failure(), "set dateFormat")
	require.Equal(t, "red", r.fill("unsure"))

	list := fmt.Sprintf("{filename: [%q, %q]}", in, dir+"/it*")
	require.Equal(t, []string{`[{"Count":1}]`, `[{"Count":1}]`}, r.run("load", list, list))
	r.Send("unsure", list)
	require.Contains(t, r.failure(), "already exists")

	require.Equal(t, []string{`[{"Count":2}]`}, r.run("save", "{table: 'my table'}"))
	text, err := os.ReadFile(out)
	require.NoError(t, err)
	require.Equal(t, "day\tn\tnote\n2026-04-03\t1.234\t'=1\n2026-04-03\t1.234\t'=1\n", string(text))
}

func TestImportAndExportTakeSQLFromTheMessage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.parquet")
	r := startRig(t, fields{"id": "load", "type": "duckdb import"}, fields{"id": "save", "type": "duckdb export"})
	require.Equal(t, []string{`[{"Count":3}]`}, r.run("save", fmt.Sprintf(`{export: "COPY (FROM range(3)) TO '%s'"}`, path)))
	require.Equal(t, []string{`[{"Count":3}]`}, r.run("load", fmt.Sprintf(`{import: "CREATE TABLE t AS FROM '%s'"}`, path)))
}

func TestAVirtualTableIsNotExportedAmongItsOwnFilesTwice(t *testing.T) {
	t.Chdir(t.TempDir())
	r := startRig(t, fields{"id": "export", "type": "duckdb export", "duckdbexport": "export-parquet", "exporttablename": "vt", "duckdbexportfile": "all.parquet"})
	r.rows("COPY (FROM range(3)) TO 'a.parquet'; CREATE VIRTUAL TABLE vt USING parquet('*.parquet')")
	r.run("export", "{}")
	r.Send("export", "{}")
	require.Contains(t, r.failure(), "exporting to it would repeat rows")
	require.Equal(t, `[{"n":3}]`, r.rows("SELECT count(*) AS n FROM 'all.parquet'"))
}
