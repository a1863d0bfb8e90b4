package js

import (
	_ "embed"
	"reflect"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/unistring"
)

//go:embed async_generator.js
var asyncGeneratorSource string

// Names with a space cannot clash with the user's.
const (
	asyncGeneratorName = "async generator"
	controlName        = "generator control"
)

func (r *Runtime) installAsyncGenerators() {
	r.kit.Lazy(r.kit.Global, asyncGeneratorName, func(*goja.Object) goja.Value {
		return r.kit.Must(r.vm.RunScript("async_generator.js", "("+asyncGeneratorSource+")"))
	})
}

// lowerAsyncGenerators rewrites `async function* f() { yield x }`, which goja
// parses but cannot compile, as
// `function f() { return asyncGenerator(async control => { await control.give(x) }) }`.
func (d draft) lowerAsyncGenerators() {
	for _, n := range d.nodes {
		if f, ok := n.Node.(*ast.FunctionLiteral); ok && f.Async && f.Generator {
			lowerYields(f.Body)
			at := f.Body.LeftBrace
			body := &ast.ArrowFunctionLiteral{
				Start: at, Async: true, Body: f.Body, DeclarationList: f.DeclarationList,
				ParameterList: &ast.ParameterList{List: []*ast.Binding{{Target: &ast.Identifier{Name: controlName, Idx: at}}}},
			}
			start := &ast.ReturnStatement{Return: at, Argument: callAt(at, &ast.Identifier{Name: asyncGeneratorName, Idx: at}, body)}
			f.Body = &ast.BlockStatement{LeftBrace: at, List: []ast.Statement{start}, RightBrace: f.Body.RightBrace}
			f.Async, f.Generator, f.DeclarationList = false, false, nil
		}
	}
}

func lowerYields(body ast.Node) {
	walk(reflect.ValueOf(body), reflect.Value{}, func(n ast.Node, place reflect.Value) bool {
		switch n := n.(type) {
		case *ast.FunctionLiteral:
			return false
		case *ast.YieldExpression:
			method := unistring.String("give")
			if n.Delegate {
				method = "giveAll"
			}
			if n.Argument == nil {
				n.Argument = &ast.Identifier{Name: "undefined", Idx: n.Yield}
			}
			call := controlCall(n.Yield, method, n.Argument)
			place.Set(reflect.ValueOf(&ast.AwaitExpression{Await: n.Yield, Argument: call}))
			lowerYields(call)
			return false
		case *ast.CatchStatement:
			if n.Parameter == nil {
				n.Parameter = &ast.Identifier{Name: "caught value", Idx: n.Catch}
			}
			if caught, ok := n.Parameter.(*ast.Identifier); ok {
				pass := &ast.ExpressionStatement{Expression: controlCall(n.Catch, "pass", caught)}
				n.Body.List = append([]ast.Statement{pass}, n.Body.List...)
			}
		}
		return true
	})
}

func controlCall(at file.Idx, method unistring.String, argument ast.Expression) ast.Expression {
	control := &ast.Identifier{Name: controlName, Idx: at}
	return callAt(at, &ast.DotExpression{Left: control, Identifier: ast.Identifier{Name: method, Idx: at}}, argument)
}

func callAt(at file.Idx, callee ast.Expression, args ...ast.Expression) ast.Expression {
	return &ast.CallExpression{Callee: callee, LeftParenthesis: at, ArgumentList: args, RightParenthesis: at}
}
