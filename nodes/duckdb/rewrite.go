package duckdb

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"duckflow/runtime/js"
)

// rewriter follows what msg.proc returns back through the code, and replaces
// the documented JSON.stringify idiom wherever it is part of that. Variables
// are matched by name, whatever their scope.
type rewriter struct {
	sources map[unistring.String][]ast.Expression // all that each variable is given
	seen    map[ast.Node]bool
}

// rewriteProc returns the line of proc's one return statement, or else of proc, or 0.
func rewriteProc(program *js.Program) (line int) {
	r := rewriter{map[unistring.String][]ast.Expression{}, map[ast.Node]bool{}}
	js.Walk(program, r.collect)
	for _, proc := range r.sources[procProperty] {
		at := ast.Node(proc)
		if results := resultsOf(proc); len(results) == 1 {
			at = *results[0]
		}
		line = program.File.Position(int(at.Idx0()) - 1).Line
		r.follow(proc)
	}
	return line
}

// procProperty stands for x.proc among the variables.
const procProperty = ".proc"

func variableOf(e ast.Node) unistring.String {
	switch e := e.(type) {
	case *ast.Identifier:
		return e.Name
	case *ast.DotExpression:
		return "." + e.Identifier.Name
	case *ast.BracketExpression:
		if key, ok := e.Member.(*ast.StringLiteral); ok {
			return "." + key.Value
		}
		return variableOf(e.Left)
	}
	return ""
}

func (r rewriter) collect(n ast.Node) bool {
	add := func(name unistring.String, sources ...ast.Expression) {
		if name != "" {
			r.sources[name] = append(r.sources[name], sources...)
		}
	}
	switch n := n.(type) {
	case *ast.Binding:
		if n.Initializer != nil {
			add(variableOf(n.Target), n.Initializer)
		}
	case *ast.AssignExpression:
		add(variableOf(n.Left), n.Right)
	case *ast.FunctionDeclaration:
		add(n.Function.Name.Name, n.Function)
	case *ast.PropertyKeyed:
		if key, ok := n.Key.(*ast.StringLiteral); ok && (key.Value == "proc" || resultsOf(n.Value) != nil) {
			add("."+key.Value, n.Value)
		}
	case *ast.PropertyShort:
		if n.Name.Name == "proc" {
			add(procProperty, &n.Name)
		}
	case *ast.CallExpression:
		if receiver, args := method(n, "push"); receiver != nil {
			add(variableOf(receiver), args...)
		}
	}
	return true
}

// resultsOf returns the places of the expressions that a function returns.
func resultsOf(function ast.Expression) (results []*ast.Expression) {
	var body ast.Node
	switch function := function.(type) {
	case *ast.FunctionLiteral:
		body = function.Body
	case *ast.ArrowFunctionLiteral:
		if concise, ok := function.Body.(*ast.ExpressionBody); ok {
			return []*ast.Expression{&concise.Expression}
		}
		body = function.Body
	default:
		return nil
	}
	js.Walk(body, func(n ast.Node) bool {
		if statement, ok := n.(*ast.ReturnStatement); ok && statement.Argument != nil {
			results = append(results, &statement.Argument)
		}
		_, isExpression := n.(ast.Expression)
		return !isExpression
	})
	return results
}

// follow visits the expressions whose text may end up in e.
func (r rewriter) follow(expressions ...ast.Expression) {
	for _, e := range expressions {
		if e == nil || r.seen[e] {
			continue
		}
		r.seen[e] = true
		r.follow(r.sources[variableOf(e)]...)
		for _, result := range resultsOf(e) {
			r.follow(*result)
		}
		switch e := e.(type) {
		case *ast.BinaryExpression:
			if e.Operator == token.PLUS || e.Operator == token.LOGICAL_OR || e.Operator == token.LOGICAL_AND || e.Operator == token.COALESCE {
				r.follow(e.Left, e.Right)
			}
		case *ast.ConditionalExpression:
			r.follow(e.Consequent, e.Alternate)
		case *ast.SequenceExpression:
			r.follow(e.Sequence[len(e.Sequence)-1])
		case *ast.AssignExpression:
			r.follow(e.Left)
		case *ast.AwaitExpression:
			r.follow(e.Argument)
		case *ast.SpreadElement:
			r.follow(e.Expression)
		case *ast.ArrayLiteral:
			r.follow(e.Value...)
		case *ast.TemplateLiteral:
			if e.Tag == nil { // sql`…` takes its values as values.
				r.follow(e.Expressions...)
			}
		case *ast.CallExpression:
			r.followCall(e)
		}
	}
}

func (r rewriter) followCall(call *ast.CallExpression) {
	if replaceIdiom(call) {
		return
	}
	if dot, ok := call.Callee.(*ast.DotExpression); ok {
		r.follow(dot.Left)
	}
	r.follow(call.Callee)
	r.follow(call.ArgumentList...)
}

// method returns x and the arguments of x.name(…).
func method(e ast.Expression, name unistring.String) (receiver ast.Expression, args []ast.Expression) {
	if call, ok := e.(*ast.CallExpression); ok {
		if dot, ok := call.Callee.(*ast.DotExpression); ok && dot.Identifier.Name == name {
			return dot.Left, call.ArgumentList
		}
	}
	return nil, nil
}

func replaceIdiom(call *ast.CallExpression) bool {
	sliced, args := method(call, "replaceAll")
	if sliced == nil {
		if sliced, args = method(call, "replace"); len(args) == 0 || isText(args[0], `"`) {
			return false
		}
	}
	if len(args) != 2 || !isText(args[0], `"`) && !matchesEveryQuote(args[0]) || !isText(args[1], "'") {
		return false
	}
	stringified, bounds := method(sliced, "slice")
	class, args := method(stringified, "stringify")
	if len(bounds) != 2 || !isOne(bounds[0]) || !isMinusOne(bounds[1]) || variableOf(class) != "JSON" || len(args) != 1 {
		return false
	}
	name := unistring.String(literalsOf)
	if class, object := method(args[0], "values"); variableOf(class) == "Object" && len(object) == 1 {
		name, args = literalsOfValues, object
	}
	call.Callee, call.ArgumentList = &ast.Identifier{Name: name, Idx: call.Idx0()}, args
	return true
}

func isText(e ast.Expression, text unistring.String) bool {
	if template, ok := e.(*ast.TemplateLiteral); ok && template.Tag == nil && len(template.Elements) == 1 {
		return template.Elements[0].Parsed == text
	}
	literal, ok := e.(*ast.StringLiteral)
	return ok && literal.Value == text
}

func matchesEveryQuote(e ast.Expression) bool {
	pattern, ok := e.(*ast.RegExpLiteral)
	return ok && (pattern.Pattern == `"` || pattern.Pattern == `\"` || pattern.Pattern == `["]`) && (pattern.Flags == "g" || pattern.Flags == "gm")
}

func isOne(e ast.Expression) bool {
	number, ok := e.(*ast.NumberLiteral)
	return ok && number.Literal == "1"
}

func isMinusOne(e ast.Expression) bool {
	negation, ok := e.(*ast.UnaryExpression)
	return ok && negation.Operator == token.MINUS && isOne(negation.Operand)
}
