// Package jsonata evaluates JSONata 2.2 expressions directly on message values.
// An expression is parsed and compiled to closures once. Like the values it
// reads, it belongs to one realm and to the loop that runs it.
package jsonata

import (
	"cmp"
	"strings"
	"time"

	"duckflow/runtime/message"
)

// Options is what an expression can reach.
type Options struct {
	Realm *message.Realm
	// Now is the clock of $now and $millis.
	Now func() time.Time
	// Functions are added to the built-in ones, by name without the "$".
	Functions map[string]Function
	// Stopped, if set, is asked now and then; an error ends the evaluation.
	Stopped func() error
	// Timeout and MaxDepth replace [DefaultTimeout] and [DefaultMaxDepth].
	Timeout  time.Duration
	MaxDepth int
}

// Function is a function that the host adds to the language.
type Function struct {
	// Arity is the least number of arguments that Call gets; undefined fills in.
	Arity int
	Call  func(args []message.Value) (message.Value, error)
}

// Binding gives a value to a variable; Name has no "$".
type Binding struct {
	Name  string
	Value message.Value
}

// Expression is a compiled expression.
type Expression struct {
	options Options
	body    evaluator
}

// Compile parses source. A mistake in it is reported as an [*Error].
func Compile(source string, options Options) (_ *Expression, err error) {
	defer catch(&err)
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.MaxDepth = cmp.Or(options.MaxDepth, DefaultMaxDepth)
	e := &Expression{options: options}
	e.body = compileSource(source, &e.options)
	return e, nil
}

// Evaluate runs the expression on input. The result may be part of the input
// or of a binding, not a copy.
func (e *Expression) Evaluate(input message.Value, bindings ...Binding) (result message.Value, err error) {
	result = message.Undefined
	defer catch(&err)
	r := &run{Options: &e.options, root: adopt(input)}
	r.stack = r.firstArguments[:0]
	for _, b := range bindings {
		r.globals.bind(b.Name, adopt(b.Value))
	}
	result = r.export(e.body(r, asContext(r.root), &r.globals))
	r.finished = true
	return result, nil
}

// run is the state of one evaluation.
type run struct {
	*Options
	guard
	root    value // $$
	globals frame
	// stack holds the arguments of the calls in progress.
	stack          []value
	firstArguments [6]value
	tail           tailCall
	instant        *time.Time
	// exported finds the functions that were stored in objects again.
	exported map[*message.Object]*function
	finished bool
	// lastText and lastJoined are the latest results of & and $append, with room
	// to spare, so that adding to a result in a loop does not take quadratic time.
	lastText   strings.Builder
	lastJoined *list
}

// now is the same throughout an evaluation.
func (r *run) now() time.Time {
	if r.instant == nil {
		r.instant = new(r.Now())
	}
	return *r.instant
}

// frame holds the variables of a block or a function call.
type frame struct {
	parent    *frame
	variables []variable
}

type variable struct {
	name  string
	value value
}

// newFrame makes a frame and room for its first variables in one allocation.
func newFrame(parent *frame) *frame {
	f := &struct {
		frame
		room [2]variable
	}{}
	f.parent, f.variables = parent, f.room[:0]
	return &f.frame
}

func (f *frame) bind(name string, v value) { f.variables = withVariable(f.variables, name, v) }

func withVariable(variables []variable, name string, v value) []variable {
	for i := range variables {
		if variables[i].name == name {
			variables[i].value = v
			return variables
		}
	}
	return append(variables, variable{name, v})
}

func (f *frame) find(name string) (value, bool) {
	for ; f != nil; f = f.parent {
		for i := range f.variables {
			if f.variables[i].name == name {
				return f.variables[i].value, true
			}
		}
	}
	return nil, false
}
