package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// rejectedTable keeps the messages that did not fit their Iceberg table.
const rejectedTable = "duckflow_iceberg_rejected"

// fit is how the rows of a batch, called s, become those of a table.
type fit struct {
	// values has an expression for each of the table's columns.
	values []string
	// faults are WHEN … THEN clauses that say why a row cannot be stored.
	faults []string
}

func newFit(schema *ice.Schema, columns []sourceColumn) (f fit, err error) {
	fields := schema.Fields()
	for _, column := range columns {
		if sqltext.IndexName(namesOf(fields), column.name) < 0 {
			fault := fmt.Sprintf("the table has no column %q", column.name)
			if !column.guessed {
				return f, fmt.Errorf("%s; leave it out, or let columns be added", fault)
			}
			f.fault(column.sql()+" IS NOT NULL", sqltext.Quote(fault))
		}
	}
	for _, field := range fields {
		if err := checkStorable(field.Type); err != nil {
			return f, fmt.Errorf("column %q: %w", field.Name, err)
		}
		value := cast(defaultSQL(field.WriteDefault, field.Type), field.Type)
		if at := slices.IndexFunc(columns, func(c sourceColumn) bool { return sqltext.Fold(c.name) == sqltext.Fold(field.Name) }); at >= 0 {
			var changed string
			if value, changed = columns[at].convert(field.Type); changed != "" {
				f.fault(changed, fmt.Sprintf("%s || left(%s::VARCHAR, 200)", sqltext.Quote(fmt.Sprintf("column %q is of type %s, and cannot hold ", field.Name, field.Type)), columns[at].sql()))
			}
		}
		if lacks := lacksRequired(value, field, 0); lacks != "" {
			f.fault(lacks, sqltext.Quote(fmt.Sprintf("column %q lacks a required value", field.Name)))
		}
		f.values = append(f.values, value)
	}
	return f, nil
}

func (f *fit) fault(when, reason string) { f.faults = append(f.faults, " WHEN "+when+" THEN "+reason) }

// reason is NULL for a row that fits.
func (f fit) reason() string {
	return "CASE WHEN false THEN ''" + strings.Join(f.faults, "") + " END"
}

func checkStorable(t ice.Type) error {
	switch t := t.(type) {
	case ice.FixedType:
		return fmt.Errorf("writing the type %s is not supported", t)
	case ice.NestedType:
		for _, field := range t.Fields() {
			if err := checkStorable(field.Type); err != nil {
				return err
			}
		}
	}
	_, err := sqlType(t)
	return err
}

// convert returns the column as another type, and the test for a value that this would lose or change, if any can be.
func (c sourceColumn) convert(to ice.Type) (value, changed string) {
	from := c.sql()
	if natural, err := icebergType(c.Type, counter()); err == nil && natural.Equals(to) && c.castsExactly() {
		return cast(from, to), ""
	}
	name, _ := sqlType(to)
	text, zoned := c.ID == duck.TypeVarchar, to.Equals(ice.TimestampTzType{})
	value = fmt.Sprintf("TRY_CAST(%s AS %s)", from, name)
	changed = fmt.Sprintf("TRY_CAST(%s AS %s) IS DISTINCT FROM %s", value, c.Type, from)
	steps, counted := scaleOf(to)
	switch timestamp := zoned || to.Equals(ice.TimestampType{}); {
	case timestamp && (text || c.ID == duck.TypeTimestampTZ || c.guessed && c.isNumber()):
		if value = fmt.Sprintf("TRY_CAST(%s AS TIMESTAMPTZ)", from); c.isNumber() {
			// Milliseconds, as in JavaScript. A number that would fall before 1973 was more likely seconds.
			value = fmt.Sprintf("CASE WHEN %s BETWEEN 1e11 AND 1e14 THEN timezone('UTC', make_timestamp((%[1]s * 1000)::BIGINT)) END", from)
		}
		if !zoned {
			value = "timezone('UTC', " + value + ")"
		}
	case zoned:
		value, changed = c.convert(ice.TimestampType{})
		return "timezone('UTC', " + value + ")", changed
	case text && counted && !steps.timed:
		return value, fmt.Sprintf("%s IS NOT NULL AND (%s::DOUBLE = TRY_CAST(%[1]s AS DOUBLE)) IS NOT true", from, value)
	case !text && !to.Equals(ice.StringType{}) && !to.Equals(ice.Float32Type{}):
		return value, changed
	}
	return value, fmt.Sprintf("%s IS NOT NULL AND %s IS NULL", from, value)
}

// castsExactly reports that Iceberg's nearest type holds all of the column's values, or else that the cast fails.
func (c sourceColumn) castsExactly() bool {
	return c.ID != duck.TypeTimestampNS && c.ID != duck.TypeTimeNS
}

// lacksRequired is the test for a NULL where the field, or a field within it, allows none; "" if all do.
func lacksRequired(sql string, field ice.NestedField, depth int) string {
	var tests []string
	if field.Required {
		tests = append(tests, sql+" IS NULL")
	}
	within := func(list string, inner ice.NestedField) {
		item := fmt.Sprintf("x%d", depth)
		if test := lacksRequired(item, inner, depth+1); test != "" {
			tests = append(tests, fmt.Sprintf("len(list_filter(%s, lambda %s: %s)) > 0", list, item, test))
		}
	}
	switch t := field.Type.(type) {
	case *ice.StructType:
		for i, inner := range t.FieldList {
			if test := lacksRequired(member(sql, i), inner, depth); test != "" {
				tests = append(tests, fmt.Sprintf("%s IS NOT NULL AND (%s)", sql, test))
			}
		}
	case *ice.ListType:
		within(sql, t.ElementField())
	case *ice.MapType:
		within("map_values("+sql+")", t.ValueField())
	}
	return strings.Join(tests, " OR ")
}

// setAside moves the messages that do not fit out of the batch, so that they do not hold up the rest for ever.
func (w *writer) setAside(ctx context.Context, s *database.Session) (rejected, err error) {
	if len(w.faults) == 0 {
		return nil, nil
	}
	misfits := fmt.Sprintf("FROM %s s WHERE %s IS NOT NULL", w.batch.messages, w.reason())
	found, err := s.Direct(ctx, fmt.Sprintf("SELECT count(*), first(%s) %s HAVING count(*) > 0", w.reason(), misfits))
	if err != nil || found.Rows == 0 {
		return nil, err
	}
	name, aside := Name(w.table.Identifier()), sibling(w.batch.messages, rejectedTable)
	if err := s.Atomically(ctx, func() error {
		return s.Exec(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (time TIMESTAMPTZ, iceberg_table VARCHAR, reason VARCHAR, payload JSON);
			INSERT INTO %[1]s SELECT now(), %s, %s, to_json(struct_pack(*COLUMNS(*))) %s; DELETE %[4]s`, aside, sqltext.Quote(name.String()), w.reason(), misfits))
	}); err != nil {
		return nil, err
	}
	return fmt.Errorf("%d rows do not fit %s, and are kept in the DuckDB table %s; for the first, %s",
		found.First().Int, name, rejectedTable, found.Pages[0].Value(0, 1).Text), nil
}
