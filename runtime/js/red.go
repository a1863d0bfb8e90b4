package js

import (
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// newRED makes RED.util. Its functions that take a node act for the script's own.
func (s *Script) newRED() *goja.Object {
	red, util := s.kit.NewObject(), s.kit.NewObject()
	message.Set(red, "util", util)
	for _, member := range []struct {
		name string
		f    native.Func
	}{
		{"encodeObject", s.encodeObject},
		{"ensureString", func(c native.Call) goja.Value { return s.ensureString(c.Argument(0)) }},
		{"ensureBuffer", s.ensureBuffer},
		{"cloneMessage", s.cloneMessage},
		{"compareObjects", func(c native.Call) goja.Value { return message.Bool(message.Equal(c.Argument(0), c.Argument(1))) }},
		{"generateId", func(native.Call) goja.Value { return message.String(message.NewID()) }},
		{"getMessageProperty", s.getProperty(message.ParseMessagePath)},
		{"setMessageProperty", s.setProperty(message.ParseMessagePath)},
		{"getObjectProperty", s.getProperty(message.ParsePath)},
		{"setObjectProperty", s.setProperty(message.ParsePath)},
		{"evaluateNodeProperty", s.evaluateNodeProperty},
		{"normalisePropertyExpression", s.normalisePropertyExpression},
		{"normaliseNodeTypeName", normaliseNodeTypeName},
		{"prepareJSONataExpression", s.prepareExpression},
		{"evaluateJSONataExpression", s.evaluateExpression},
		{"parseContextStore", s.parseContextStore},
		{"getSetting", func(c native.Call) goja.Value { return s.host.Env(c.Argument(1).String()) }},
	} {
		s.kit.Member(util, member.name, member.f)
	}
	return red
}

// DebugEncoder is an engine service that encodes a value for the debug
// sidebar, with strings and arrays cut to maxLength.
type DebugEncoder func(v message.Value, maxLength int) (format, text string)

func (s *Script) encodeObject(c native.Call) goja.Value {
	encode := node.Shared[DebugEncoder](s.host, nil)
	if encode == nil {
		panic(s.kit.NewError("RED.util.encodeObject needs the editor's server"))
	}
	holder, maxLength := c.Argument(0).ToObject(s.runtime.vm), 1000
	if given := native.Option(c.Argument(1), "maxLength"); !message.IsUndefined(given) {
		maxLength = int(max(given.ToInteger(), 0))
	}
	format, text := encode(message.Get(holder, "msg"), maxLength)
	message.Set(holder, "msg", message.String(text))
	message.Set(holder, "format", message.String(format))
	return holder
}

func (s *Script) ensureString(v goja.Value) goja.Value {
	if message.TypeOf(v) == "object" && message.KindOf(v) != message.KindBuffer {
		return s.kit.Apply(s.kit.Builtin("JSON", "stringify"), message.Undefined, v)
	}
	return message.String(v.String())
}

func (s *Script) ensureBuffer(c native.Call) goja.Value {
	if message.KindOf(c.Argument(0)) == message.KindBuffer {
		return c.Argument(0)
	}
	return s.kit.NewBuffer([]byte(s.ensureString(c.Argument(0)).String()))
}

func (s *Script) cloneMessage(c native.Call) goja.Value {
	if msg, ok := c.Argument(0).(*goja.Object); ok {
		return s.kit.CloneMessage(msg)
	}
	return c.Argument(0)
}

func (s *Script) getProperty(parse func(string) (message.Path, error)) native.Func {
	return func(c native.Call) goja.Value {
		path, err := parse(c.Argument(1).String())
		s.kit.Check(err)
		return s.kit.Must(path.Get(c.Argument(0).ToObject(s.runtime.vm)))
	}
}

func (s *Script) setProperty(parse func(string) (message.Path, error)) native.Func {
	return func(c native.Call) goja.Value {
		path, err := parse(c.Argument(1).String())
		s.kit.Check(err)
		create := c.Argument(3).ToBoolean()
		if message.IsUndefined(c.Argument(3)) {
			create = !message.IsUndefined(c.Argument(2))
		}
		stored, err := path.Put(s.kit.Realm, c.Argument(0).ToObject(s.runtime.vm), c.Argument(2), create)
		return s.kit.Must(message.Bool(stored), err)
	}
}

// evaluateNodeProperty takes (value, type, node, msg, callback).
func (s *Script) evaluateNodeProperty(c native.Call) goja.Value {
	kind := c.Argument(1).String()
	msg, _ := c.Argument(3).(*goja.Object)
	v, err := c.Argument(0), error(nil)
	switch kind {
	case "date":
		if !v.ToBoolean() {
			v = message.String("")
		}
		fallthrough
	case "str", "num", "bool", "json", "re", "bin", "env", "msg", "flow", "global", "jsonata":
		var get property.Getter
		if get, err = property.Compile(s.host, kind, v.String()); err == nil && (msg != nil || kind != "msg") {
			v, err = get(msg)
		}
	}
	if callback := c.Argument(4); callback.ToBoolean() {
		return answer(s.kit, callback, err, message.Null, v)
	}
	return s.kit.Must(v, err)
}

// normalisePropertyExpression takes (expression, msg, toString).
func (s *Script) normalisePropertyExpression(c native.Call) goja.Value {
	path, err := message.ParsePath(c.Argument(0).String())
	if msg, ok := c.Argument(1).(*goja.Object); ok && err == nil {
		path, err = path.Resolve(msg)
	}
	s.kit.Check(err)
	if c.Argument(2).ToBoolean() {
		return message.String(path.String())
	}
	return s.stepsOf(path)
}

func (s *Script) stepsOf(path message.Path) goja.Value {
	steps := make([]goja.Value, len(path))
	for i, step := range path {
		switch {
		case step.Ref != nil:
			steps[i] = s.stepsOf(append(message.Path{{Key: "msg"}}, step.Ref...))
		case step.IsIndex:
			steps[i] = message.String(step.Key).ToNumber()
		default:
			steps[i] = message.String(step.Key)
		}
	}
	return s.kit.NewArray(steps)
}

var word = regexp.MustCompile(`[a-zA-Z0-9]+`)

func normaliseNodeTypeName(c native.Call) goja.Value {
	var name strings.Builder
	for i, w := range word.FindAllString(c.Argument(0).String(), -1) {
		initial := strings.ToUpper(w[:1])
		if i == 0 {
			initial = strings.ToLower(initial)
		}
		name.WriteString(initial + w[1:])
	}
	return message.String(name.String())
}

func (s *Script) parseContextStore(c native.Call) goja.Value {
	parts := s.kit.NewObject()
	store, key := property.SplitStore(c.Argument(0).String())
	if store != "" {
		message.Set(parts, "store", message.String(store))
	}
	message.Set(parts, "key", message.String(key))
	return parts
}

// prepareExpression returns an object with JSONata's assign and evaluate.
func (s *Script) prepareExpression(c native.Call) goja.Value {
	expression, err := property.CompileExpression(s.host, c.Argument(0).String())
	s.kit.Check(err)
	prepared, assigned := s.kit.NewObject(), s.kit.NewObject()
	assign := func(c native.Call) goja.Value {
		message.Set(assigned, c.Argument(0).String(), c.Argument(1))
		return nil
	}
	s.kit.Member(prepared, "assign", assign)
	s.kit.Member(prepared, "registerFunction", assign)
	s.kit.Member(prepared, "evaluate", func(c native.Call) goja.Value {
		var bindings []property.Binding
		for _, source := range []goja.Value{assigned, c.Argument(1)} {
			if o, ok := source.(*goja.Object); ok {
				for name, v := range message.Entries(o) {
					bindings = append(bindings, property.Binding{Name: name, Value: v})
				}
			}
		}
		promise, resolve, reject := s.runtime.vm.NewPromise()
		if result, err := expression.Evaluate(c.Argument(0), bindings...); err == nil {
			s.kit.Check(resolve(result))
		} else {
			s.kit.Check(reject(s.kit.ErrorValue(err)))
		}
		return s.runtime.vm.ToValue(promise)
	})
	return prepared
}

// evaluateExpression takes (prepared, msg, callback), and calls back later.
func (s *Script) evaluateExpression(c native.Call) goja.Value {
	callback := c.Argument(2)
	if !callback.ToBoolean() {
		panic(s.kit.NewError("Calls to RED.util.evaluateJSONataExpression must include a callback."))
	}
	promise := s.kit.Must(s.kit.Invoke(c.Argument(0).ToObject(s.runtime.vm), "evaluate", c.Argument(1)))
	s.kit.Must(s.kit.Invoke(promise.ToObject(s.runtime.vm), "then", s.kit.Function("", func(result native.Call) goja.Value {
		return answer(s.kit, callback, nil, message.Null, result.Argument(0))
	}), callback))
	return nil
}
