package js

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
)

// Program is parsed code; see [Options.Rewrite].
type Program = ast.Program

// prologue shares the user's first line, so that line numbers need no
// correction. Its empty statement keeps "use strict" from being a directive,
// as in Node-RED.
const prologue = "(async function(msg,node){;"

// unit is one compiled piece of a script: its body, or its start or stop code.
type unit struct {
	name, code string
	run        goja.Callable
	usage
}

// usage is what the code does with the names that it is given.
type usage struct {
	names     map[string]bool
	awaits    bool
	usesNode  bool
	callsDone bool // it has a node.done() with no argument
	// keepsNode is set if node.send or node.done may be called after the code
	// has returned, so each message needs a node object of its own.
	keepsNode bool
}

// compile returns nil for blank code.
func (s *Script) compile(section, code string, rewrite func(*Program)) (*unit, error) {
	if strings.TrimSpace(code) == "" {
		return nil, nil
	}
	info := s.host.Info()
	u := &unit{name: "Function node" + section + ":" + info.ID, code: code}
	if info.Name != "" {
		u.name += " [" + info.Name + "]"
	}
	function, source, err := parse(u.name, code)
	if err == nil {
		if rewrite != nil {
			program := &Program{Body: function.Body.List[1:], DeclarationList: function.DeclarationList, File: source}
			rewrite(program)
			function.Body.List = append(function.Body.List[:1:1], program.Body...)
			function.DeclarationList = program.DeclarationList
		}
		u.usage = analyse(function)
		function.Async = u.awaits
		u.run, err = s.link(function, source, s.constants(u.names))
	}
	if err != nil {
		return nil, syntaxError(section, code, err)
	}
	return u, nil
}

func parse(name, code string) (*ast.FunctionLiteral, *file.File, error) {
	if err := checkNesting(code); err != nil {
		return nil, nil, err
	}
	program, err := parser.ParseFile(nil, name, prologue+code+"\n})", 0, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, nil, err
	}
	if statement, ok := program.Body[0].(*ast.ExpressionStatement); ok && len(program.Body) == 1 {
		if function, ok := statement.Expression.(*ast.FunctionLiteral); ok {
			return function, program.File, nil
		}
	}
	return nil, nil, errors.New("SyntaxError: Unexpected token }")
}

// maxNesting keeps the parser, which recurses, far from the end of Go's stack.
const maxNesting = 100_000

func checkNesting(code string) error {
	depth := 0
	for _, c := range []byte(code) {
		switch c {
		case '(', '[', '{':
			if depth++; depth > maxNesting {
				return fmt.Errorf("SyntaxError: brackets are nested more than %d deep", maxNesting)
			}
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return nil
}

var assignment = regexp.MustCompile(`([\w$]+)\s*(?:\|\||\?\?)?=[^=>]`)

// constants picks the globals that the code can hold as variables, which goja
// reads much faster: those that exist already and that no section assigns.
func (s *Script) constants(names map[string]bool) []string {
	names = maps.Clone(names)
	delete(names, "eval")
	for _, match := range assignment.FindAllStringSubmatch(s.options.allCode(), -1) {
		delete(names, match[1])
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return s.global.Get(name) == nil })
}

// link closes function over the script's global object, so that its free
// variables stay the script's own even when another node calls what it made.
func (s *Script) link(function *ast.FunctionLiteral, source *file.File, constants []string) (goja.Callable, error) {
	wrapper, err := parser.ParseFile(nil, "", "(function(){with(this)return function("+strings.Join(constants, ",")+"){return 0}})", 0)
	if err != nil {
		return nil, err
	}
	Walk(wrapper, func(n ast.Node) bool {
		if innermost, ok := n.(*ast.ReturnStatement); ok {
			if _, ok := innermost.Argument.(*ast.NumberLiteral); ok {
				innermost.Argument = function
				return false
			}
		}
		return true
	})
	wrapper.File = source
	program, err := goja.CompileAST(wrapper, false)
	if err != nil {
		return nil, err
	}
	values := make([]goja.Value, len(constants))
	for i, name := range constants {
		values[i] = s.global.Get(name)
	}
	var run goja.Callable
	err = s.runtime.try(func() error {
		scoped := s.kit.Apply(s.kit.Must(s.runtime.vm.RunProgram(program)), s.global)
		run, _ = goja.AssertFunction(s.kit.Apply(scoped, s.global, values...))
		return nil
	})
	return run, err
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
	return u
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
func Walk(root ast.Node, visit func(ast.Node) bool) { walk(reflect.ValueOf(root), visit) }

func walk(v reflect.Value, visit func(ast.Node) bool) {
	switch v.Kind() {
	case reflect.Interface:
		walk(v.Elem(), visit)
	case reflect.Pointer:
		if n, ok := v.Interface().(ast.Node); ok && !v.IsNil() && visit(n) {
			walk(v.Elem(), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			// A declaration list repeats nodes of the body.
			if field := v.Type().Field(i); field.IsExported() && field.Name != "DeclarationList" {
				walk(v.Field(i), visit)
			}
		}
	}
}

func userPosition(p file.Position) (line, column int) {
	if p.Line == 1 {
		p.Column = max(p.Column-len(prologue), 1)
	}
	return p.Line, p.Column
}

// textAt returns a line from the word at a column on.
func (u *unit) textAt(line, column int) string {
	for text := range strings.Lines(u.code) {
		if line--; line == 0 {
			at := min(max(column-1, 0), len(text))
			return text[len(strings.TrimRightFunc(text[:at], unicode.IsLetter)):]
		}
	}
	return ""
}

func syntaxError(section, code string, err error) error {
	var text string
	var at file.Position
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		text, at = list[0].Message, list[0].File.Position(list[0].Offset)
	} else if failure, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && failure.File != nil {
		text, at = failure.Message, failure.File.Position(failure.Offset)
	} else {
		return err
	}
	if section != "" {
		section = strings.TrimSpace(section) + ": "
	}
	line, column := userPosition(at)
	if last := strings.Count(code, "\n") + 1; line > last {
		return fmt.Errorf("SyntaxError: Unexpected end of input (%sline %d)", section, last)
	}
	return fmt.Errorf("SyntaxError: %s (%sline %d, col %d)", text, section, line, column)
}
