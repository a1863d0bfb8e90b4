package js

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// receiverName is a variable that holds an object while its method is looked up.
const receiverName = "last receiver"

// lowerOptionalSpreads rewrites o?.f(...xs) as (r = o)?.f.apply(r, [...xs]).
// When a ?. skips a call that spreads, goja leaves a stray value on its stack.
func (d draft) lowerOptionalSpreads() {
	spreads := func(e ast.Expression) bool { _, ok := e.(*ast.SpreadElement); return ok }
	declared := false
	for _, n := range d.nodes {
		call, ok := n.Node.(*ast.CallExpression)
		if !ok || !slices.ContainsFunc(call.ArgumentList, spreads) || !inOptionalChain(call.Callee) {
			continue
		}
		at := call.LeftParenthesis
		var this ast.Expression = &ast.Identifier{Name: "undefined", Idx: at}
		if owner := ownerOf(call.Callee); owner != nil {
			if _, super := (*owner).(*ast.SuperExpression); super {
				this = &ast.ThisExpression{Idx: at}
			} else {
				this, declared = &ast.Identifier{Name: receiverName, Idx: at}, true
				*owner = &ast.AssignExpression{Operator: token.ASSIGN, Left: this, Right: *owner}
			}
		}
		call.Callee = &ast.DotExpression{Left: call.Callee, Identifier: ast.Identifier{Name: "apply", Idx: at}}
		call.ArgumentList = []ast.Expression{this, &ast.ArrayLiteral{LeftBracket: at, Value: call.ArgumentList, RightBracket: at}}
	}
	if declared {
		d.declare(receiverName)
	}
}

// ownerOf returns the place of o in o.f, o[f] and o.#f, with or without a ?. on either side of f.
func ownerOf(callee ast.Expression) (owner *ast.Expression) {
	switch e := callee.(type) {
	case *ast.Optional:
		return ownerOf(e.Expression)
	case *ast.DotExpression:
		owner = &e.Left
	case *ast.PrivateDotExpression:
		owner = &e.Left
	case *ast.BracketExpression:
		owner = &e.Left
	default:
		return nil
	}
	if optional, ok := (*owner).(*ast.Optional); ok {
		return &optional.Expression
	}
	return owner
}

// inOptionalChain reports whether e may end early at a ?. and skip what follows it.
func inOptionalChain(e ast.Expression) bool {
	switch e := e.(type) {
	case *ast.Optional:
		return true
	case *ast.DotExpression:
		return inOptionalChain(e.Left)
	case *ast.PrivateDotExpression:
		return inOptionalChain(e.Left)
	case *ast.BracketExpression:
		return inOptionalChain(e.Left)
	case *ast.CallExpression:
		return inOptionalChain(e.Callee)
	}
	return false
}
