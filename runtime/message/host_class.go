package message

import (
	"reflect"

	"github.com/dop251/goja"
)

// HostClass makes plain objects whose methods are backed by a Go value. The
// value hangs on the object's prototype, so a clone shares it.
type HostClass[T any] struct {
	realm *Realm
	proto *Object
}

// NewHostClass returns a class with no members.
func NewHostClass[T any](r *Realm) *HostClass[T] { return &HostClass[T]{r, r.NewObject()} }

// New returns an object backed by self.
func (c *HostClass[T]) New(self T) *Object {
	link := c.realm.vm.NewDynamicObject(&hostLink[T]{self})
	_ = link.SetPrototype(c.proto)
	return c.realm.vm.CreateObject(link)
}

// HostValue returns the Go value behind an object that a [HostClass] made.
func HostValue[T any](v Value) (self T, ok bool) {
	if o, isObject := v.(*Object); isObject {
		if link := o.Prototype(); link != nil && link.ExportType() == reflect.TypeFor[*hostLink[T]]() {
			return link.Export().(*hostLink[T]).self, true
		}
	}
	return self, false
}

// HostCall is one call of a [HostClass] method.
type HostCall struct {
	This *Object
	Args []Value
}

// Arg returns argument i, or undefined.
func (c HostCall) Arg(i int) Value { return goja.FunctionCall{Arguments: c.Args}.Argument(i) }

// Method adds a method. Its error is thrown; a nil result stands for `this`.
func (c *HostClass[T]) Method(name string, f func(T, HostCall) (Value, error)) {
	_ = c.proto.DefineDataProperty(name, c.function(f), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// Accessor adds a computed property. With a nil set, assigning to it gives the
// object an ordinary property of that name.
func (c *HostClass[T]) Accessor(name string, get func(T) Value, set func(T, Value)) {
	getter := c.function(func(self T, _ HostCall) (Value, error) { return get(self), nil })
	setter := c.function(func(self T, call HostCall) (Value, error) {
		if set == nil {
			return nil, call.This.DefineDataProperty(name, call.Arg(0), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		}
		set(self, call.Arg(0))
		return nil, nil
	})
	_ = c.proto.DefineAccessorProperty(name, getter, setter, goja.FLAG_TRUE, goja.FLAG_FALSE)
}

func (c *HostClass[T]) function(f func(T, HostCall) (Value, error)) Value {
	return c.realm.vm.ToValue(func(call goja.FunctionCall) Value {
		self, ok := HostValue[T](call.This)
		if !ok {
			return Undefined
		}
		result, err := f(self, HostCall{call.This.(*Object), call.Arguments})
		if err != nil {
			panic(c.realm.NewError(err.Error()))
		}
		if result == nil {
			return call.This
		}
		return result
	})
}

// hostLink is an object with no properties of its own.
type hostLink[T any] struct{ self T }

func (*hostLink[T]) Get(string) Value       { return nil }
func (*hostLink[T]) Set(string, Value) bool { return false }
func (*hostLink[T]) Has(string) bool        { return false }
func (*hostLink[T]) Delete(string) bool     { return true }
func (*hostLink[T]) Keys() []string         { return nil }
