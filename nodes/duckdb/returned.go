package duckdb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
)

// The functions that stand in for {a: 1}, and for {...row, a: 1}.
const (
	rowOfValues = "__rowOfValues"
	rowCopy     = "__rowCopy"
	rowWith     = "__rowWith"
)

// returnedRows makes rows of the object literals that proc returns. goja takes
// longer to fill and list a plain object than DuckDB does to store it.
type returnedRows struct {
	realm *message.Realm
	keys  []*message.Columns // of each literal
}

func (r *returnedRows) ofValues(args []message.Value) (message.Value, error) {
	return r.realm.NewRow(r.keys[args[0].ToInteger()], slices.Clone(args[1:])), nil
}

func (r *returnedRows) copy(args []message.Value) (message.Value, error) {
	return cells.Spread(r.realm, args[0]), nil
}

func (r *returnedRows) with(args []message.Value) (message.Value, error) {
	row, _ := message.AsRow(args[1].(*message.Object))
	for i, key := range r.keys[args[0].ToInteger()].Names() {
		row.Set(key, args[2+i])
	}
	return args[1], nil
}

// rewrite replaces the literals that a function returns, directly or by a variable of its own.
func (r *returnedRows) rewrite(function ast.Expression) {
	var returned []unistring.String
	var replace func(at *ast.Expression)
	replace = func(at *ast.Expression) {
		switch e := (*at).(type) {
		case *ast.ObjectLiteral:
			*at = r.replacement(e)
		case *ast.Identifier:
			returned = append(returned, e.Name)
		case *ast.ConditionalExpression:
			replace(&e.Consequent)
			replace(&e.Alternate)
		case *ast.BinaryExpression:
			if e.Operator == token.LOGICAL_AND {
				replace(&e.Right)
			}
		case *ast.ArrayLiteral:
			for i := range e.Value {
				replace(&e.Value[i])
			}
		}
	}
	for _, result := range resultsOf(function) {
		replace(result)
	}
	// A row takes no accessors, and has no prototype of its own.
	reflects := false
	var bindings []*ast.Binding
	js.Walk(function, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Binding:
			bindings = append(bindings, n)
		case *ast.DotExpression:
			name := n.Identifier.Name.String()
			reflects = reflects || strings.Contains(name, "efine") || strings.Contains(strings.ToLower(name), "proto")
		}
		return true
	})
	for _, b := range bindings {
		if literal, ok := b.Initializer.(*ast.ObjectLiteral); ok && !reflects && slices.Contains(returned, variableOf(b.Target)) {
			b.Initializer = r.replacement(literal)
		}
	}
}

// replacement returns the literal itself unless it has only plain keys, after one spread at most.
func (r *returnedRows) replacement(literal *ast.ObjectLiteral) ast.Expression {
	call := func(name unistring.String, args ...ast.Expression) ast.Expression {
		at := literal.LeftBrace
		return &ast.CallExpression{Callee: &ast.Identifier{Name: name, Idx: at}, ArgumentList: args, LeftParenthesis: at, RightParenthesis: literal.RightBrace}
	}
	number := int64(len(r.keys))
	maker, args := unistring.String(rowOfValues), []ast.Expression{&ast.NumberLiteral{Idx: literal.LeftBrace, Literal: strconv.FormatInt(number, 10), Value: number}}
	var keys []string
	for i, property := range literal.Value {
		if spread, ok := property.(*ast.SpreadElement); ok && i == 0 {
			maker, args = rowWith, append(args, call(rowCopy, spread.Expression))
			continue
		}
		key, value := plainProperty(property)
		// An object lists keys that are numbers first.
		if value == nil || key == "__proto__" || strings.Trim(key, "0123456789") == "" || slices.Contains(keys, key) {
			return literal
		}
		keys, args = append(keys, key), append(args, value)
	}
	r.keys = append(r.keys, message.NewColumns(keys))
	return call(maker, args...)
}

// plainProperty returns a nil value for a method, an accessor, a spread or a computed key.
func plainProperty(property ast.Property) (key string, value ast.Expression) {
	switch p := property.(type) {
	case *ast.PropertyShort:
		if p.Initializer == nil {
			return p.Name.Name.String(), &p.Name
		}
	case *ast.PropertyKeyed:
		if name, ok := p.Key.(*ast.StringLiteral); ok && p.Kind == ast.PropertyKindValue && !p.Computed {
			return name.Value.String(), p.Value
		}
	}
	return "", nil
}
