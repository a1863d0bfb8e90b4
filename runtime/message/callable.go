package message

import (
	"errors"

	"github.com/dop251/goja"
)

// NewCallable returns a JavaScript function that runs f and throws its error.
// f must not keep args.
func (r *Realm) NewCallable(f func(this Value, args []Value) (Value, error)) *Object {
	return r.vm.ToValue(func(call goja.FunctionCall) Value {
		result, err := f(call.This, call.Arguments)
		if err != nil {
			panic(r.NewError(err.Error()))
		}
		return orUndefined(result)
	}).(*Object)
}

// Apply calls a JavaScript function.
func (r *Realm) Apply(function *Object, this Value, args []Value) (Value, error) {
	call, ok := goja.AssertFunction(function)
	if !ok {
		return nil, &Thrown{Value: r.vm.NewTypeError("the value is not a function")}
	}
	result, err := call(this, args...)
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		err = &Thrown{Value: thrown.Value()}
	}
	return result, err
}

// NewInstance returns an empty object that inherits from prototype.
func (r *Realm) NewInstance(prototype *Object) *Object { return r.vm.CreateObject(prototype) }

// CallBuiltin calls a global function of JavaScript, such as encodeURI.
func (r *Realm) CallBuiltin(name string, args ...Value) (Value, error) {
	return r.Invoke(r.builtins, name, args...)
}

// SetHidden gives o a property that Keys and for…in do not list, as a method is.
func SetHidden(o *Object, key string, v Value) {
	MakePlain(o)
	_ = o.DefineDataProperty(key, v, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
}
