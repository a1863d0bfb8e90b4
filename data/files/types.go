package files

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

type column struct{ name, typeName string }

func describe(ctx context.Context, session *database.Session, query string) (columns []column, err error) {
	found, err := session.Direct(ctx, "DESCRIBE "+query)
	if err != nil {
		return nil, err
	}
	for row := range found.All() {
		columns = append(columns, column{row.Cell(0).Text, row.Cell(1).Text})
	}
	return columns, nil
}

// class groups the types that a value can lose something between.
type class uint8

const (
	otherType class = iota
	integerType
	decimalType
	floatType
	dateType
	timestampType
)

func classOf(typeName string) class {
	switch {
	case strings.HasSuffix(typeName, "]"):
		return otherType
	case strings.HasSuffix(typeName, "INT") || strings.HasSuffix(typeName, "INTEGER"):
		return integerType
	case strings.HasPrefix(typeName, "DECIMAL"):
		return decimalType
	case typeName == "DOUBLE" || typeName == "FLOAT":
		return floatType
	case typeName == "DATE":
		return dateType
	case strings.HasPrefix(typeName, "TIMESTAMP"):
		return timestampType
	}
	return otherType
}

func (c class) isNumber() bool { return c == integerType || c == decimalType || c == floatType }

// wanted is the type that a column is to have, if any: one declared in the options, or the table's.
type wanted struct {
	typeName string
	declared bool
}

// pattern returns the user's own strptime pattern, if it is for this column.
func (w wanted) pattern(o ReadOptions) string {
	if w.declared && classOf(w.typeName) >= dateType && strings.Contains(o.DateFormat, "%") {
		return o.DateFormat
	}
	return ""
}

func (r *reading) wanted(name string) wanted {
	if typeName := cmp.Or(r.declared[sqltext.Fold(name)], r.declared["*"]); typeName != "" {
		return wanted{typeName, true}
	}
	return wanted{typeName: typeIn(r.target, name)}
}

func typeIn(columns []column, name string) string {
	name = sqltext.Fold(name)
	for _, c := range columns {
		if len(c.name) == len(name) && sqltext.Fold(c.name) == name {
			return c.typeName
		}
	}
	return ""
}

// resolveDeclared has DuckDB spell out the declared types.
func (r *reading) resolveDeclared(ctx context.Context) (err error) {
	if r.declared, err = r.options.declaredTypes(); err != nil {
		return err
	}
	for name, typeName := range r.declared {
		found, err := describe(ctx, r.session, "SELECT CAST(NULL AS "+typeName+")")
		if err != nil {
			return fmt.Errorf("columnTypes: %w", err)
		}
		r.declared[name] = found[0].typeName
	}
	return nil
}

// castToWanted gives the columns of query their declared types, and then the table's.
func (r *reading) castToWanted(ctx context.Context, query string) (string, error) {
	if len(r.declared) == 0 && r.target == nil {
		return query, nil
	}
	columns, err := describe(ctx, r.session, query)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(r.declared)) {
		if name != "*" && typeIn(columns, name) == "" {
			return "", fmt.Errorf("columnTypes names the column %q, which the files do not have", name)
		}
	}
	items := make([]string, len(columns))
	for i, c := range columns {
		value, stored := sqltext.QuoteName(c.name), typeIn(r.target, c.name)
		if want := r.wanted(c.name); want.declared {
			value, c.typeName = c.exactly(value, want), want.typeName
		}
		if stored != "" {
			value = c.exactly(value, wanted{typeName: stored})
		} else if r.target != nil {
			return "", fmt.Errorf("the files have the column %q, which the table lacks; add it to the table first", c.name)
		}
		items[i] = value + " AS " + sqltext.QuoteName(c.name)
	}
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(items, ", "), query), nil
}

// exactly casts a column's value, and fails where a bare cast would round it or cut it short.
func (c column) exactly(value string, want wanted) string {
	if c.typeName == want.typeName {
		return value
	}
	if c.typeName == "VARCHAR" {
		value = "nullif(" + value + ", '')"
	}
	var changes string
	switch from, to := classOf(c.typeName), classOf(want.typeName); {
	case (to == integerType || to == decimalType) && from != integerType && c.typeName != "BOOLEAN":
		changes = "CAST($cast AS VARCHAR)::DOUBLE <> CAST($value AS VARCHAR)::DOUBLE"
	case to == floatType && (from == integerType || from == decimalType):
		changes = "abs($cast) >= 16777216 AND $value = round($value) AND CAST($cast AS HUGEINT) <> $value"
	case to == dateType && (from == timestampType || c.typeName == "VARCHAR"):
		changes = "$cast <> CAST($value AS TIMESTAMP)"
	case to == floatType && c.typeName == "VARCHAR":
		changes = `regexp_full_match($value, '-?\d{16,38}') AND CAST($cast AS HUGEINT) <> CAST($value AS HUGEINT)`
	default:
		return fmt.Sprintf("CAST(%s AS %s)", value, want.typeName)
	}
	if c.typeName == "VARCHAR" && classOf(want.typeName).isNumber() && !want.declared {
		changes += ` OR regexp_matches($value, '^\s*[-+]?0\d')`
	}
	return strings.NewReplacer("$cast", "CAST("+value+" AS "+want.typeName+")", "$value", value,
		"$before", sqltext.Quote(fmt.Sprintf("column %q has ", c.name)), "$after", sqltext.Quote(", which would change as "+want.typeName),
	).Replace("CASE WHEN " + changes + " THEN error(concat($before, $value, $after)) ELSE $cast END")
}

// replaceTypes puts another type for some, however deep in typeName.
func replaceTypes(typeName, replacement string, replaced ...string) string {
	var out strings.Builder
	done := 0
	for l := sqltext.Lex(typeName); l.Kind != sqltext.End; {
		word := l.Token
		// A word before another is the name of a field.
		if l.Next(); word.IsAny(replaced...) && !l.IsName() {
			out.WriteString(typeName[done:word.Start] + replacement)
			done = word.End()
		}
	}
	return out.String() + typeName[done:]
}
