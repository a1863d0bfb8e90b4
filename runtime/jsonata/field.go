package jsonata

import "duckflow/runtime/message"

// field looks a name up. Inherited properties count, which is how the methods
// of a Buffer, a Date or a moment are reached.
type field struct {
	name string
	// hidden names would lead from data to constructors and prototypes.
	hidden bool
	// ownOnly names are the methods of every object, which are not data.
	ownOnly bool
}

func newField(name string) field {
	switch name {
	case "__proto__", "constructor", "prototype", "__lookupGetter__", "__lookupSetter__", "__defineGetter__", "__defineSetter__":
		return field{name: name, hidden: true}
	case "toString", "toLocaleString", "valueOf", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable":
		return field{name: name, ownOnly: true}
	}
	return field{name: name}
}

func (f field) of(r *run, v value) value {
	switch v := v.(type) {
	case *message.Object:
		if f.hidden || f.ownOnly && !message.HasOwn(v, f.name) {
			return nil
		}
		return get(v, f.name)
	case *list:
		found := sequenceOf()
		r.eachLeaf(v, func(item value) { r.extend(found, f.of(r, item)) })
		return found
	}
	return nil
}

// wildcard is *.
func wildcard(r *run, context value, _ *frame) value {
	found := sequenceOf()
	add := func(member value) {
		// JSONata gives an array, even of one item, once it has met an array.
		found.sequence = found.sequence && typeOf(member) != tArray
		r.eachLeaf(member, found.add)
	}
	switch v := contextValue(context).(type) {
	case *message.Object:
		for _, key := range r.keys(v) {
			add(get(v, key))
		}
	case *list:
		for _, item := range r.copyItems(v) {
			add(item)
		}
	}
	return found
}

// descendants is **.
func descendants(r *run, context value, _ *frame) value {
	found := sequenceOf()
	var visit func(value)
	visit = func(v value) {
		found.add(v)
		if o, ok := v.(*message.Object); ok {
			r.enter()
			for _, key := range r.keys(o) {
				r.eachLeaf(get(o, key), visit)
			}
			r.leave()
		}
	}
	r.eachLeaf(context, visit)
	return found
}
