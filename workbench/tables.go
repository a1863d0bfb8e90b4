package workbench

import (
	"context"
	"fmt"
	"net/http"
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
}

type tableColumn struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
	Type string `json:"type"`
}

const tablesQuery = `
	WITH stored AS (SELECT database_name, schema_name, table_name FROM duckdb_tables() SEMI JOIN (FROM duckdb_databases() WHERE type = 'duckdb') USING (database_name))
	SELECT CASE WHEN database_name <> current_database() THEN [database_name, schema_name, table_name]
			WHEN schema_name <> 'main' THEN [schema_name, table_name] ELSE [table_name] END AS name,
		list(column_name ORDER BY column_index), list(data_type ORDER BY column_index),
		(database_name, schema_name, table_name) IN (SELECT (database_name, schema_name, table_name) FROM stored)
	FROM duckdb_columns() WHERE NOT internal GROUP BY database_name, schema_name, table_name ORDER BY len(name), lower(name::VARCHAR)`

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
	return tablesOf(ctx, visit.Session)
}

func tablesOf(ctx context.Context, session *database.Session) ([]table, error) {
	// In one transaction, a table that a flow drops meanwhile can still be counted.
	if err := session.Exec(ctx, "BEGIN TRANSACTION READ ONLY"); err != nil {
		return nil, err
	}
	quote, err := quoter(ctx, session)
	if err != nil {
		return nil, err
	}
	found, err := session.Direct(ctx, tablesQuery)
	if err != nil {
		return nil, err
	}
	tables := []table{}
	for row := range found.All() {
		var t table
		var parts []string
		for _, part := range row.Cell(0).Items {
			parts = append(parts, quote(part.Text))
		}
		t.Name = strings.Join(parts, ".")
		types := row.Cell(2).Items
		for i, name := range row.Cell(1).Items {
			t.Columns = append(t.Columns, tableColumn{name.Text, quote(name.Text), types[i].Text})
		}
		if row.Cell(3).Int != 0 {
			count, err := session.Direct(ctx, "SELECT count(*) FROM "+t.Name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.Name, err)
			}
			t.Rows = new(count.First().Int)
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// quoter returns a function that quotes a name only if SQL needs it.
func quoter(ctx context.Context, session *database.Session) (func(string) string, error) {
	keywords, err := session.Direct(ctx, "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category NOT IN ('unreserved', 'column_name')")
	if err != nil {
		return nil, err
	}
	reserved := map[string]bool{}
	for row := range keywords.All() {
		reserved[row.Cell(0).Text] = true
	}
	return func(name string) string {
		if l := sqltext.Lex(name); l.Kind == sqltext.Word && l.Text == name && !reserved[sqltext.Fold(name)] {
			return name
		}
		return sqltext.QuoteName(name)
	}, nil
}
