package js

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/unistring"

	"duckflow/runtime/message"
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
	program    *goja.Program // until it is linked
	constants  []string
	run        goja.Callable
	usage
}

// draft is a unit's syntax tree, on its way to being compiled.
type draft struct {
	*unit
	section  string
	function *ast.FunctionLiteral
	source   *file.File
	nodes    []placed // of function as it was parsed, outermost first
}

// compiler returns a function that makes the script's units, and that may run off the loop.
func (s *Script) compiler() func() error {
	info, globals := s.host.Info(), s.runtime.globalNames()
	label := info.ID
	if info.Name != "" {
		label += " [" + info.Name + "]"
	}
	return func() error { return s.compile(label, globals) }
}

// compile takes the sections together, since what one does may bear on how the others are compiled.
func (s *Script) compile(label string, globals map[string]bool) error {
	var drafts []draft
	var whole habits
	for _, part := range []struct {
		into          **unit
		section, code string
		rewrite       func(*Program)
	}{{&s.body, "", s.options.Code, s.options.Rewrite}, {&s.initialize, " setup", s.options.Initialize, nil}, {&s.finalize, " cleanup", s.options.Finalize, nil}} {
		if strings.TrimSpace(part.code) == "" {
			continue
		}
		d, err := newDraft(label, part.section, part.code, part.rewrite)
		if err != nil {
			return syntaxError(part.section, part.code, err)
		}
		whole.note(d.nodes)
		*part.into, drafts = d.unit, append(drafts, d)
	}
	for _, d := range drafts {
		d.function.Async = d.awaits || d.queuesJobs && s.options.InOrder
		d.guardLengths()
		s.chooseObjects(d, whole.usesSymbols)
		d.lowerOptionalSpreads()
		d.lowerAsyncGenerators()
		var err error
		d.constants = s.constants(d.names, globals, whole.assigned)
		if d.program, err = d.enclosed(); err != nil {
			return syntaxError(d.section, d.code, err)
		}
		d.names = nil
	}
	return nil
}

func newDraft(label, section, code string, rewrite func(*Program)) (d draft, err error) {
	d = draft{unit: &unit{name: "Function node" + section + ":" + label, code: code}, section: section}
	if d.function, d.source, err = parse(d.name, code); err != nil {
		return d, err
	}
	if function := d.function; rewrite != nil {
		program := &Program{Body: function.Body.List[1:], DeclarationList: function.DeclarationList, File: d.source}
		rewrite(program)
		function.Body.List = append(function.Body.List[:1:1], program.Body...)
		function.DeclarationList = program.DeclarationList
	}
	d.nodes = flatten(d.function, len(code)/4)
	d.usage = analyse(d.function)
	return d, nil
}

// declare gives the unit a variable of ours.
func (d draft) declare(name unistring.String) {
	at := d.function.Idx0()
	variable := &ast.Binding{Target: &ast.Identifier{Name: name, Idx: at}}
	d.function.DeclarationList = append(d.function.DeclarationList, &ast.VariableDeclaration{Var: at, List: []*ast.Binding{variable}})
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

// constants picks the globals that the code can hold as variables, which goja
// reads much faster: those that exist already and that no section assigns.
func (s *Script) constants(names, globals, assigned map[string]bool) (found []string) {
	for name := range names {
		own := name == "globalThis" || name == rowOfValues || name == rowWith || s.options.Globals[name] != nil
		if name != "eval" && !assigned[name] && (own || globals[name]) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}

// enclosed compiles the function closed over the script's global object, so that its free
// variables stay the script's own even when another node calls what it made:
// (function () { with (this) return function (constants…) { return function } }).
func (d draft) enclosed() (*goja.Program, error) {
	at := d.function.Idx0()
	enclose := func(body ast.Statement, parameters []*ast.Binding) ast.Expression {
		return &ast.FunctionLiteral{
			Function: at, ParameterList: &ast.ParameterList{List: parameters},
			Body: &ast.BlockStatement{LeftBrace: at, List: []ast.Statement{body}, RightBrace: at},
		}
	}
	parameters := make([]*ast.Binding, len(d.constants))
	for i, name := range d.constants {
		parameters[i] = &ast.Binding{Target: &ast.Identifier{Name: unistring.NewFromString(name), Idx: at}}
	}
	inner := enclose(&ast.ReturnStatement{Return: at, Argument: d.function}, parameters)
	outer := enclose(&ast.WithStatement{With: at, Object: &ast.ThisExpression{Idx: at}, Body: &ast.ReturnStatement{Return: at, Argument: inner}}, nil)
	return goja.CompileAST(&Program{Body: []ast.Statement{&ast.ExpressionStatement{Expression: outer}}, File: d.source}, false)
}

// link makes a compiled unit, if there is one, ready to run.
func (s *Script) link(u *unit) error {
	if u == nil {
		return nil
	}
	s.installLiterals(u.constants)
	return s.runtime.try(func() error {
		values := make([]goja.Value, len(u.constants))
		for i, name := range u.constants {
			values[i] = message.Get(s.global, name)
		}
		scoped := s.kit.Apply(s.kit.Must(s.runtime.vm.RunProgram(u.program)), s.global)
		u.run, _ = goja.AssertFunction(s.kit.Apply(scoped, s.global, values...))
		u.program, u.constants = nil, nil
		return nil
	})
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
