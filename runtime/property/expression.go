package property

import (
	"errors"
	"regexp"

	"duckflow/runtime/jsonata"
	"duckflow/runtime/jsonata/moment"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Expression is a compiled JSONata expression with Node-RED's additions.
type Expression struct {
	compiled   *jsonata.Expression
	realm      *message.Realm
	supervisor Supervisor // may be nil
	// namesMsg marks an expression that says msg.payload for payload.
	namesMsg bool
}

// Supervisor stops an evaluation that takes too much memory or holds up a
// redeploy. An environment offers one through a method of the same name.
type Supervisor interface {
	// Supervise runs f, which asks Stopped now and then whether it must end.
	Supervise(f func() error) error
	Stopped() error
}

// Binding gives a value to a variable; Name has no "$".
type Binding = jsonata.Binding

// Node-RED decides by the text alone, so the word within a string counts too.
var wordMsg = regexp.MustCompile(`(?:^|[^\w'".])msg(?:$|[^\w'"])`)

// CompileExpression parses a JSONata expression. Its errors are [node.Coded].
func CompileExpression(env node.Environment, text string) (*Expression, error) {
	e := &Expression{realm: env.Realm(), namesMsg: wordMsg.MatchString(text)}
	options := jsonata.Options{
		Realm: env.Realm(),
		Now:   env.Now,
		Functions: map[string]jsonata.Function{
			"flowContext":   contextFunction(env, node.FlowScope),
			"globalContext": contextFunction(env, node.GlobalScope),
			"moment":        {Arity: 4, Call: moment.NewLibrary(env.Realm(), env.Now).New},
			"env": {Arity: 1, Call: func(args []message.Value) (message.Value, error) {
				return envOrEmpty(env, args[0].String()), nil
			}},
		},
	}
	if host, ok := env.(interface{ Supervisor() Supervisor }); ok {
		e.supervisor = host.Supervisor()
		options.Stopped = e.supervisor.Stopped
	}
	var err error
	if e.compiled, err = jsonata.Compile(text, options); err != nil {
		return nil, err
	}
	return e, nil
}

// Evaluate runs the expression on input, usually a message. The result may be
// part of the input or of context, not a copy.
func (e *Expression) Evaluate(input message.Value, bindings ...Binding) (message.Value, error) {
	if e.namesMsg {
		wrapper := e.realm.NewObject()
		message.Set(wrapper, "msg", input)
		input = wrapper
	}
	if e.supervisor == nil {
		return e.compiled.Evaluate(input, bindings...)
	}
	result := message.Undefined
	err := e.supervisor.Supervise(func() (err error) {
		result, err = e.compiled.Evaluate(input, bindings...)
		return err
	})
	return result, err
}

func contextFunction(env node.Environment, scope node.ContextScope) jsonata.Function {
	return jsonata.Function{Arity: 2, Call: func(args []message.Value) (message.Value, error) {
		name := args[0]
		if names, ok := message.AsArray(name); ok {
			name = message.At(names, 0)
		}
		text, ok := message.AsString(name)
		if !ok {
			return nil, errors.New("the key of a context value must be a string")
		}
		store, key := SplitStore(text)
		if args[1].ToBoolean() {
			store = args[1].String()
		}
		return env.Context(scope).Get(store, key)
	}}
}
