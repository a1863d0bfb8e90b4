package sqltext

import (
	"slices"
	"strconv"
	"strings"

	"duckflow/data/value"
)

// Action is what a [Shape] does to its table.
type Action uint8

// The actions.
const (
	Insert    Action = iota
	Ignore           // an insert that skips a row whose key exists
	Overwrite        // an insert that replaces columns with the new row's
	Combine          // an insert whose DO UPDATE depends on the old row
	Update           // SET column = literal, … WHERE column = literal AND …
	Delete           // WHERE column = literal AND …
)

// Upsert reports whether the action is an insert that minds existing keys.
func (a Action) Upsert() bool { return a == Ignore || a == Overwrite || a == Combine }

// Shape is a plain write without its literals. Statements of one shape can be
// run as one.
type Shape struct {
	Action Action
	Table  Name
	// Columns has the column of each cell; nil for an INSERT with no list.
	Columns []string
	Cells   []Cell
	// Keys is the target of ON CONFLICT, or the last Columns, which WHERE compares.
	Keys []string
	// Lead is the words before the table's name, Conflict the ON CONFLICT
	// clause, and Returning the list after RETURNING.
	Lead, Conflict, Returning string
}

// Cell is how a literal is used.
type Cell struct {
	// Cast is a type that the literal is cast to first.
	Cast string
	// Call, such as now(), stands in place of a literal.
	Call string
}

// Statement returns the INSERT of this shape for the given rows.
func (s *Shape) Statement(cells []value.Value) string {
	b := []byte(s.Lead + " " + s.Table.String())
	if s.Columns != nil {
		b = append(b, " ("+QuoteNames(s.Columns)+")"...)
	}
	b = append(b, " VALUES ("...)
	for i, v := range cells {
		if i > 0 && i%len(s.Cells) == 0 {
			b = append(b, "), ("...)
		} else if i > 0 {
			b = append(b, ", "...)
		}
		switch cell := s.Cells[i%len(s.Cells)]; {
		case cell.Call != "":
			b = append(b, cell.Call...)
		case cell.Cast != "":
			b = append(AppendLiteral(append(b, "CAST("...), v), " AS "+cell.Cast+")"...)
		default:
			b = AppendLiteral(b, v)
		}
	}
	b = append(b, ") "+s.Conflict...)
	if s.Returning != "" {
		b = append(b, "\nRETURNING "+s.Returning...)
	}
	return string(b)
}

// maxShapes bounds a parser's memory when no two statements are alike.
const maxShapes = 256

// Parser recognises plain writes, and gives those that are alike the same *Shape.
type Parser struct {
	heads  map[string]*Shape
	shapes map[shapeKey][]*Shape
	last   string // the latest INSERT, up to its first row
	cells  []Cell
}

type shapeKey struct{ head, tail string }

// Parse reads the first statement of script. If that is a plain write it
// appends the literals to into, row by row, and returns the text after it.
// Placeholders become values of kind Param, each ? with its number.
func (p *Parser) Parse(script string, into []value.Value) (shape *Shape, literals []value.Value, rest string) {
	if p.shapes == nil || len(p.shapes) > maxShapes || len(p.heads) > maxShapes {
		*p = Parser{heads: map[string]*Shape{}, shapes: map[shapeKey][]*Shape{}}
	}
	var l Lexer
	if p.last != "" && strings.HasPrefix(script, p.last) {
		l = lexFrom(script, len(p.last))
		shape, literals = p.insert(&l, p.last, into)
	} else if l = Lex(script); l.Is("INSERT") {
		if head := p.insertHead(&l); head != "" {
			shape, literals = p.insert(&l, head, into)
		}
	} else {
		shape, literals = p.keyedWrite(&l, into)
	}
	if shape == nil || l.Kind != End && !l.Is(";") || strings.IndexByte(script[:l.Start], 0) >= 0 || !numberParams(literals[len(into):]) {
		return nil, into, script
	}
	for l.Take(";") {
	}
	return shape, literals, script[l.Start:]
}

// intern returns the known shape with this text and these cells, or builds it.
func (p *Parser) intern(key shapeKey, build func() *Shape) *Shape {
	for _, shape := range p.shapes[key] {
		if slices.Equal(shape.Cells, p.cells) {
			return shape
		}
	}
	shape := build()
	if shape != nil && len(p.shapes[key]) < maxShapes {
		shape.Cells = slices.Clone(p.cells)
		p.shapes[key] = append(p.shapes[key], shape)
		return shape
	}
	return nil
}

// numberParams numbers each ?, and reports false if they mix with other placeholders.
func numberParams(literals []value.Value) bool {
	var anonymous, others int
	for i := range literals {
		if v := &literals[i]; v.Kind == value.Param && v.Text == "" {
			anonymous++
			v.Text = strconv.Itoa(anonymous)
		} else if v.Kind == value.Param {
			others++
		}
	}
	return anonymous == 0 || others == 0
}

// cell moves past one literal, with a cast in any of its three spellings, or a call.
func (l *Lexer) cell() (cell Cell, v value.Value, ok bool) {
	switch {
	case l.Kind != Word || l.IsAny("NULL", "TRUE", "FALSE", "DEFAULT"):
		negative := l.Is("-") // :: binds tighter than a minus.
		if v, ok = l.literal(); ok && l.Take("::") {
			cell.Cast = l.typeName()
			ok = cell.Cast != "" && !negative
		}
	case l.Take("CAST", "("):
		if v, ok = l.literal(); ok && l.Take("AS") {
			cell.Cast = l.typeName()
		}
		ok = cell.Cast != "" && l.Take(")")
	case l.IsAny("DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "UUID"):
		cell.Cast = l.typeName()
		v, ok = value.OfString(l.Unquoted()), l.Kind == String
		l.Next()
	default:
		cell.Call = l.call()
		ok = cell.Call != ""
	}
	return cell, v, ok && (cell.Cast == "" || v.Kind != value.Default)
}

func (l *Lexer) typeName() string {
	start, end := l.Start, l.End()
	if !l.IsAny("DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "UUID", "JSON", "BLOB", "BOOLEAN", "VARCHAR", "TEXT",
		"TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT", "HUGEINT", "UBIGINT", "FLOAT", "REAL", "DOUBLE") {
		return ""
	}
	l.Next()
	return l.sql[start:end]
}

// call moves past a function that reads no table and is evaluated for each row.
func (l *Lexer) call() string {
	start, end := l.Start, l.End()
	switch {
	case l.IsAny("current_timestamp", "current_date"):
		l.Next()
		return l.sql[start:end]
	case l.IsAny("now", "today", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "random", "nextval"):
		if l.Next(); !l.Take("(") {
			return ""
		}
		if l.Kind == String {
			l.Next()
		}
		if end = l.End(); l.Take(")") {
			return l.sql[start:end]
		}
	}
	return ""
}
