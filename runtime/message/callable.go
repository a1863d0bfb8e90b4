package message

import "github.com/dop251/goja"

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
	return call(this, args...)
}

// NewInstance returns an empty object that inherits from prototype.
func (r *Realm) NewInstance(prototype *Object) *Object { return r.vm.CreateObject(prototype) }

// CallBuiltin calls a global function of JavaScript, such as encodeURI.
func (r *Realm) CallBuiltin(name string, args ...Value) (Value, error) {
	return r.Invoke(r.builtins, name, args...)
}
