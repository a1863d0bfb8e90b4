package sqltext

import (
	"strings"

	"duckflow/data/value"
)

// keyedWrite reads an UPDATE or DELETE that picks its rows by equality.
func (p *Parser) keyedWrite(l *Lexer, literals []value.Value) (*Shape, []value.Value) {
	shape := Shape{Action: Delete, Lead: "DELETE FROM"}
	if l.Take("UPDATE") {
		shape = Shape{Action: Update, Lead: "UPDATE"}
	} else if !l.Take("DELETE", "FROM") {
		return nil, nil
	}
	p.cells = p.cells[:0]
	pairs := func(keyword, separator string) bool {
		for more := l.Take(keyword); more && l.IsName(); {
			shape.Columns = append(shape.Columns, l.Unquoted())
			if l.Next(); !l.Take("=") {
				break
			}
			cell, v, ok := l.cell()
			if !ok || v.Kind == value.Default || Mentions(cell.Call, "nextval") {
				break
			}
			p.cells, literals = append(p.cells, cell), append(literals, v)
			if !l.Take(separator) {
				return true
			}
		}
		return false
	}
	if shape.Table = l.Name(); shape.Table == nil || shape.Action == Update && !pairs("SET", ",") {
		return nil, nil
	}
	assigned := len(shape.Columns)
	if !pairs("WHERE", "AND") {
		return nil, nil
	}
	shape.Keys = shape.Columns[assigned:]
	key := shapeKey{strings.Join(shape.Table, "\x00"), strings.Join(shape.Columns[:assigned], "\x00") + "\x00\x00" + strings.Join(shape.Keys, "\x00")}
	return p.intern(key, func() *Shape { kept := shape; return &kept }), literals
}
