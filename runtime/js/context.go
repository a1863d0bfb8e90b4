package js

import (
	"errors"
	"slices"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// contextObject is `context`, `flow` or `global`.
type contextObject struct {
	kit    *native.Kit
	object *goja.Object
	values node.Context
}

func (s *Script) newContext(scope node.ContextScope) *contextObject {
	o := &contextObject{kit: s.kit, object: s.kit.NewObject(), values: s.host.Context(scope)}
	s.kit.Member(o.object, "set", o.set)
	s.kit.Member(o.object, "get", o.get)
	s.kit.Member(o.object, "keys", o.keys)
	return o
}

func (s *Script) newNodeContext() *goja.Object {
	o := s.newContext(node.NodeScope).object
	s.kit.Getter(o, "global", s.sharedContext(node.GlobalScope, ""))
	s.kit.Getter(o, "flow", s.sharedContext(node.FlowScope, s.host.Info().Flow))
	return o
}

// sharedContext gives every node the same object for a scope, because old flows
// keep state in its plain properties, as in context.global.count.
func (s *Script) sharedContext(scope node.ContextScope, name string) native.Func {
	var shared *contextObject
	return func(native.Call) goja.Value {
		if shared == nil {
			if shared = s.runtime.contexts[name]; shared == nil {
				shared = s.newContext(scope)
				for _, method := range shared.object.Keys() {
					message.SetHidden(shared.object, method, shared.object.Get(method))
				}
				shared.addSeed()
				s.runtime.contexts[name] = shared
			}
			shared.values = s.host.Context(scope)
		}
		return shared.object
	}
}

// addSeed makes functionGlobalContext readable as in context.global.os.
func (o *contextObject) addSeed() {
	if seeded, ok := o.values.(interface{ Seed() *message.Object }); ok && seeded.Seed() != nil {
		for key, v := range message.Entries(seeded.Seed()) {
			message.Set(o.object, key, v)
		}
	}
}

// storeAndCallback reads the optional arguments that start at number i.
func (o *contextObject) storeAndCallback(c native.Call, i int) (store string, callback goja.Value) {
	first, second := c.Argument(i), c.Argument(i+1)
	if !second.ToBoolean() && message.KindOf(first) == message.KindFunction {
		return "", first
	}
	if first.ToBoolean() {
		store = first.String()
	}
	if !second.ToBoolean() {
		return store, nil
	}
	if message.KindOf(second) != message.KindFunction {
		panic(o.kit.NewError("Callback must be a function"))
	}
	return store, second
}

// keyText is "" for what is no valid key, which the store refuses.
func keyText(key goja.Value) string {
	text, _ := message.AsString(key)
	return text
}

// keyList returns the keys of a call that names several, all of them valid.
func keyList(array *goja.Object) ([]goja.Value, error) {
	keys := message.Items(array)
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key goja.Value) bool { return keyText(key) == "" }) {
		return nil, errors.New("Invalid context key")
	}
	return keys, nil
}

func (o *contextObject) get(c native.Call) goja.Value {
	store, callback := o.storeAndCallback(c, 1)
	array, several := message.AsArray(c.Argument(0))
	if !several {
		v, err := o.values.Get(store, keyText(c.Argument(0)))
		if callback == nil {
			return o.kit.Must(v, err)
		}
		return answer(o.kit, callback, err, message.Undefined, v)
	}
	values, err := keyList(array)
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = o.values.Get(store, keyText(values[i]))
	}
	if callback == nil {
		o.kit.Check(err)
		return o.kit.NewArray(values)
	}
	return answer(o.kit, callback, err, append([]goja.Value{message.Undefined}, values...)...)
}

func (o *contextObject) set(c native.Call) goja.Value {
	store, callback := o.storeAndCallback(c, 2)
	var err error
	if array, several := message.AsArray(c.Argument(0)); several {
		err = o.writeSeveral(array, store, c.Argument(1))
	} else {
		err = o.values.Set(store, keyText(c.Argument(0)), c.Argument(1))
	}
	if callback == nil {
		return o.kit.Must(nil, err)
	}
	return answer(o.kit, callback, err, message.Undefined)
}

// writeSeveral stores null under the keys that have no value.
func (o *contextObject) writeSeveral(array *goja.Object, store string, value goja.Value) error {
	values := []goja.Value{value}
	if list, ok := message.AsArray(value); ok {
		values = message.Items(list)
	}
	keys, err := keyList(array)
	for i := 0; i < len(keys) && err == nil; i++ {
		if i == len(values) {
			values = append(values, message.Null)
		}
		err = o.values.Set(store, keyText(keys[i]), values[i])
	}
	return err
}

func (o *contextObject) keys(c native.Call) goja.Value {
	store, callback := o.storeAndCallback(c, 0)
	keys := o.kit.Strings(o.values.Keys(store))
	if callback == nil {
		return keys
	}
	return answer(o.kit, callback, nil, message.Null, keys)
}

// answer calls back with err or, if there is none, with args.
func answer(kit *native.Kit, callback goja.Value, err error, args ...goja.Value) goja.Value {
	if err != nil {
		args = []goja.Value{kit.ErrorValue(err)}
	}
	kit.Apply(callback, message.Undefined, args...)
	return nil
}
