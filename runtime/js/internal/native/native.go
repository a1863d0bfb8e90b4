// Package native helps to write JavaScript functions in Go.
package native

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type (
	// Call is the receiver and arguments of a call.
	Call = goja.FunctionCall
	// Func is a JavaScript function written in Go. It throws by panicking, and
	// nil stands for undefined.
	Func = func(Call) goja.Value
)

// Kit makes functions and errors in one realm.
type Kit struct {
	*message.Realm
	// Global is the realm's own global object, which every scope inherits from.
	Global *goja.Object
	cause  *goja.Symbol
}

// NewKit must be called before any script runs in realm.
func NewKit(realm *message.Realm) *Kit {
	return &Kit{Realm: realm, Global: realm.VM().GlobalObject(), cause: goja.NewSymbol("cause")}
}

// Builtin follows a path such as "Array", "prototype" from the global object.
func (k *Kit) Builtin(path ...string) *goja.Object {
	o := k.Global
	for _, key := range path {
		o = o.Get(key).ToObject(k.VM())
	}
	return o
}

// Function returns f under the name that stack traces show.
func (k *Kit) Function(name string, f Func) *goja.Object {
	return named(k.VM().ToValue(f), name)
}

// Class returns a constructor for objects that inherit from proto. construct
// gets a fresh such object, and may return another in its place.
func (k *Kit) Class(name string, proto *goja.Object, construct func(goja.ConstructorCall) *goja.Object) *goja.Object {
	class := named(k.VM().ToValue(construct), name)
	message.Set(class, "prototype", proto)
	message.SetHidden(proto, "constructor", class)
	return class
}

func named(f goja.Value, name string) *goja.Object {
	o := f.(*goja.Object)
	_ = o.DefineDataProperty("name", message.String(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	return o
}

// Method gives o a function that for…in does not show.
func (k *Kit) Method(o *goja.Object, name string, f Func) {
	message.SetHidden(o, name, k.Function(name, f))
}

// Member gives o a function as an ordinary property.
func (k *Kit) Member(o *goja.Object, name string, f Func) { message.Set(o, name, k.Function(name, f)) }

// Getter gives o a computed property.
func (k *Kit) Getter(o *goja.Object, name string, get Func) {
	_ = o.DefineAccessorProperty(name, k.Function(name, get), nil, goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// Lazy gives o a property that build makes when it is first read. Reading or
// assigning it through an heir of o sets it on that heir alone.
func (k *Kit) Lazy(o *goja.Object, name string, build func(reader *goja.Object) goja.Value) {
	get := func(c Call) goja.Value {
		reader := c.This.ToObject(k.VM())
		v := build(reader)
		message.SetHidden(reader, name, v)
		return v
	}
	set := func(c Call) goja.Value {
		message.SetHidden(c.This.ToObject(k.VM()), name, c.Argument(0))
		return nil
	}
	_ = o.DefineAccessorProperty(name, k.VM().ToValue(get), k.VM().ToValue(set), goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// Wrap replaces a built-in method with one that may call the original.
func (k *Kit) Wrap(o *goja.Object, name string, f func(c Call, original Func) goja.Value) {
	method := o.Get(name).ToObject(k.VM())
	original, _ := AsFunc(method)
	wrapper := k.Function(name, func(c Call) goja.Value { return f(c, original) })
	_ = wrapper.DefineDataProperty("length", method.Get("length"), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	message.SetHidden(o, name, wrapper)
}

// AsFunc returns v as a function that throws by panicking.
func AsFunc(v goja.Value) (Func, bool) {
	if _, callable := goja.AssertFunction(v); !callable {
		return nil, false
	}
	if f, ok := v.Export().(Func); ok {
		return f, true
	}
	call, _ := goja.AssertFunction(v)
	return func(c Call) goja.Value {
		result, err := call(c.This, c.Arguments...)
		if err != nil {
			panic(err)
		}
		return result
	}, true
}

// Apply calls f and lets what it throws pass.
func (k *Kit) Apply(f, this goja.Value, args ...goja.Value) goja.Value {
	call, ok := goja.AssertFunction(f)
	if !ok {
		panic(k.Error("TypeError", "", "%s is not a function", message.TypeOf(f)))
	}
	return k.Must(call(this, args...))
}

// New does `new class(args…)` for a built-in class.
func (k *Kit) New(class string, args ...goja.Value) *goja.Object {
	o, err := k.Construct(class, args...)
	k.Check(err)
	return o
}

// Error returns an error of a built-in class, with Node.js's code if it has one.
func (k *Kit) Error(class, code, format string, args ...any) *goja.Object {
	o := k.New(class, message.String(fmt.Sprintf(format, args...)))
	if code != "" {
		message.Set(o, "code", message.String(code))
	}
	return o
}

// Check throws err, if it is not nil.
func (k *Kit) Check(err error) {
	switch {
	case err == nil:
	case Uncatchable(err):
		panic(err)
	default:
		panic(k.ErrorValue(err))
	}
}

// Must returns v or throws err.
func (k *Kit) Must(v goja.Value, err error) goja.Value {
	k.Check(err)
	return v
}

// Uncatchable reports whether err must end the script that it occurs in.
func Uncatchable(err error) bool {
	_, interrupted := errors.AsType[*goja.InterruptedError](err)
	_, overflowed := errors.AsType[*goja.StackOverflowError](err)
	return interrupted || overflowed
}

// ErrorValue returns err as JavaScript catches it.
func (k *Kit) ErrorValue(err error) goja.Value {
	if exception, ok := errors.AsType[*goja.Exception](err); ok {
		return exception.Value()
	}
	if thrown, ok := errors.AsType[*message.Thrown](err); ok {
		return thrown.Value
	}
	class, text, code := "Error", err.Error(), ""
	switch prefix, rest, _ := strings.Cut(text, ": "); prefix {
	case "Error", "TypeError", "SyntaxError", "RangeError":
		class, text = prefix, rest
	}
	if errors.Is(err, message.ErrTooDeep) || errors.Is(err, message.ErrTooLong) {
		class = "RangeError"
	}
	if coded, ok := errors.AsType[node.Coded](err); ok {
		code = coded.Code()
	}
	o := k.Error(class, code, "%s", text)
	Attach(k, o, k.cause, err)
	return o
}

// Cause returns the Go error that [Kit.ErrorValue] made v from, or nil.
func (k *Kit) Cause(v goja.Value) error {
	err, _ := Attached[error](v, k.cause)
	return err
}

// sealed has nothing that JavaScript can reach.
type sealed[T any] struct{ value T }

// Attach keeps a Go value on o.
func Attach[T any](k *Kit, o *goja.Object, key *goja.Symbol, value T) {
	message.MakePlain(o)
	_ = o.DefineDataPropertySymbol(key, k.VM().ToValue(&sealed[T]{value}), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
}

// Attached returns what [Attach] kept on v.
func Attached[T any](v goja.Value, key *goja.Symbol) (value T, found bool) {
	if o, ok := v.(*goja.Object); ok {
		if held := o.GetSymbol(key); held != nil {
			if s, ok := held.Export().(*sealed[T]); ok {
				return s.value, true
			}
		}
	}
	return value, false
}

// Option returns options[key], or undefined if options is not an object.
func Option(options goja.Value, key string) goja.Value {
	if o, ok := options.(*goja.Object); ok {
		return message.Get(o, key)
	}
	return message.Undefined
}

// Rest returns the arguments from number i on.
func Rest(c Call, i int) []goja.Value { return c.Arguments[min(i, len(c.Arguments)):] }

// Strings returns an array of texts.
func (k *Kit) Strings(texts []string) *goja.Object {
	items := make([]goja.Value, len(texts))
	for i, text := range texts {
		items[i] = message.String(text)
	}
	return k.NewArray(items)
}
