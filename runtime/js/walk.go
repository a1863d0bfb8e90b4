package js

import (
	"reflect"

	"github.com/dop251/goja/ast"
)

// Walk calls visit for root and, where it returns true, for what lies within.
func Walk(root ast.Node, visit func(ast.Node) bool) {
	walk(reflect.ValueOf(root), reflect.Value{}, func(n ast.Node, _ reflect.Value) bool { return visit(n) })
}

// placed is a node, and the field or element that holds it.
type placed struct {
	ast.Node
	place reflect.Value
}

// flatten lists root and all that lies within, so that many passes share one walk.
func flatten(root ast.Node, expected int) []placed {
	nodes := make([]placed, 0, min(expected, 1<<12))
	walk(reflect.ValueOf(root), reflect.Value{}, func(n ast.Node, place reflect.Value) bool {
		nodes = append(nodes, placed{n, place})
		return true
	})
	return nodes
}

// walk also tells visit the field or element that holds each node.
func walk(v, place reflect.Value, visit func(n ast.Node, place reflect.Value) bool) {
	switch v.Kind() {
	case reflect.Interface:
		walk(v.Elem(), v, visit)
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		switch n := v.Interface().(type) {
		case *ast.VariableDeclaration: // These repeat nodes of a function's body.
		case *ast.Identifier, *ast.NumberLiteral, *ast.StringLiteral:
			visit(n.(ast.Node), place)
		case ast.Node:
			if visit(n, place) {
				walk(v.Elem(), v, visit)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			item := v.Index(i)
			walk(item, item, visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				walk(field, field, visit)
			}
		}
	}
}
