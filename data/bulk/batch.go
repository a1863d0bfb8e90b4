package bulk

import (
	"math"
	"regexp"
	"slices"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// entry is one statement of a batch.
type entry struct {
	ref, order int
	// text is the statement as it was given, or "" if it came as values.
	text     string
	from, to int32 // its rows
	item     int32 // its place among the records of its ref
}

func (e entry) statement(shape *sqltext.Shape, cells []value.Value) string {
	if e.text != "" {
		return e.text
	}
	return shape.Statement(cells)
}

// batch is statements of one shape that wait to be written.
type batch struct {
	*plan
	cells   []value.Value
	entries []entry
	written int // entries

	// Filled by survey.
	lanes []database.Lane
	risky []bool // for each lane, whether its cast may fail
	nulls []bool // for each cell of a row, whether any row has NULL there
	// keys has a text for each row's key, if the plan has one. Filled by check.
	keys []string
}

func (b *batch) rows() int32 { return int32(len(b.cells) / len(b.columns)) }

// add returns the bytes that it keeps.
func (b *batch) add(e entry, cells []value.Value) int {
	e.from = b.rows()
	b.cells = append(b.cells, cells...)
	e.to = b.rows()
	b.entries = append(b.entries, e)
	size := len(e.text) + 48 + 40*len(cells)
	if e.text == "" {
		for i := range cells {
			size += len(cells[i].Text)
		}
	}
	return size
}

func (b *batch) statementOf(e entry) string {
	return e.statement(b.shape, b.cells[int(e.from)*len(b.columns):int(e.to)*len(b.columns)])
}

// survey finds a lane for every kind of value in each column.
func (b *batch) survey() {
	width := len(b.columns)
	b.nulls = make([]bool, width)
	latest := slices.Repeat([]int{-1}, width)
	for row := b.cells; len(row) > 0; row = row[width:] {
		for cell, column := range b.columns {
			v, direct := &row[cell], b.shape.Cells[cell].Cast == ""
			if v.Kind == value.Null {
				b.nulls[cell] = true
				continue
			}
			accepted := direct && column.Type.Accepts(v)
			if v.Kind == value.Time && !accepted {
				*v = value.OfString(v.String())
			} else if accepted && column.Type.ID == duck.TypeDouble {
				toDouble(v)
			}
			lane, at := database.Lane{Column: cell, Kind: v.Kind, Scale: v.Scale}, latest[cell]
			if at < 0 || b.lanes[at] != lane {
				if at = slices.Index(b.lanes, lane); at < 0 {
					at, b.lanes, b.risky = len(b.lanes), append(b.lanes, lane), append(b.risky, false)
				}
				latest[cell] = at
			}
			if !accepted && v.Kind != value.Default {
				b.risky[at] = true
			}
		}
	}
}

// toDouble casts as DuckDB does, which saves a lane for each number of decimals.
func toDouble(v *value.Value) {
	if v.Kind == value.Int || v.Kind == value.Decimal && -1<<53 < v.Int && v.Int < 1<<53 {
		*v = value.OfFloat(float64(v.Int) / math.Pow10(int(v.Scale)))
	}
}

// feed shows the given rows to SQL.
func (b *batch) feed(rows []int32) *database.Feed {
	return &database.Feed{Cells: b.cells, Width: len(b.columns), Rows: rows, Lanes: b.lanes}
}

// cast is lane number i with its column's type.
func (b *batch) cast(i int) string {
	lane := b.lanes[i]
	expression, target := lane.Expression(i), b.columns[lane.Column].Type
	if first := b.shape.Cells[lane.Column].Cast; first != "" {
		expression = "CAST(" + expression + " AS " + first + ")"
	} else if lane.Kind == value.Time && target.ID == duck.TypeTimestampTZ {
		expression = "make_timestamptz(epoch_us(" + expression + "))" // whatever the session's zone
	}
	return "CAST(" + expression + " AS " + target.String() + ")"
}

// expression is a cell's value with its column's type. guard wraps each cast.
func (b *batch) expression(cell int, guard func(string) string) string {
	column := b.columns[cell]
	typed := func(sql string) string { return "CAST((" + sql + ") AS " + column.Type.String() + ")" }
	if call := b.shape.Cells[cell].Call; call != "" {
		return typed(call)
	}
	var casts []string
	defaults := ""
	for i, lane := range b.lanes {
		if lane.Column == cell && lane.Kind == value.Default {
			defaults = lane.Expression(i)
		} else if lane.Column == cell {
			casts = append(casts, guard(b.cast(i)))
		}
	}
	given := typed("NULL")
	if len(casts) == 1 {
		given = casts[0]
	} else if len(casts) > 1 {
		given = "coalesce(" + strings.Join(casts, ", ") + ")"
	}
	if defaults == "" || column.Default == "" {
		return given
	}
	return "CASE WHEN " + defaults + " IS NULL THEN " + given + " ELSE " + typed(column.Default) + " END"
}

var fixedArray = regexp.MustCompile(`\[\d+\]`)

// expressible reports false for a fixed-size array with several lanes, which
// DuckDB's coalesce and CASE cannot choose between.
func (b *batch) expressible() bool {
	for cell, column := range b.columns {
		if column.Type.Children != nil && fixedArray.MatchString(column.Type.String()) &&
			!strings.HasPrefix(b.expression(cell, unguarded), "CAST") {
			return false
		}
	}
	return true
}

func unguarded(cast string) string { return cast }

func span(from, to int32) []int32 {
	rows := make([]int32, to-from)
	for i := range rows {
		rows[i] = from + int32(i)
	}
	return rows
}
