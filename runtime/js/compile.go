package js

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/unistring"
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
		function.Async = u.awaits || u.queuesJobs && s.options.InOrder
		guardLengths(function, u.names)
		s.chooseObjects(function, u.names)
		lowerAsyncGenerators(function)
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
	wrapper, err := parser.ParseFile(nil, "", "(function(){with(this)return function(){return 0}})", 0)
	if err != nil {
		return nil, err
	}
	Walk(wrapper, func(n ast.Node) bool {
		returned, _ := n.(*ast.ReturnStatement)
		if returned == nil {
			return true
		}
		inner := returned.Argument.(*ast.FunctionLiteral)
		for _, name := range constants {
			parameter := &ast.Identifier{Name: unistring.NewFromString(name), Idx: inner.Idx0()}
			inner.ParameterList.List = append(inner.ParameterList.List, &ast.Binding{Target: parameter})
		}
		inner.Body.List[0].(*ast.ReturnStatement).Argument = function
		return false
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
