package js

import (
	"reflect"

	"github.com/dop251/goja/ast"
)

// usage is what the code does with the names that it is given.
type usage struct {
	names  map[string]bool
	awaits bool
	// queuesJobs is set if the code shows signs of promises.
	queuesJobs bool
	usesNode   bool
	callsDone  bool // it has a node.done() with no argument
	// keepsNode is set if node.send or node.done may be called after the code
	// has returned, so each message needs a node object of its own.
	keepsNode bool
}

func analyse(function *ast.FunctionLiteral) usage {
	u := usage{names: map[string]bool{}}
	replies := false
	var visit func(root ast.Node, nested bool)
	visit = func(root ast.Node, nested bool) {
		Walk(root, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral:
				if n != root {
					u.queuesJobs = u.queuesJobs || isAsync(n)
					visit(n, true)
					return false
				}
			case *ast.AwaitExpression:
				u.awaits = u.awaits || !nested
			case *ast.ForOfStatement:
				u.awaits = u.awaits || n.Await && !nested
			case *ast.CallExpression:
				member := nodeMember(n.Callee)
				u.callsDone = u.callsDone || member == "done" && len(n.ArgumentList) == 0
				if (member == "send" || member == "done") && !nested {
					replies = true
					for _, argument := range n.ArgumentList {
						visit(&ast.ExpressionStatement{Expression: argument}, false)
					}
					return false
				}
			case *ast.DotExpression:
				member := nodeMember(n)
				u.usesNode = u.usesNode || member != ""
				return member == "" || member == "send" || member == "done"
			case *ast.PropertyShort:
				u.names[n.Name.Name.String()] = true
			case *ast.Identifier:
				u.names[n.Name.String()] = true
			}
			return true
		})
	}
	visit(function.Body, false)
	u.keepsNode = u.names["node"] || u.names["eval"] || u.names["arguments"] || replies && u.awaits
	u.usesNode = u.usesNode || u.keepsNode || replies
	u.queuesJobs = u.queuesJobs || u.awaits || u.names["Promise"]
	return u
}

func isAsync(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.FunctionLiteral:
		return n.Async
	case *ast.ArrowFunctionLiteral:
		return n.Async
	}
	return false
}

// nodeMember returns x for the expression node.x.
func nodeMember(e ast.Expression) string {
	if dot, ok := e.(*ast.DotExpression); ok {
		if left, ok := dot.Left.(*ast.Identifier); ok && left.Name == "node" {
			return dot.Identifier.Name.String()
		}
	}
	return ""
}

// Walk calls visit for root and, where it returns true, for what lies within.
func Walk(root ast.Node, visit func(ast.Node) bool) {
	walk(reflect.ValueOf(root), reflect.Value{}, func(n ast.Node, _ reflect.Value) bool { return visit(n) })
}

// walk also tells visit the field or element that holds each node.
func walk(v, place reflect.Value, visit func(n ast.Node, place reflect.Value) bool) {
	switch v.Kind() {
	case reflect.Interface:
		walk(v.Elem(), v, visit)
	case reflect.Pointer:
		if n, ok := v.Interface().(ast.Node); ok && !v.IsNil() && visit(n, place) {
			walk(v.Elem(), v, visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			// A declaration list repeats nodes of the body.
			if field := v.Field(i); field.CanInterface() && field.Type() != reflect.TypeFor[[]*ast.VariableDeclaration]() {
				walk(field, field, visit)
			}
		}
	}
}
