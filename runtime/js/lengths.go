package js

import (
	"reflect"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"duckflow/runtime/js/globals"
)

// sumName is a variable that holds a sum while its type is checked.
const sumName = "last sum"

// guardLengths makes Array(n) check n, and + check the string that it makes;
// see [globals.ArrayLengthGuard].
func (d draft) guardLengths() {
	// consumed are the sums that only feed another operator, so cannot grow round after round.
	consumed, guarded := map[ast.Node]bool{}, false
	numbers := numberVariables(d.nodes)
	for _, n := range d.nodes {
		switch n := n.Node.(type) {
		case *ast.CallExpression:
			guardArrayLength(n.Callee, n.ArgumentList, consumed)
		case *ast.NewExpression:
			guardArrayLength(n.Callee, n.ArgumentList, consumed)
		case *ast.BracketExpression:
			consumed[n.Member] = true
		case *ast.BinaryExpression:
			if op := n.Operator; op != token.LOGICAL_AND && op != token.LOGICAL_OR && op != token.COALESCE {
				consumed[n.Left], consumed[n.Right] = true, true
			}
		}
		if sum, ok := n.Node.(ast.Expression); ok && n.place.CanSet() && !consumed[sum] && numbers.mayDouble(sum) {
			guarded = true
			n.place.Set(reflect.ValueOf(checkedSum(sum)))
		}
	}
	if guarded {
		d.names[globals.StringLengthGuard] = true
		d.declare(sumName)
	}
}

// guardArrayLength takes over the place of the argument, which no longer needs a check of its own.
func guardArrayLength(callee ast.Expression, args []ast.Expression, consumed map[ast.Node]bool) {
	if name, ok := callee.(*ast.Identifier); !ok || name.Name != "Array" || len(args) != 1 {
		return
	}
	if _, spreads := args[0].(*ast.SpreadElement); !spreads {
		at := args[0].Idx0()
		consumed[args[0]] = true
		args[0] = callAt(at, &ast.Identifier{Name: globals.ArrayLengthGuard, Idx: at}, args[0])
	}
}

// counters are the variables that start as a number. Their sums go unchecked,
// because the check would double the time of a tight loop.
type counters map[unistring.String]bool

func numberVariables(nodes []placed) counters {
	found := counters{}
	for _, n := range nodes {
		if binding, ok := n.Node.(*ast.Binding); ok {
			name, named := binding.Target.(*ast.Identifier)
			if _, numeric := binding.Initializer.(*ast.NumberLiteral); named && numeric {
				found[name.Name] = true
			}
		}
	}
	return found
}

// mayDouble reports whether e adds two values that could both be long strings.
func (c counters) mayDouble(e ast.Expression) bool {
	switch e := e.(type) {
	case *ast.AssignExpression:
		return e.Operator == token.PLUS && c.unbounded(e.Left) > 0 && c.unbounded(e.Right) > 0
	case *ast.BinaryExpression:
		return e.Operator == token.PLUS && c.unbounded(e) > 1
	}
	return false
}

// unbounded counts the terms of a sum that are neither literals nor plainly numbers.
func (c counters) unbounded(e ast.Expression) int {
	switch e := e.(type) {
	case *ast.NumberLiteral, *ast.StringLiteral, *ast.UnaryExpression:
		return 0
	case *ast.Identifier:
		if c[e.Name] {
			return 0
		}
	case *ast.BinaryExpression:
		switch e.Operator {
		case token.PLUS, token.LOGICAL_AND, token.LOGICAL_OR, token.COALESCE:
			return c.unbounded(e.Left) + c.unbounded(e.Right)
		}
		return 0
	case *ast.CallExpression:
		if method, ok := e.Callee.(*ast.DotExpression); ok {
			if owner, ok := method.Left.(*ast.Identifier); ok && owner.Name == "Math" {
				return 0
			}
		}
	}
	return 1
}

// checkedSum is `typeof (s = sum) === "string" ? guard(s) : s`, which spares numbers the call.
func checkedSum(sum ast.Expression) ast.Expression {
	at := sum.Idx0()
	variable := &ast.Identifier{Name: sumName, Idx: at}
	return &ast.ConditionalExpression{
		Test: &ast.BinaryExpression{
			Operator: token.STRICT_EQUAL, Comparison: true,
			Left:  &ast.UnaryExpression{Operator: token.TYPEOF, Idx: at, Operand: &ast.AssignExpression{Operator: token.ASSIGN, Left: variable, Right: sum}},
			Right: &ast.StringLiteral{Idx: at, Literal: `"string"`, Value: "string"},
		},
		Consequent: callAt(at, &ast.Identifier{Name: globals.StringLengthGuard, Idx: at}, variable),
		Alternate:  variable,
	}
}
