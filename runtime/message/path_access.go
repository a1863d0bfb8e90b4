package message

import (
	"fmt"

	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
)

// Get returns the property of root that p names. As in JavaScript, a missing
// last key gives undefined, and a step into undefined or null is an error.
func (p Path) Get(root *Object) (Value, error) {
	if len(p) == 1 {
		return Get(root, p[0].Key), nil
	}
	p, err := p.Resolve(root)
	if err != nil {
		return Undefined, err
	}
	v := Value(root)
	for _, step := range p {
		if IsNullish(v) {
			return Undefined, fmt.Errorf("TypeError: Cannot read properties of %s (reading '%s')", v, step.Key)
		}
		v = step.of(v)
	}
	return v, nil
}

// Lookup is Get with undefined in place of any error.
func (p Path) Lookup(root *Object) Value {
	v, _ := p.Get(root)
	return v
}

func (s Step) of(v Value) Value {
	if o, ok := v.(*Object); ok && s.IsIndex {
		return At(o, s.Index)
	}
	return orUndefined(Member(v, s.Key))
}

// Member returns v[key] for an object or a string, or nil if there is none.
func Member(v Value, key string) Value {
	switch v := v.(type) {
	case *Object:
		return v.Get(key)
	case goja.String:
		if key == "length" {
			return Int(v.Length())
		}
		if at := numbered(key); at.IsIndex && at.Index < v.Length() {
			return v.Substring(at.Index, at.Index+1)
		}
	}
	return nil
}

// Set stores v at p within root, creating the objects and arrays on the way;
// undefined deletes the property. It reports false when the way is blocked by
// something that is not an object.
func (p Path) Set(r *Realm, root *Object, v Value) (bool, error) {
	return p.Put(r, root, v, !IsUndefined(v))
}

// Put is Set with a choice of whether missing parents are created.
func (p Path) Put(r *Realm, root *Object, v Value, createMissing bool) (bool, error) {
	p, err := p.Resolve(root)
	if err != nil {
		return false, err
	}
	parent := root
	for i, step := range p[:len(p)-1] {
		next := step.own(parent)
		if next == nil {
			if !createMissing {
				return false, nil
			}
			if next = r.NewObject(); p[i+1].IsIndex {
				next = r.NewArray(nil)
			}
			Set(parent, step.Key, next)
		}
		var isObject bool
		if parent, isObject = next.(*Object); !isObject {
			return false, nil
		}
	}
	switch last := p[len(p)-1]; {
	case !IsUndefined(v):
		Set(parent, last.Key, v)
	case last.IsIndex && objectKind(parent) == KindArray:
		RemoveAt(parent, last.Index)
	default:
		Delete(parent, last.Key)
	}
	return true, nil
}

// own returns the property if it is o's own, so that a path from a message
// cannot lead into a prototype.
func (s Step) own(o *Object) Value {
	if plain := direct.PlainOf(o); plain != nil && !s.IsIndex {
		return plain.Own(s.Key)
	}
	v := o.Get(s.Key)
	if s.IsIndex && IsUndefined(v) {
		return nil
	}
	if v != nil && !HasOwn(o, s.Key) {
		return nil
	}
	return v
}
