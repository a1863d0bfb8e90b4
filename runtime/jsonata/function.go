package jsonata

import (
	"slices"

	"duckflow/runtime/message"
)

// function is a lambda (body), a built-in (native) or JavaScript's (script).
type function struct {
	value
	name      string
	arity     int
	signature signature

	body       evaluator
	parameters []string
	context    value
	scope      *frame

	native func(call) value
	regex  *regex // set when native is a regular expression

	script *message.Object
}

// call is what a built-in is given. args lasts only as long as the call.
type call struct {
	*run
	args    []value
	context value
	scope   *frame
}

// tailCall is a call that a function's body leaves for [run.apply] to make, so
// that recursion in tail position takes no stack.
type tailCall struct {
	function *function
	args     []value
	scope    *frame
}

func (r *run) apply(f *function, args []value, context value, scope *frame) (result value) {
	r.enter()
	for base := len(r.stack); ; {
		if f = r.own(f); f.signature != nil {
			args = f.signature.bind(r, f, args, context)
		}
		switch {
		case f.body != nil:
			inner := newFrame(f.scope)
			for i, name := range f.parameters {
				inner.bind(name, argument(args, i))
			}
			result = f.body(r, f.context, inner)
		case f.native != nil:
			result = f.native(call{r, args, context, scope})
		default:
			result = adopt(must(r.Realm.Apply(f.script, r.export(context), r.exportAll(args))))
		}
		if r.tail.function == nil {
			r.stack = r.stack[:base]
			r.leave()
			return result
		}
		r.spend(1)
		r.stack = append(r.stack[:base], r.tail.args...)
		f, args, scope, r.tail = r.tail.function, r.stack[base:], r.tail.scope, tailCall{}
	}
}

// invoke calls a function that was passed as a value; it has no context.
func (r *run) invoke(f *function, args ...value) value {
	base := len(r.stack)
	r.stack = append(r.stack, args...)
	result := r.apply(f, r.stack[base:], message.Null, &r.globals)
	r.stack = r.stack[:base]
	return result
}

func argument(args []value, i int) value {
	if i < len(args) {
		return args[i]
	}
	return nil
}

// own returns the function behind f if f is one of ours, read back from an object.
func (r *run) own(f *function) *function {
	if f.script != nil && r.exported[f.script] != nil {
		return r.exported[f.script]
	}
	return f
}

func (r *run) arityOf(f *function) int {
	if f = r.own(f); f.script != nil {
		return message.Len(f.script)
	}
	return f.arity
}

func (r *run) exportFunction(f *function) *message.Object {
	if f.script != nil {
		return f.script
	}
	exported := r.Realm.NewCallable(func(_ message.Value, args []message.Value) (result message.Value, err error) {
		if r.finished {
			r.guard, r.finished = guard{}, false
			defer func() { r.finished = true }()
		}
		defer catch(&err)
		adopted := make([]value, len(args))
		for i, arg := range args {
			adopted[i] = adopt(arg)
		}
		return r.export(settle(r.invoke(f, adopted...))), nil
	})
	if r.exported == nil {
		r.exported = map[*message.Object]*function{}
	}
	r.exported[exported] = f
	return exported
}

func hostFunction(name string, added Function) *function {
	return &function{name: name, arity: added.Arity, native: func(c call) value {
		args := c.exportAll(c.args)
		for len(args) < added.Arity {
			args = append(args, message.Undefined)
		}
		return adopt(must(added.Call(args)))
	}}
}

func (c *compiler) lambda(n *node) evaluator {
	body := (&compiler{Options: c.Options}).compileAt(n.children[0], true)
	parameters, takes := n.parameters, n.signature
	return func(_ *run, context value, scope *frame) value {
		return &function{arity: len(parameters), signature: takes, body: body, parameters: parameters, context: context, scope: scope}
	}
}

// callee compiles the function of a call, and the error for when it is none.
// The codes are for a name that lacks its $, and for anything else.
func (c *compiler) callee(n *node, forgotDollar, notFunction string) (evaluator, func(value, *frame) failure) {
	name, isName := n.bareName()
	compiled, variable := c.compile(n), c.variable(name)
	if method := newField(name); isName && method.ownOnly {
		compiled = func(r *run, context value, _ *frame) value { return settle(field{name: name}.of(r, context)) }
	}
	return compiled, func(v value, scope *frame) failure {
		switch {
		case isName && v == nil && name != "$" && variable(nil, nil, scope) != nil:
			return fail(forgotDollar, "%s is not a function; did you mean $%[1]s?", name)
		case isName:
			return fail(notFunction, "%s is not a function", name)
		case n.kind == variableNode:
			return fail(notFunction, "$%s is not a function", n.text)
		}
		return fail(notFunction, "%s is not a function", describe(v))
	}
}

func (c *compiler) call(callee *node, arguments []*node, tail bool) evaluator {
	if slices.Contains(arguments, nil) {
		return c.partial(callee, arguments)
	}
	find, refuse := c.callee(callee, "T1005", "T1006")
	args, depth := c.compileAll(arguments), c.nesting
	return func(r *run, context value, scope *frame) value {
		target, base := find(r, context, scope), len(r.stack)
		for _, arg := range args {
			v := arg(r, context, scope)
			r.stack = append(r.stack, v)
		}
		f, ok := target.(*function)
		if !ok {
			panic(refuse(target, scope))
		}
		if tail {
			r.tail = tailCall{f, r.stack[base:], scope}
			return nil
		}
		outer := r.depth
		r.depth += depth - 1
		result := r.apply(f, r.stack[base:], context, scope)
		r.depth, r.stack = outer, r.stack[:base]
		return result
	}
}

// partial compiles $f(a, ?), a function of the arguments left open.
func (c *compiler) partial(callee *node, arguments []*node) evaluator {
	find, refuse := c.callee(callee, "T1007", "T1008")
	args := c.compileAll(arguments)
	return func(r *run, context value, scope *frame) value {
		given := make([]value, len(args))
		var open []int
		for i, arg := range args {
			if arg == nil {
				open = append(open, i)
			} else {
				given[i] = arg(r, context, scope)
			}
		}
		target := find(r, context, scope)
		f, ok := target.(*function)
		if !ok {
			panic(refuse(target, scope))
		}
		return &function{arity: len(open), native: func(c call) value {
			all := slices.Clone(given)
			for i, at := range open {
				all[at] = argument(c.args, i)
			}
			return c.apply(f, all, c.context, c.scope)
		}}
	}
}

// chain compiles ~>, which passes its left side to a function or composes two.
func (c *compiler) chain(n *node) evaluator {
	left, right := n.children[0], n.children[1]
	if right.kind == callNode && !slices.Contains(right.children, nil) {
		return c.call(right.children[0], append([]*node{left}, right.children[1:]...), false)
	}
	subject, target, depth := c.compile(left), c.compile(right), c.nesting
	return func(r *run, context value, scope *frame) value {
		v, next := subject(r, context, scope), target(r, context, scope)
		second, ok := next.(*function)
		if !ok {
			panic(fail("T2006", "the right side of ~> must be a function, not %s", describe(next)))
		}
		if first, ok := v.(*function); ok {
			return &function{arity: 1, native: func(c call) value {
				return c.invoke(second, settle(c.invoke(first, argument(c.args, 0))))
			}}
		}
		r.depth += depth
		defer func() { r.depth -= depth }()
		return r.invoke(second, v)
	}
}
