package js

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// The globals that stand in for {a: 1} and {...o, a: 1}. Code cannot spell their names.
const (
	rowOfValues = "row of values"
	rowCopy     = "row copy"
	rowWith     = "row with"
	plainObject = "plain object"
)

// literals has a script's object literals make rows; see [message.Row].
type literals struct {
	columns []*message.Columns
	numbers map[string]int // in columns, by their joined names
}

// installLiterals gives the script those of its own makers that names has.
func (s *Script) installLiterals(names []string) {
	columnsOf := func(c native.Call) *message.Columns { return s.literals.columns[c.Arguments[0].ToInteger()] }
	if slices.Contains(names, rowOfValues) {
		message.SetHidden(s.global, rowOfValues, s.kit.VM().ToValue(func(c native.Call) goja.Value {
			return s.kit.NewRow(columnsOf(c), c.Arguments[1:])
		}))
	}
	if slices.Contains(names, rowWith) {
		message.SetHidden(s.global, rowWith, s.kit.VM().ToValue(func(c native.Call) goja.Value {
			for i, key := range columnsOf(c).Names() {
				message.Set(c.Arguments[1].(*goja.Object), key, c.Arguments[2+i])
			}
			return c.Arguments[1]
		}))
	}
}

func (r *Runtime) installRowHelpers() {
	var spread goja.Value
	r.kit.Method(r.kit.Global, rowCopy, func(c native.Call) goja.Value {
		if o, ok := c.Argument(0).(*goja.Object); ok {
			if _, isRow := message.AsRow(o); isRow {
				return r.kit.ShallowCopy(o)
			}
		}
		if spread == nil {
			spread = r.kit.Must(r.vm.RunString("o => ({...o})"))
		}
		return r.kit.Apply(spread, message.Undefined, c.Argument(0))
	})
	r.kit.Method(r.kit.Global, plainObject, func(c native.Call) goja.Value {
		message.MakePlain(c.Argument(0))
		return c.Argument(0)
	})
}

// chooseObjects rewrites a draft to make rows or, if it may use symbols, to make plain whatever might be given one.
func (s *Script) chooseObjects(d draft, usesSymbols bool) {
	call := func(name string, at ast.Node, args ...ast.Expression) ast.Expression {
		d.names[name] = true
		return callAt(at.Idx0(), &ast.Identifier{Name: unistring.String(name), Idx: at.Idx0()}, args...)
	}
	for _, n := range slices.Backward(d.nodes) { // inner literals first
		if target := plainTarget(n.Node, usesSymbols); target != nil {
			*target = call(plainObject, *target, *target)
		}
		literal, ok := n.Node.(*ast.ObjectLiteral)
		if !ok || usesSymbols || n.place.Kind() != reflect.Interface || n.place.Interface() != any(literal) {
			continue
		}
		spread, keys, values, ok := fieldsOf(literal)
		if !ok {
			continue
		}
		number := s.literals.number(keys)
		args := []ast.Expression{&ast.NumberLiteral{Idx: literal.LeftBrace, Literal: strconv.Itoa(number), Value: int64(number)}}
		maker := rowOfValues
		if spread != nil {
			maker, args = rowWith, append(args, call(rowCopy, literal, spread))
		}
		n.place.Set(reflect.ValueOf(call(maker, literal, append(args, values...)...)))
	}
}

// plainTarget returns the place of o in #x in o and, where symbols are used, in o[key] and new Proxy(o, …).
func plainTarget(n ast.Node, usesSymbols bool) *ast.Expression {
	switch n := n.(type) {
	case *ast.BinaryExpression:
		if _, private := n.Left.(*ast.PrivateIdentifier); private && n.Operator == token.IN {
			return &n.Right
		}
	case *ast.BracketExpression:
		if _, super := n.Left.(*ast.SuperExpression); usesSymbols && !super && !inOptionalChain(n.Left) {
			return &n.Left
		}
	case *ast.CallExpression:
		if usesSymbols && lastName(n.Callee) == "revocable" {
			return firstArgument(n.ArgumentList)
		}
	case *ast.NewExpression:
		if usesSymbols && lastName(n.Callee) == "Proxy" {
			return firstArgument(n.ArgumentList)
		}
	}
	return nil
}

func firstArgument(args []ast.Expression) *ast.Expression {
	if len(args) > 0 {
		if _, spreads := args[0].(*ast.SpreadElement); !spreads {
			return &args[0]
		}
	}
	return nil
}

// number gives each {} a key list of its own, since each goes on to get other keys.
func (l *literals) number(keys []string) int {
	joined := strconv.Itoa(len(keys)) + strings.Join(keys, string(utf8.RuneError))
	if number, known := l.numbers[joined]; known && len(keys) > 0 {
		return number
	}
	if l.numbers == nil {
		l.numbers = map[string]int{}
	}
	l.numbers[joined], l.columns = len(l.columns), append(l.columns, message.NewColumns(keys))
	return len(l.columns) - 1
}

// mostFields keeps look-up tables plain, and the search for a repeated key short.
const mostFields = 256

// fieldsOf reports false unless the literal has only field names and values, after one spread at most.
func fieldsOf(literal *ast.ObjectLiteral) (spread ast.Expression, keys []string, values []ast.Expression, ok bool) {
	for i, property := range literal.Value {
		if first, ok := property.(*ast.SpreadElement); ok && i == 0 {
			spread = first.Expression
			continue
		}
		key, value := field(property)
		if value == nil || i == mostFields || key == "__proto__" || !message.IsFieldName(key) ||
			strings.ContainsRune(key, utf8.RuneError) || slices.Contains(keys, key) {
			return nil, nil, nil, false
		}
		keys, values = append(keys, key), append(values, value)
	}
	return spread, keys, values, true
}

// field returns a nil value for an accessor, a spread, a computed key, or a function, which takes its name from the key.
func field(property ast.Property) (key string, value ast.Expression) {
	switch p := property.(type) {
	case *ast.PropertyShort:
		if p.Initializer == nil {
			return p.Name.Name.String(), &p.Name
		}
	case *ast.PropertyKeyed:
		switch p.Value.(type) {
		case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral:
			return "", nil
		}
		if name, ok := p.Key.(*ast.StringLiteral); ok && p.Kind == ast.PropertyKindValue && !p.Computed {
			return name.Value.String(), p.Value
		}
	}
	return "", nil
}
