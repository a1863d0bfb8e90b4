package js

import "github.com/dop251/goja/ast"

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

// habits are what any section of a script does.
type habits struct {
	assigned map[string]bool // variables, and properties, which may be the global object's
	// usesSymbols is set if the code may give an object a symbol for a key, which
	// goja lets no row have, or a proxy, through which nothing would turn a row plain.
	usesSymbols bool
}

func (h *habits) note(nodes []placed) {
	for _, n := range nodes {
		switch n := n.Node.(type) {
		case *ast.AssignExpression:
			if h.assigned == nil {
				h.assigned = map[string]bool{}
			}
			h.assigned[lastName(n.Left)] = true
		case *ast.Identifier:
			h.usesSymbols = h.usesSymbols || n.Name == "Symbol" || n.Name == "Proxy"
		case *ast.DotExpression:
			switch owner := lastName(n.Left); n.Identifier.Name {
			case "getOwnPropertySymbols":
				h.usesSymbols = true
			case "Symbol", "Proxy":
				h.usesSymbols = h.usesSymbols || owner == "globalThis"
			case "custom":
				h.usesSymbols = h.usesSymbols || owner == "inspect" || owner == "promisify"
			}
		}
	}
}

// lastName returns x for the expressions x and o.x.
func lastName(e ast.Expression) string {
	switch e := e.(type) {
	case *ast.Identifier:
		return e.Name.String()
	case *ast.DotExpression:
		return e.Identifier.Name.String()
	}
	return ""
}
