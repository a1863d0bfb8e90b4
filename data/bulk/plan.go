package bulk

import (
	"slices"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// plan is a shape matched with its table.
type plan struct {
	shape  *sqltext.Shape
	table  *database.Table
	action sqltext.Action
	// columns has the table's column for each cell, if the shape fits the table.
	columns []*database.Column
	// key is the cells that find the row, for anything but a plain insert.
	key []int
	// sequences counts the nextval calls that a row may make.
	sequences int
	// gathers is false if each statement must run by itself.
	gathers bool
}

func newPlan(shape *sqltext.Shape, table *database.Table) *plan {
	p := &plan{shape: shape, table: table, action: shape.Action}
	if table == nil || !p.matchColumns() {
		p.columns = nil
		return p
	}
	// A BIT or a UNION tells an INTEGER literal from the BIGINT that a lane has.
	if slices.ContainsFunc(p.columns, func(c *database.Column) bool { return c.Type.ID == duck.TypeBit || c.Type.ID == duck.TypeUnion }) {
		return p
	}
	for i := range table.Columns {
		if p.action != sqltext.Update && p.action != sqltext.Delete && sqltext.Mentions(table.Columns[i].Default, "nextval") &&
			(p.action == sqltext.Insert || p.cellOf(i) < 0) {
			p.sequences++
		}
	}
	for i, cell := range shape.Cells {
		if sqltext.Mentions(cell.Call, "nextval") && !sqltext.Mentions(p.columns[i].Default, "nextval") {
			p.sequences++
		}
	}
	switch {
	case p.action == sqltext.Insert:
		p.gathers = p.sequences <= 1 // Two could draw on one sequence, by turns.
	case p.action.Upsert():
		p.gathers = p.matchConflict()
	default:
		p.gathers = p.matchWhere()
	}
	return p
}

func (p *plan) matchColumns() bool {
	for i := range p.table.Columns {
		if p.shape.Columns == nil && !p.table.Columns[i].Generated {
			p.columns = append(p.columns, &p.table.Columns[i])
		}
	}
	for _, name := range p.shape.Columns {
		at := p.table.Index(name)
		if at < 0 || p.cellOf(at) >= 0 {
			return false
		}
		p.columns = append(p.columns, &p.table.Columns[at])
	}
	return len(p.columns) == len(p.shape.Cells) && !slices.ContainsFunc(p.columns, func(c *database.Column) bool {
		return c.Generated || c.Type == nil
	})
}

// cellOf returns the cell that fills the table's column number i, or -1.
func (p *plan) cellOf(i int) int { return slices.Index(p.columns, &p.table.Columns[i]) }

func (p *plan) matchConflict() bool {
	if len(p.table.Keys) != 1 || p.table.ComputedKey || p.table.Related || p.sequences > 0 {
		return false
	}
	for _, column := range p.table.Keys[0] {
		p.key = append(p.key, p.cellOf(column))
	}
	if p.action == sqltext.Overwrite && p.shape.Conflict == "" && len(p.key) == len(p.columns) {
		p.action = sqltext.Ignore // OR REPLACE with nothing to replace
	}
	assigned, known := p.shape.Assigned()
	if p.action == sqltext.Overwrite && p.shape.Conflict == "" {
		for cell, column := range p.columns {
			if !slices.Contains(p.key, cell) {
				assigned = append(assigned, column.Name)
			}
		}
	}
	return known && p.keyIsPlain() && p.checksIgnoreOldRow(assigned) && !slices.ContainsFunc(assigned, func(name string) bool {
		return slices.Contains(p.table.Keys[0], p.table.Index(name))
	})
}

func (p *plan) matchWhere() bool {
	assigned := len(p.columns) - len(p.shape.Keys)
	for cell := assigned; cell < len(p.columns); cell++ {
		if p.key = append(p.key, cell); p.shape.Cells[cell].Cast != "" {
			return false
		}
	}
	for _, column := range slices.Concat(p.table.Keys...) {
		if cell := p.cellOf(column); 0 <= cell && cell < assigned {
			return false // Whether a new key clashes depends on the order.
		}
	}
	return p.keyIsPlain() && p.checksIgnoreOldRow(p.shape.Columns[:assigned]) && !p.table.Related && !p.table.ComputedKey
}

// checksIgnoreOldRow reports whether the new values alone decide each CHECK
// that an update touches, so that a failing row can be told beforehand.
func (p *plan) checksIgnoreOldRow(assigned []string) bool {
	for _, check := range p.table.Checks {
		touched, old := false, p.action == sqltext.Combine
		for l := sqltext.Lex(check); l.Kind != sqltext.End; l.Next() {
			if l.IsName() && p.table.Index(l.Unquoted()) >= 0 {
				set := sqltext.IndexName(assigned, l.Unquoted()) >= 0
				touched, old = touched || set, old || !set
			}
		}
		if touched && old {
			return false
		}
	}
	return true
}

// keyIsPlain reports whether two keys are equal exactly when they print alike.
func (p *plan) keyIsPlain() bool {
	return !slices.ContainsFunc(p.key, func(cell int) bool {
		if cell < 0 || p.shape.Cells[cell].Call != "" {
			return true
		}
		c := p.columns[cell]
		return c.Collated || c.Type.Children != nil || c.Type.JSON ||
			slices.Contains([]duck.Type{duck.TypeFloat, duck.TypeDouble, duck.TypeInterval, duck.TypeTimeTZ}, c.Type.ID)
	})
}

func (p *plan) entangledWith(other *plan) bool {
	return slices.Equal(p.table.Name, other.table.Name) || p.table.Related && other.table.Related || p.sequences > 0 && other.sequences > 0
}

// adapt readies values that came from a message, and not from SQL text. It
// reports whether lanes can carry them all.
func (p *plan) adapt(cells []value.Value) (flat bool) {
	flat = true
	for i := range cells {
		v := &cells[i]
		if len(cells) == len(p.columns) && p.gathers && v.Kind != value.Time && p.columns[i].Type.Accepts(v) {
			continue
		}
		if (v.Nested != nil || !p.gathers) && p.columns != nil && p.shape.Cells[i%len(p.columns)].Cast == "" {
			if t := p.columns[i%len(p.columns)].Type; t.NeedsFit() {
				*v = t.Fit(*v)
			}
		}
		switch {
		case v.Kind == value.SQL, v.Nested != nil && v.NeedsSQL() && (p.columns == nil || p.columns[i%len(p.columns)].Type.Children != nil):
			flat = false
		case v.Nested != nil:
			*v = v.Flat()
		case (v.Kind == value.Float || v.Kind == value.String) && p.columns != nil && p.shape.Cells[i%len(p.columns)].Cast == "":
			*v = database.Adapt(*v, p.columns[i%len(p.columns)].Type.ID)
		}
	}
	return flat
}
