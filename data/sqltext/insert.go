package sqltext

import (
	"strings"

	"duckflow/data/value"
)

// InsertTarget returns the table of any INSERT, or nil.
func InsertTarget(statement string) Name {
	l := Lex(statement)
	if l.Take("INSERT", "INTO") || l.Take("INSERT", "OR", "IGNORE", "INTO") || l.Take("INSERT", "OR", "REPLACE", "INTO") {
		return l.Name()
	}
	return nil
}

// insertHead moves past INSERT … VALUES ( and returns that text.
func (p *Parser) insertHead(l *Lexer) string {
	head := &Shape{}
	switch {
	case l.Take("INSERT", "INTO"):
		head.Lead = "INSERT INTO"
	case l.Take("INSERT", "OR", "IGNORE", "INTO"):
		head.Lead, head.Action = "INSERT OR IGNORE INTO", Ignore
	case l.Take("INSERT", "OR", "REPLACE", "INTO"):
		head.Lead, head.Action = "INSERT OR REPLACE INTO", Overwrite
	default:
		return ""
	}
	head.Table, head.Columns = l.Name(), l.NameList()
	if head.Table == nil || !l.Take("VALUES") || !l.Is("(") {
		return ""
	}
	p.last = l.sql[:l.End()]
	p.heads[p.last] = head
	l.Next()
	return p.last
}

// insert reads on from the first literal.
func (p *Parser) insert(l *Lexer, head string, literals []value.Value) (*Shape, []value.Value) {
	p.cells = p.cells[:0]
	rows := 0
	for more := true; more; more = l.Take(",", "(") {
		width := 0
		for more := true; more; more = l.Take(",") {
			cell, v, ok := l.cell()
			if rows == 0 {
				p.cells = append(p.cells, cell)
			}
			if !ok || width >= len(p.cells) || p.cells[width] != cell {
				return nil, nil
			}
			literals, width = append(literals, v), width+1
		}
		if rows++; width != len(p.cells) || !l.Take(")") {
			return nil, nil
		}
	}
	start, end := l.Start, l.Start
	for ; l.Kind != End && !l.Is(";"); l.Next() {
		end = l.End()
	}
	tail := l.sql[start:end]
	shape := p.intern(shapeKey{head, tail}, func() *Shape { return withTail(*p.heads[head], tail) })
	if shape != nil && shape.Action.Upsert() && rows > 1 {
		return nil, nil // Within one statement the first of two equal keys wins, not the last.
	}
	return shape, literals
}

// withTail adds ON CONFLICT and RETURNING to a shape, or returns nil if they
// could see anything but the row in hand.
func withTail(shape Shape, tail string) *Shape {
	conflict := tail
	for l := Lex(tail); l.Kind != End; l.Next() {
		switch {
		case l.Kind == Placeholder || l.Kind == Unclosed || l.IsAny("SELECT", "FROM", "nextval", "currval", "rowid"):
			return nil
		case l.Is("RETURNING"):
			conflict, shape.Returning = tail[:l.Start], tail[l.End():]
			if strings.TrimSpace(shape.Returning) == "" {
				return nil
			}
		}
	}
	l := Lex(conflict)
	if l.Kind == End {
		return &shape
	}
	if shape.Action != Insert || !l.Take("ON", "CONFLICT") {
		return nil
	}
	shape.Conflict, shape.Keys = conflict, l.NameList()
	switch {
	case l.Take("DO", "NOTHING") && l.Kind == End:
		shape.Action = Ignore
	case !l.Take("DO", "UPDATE", "SET"):
		return nil
	case onlyCopiesExcluded(l):
		shape.Action = Overwrite
	default:
		shape.Action = Combine
	}
	return &shape
}

// onlyCopiesExcluded reports whether all that follows is `c = excluded.c, …`.
func onlyCopiesExcluded(l Lexer) bool {
	for more := true; more; more = l.Take(",") {
		column := l.Name()
		if len(column) != 1 || !l.Take("=", "excluded", ".") || !l.IsName() || Fold(l.Unquoted()) != Fold(column[0]) {
			return false
		}
		l.Next()
	}
	return l.Kind == End
}

// Assigned returns the columns that the shape's DO UPDATE sets, and false if
// it cannot tell.
func (s *Shape) Assigned() (columns []string, ok bool) {
	depth := 0
	for l := Lex(s.Conflict); l.Kind != End && (depth > 0 || !l.Is("WHERE")); l.Next() {
		if depth += l.Nesting(); depth == 0 && l.IsAny("SET", ",") {
			next := l
			if next.Next(); !next.IsName() {
				return nil, false
			}
			columns = append(columns, next.Unquoted())
		}
	}
	return columns, true
}
