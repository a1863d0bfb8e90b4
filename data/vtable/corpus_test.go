package vtable_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect/dialecttest"
	"duckflow/data/value"
)

// readShared decodes a file of third-party test data, and returns its folder.
func readShared(t *testing.T, name string, into any) string {
	path := filepath.Join("../../../shared", name)
	text, err := os.ReadFile(path)
	if err != nil {
		t.Skipf("the third-party test data is absent: %v", err)
	}
	require.NoError(t, json.Unmarshal(text, into))
	return filepath.Dir(path)
}

func sameCell(got value.Value, want *string) bool {
	if want == nil || got.Kind == value.Null {
		return want == nil && got.Kind == value.Null
	}
	if f, err := strconv.ParseFloat(*want, 64); err == nil && got.Kind == value.Float {
		return float32(f) == float32(got.Float())
	}
	return got.String() == *want
}

func TestTheQueriesOfSQLiteParquetVtable(t *testing.T) {
	var cases []struct {
		Name, SQL string
		Files     []string
		Expected  [][]*string
		DuckDB    struct{ SQL string }
	}
	dir := readShared(t, "parquet-vtable/queries.json", &cases)
	db := dialecttest.Open(t, database.Options{})
	unchanged := 0
	for _, c := range cases {
		passes := func(sql string) bool {
			// The second run of each reads memoized slices.
			for i, file := range slices.Concat(c.Files, c.Files) {
				other := c.Files[(i+1)%len(c.Files)]
				result, err := db.Query(t.Context(), strings.NewReplacer("{table}", `"`+file+`"`, "{table2}", `"`+other+`"`).Replace(sql), nil)
				if err != nil || !slices.EqualFunc(slices.Collect(result.All()), c.Expected, func(row database.Row, want []*string) bool {
					cells := make([]value.Value, len(row.Names))
					for i := range cells {
						cells[i] = row.Cell(i)
					}
					return slices.EqualFunc(cells, want, sameCell)
				}) {
					t.Log(c.Name, "fails:", err)
					return false
				}
			}
			return true
		}
		for _, file := range c.Files {
			db.Run(fmt.Sprintf(`CREATE VIRTUAL TABLE IF NOT EXISTS "%s" USING parquet('%s/%[1]s')`, file, dir))
		}
		if passes(c.SQL) {
			unchanged++
		} else {
			assert.True(t, c.DuckDB.SQL != "" && passes(c.DuckDB.SQL), c.Name)
		}
	}
	t.Logf("%d of %d pass unchanged", unchanged, len(cases))
	require.GreaterOrEqual(t, unchanged, 155)
}

func TestEverySampleImportsAndExports(t *testing.T) {
	var samples map[string]struct {
		Rows    int
		Columns []struct{ Name string }
	}
	dir := readShared(t, "parquet-samples/expected.json", &samples)
	require.NotEmpty(t, samples)
	db, out := dialecttest.Open(t, database.Options{}), t.TempDir()
	for name, want := range samples {
		source, exported, merged := filepath.Join(dir, name), filepath.Join(out, name), filepath.Join(out, "merged "+name)
		db.Run(fmt.Sprintf("CREATE OR REPLACE VIRTUAL TABLE v USING parquet('%s'); CREATE OR REPLACE TABLE t AS FROM v; COPY t TO '%s'; COPY (FROM '%[1]s') TO '%[3]s'", source, exported, merged))
		db.Gives("SELECT count(*), max(rowid) FROM v", fmt.Sprintf("%d|%[1]d", want.Rows))
		var names []string
		for _, column := range want.Columns {
			names = append(names, column.Name)
		}
		db.Gives("SELECT column_name FROM (DESCRIBE v)", strings.Join(names, " "))
		db.Gives("FROM '"+exported+"'", db.Run("FROM v"))
		db.Gives("FROM '"+merged+"'", db.Run("FROM '"+source+"'"))
	}
}
