package bulk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// A column whose type was guessed from values says so in its comment, and
// widens when a value does not fit: a first reading of 20 must not round 20.5.
const (
	inferredComment = "duckflow: type inferred from its values"
	unknownComment  = "duckflow: type not yet known"
	standInComment  = "duckflow: stands in until the first row comes"
)

func inferred(c *database.Column) bool {
	return c.Comment == inferredComment || c.Comment == unknownComment
}

// schemaChanges returns the statements that make room for a record.
func (w *Writer) schemaChanges(ctx context.Context, table *database.Table, key layoutKey, values []value.Value) (changes []string, err error) {
	target, names := key.target, key.fields.Names
	if err := checkNames(names); err != nil {
		return nil, err
	}
	hint := func(field int) *database.Type {
		if key.fields.Hints == nil {
			return nil
		}
		return key.fields.Hints[field]
	}
	var drop []string
	if replace, err := w.standsIn(ctx, table); err != nil {
		return nil, err
	} else if replace && target.Create {
		drop, table = []string{"DROP TABLE " + table.Name.String()}, nil
	}
	var definitions []string
	for field, name := range names {
		quoted := sqltext.QuoteName(name)
		if table != nil && table.Index(name) >= 0 {
			column := &table.Columns[table.Index(name)]
			wider := widened(column, &values[field], hint(field))
			if wider == "" {
				continue
			}
			if wider, err = w.keepingValues(ctx, table, column, wider); err != nil {
				return nil, err
			}
			if wider != column.Type.String() {
				changes = append(changes, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s", target.Table, quoted, wider))
			}
			changes = append(changes, comment(target.Table, name, inferredComment))
			continue
		}
		if table != nil && !target.AddColumns && (!target.GrowCreated || !slices.ContainsFunc(table.Columns, func(c database.Column) bool { return inferred(&c) })) {
			return nil, fmt.Errorf("table %s has no column %q", table.Name[2], name)
		}
		definition, note := quoted+" VARCHAR", unknownComment
		if t := typeFor(&values[field], hint(field)); t != "" {
			definition, note = quoted+" "+t, inferredComment
		}
		if definitions = append(definitions, definition); table != nil {
			changes = append(changes, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", target.Table, definition))
		}
		changes = append(changes, comment(target.Table, name, note))
	}
	if table != nil {
		return changes, nil
	}
	create, err := creation(target, definitions)
	return slices.Concat(drop, []string{create}, changes), err
}

// StandIn makes a missing table for a transform that wrote no row, so that
// later queries find one. It has the given columns until a record replaces it.
func StandIn(ctx context.Context, session *database.Session, name sqltext.Name, columns *database.Header) error {
	if table, err := session.Table(ctx, name); table != nil || err != nil || len(columns.Names) == 0 {
		return err
	}
	definitions := make([]string, len(columns.Names))
	for i, column := range columns.Names {
		definitions[i] = sqltext.QuoteName(column) + " " + columns.Types[i].String()
	}
	return session.Exec(ctx, fmt.Sprintf("CREATE %s (%s); %s", name.NewTable(), strings.Join(definitions, ", "), comment(name, columns.Names[0], standInComment)))
}

func (w *Writer) standsIn(ctx context.Context, table *database.Table) (bool, error) {
	if table == nil || table.Columns[0].Comment != standInComment {
		return false, nil
	}
	if err := w.makeWay(ctx); err != nil {
		return false, err
	}
	stored, err := w.session.Direct(ctx, "FROM "+table.Name.String()+" SELECT 1 LIMIT 1")
	return err == nil && stored.Rows == 0, err
}

func comment(table sqltext.Name, column, text string) string {
	return fmt.Sprintf("COMMENT ON COLUMN %s.%s IS %s", table, sqltext.QuoteName(column), sqltext.Quote(text))
}

func checkNames(names []string) error {
	if len(names) == 0 {
		return errors.New("the object has no properties to write")
	}
	seen := map[string]string{}
	for _, name := range names {
		if other, taken := seen[sqltext.Fold(name)]; taken {
			return fmt.Errorf("the properties %q and %q name the same column", other, name)
		}
		if seen[sqltext.Fold(name)] = name; name == "" {
			return errors.New("a property with an empty name cannot be a column")
		}
	}
	return nil
}

func creation(target *Target, definitions []string) (string, error) {
	switch {
	case !target.Create:
		return "", fmt.Errorf("table %s does not exist", strings.Join(target.Table, "."))
	case target.Upsert && target.Keys == nil:
		return "", errors.New("name the key columns, so that the new table can have a primary key to upsert by")
	case target.Keys != nil:
		definitions = append(definitions, "PRIMARY KEY ("+sqltext.QuoteNames(target.Keys)+")")
	}
	return fmt.Sprintf("CREATE %s (%s)", target.Table.NewTable(), strings.Join(definitions, ", ")), nil
}

// typeFor returns the type for a new column that starts with v, or "" if v does not tell.
func typeFor(v *value.Value, hint *database.Type) string {
	switch {
	case hint != nil && hint.ID != duck.TypeSQLNull && hint.Holds(v):
		return hint.String()
	case v.Kind == value.Wide && v.Scale == 0:
		return "HUGEINT"
	case v.Kind == value.Wide:
		return fmt.Sprintf("DECIMAL(38,%d)", v.Scale)
	case v.Kind == value.Time && v.Nanos != 0:
		return "TIMESTAMP_NS"
	}
	return map[value.Kind]string{
		value.Bool: "BOOLEAN", value.Int: "BIGINT", value.Decimal: "DOUBLE", value.Float: "DOUBLE", value.String: "VARCHAR",
		value.Blob: "BLOB", value.Time: "TIMESTAMP", value.JSON: "JSON", value.List: "JSON", value.Struct: "JSON",
	}[v.Kind]
}

// widened returns the type that an inferred column needs for v, or "" if it
// has it. A value of another family, such as a word among numbers, changes
// nothing: it is cast or it fails.
func widened(column *database.Column, v *value.Value, hint *database.Type) string {
	t := column.Type
	switch {
	case v.Kind == value.Null || t == nil:
		return ""
	case column.Comment == unknownComment:
		return typeFor(v, hint)
	case t.Holds(v) || column.Comment != inferredComment:
		return ""
	}
	_, _, integral := t.IntegerRange()
	fractional := t.ID == duck.TypeDecimal || t.ID == duck.TypeFloat
	number := v.Kind == value.Int || v.Kind == value.Wide || v.Kind == value.Decimal || v.Kind == value.Float
	wider := ""
	switch {
	case number && (integral || t.ID == duck.TypeBoolean):
		wider = typeFor(v, nil)
	case number && fractional, v.Kind == value.String && (integral || fractional) && hasFraction(v.Text):
		wider = "DOUBLE"
	case v.Kind == value.Time && slices.Contains([]duck.Type{duck.TypeDate, duck.TypeTimestampS, duck.TypeTimestampMS, duck.TypeTimestamp}, t.ID):
		wider = typeFor(v, nil)
	case v.Kind == value.String && (t.ID == duck.TypeEnum || t.ID == duck.TypeUUID):
		wider = "VARCHAR"
	case t.Children != nil:
		wider = "JSON"
	}
	if wider == t.String() {
		return ""
	}
	return wider
}

func hasFraction(text string) bool {
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && f != float64(int64(f))
}

// keepingValues checks that a column's stored values survive a change of type.
func (w *Writer) keepingValues(ctx context.Context, table *database.Table, column *database.Column, wider string) (string, error) {
	if err := w.makeWay(ctx); err != nil {
		return "", err
	}
	name := sqltext.QuoteName(column.Name)
	changed := fmt.Sprintf("TRY(CAST(CAST(%s AS %s) AS %s)) IS DISTINCT FROM %[1]s", name, wider, column.Type)
	if column.Comment == unknownComment {
		changed = name + " IS NOT NULL" // Someone else has stored text in it.
	}
	lost, err := w.session.Direct(ctx, fmt.Sprintf("SELECT %s::VARCHAR FROM %s WHERE %s LIMIT 1", name, table.Name, changed))
	switch {
	case err != nil || lost.Rows == 0:
		return wider, err
	case column.Comment == unknownComment:
		return column.Type.String(), nil
	}
	return "", fmt.Errorf("column %q would have to become %s for this value, which would change its stored value %s; create the table with the type that you want",
		column.Name, wider, lost.First().Text)
}
