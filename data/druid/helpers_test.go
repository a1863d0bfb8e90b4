package druid_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/druid"
)

type db struct {
	*database.Session
	t *testing.T
}

// open gives a session whose zone is not UTC, on which nothing may depend.
func open(t *testing.T) db {
	session := new(database.Pool).Session(database.Options{
		Startup: "SET TimeZone = 'Asia/Kolkata'",
		Dialect: func(database.Options) []database.Extension { return []database.Extension{druid.Dialect{}} },
	})
	t.Cleanup(func() { require.NoError(t, session.Close()) })
	return db{session, t}
}

// rows prints a result with commas between cells and semicolons between rows.
func (d db) rows(sql string) string {
	d.t.Helper()
	result, err := d.Query(d.t.Context(), sql, nil)
	require.NoError(d.t, err)
	var lines []string
	for row := range result.All() {
		var cells []string
		for i := range result.Names {
			cells = append(cells, strings.TrimSuffix(row.Cell(i).String(), ":00.000Z"))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, "; ")
}

func (d db) columns() string {
	return d.rows("SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE t)")
}

func (d db) try(spec string) (*druid.Report, error) {
	parsed, err := druid.Parse([]byte(spec))
	if err != nil {
		return nil, err
	}
	return parsed.Run(d.t.Context(), d.Session)
}

func (d db) ingest(spec string) *druid.Report {
	d.t.Helper()
	report, err := d.try(spec)
	require.NoError(d.t, err)
	return report
}

// spec has the given members, each list of which may be empty, and writes to the table t.
func spec(schema, io, tuning string) string {
	if schema != "" {
		schema = "," + schema
	}
	return fmt.Sprintf(`{"type":"index_parallel","spec":{"dataSchema":{"dataSource":"t"%s},"ioConfig":{%s},"tuningConfig":{%s}}}`, schema, io, tuning)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func inline(format string, lines ...string) string {
	return fmt.Sprintf(`"inputSource":{"type":"inline","data":%s},"inputFormat":%s`, quoted(strings.Join(lines, "\n")), format)
}

func inlineJSON(lines ...string) string { return inline(`{"type":"json"}`, lines...) }

func inlineCSV(lines ...string) string {
	return inline(`{"type":"csv","findColumnsFromHeader":true}`, lines...)
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}
