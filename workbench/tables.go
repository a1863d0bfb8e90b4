package workbench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

func (w *Workbench) listDatabases(http.ResponseWriter, *http.Request) (any, error) {
	listed := []map[string]string{}
	for _, db := range w.databases.All() {
		listed = append(listed, map[string]string{"id": db.ID, "name": db.Name, "path": db.Path})
	}
	return listed, nil
}

type table struct {
	// Name is as short as it can be, and quoted where SQL needs that.
	Name string `json:"name"`
	// Rows is nil for a view, which might take any time to count.
	Rows    *int64        `json:"rows"`
	Columns []tableColumn `json:"columns"`

	path []string // Name's parts
}

type tableColumn struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
	Type string `json:"type"`
}

// DuckDB takes several times as long to plan a query that joins and groups these as to run both.
const (
	columnsQuery = `SELECT database_name, schema_name, table_name, database_name = current_database(), column_name, data_type
		FROM duckdb_columns() WHERE NOT internal ORDER BY column_index`
	storedQuery = `SELECT database_name, schema_name, table_name
		FROM duckdb_tables() SEMI JOIN (FROM duckdb_databases() WHERE type = 'duckdb') USING (database_name)`
)

// tableKey is a database, a schema and a table.
type tableKey [3]string

func tableKeyOf(row database.Row) tableKey {
	return tableKey{row.Cell(0).Text, row.Cell(1).Text, row.Cell(2).Text}
}

func (w *Workbench) listTables(_ http.ResponseWriter, r *http.Request) (any, error) {
	db, err := w.database(r.PathValue("database"))
	if err != nil {
		return nil, err
	}
	visit, err := db.Visit(r.Context())
	if err != nil {
		return nil, err
	}
	defer visit.Close()
	ctx, cancel := visit.During(r.Context())
	defer cancel()
	return w.tablesOf(ctx, visit.Session)
}

func (w *Workbench) tablesOf(ctx context.Context, session *database.Session) ([]*table, error) {
	// In one transaction, a table that a flow drops meanwhile can still be counted.
	if err := session.Exec(ctx, "BEGIN TRANSACTION READ ONLY"); err != nil {
		return nil, err
	}
	reserved, err := w.reservedWords(ctx, session)
	if err != nil {
		return nil, err
	}
	columns, err := session.Direct(ctx, columnsQuery)
	if err != nil {
		return nil, err
	}
	tables, byKey := []*table{}, map[tableKey]*table{}
	for row := range columns.All() {
		key := tableKeyOf(row)
		t := byKey[key]
		if t == nil {
			t = newTable(key, row.Cell(3).Int != 0, reserved)
			tables, byKey[key] = append(tables, t), t
		}
		name := row.Cell(4).Text
		t.Columns = append(t.Columns, tableColumn{name, reserved.quote(name), row.Cell(5).Text})
	}
	slices.SortFunc(tables, func(a, b *table) int {
		return cmp.Or(len(a.path)-len(b.path), slices.CompareFunc(a.path, b.path, func(a, b string) int {
			return strings.Compare(strings.ToLower(a), strings.ToLower(b))
		}))
	})
	return tables, countRows(ctx, session, byKey)
}

func newTable(key tableKey, inCurrentDatabase bool, reserved keywords) *table {
	t := &table{path: key[:]}
	if inCurrentDatabase {
		if t.path = key[1:]; key[1] == "main" {
			t.path = key[2:]
		}
	}
	parts := make([]string, len(t.path))
	for i, part := range t.path {
		parts[i] = reserved.quote(part)
	}
	t.Name = strings.Join(parts, ".")
	return t
}

func countRows(ctx context.Context, session *database.Session, tables map[tableKey]*table) error {
	stored, err := session.Direct(ctx, storedQuery)
	if err != nil {
		return err
	}
	for row := range stored.All() {
		if t := tables[tableKeyOf(row)]; t != nil {
			count, err := session.Direct(ctx, "SELECT count(*) FROM "+t.Name)
			if err != nil {
				return fmt.Errorf("%s: %w", t.Name, err)
			}
			t.Rows = new(count.First().Int)
		}
	}
	return nil
}

// keywords are the words that cannot be bare names.
type keywords map[string]bool

// quote quotes a name only if SQL needs it.
func (k keywords) quote(name string) string {
	if l := sqltext.Lex(name); l.Kind == sqltext.Word && l.Text == name && !k[sqltext.Fold(name)] {
		return name
	}
	return sqltext.QuoteName(name)
}

func (w *Workbench) reservedWords(ctx context.Context, session *database.Session) (keywords, error) {
	if known := w.reserved.Load(); known != nil {
		return *known, nil
	}
	found, err := session.Direct(ctx, "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category NOT IN ('unreserved', 'column_name')")
	if err != nil {
		return nil, err
	}
	reserved := keywords{}
	for row := range found.All() {
		reserved[row.Cell(0).Text] = true
	}
	w.reserved.Store(&reserved)
	return reserved, nil
}
