package message

import (
	"maps"
	"slices"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
)

// Realm makes objects. An engine has one, used only on its loop.
type Realm struct {
	vm          *goja.Runtime
	maker       direct.Maker
	stack       *direct.Stack
	builtins    *Object
	objectProto *Object
	stringProto *Object
	bufferProto *Object
	newBytes    goja.Constructor
	newDate     goja.Constructor
	shapes      shapes
	spare       Builder       // see borrowBuilder
	compare     goja.Callable // made on first use
}

// NewRealm returns a realm with a JavaScript runtime of its own.
func NewRealm() *Realm {
	vm := goja.New()
	r := &Realm{vm: vm, maker: direct.NewMaker(vm), stack: direct.StackOf(vm), builtins: vm.GlobalObject(), objectProto: vm.NewObject().Prototype()}
	r.stringProto = String("").ToObject(vm).Prototype()
	bytes := vm.Get("Uint8Array").ToObject(vm)
	r.bufferProto = vm.CreateObject(bytes.Get("prototype").ToObject(vm))
	r.newBytes, _ = goja.AssertConstructor(bytes)
	r.newDate, _ = goja.AssertConstructor(vm.Get("Date"))
	return r
}

// VM is the runtime behind the realm, for package js.
func (r *Realm) VM() *goja.Runtime { return r.vm }

// Run calls f, which calls JavaScript, with a stack ready for that.
func (r *Realm) Run(f func()) {
	r.stack.Lend()
	f()
	r.stack.Clear()
}

// BufferPrototype is the prototype of every Buffer; package js fills it.
func (r *Realm) BufferPrototype() *Object { return r.bufferProto }

// NewObject returns a plain {}.
func (r *Realm) NewObject() *Object { return r.maker.Plain(0).Object() }

// NewRecord returns an object with a copy of values under keys: a [Row], if the keys suit one.
func (r *Realm) NewRecord(keys []string, values []Value) *Object {
	if columns := r.shapes.columns(keys); columns != nil {
		return r.NewRow(columns, values)
	}
	plain := r.maker.Plain(len(keys))
	for i, key := range keys {
		plain.Put(key, values[i])
	}
	return plain.Object()
}

// NewMessage returns a message that has only an id.
func (r *Realm) NewMessage() *Object {
	return r.NewRow(r.shapes.ofMessage(), []Value{String(NewID())})
}

// NewArray returns an array of items, with null for nil.
func (r *Realm) NewArray(items []Value) *Object { return r.AdoptArray(slices.Clone(items)) }

// AdoptArray is [Realm.NewArray] for a slice that the caller is through with.
func (r *Realm) AdoptArray(items []Value) *Object {
	for i, item := range items {
		if item == nil {
			items[i] = Null
		}
	}
	return r.maker.Array(items)
}

// NewBuffer returns a Buffer that takes over b.
func (r *Realm) NewBuffer(b []byte) *Object {
	o := must(r.newBytes(nil, r.vm.ToValue(r.vm.NewArrayBuffer(b))))
	_ = o.SetPrototype(r.bufferProto)
	return o
}

// NewDate returns a Date. [AsTime] gives back t to the nanosecond.
func (r *Realm) NewDate(t time.Time) *Object {
	o := must(r.newDate(nil, Int(t.UnixMilli())))
	if nanos := t.Nanosecond(); nanos%1e6 != 0 {
		_ = o.DefineDataPropertySymbol(subMillisecond, Int(nanos), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	return o
}

// NewError returns an Error with the given message.
func (r *Realm) NewError(text string) *Object {
	return must(r.Construct("Error", String(text)))
}

// Construct does `new name(args…)` for a built-in class such as RegExp.
func (r *Realm) Construct(name string, args ...Value) (*Object, error) {
	return r.vm.New(r.builtins.Get(name), args...)
}

// Invoke does this[method](args…), for an object or a string.
func (r *Realm) Invoke(this Value, method string, args ...Value) (result Value, err error) {
	holder, isObject := this.(*Object)
	if !isObject {
		holder = r.stringProto
	}
	call, ok := goja.AssertFunction(holder.Get(method))
	if !ok {
		return nil, &Thrown{Value: r.vm.NewTypeError("%s is not a function", method)}
	}
	r.Run(func() { result, err = call(this, args...) })
	return result, err
}

// From converts what encoding/json decodes, and values themselves. A Go map
// has no order, so its keys are sorted.
func (r *Realm) From(v any) Value {
	switch v := v.(type) {
	case map[string]any:
		o := r.NewObject()
		for _, key := range slices.Sorted(maps.Keys(v)) {
			Set(o, key, r.From(v[key]))
		}
		return o
	case []any:
		items := make([]Value, len(v))
		for i, item := range v {
			items[i] = r.From(item)
		}
		return r.AdoptArray(items)
	case []byte:
		return r.NewBuffer(v)
	}
	return r.vm.ToValue(v)
}

// Thrown is an error that JavaScript threw or handed to node.error, kept as a
// value so that a catch node sees its code, stack and cause.
type Thrown struct {
	Value Value
	Text  string // replaces String(Value) when set
}

func (t *Thrown) Error() string {
	if t.Text != "" {
		return t.Text
	}
	return t.Value.String()
}

// must is for built-in constructors, which fail only when the script that
// called into Go is being interrupted; the panic carries that on.
func must(o *Object, err error) *Object {
	if err != nil {
		panic(err)
	}
	return o
}
