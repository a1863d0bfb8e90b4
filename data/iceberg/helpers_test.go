package iceberg

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
)

// lake is a Hadoop catalog with the table db.t in mind, and a database.
type lake struct {
	*testing.T
	*Catalog
	dir     string
	session *database.Session
}

func newLake(t *testing.T) *lake {
	return openLake(t, t.TempDir())
}

func openLake(t *testing.T, dir string) *lake {
	catalog, err := Open(Options{Type: "local", Warehouse: dir})
	require.NoError(t, err)
	session := new(database.Pool).Session(database.Options{})
	t.Cleanup(func() { _ = session.Close() })
	return &lake{t, catalog, dir, session}
}

func tableT() Name { return Name{"db", "t"} }

func (l *lake) turn(work func(context.Context, *database.Session) error) error {
	return work(l.Context(), l.session)
}

// ask returns a query's rows with a space between cells and a semicolon between rows.
func (l *lake) ask(sql string) string {
	l.Helper()
	result, err := l.session.Query(l.Context(), "SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM ("+sql+")", nil)
	require.NoError(l, err)
	var rows []string
	for row := range result.All() {
		cells := make([]string, len(result.Names))
		for i := range cells {
			cells[i] = row.Cell(i).Text
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, "; ")
}

func (l *lake) exec(sql string) {
	l.Helper()
	require.NoError(l, l.session.Exec(l.Context(), sql))
}

func (l *lake) target(partitionBy string) Target {
	l.Helper()
	partitioning, err := ParsePartitioning(partitionBy)
	require.NoError(l, err)
	return Target{Table: tableT(), Create: true, Partitioning: partitioning}
}

func (l *lake) add(query, partitionBy string) Appended {
	l.Helper()
	done, err := l.Append(l.Context(), l.turn, l.target(partitionBy), Batch{Query: query})
	require.NoError(l, err)
	return done
}

func (l *lake) relation(scan Scan) (string, *Plan, error) {
	scan.Table = tableT()
	plan, err := l.Plan(l.Context(), scan)
	if err != nil {
		return "", nil, err
	}
	sql, _, err := plan.Relation(l.Context())
	return sql, plan, err
}

func (l *lake) read(scan Scan) string {
	l.Helper()
	sql, _, err := l.relation(scan)
	require.NoError(l, err)
	return l.ask("FROM " + sql + " ORDER BY ALL")
}

func (l *lake) filter(text string) *Filter {
	l.Helper()
	f, err := ParseFilter([]byte(text), time.Date(2024, 1, 3, 12, 0, 0, 0, time.UTC))
	require.NoError(l, err)
	return f
}

func (l *lake) table() *table.Table {
	l.Helper()
	t, err := l.load(l.Context(), tableT())
	require.NoError(l, err)
	return t
}

// change commits what another writer might.
func (l *lake) change(do func(*table.Transaction) error) {
	l.Helper()
	transaction := l.table().NewTransaction()
	require.NoError(l, do(transaction))
	_, err := transaction.Commit(l.Context())
	require.NoError(l, err)
}

func (l *lake) alter(do func(*table.UpdateSchema)) {
	l.Helper()
	l.change(func(tx *table.Transaction) error {
		update := tx.UpdateSchema(true, true)
		do(update)
		return update.Commit()
	})
}

// file writes a Parquet file as another engine might, and starts its entry.
func (l *lake) file(content ice.ManifestEntryContent, query, ids string, partition map[int]any) *ice.DataFileBuilder {
	l.Helper()
	path := filepath.Join(l.dir, uuid.NewString()+"[1].parquet")
	if ids != "" {
		ids = " (FIELD_IDS {" + ids + "})"
	}
	l.exec(fmt.Sprintf("COPY (%s) TO '%s'%s", query, path, ids))
	spec := l.table().Spec()
	if partition == nil {
		spec = l.table().Metadata().PartitionSpecs()[0]
	}
	builder, err := ice.NewDataFileBuilder(spec, content, path, ice.ParquetFile, partition, nil, nil, 1, 1)
	require.NoError(l, err)
	return builder
}

func (l *lake) addDeletes(file *ice.DataFileBuilder) {
	l.Helper()
	l.change(func(tx *table.Transaction) error {
		return tx.NewRowDelta(nil).AddDeletes(file.Build()).Commit(l.Context())
	})
}
