package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// Table is a table's definition. It never changes; an altered table gets a new one.
type Table struct {
	// Name has all three parts.
	Name    sqltext.Name
	Columns []Column
	// Keys are the primary key, first, and the unique constraints and indexes, as positions in Columns.
	Keys   [][]int
	Checks []string
	// Parents are the table's foreign keys.
	Parents []ForeignKey
	// Related is true at either end of a foreign key.
	Related bool
	// ComputedKey is true if a unique index is on an expression, and so not in Keys.
	ComputedKey bool
}

// Column is a column of a [Table].
type Column struct {
	Name string
	// Type is nil for one that cannot be read.
	Type                         *Type
	Default, Comment             string
	NotNull, Generated, Collated bool
}

// ForeignKey says that Columns must be found in the Referenced columns of Table.
type ForeignKey struct {
	Columns    []int
	Table      sqltext.Name
	Referenced []string
}

// Index returns the position of the column with the given name, or -1.
func (t *Table) Index(name string) int {
	name = sqltext.Fold(name)
	return slices.IndexFunc(t.Columns, func(c Column) bool { return len(c.Name) == len(name) && sqltext.Fold(c.Name) == name })
}

// tableCache saves reading the catalog, which costs more than a small write.
type tableCache struct {
	catalog int64
	byName  map[string]*Table
}

// Table describes the table that name means in this session, or returns nil
// if it means none.
func (s *Session) Table(ctx context.Context, name sqltext.Name) (*Table, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.connection(ctx); err != nil {
		return nil, err
	}
	if catalog := s.instance.catalog.Load(); s.tables.byName == nil || s.tables.catalog != catalog {
		s.tables = tableCache{catalog, map[string]*Table{}}
	}
	key := name.String()
	if table := s.tables.byName[key]; table != nil {
		return table, nil
	}
	table, err := s.describe(ctx, name)
	if table != nil {
		s.tables.byName[key] = table
	}
	return table, err
}

func (s *Session) describe(ctx context.Context, name sqltext.Name) (*Table, error) {
	found, err := s.internal(ctx, findTable(name, "system.main.duckdb_tables()"))
	if err != nil {
		return nil, err
	}
	for row := range found.All() {
		table := &Table{Name: sqltext.Name{row.Cell(0).Text, row.Cell(1).Text, row.Cell(2).Text}}
		which := fmt.Sprintf("database_name = %s AND schema_name = %s AND table_name = %s",
			sqltext.Quote(table.Name[0]), sqltext.Quote(table.Name[1]), sqltext.Quote(table.Name[2]))
		if err := s.readColumns(ctx, table, which, row.Cell(3).Text); err != nil {
			return nil, err
		}
		return table, s.readConstraints(ctx, table, which)
	}
	return nil, nil
}

// View returns the whole name and the CREATE statement of the view that name
// means in this session, or nil if it means a table or nothing.
func (s *Session) View(ctx context.Context, name sqltext.Name) (whole sqltext.Name, definition string, err error) {
	found, err := s.Direct(ctx, findTable(name, `(SELECT database_name, schema_name, table_name, NULL AS sql, temporary FROM system.main.duckdb_tables()
		UNION ALL SELECT database_name, schema_name, view_name, sql, temporary FROM system.main.duckdb_views())`))
	if err != nil {
		return nil, "", err
	}
	for row := range found.All() {
		if definition = row.Cell(3).Text; definition != "" {
			whole = sqltext.Name{row.Cell(0).Text, row.Cell(1).Text, row.Cell(2).Text}
		}
		break
	}
	return whole, definition, nil
}

// CatalogVersion changes whenever a definition or a setting may have, in any session.
func (s *Session) CatalogVersion() int64 { return s.instance.catalog.Load() }

// findTable lists the entries of catalog that name could mean, in DuckDB's order of search.
func findTable(name sqltext.Name, catalog string) string {
	is := func(column string, part int) string {
		return fmt.Sprintf("lower(%s) = lower(%s)", column, sqltext.Quote(name[part]))
	}
	last, place := len(name)-1, "in_search_path(database_name, schema_name)"
	switch len(name) {
	case 2:
		place = fmt.Sprintf("(%s AND (temporary OR database_name = current_database() OR %s) OR %s AND (schema_name = 'main' OR %[2]s))",
			is("schema_name", 0), place, is("database_name", 0))
	case 3:
		place = is("database_name", 0) + " AND " + is("schema_name", 1)
	}
	return fmt.Sprintf(`SELECT database_name, schema_name, table_name, sql FROM %s WHERE %s AND %s
		ORDER BY temporary DESC, list_position(current_schemas(true), schema_name), database_name = current_database() DESC, table_name = %s DESC`,
		catalog, is("table_name", last), place, sqltext.Quote(name[last]))
}

func (s *Session) readColumns(ctx context.Context, table *Table, which, definition string) error {
	columns, err := s.internal(ctx, "SELECT column_name, column_default, comment, is_nullable FROM system.main.duckdb_columns() WHERE "+which+" ORDER BY column_index")
	if err != nil {
		return err
	}
	types, err := s.conn.Load().typesOf("FROM " + table.Name.String())
	if err != nil {
		return err
	}
	// Only the CREATE statement tells which columns are generated or collated.
	definitions := sqltext.Items(definition)
	if len(types) != columns.Rows || len(definitions) < columns.Rows {
		return &Error{Type: duck.ErrorTypeTransaction, Message: "conflict: table " + table.Name.String() + " was altered meanwhile"}
	}
	for row := range columns.All() {
		i := len(table.Columns)
		table.Columns = append(table.Columns, Column{
			Name: row.Cell(0).Text, Type: types[i], Default: row.Cell(1).Text, Comment: row.Cell(2).Text, NotNull: row.Cell(3).Int == 0,
			Generated: strings.Contains(definitions[i], " GENERATED ALWAYS AS(") && sqltext.Mentions(definitions[i], "ALWAYS"),
			Collated:  sqltext.Mentions(definitions[i], "COLLATE"),
		})
	}
	return nil
}

func (c *connection) typesOf(query string) (types []*Type, err error) {
	c.busy.Lock()
	defer c.busy.Unlock()
	if c.handle.Ptr == nil {
		return nil, ErrClosed
	}
	var prepared duck.PreparedStatement
	defer duck.DestroyPrepare(&prepared)
	if duck.Prepare(c.handle, query, &prepared) == duck.StateError {
		return nil, preparationError(duck.PrepareError(prepared))
	}
	types = make([]*Type, duck.PreparedStatementColumnCount(prepared))
	for i := range types {
		if t, err := readType(duck.PreparedStatementColumnLogicalType(prepared, duck.IdxT(i))); err == nil {
			types[i] = t
		}
	}
	return types, nil
}

func (s *Session) readConstraints(ctx context.Context, table *Table, which string) error {
	constraints, err := s.internal(ctx, fmt.Sprintf(`
		SELECT constraint_type, constraint_column_names, expression, referenced_table, referenced_column_names
			FROM system.main.duckdb_constraints() WHERE %[1]s
		UNION ALL SELECT 'CHILD', [], NULL, NULL, [] FROM system.main.duckdb_constraints() WHERE lower(referenced_table) = lower(%[2]s)
		UNION ALL SELECT 'INDEX', [], sql, NULL, [] FROM system.main.duckdb_indexes() WHERE is_unique AND %[1]s`,
		which, sqltext.Quote(table.Name[2])))
	if err != nil {
		return err
	}
	for row := range constraints.All() {
		var columns []int
		for _, name := range texts(row.Cell(1)) {
			columns = append(columns, table.Index(name))
		}
		switch row.Cell(0).Text {
		case "PRIMARY KEY":
			table.Keys = slices.Insert(table.Keys, 0, columns)
		case "UNIQUE":
			table.Keys = append(table.Keys, columns)
		case "CHECK":
			table.Checks = append(table.Checks, row.Cell(2).Text)
		case "FOREIGN KEY":
			parent := sqltext.Name{table.Name[0], table.Name[1], row.Cell(3).Text}
			table.Parents, table.Related = append(table.Parents, ForeignKey{columns, parent, texts(row.Cell(4))}), true
		case "CHILD":
			table.Related = true
		case "INDEX":
			table.addUniqueIndex(row.Cell(2).Text)
		}
	}
	return nil
}

func (t *Table) addUniqueIndex(definition string) {
	var key []int
	for _, item := range sqltext.Items(definition) {
		l := sqltext.Lex(item)
		name := l.Name()
		if len(name) != 1 || l.Kind != sqltext.End || t.Index(name[0]) < 0 {
			t.ComputedKey = true
			return
		}
		key = append(key, t.Index(name[0]))
	}
	t.Keys = append(t.Keys, key)
}

func texts(list value.Value) (texts []string) {
	if list.Nested != nil {
		for _, item := range list.Items {
			texts = append(texts, item.Text)
		}
	}
	return texts
}
