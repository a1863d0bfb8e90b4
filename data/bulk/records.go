package bulk

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// Target is a table that records are written to by column name.
type Target struct {
	Table sqltext.Name
	// Create makes the table if it is missing, with the types of the values.
	Create bool
	// AddColumns adds a column for a new field. A table made by Create gets them anyway
	// if GrowCreated is set.
	AddColumns, GrowCreated bool
	// Upsert overwrites the given fields of the row with the same Keys, which
	// are by default the primary key.
	Upsert bool
	Keys   []string
}

// Fields names the values of a record. Give records that are alike the same one.
type Fields struct {
	Names []string
	// Hints, if not nil, has for each name the type of the column that the
	// values were read from, or nil. A new column gets it while they fit.
	Hints []*database.Type
}

type layoutKey struct {
	target *Target
	fields *Fields
}

// layout says where a record's values go.
type layout struct {
	plan    *plan
	blank   []value.Value // a row with no field given
	cells   []int         // for each field
	columns []*database.Column
	watched []int // the fields whose columns may have to widen, or hold JSON
}

type recordCache struct {
	lastKey layoutKey
	last    *layout
	layouts map[layoutKey]*layout
	plans   map[string]*plan
}

// Record takes one row. A column with no field gets its default.
func (w *Writer) Record(ctx context.Context, ref int, target *Target, fields *Fields, values []value.Value) error {
	return w.record(ctx, entry{ref: ref}, layoutKey{target, fields}, values)
}

// Records takes a row for each of fields, whose values follow one another.
func (w *Writer) Records(ctx context.Context, ref int, target *Target, fields []*Fields, values []value.Value) error {
	for i, f := range fields {
		if err := w.record(ctx, entry{ref: ref, item: int32(i)}, layoutKey{target, f}, values[:len(f.Names)]); err != nil {
			return err
		}
		values = values[len(f.Names):]
	}
	return nil
}

func (w *Writer) record(ctx context.Context, e entry, key layoutKey, values []value.Value) error {
	if w.records.lastKey != key {
		w.records.lastKey, w.records.last = key, w.records.layouts[key]
	}
	l := w.records.last
	if l == nil || l.outgrownBy(values) {
		var err error
		if l, err = w.newLayout(ctx, e.ref, key, values); err != nil {
			return err
		}
	}
	w.scratch = append(w.scratch[:0], l.blank...)
	row := w.scratch
	for field, cell := range l.cells {
		row[cell] = values[field]
	}
	for _, field := range l.watched {
		// Text that is not JSON is meant as a JSON string.
		if v := &row[l.cells[field]]; l.columns[field].Type.JSON && (v.Kind == value.Time || v.Kind == value.String && !json.Valid([]byte(v.Text))) {
			*v = value.Value{Kind: value.JSON, Text: string(v.AppendJSON(nil))}
		}
	}
	return w.addPlanned(ctx, e, l.plan, row)
}

func (l *layout) outgrownBy(values []value.Value) bool {
	for _, field := range l.watched {
		if widened(l.columns[field], &values[field], nil) != "" {
			return true
		}
	}
	return false
}

func (w *Writer) newLayout(ctx context.Context, ref int, key layoutKey, values []value.Value) (*layout, error) {
	table, err := w.session.Table(ctx, key.target.Table)
	var changes []string
	if err == nil {
		changes, err = w.schemaChanges(ctx, table, key, values)
	}
	if err != nil {
		return nil, w.refuse(ctx, ref, err)
	}
	if changes != nil {
		if err := w.makeWay(ctx); err != nil {
			return nil, err
		}
		w.forgetTables()
		if err = w.session.Exec(ctx, strings.Join(changes, ";\n")); err == nil {
			table, err = w.session.Table(ctx, key.target.Table)
		}
	}
	var l *layout
	if err == nil {
		l, err = w.records.layoutFor(table, key)
	}
	if err != nil {
		return nil, w.refuse(ctx, ref, err)
	}
	return l, nil
}

func (c *recordCache) layoutFor(table *database.Table, key layoutKey) (*layout, error) {
	if table == nil {
		return nil, fmt.Errorf("%s is not a table", key.target.Table)
	}
	if c.layouts == nil || len(c.layouts) > 1024 {
		c.layouts, c.plans = map[layoutKey]*layout{}, map[string]*plan{}
	}
	l := &layout{}
	for field, name := range key.fields.Names {
		column := &table.Columns[table.Index(name)]
		if l.columns = append(l.columns, column); column.Generated {
			return nil, fmt.Errorf("column %q is generated, so it cannot be written", column.Name)
		}
		if column.Type != nil && (inferred(column) || column.Type.JSON) {
			l.watched = append(l.watched, field)
		}
	}
	// Records with other fields share a shape, unless an upsert must leave the missing ones alone.
	shape := &sqltext.Shape{Lead: "INSERT INTO", Table: table.Name}
	for i := range table.Columns {
		column := &table.Columns[i]
		if slices.Contains(l.columns, column) || !key.target.Upsert && !column.Generated && column.Type != nil {
			shape.Columns, shape.Cells = append(shape.Columns, column.Name), append(shape.Cells, sqltext.Cell{})
			if l.blank = append(l.blank, value.Value{}); column.Default != "" {
				l.blank[len(l.blank)-1].Kind = value.Default
			}
		}
	}
	for _, column := range l.columns {
		l.cells = append(l.cells, slices.Index(shape.Columns, column.Name))
	}
	if key.target.Upsert {
		if err := addUpsert(shape, table, key.target.Keys); err != nil {
			return nil, err
		}
	}
	text := shape.Statement(nil)
	if c.plans[text] == nil {
		c.plans[text] = newPlan(shape, table)
	}
	l.plan = c.plans[text]
	c.layouts[key], c.lastKey, c.last = l, key, l
	return l, nil
}

func addUpsert(shape *sqltext.Shape, table *database.Table, keys []string) error {
	if keys == nil && table.Keys == nil {
		return fmt.Errorf("an upsert needs a primary key, and table %s has none", table.Name[2])
	}
	if keys == nil {
		for _, i := range table.Keys[0] {
			keys = append(keys, table.Columns[i].Name)
		}
	}
	var assignments []string
	for _, name := range shape.Columns {
		if sqltext.IndexName(keys, name) < 0 {
			assignments = append(assignments, sqltext.QuoteName(name)+" = excluded."+sqltext.QuoteName(name))
		}
	}
	shape.Keys, shape.Action, shape.Conflict = keys, sqltext.Ignore, "ON CONFLICT ("+sqltext.QuoteNames(keys)+") DO NOTHING"
	if assignments != nil {
		shape.Action = sqltext.Overwrite
		shape.Conflict = strings.TrimSuffix(shape.Conflict, "NOTHING") + "UPDATE SET " + strings.Join(assignments, ", ")
	}
	return nil
}
