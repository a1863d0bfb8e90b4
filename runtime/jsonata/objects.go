package jsonata

import "duckflow/runtime/message"

func keysOf(c call) value {
	source := c.args[0]
	if items, ok := source.(*list); ok {
		// An object collects the keys, and so puts them in JavaScript's order.
		all := c.Realm.NewObject()
		c.eachLeaf(items, func(item value) {
			if o, ok := item.(*message.Object); ok {
				for _, key := range c.keys(o) {
					message.Set(all, key, message.True)
				}
			}
		})
		source = all
	}
	keys := sequenceOf()
	if o, ok := source.(*message.Object); ok {
		for _, key := range c.keys(o) {
			keys.add(message.String(key))
		}
	}
	return keys
}

func lookup(c call) value {
	if c.args[1] == nil {
		return nil
	}
	return newField(c.string(1)).of(c.run, c.args[0])
}

func spread(c call) value {
	if typeOf(c.args[0])&(tArray|tObject) == 0 {
		return c.args[0]
	}
	items, isArray := c.args[0].(*list)
	parts := &list{sequence: !isArray || items.len() == 0}
	c.eachLeaf(c.args[0], func(item value) {
		o, ok := item.(*message.Object)
		if !ok {
			c.extend(parts, item)
			return
		}
		for _, key := range c.keys(o) {
			part := c.Realm.NewObject()
			message.Set(part, key, message.Get(o, key))
			parts.add(part)
		}
	})
	return parts
}

func merge(c call) value {
	items, merged := c.list(0), c.Realm.NewObject()
	for i := range items.len() {
		c.assign(merged, items.at(i).(*message.Object))
	}
	return merged
}

// eachMember calls the function in argument 1 on each value of the object in
// argument 0, and with its key and the object if the function takes them.
func (c call) eachMember(visit func(key string, member, result value)) {
	o, f := c.args[0].(*message.Object), c.function()
	arity := max(1, min(c.arityOf(f), 3))
	for _, key := range c.keys(o) {
		member := get(o, key)
		visit(key, member, c.invoke(f, []value{member, message.String(key), o}[:arity]...))
	}
}

func each(c call) value {
	results := sequenceOf()
	c.eachMember(func(_ string, _, result value) {
		if result != nil {
			results.add(result)
		}
	})
	return results
}

func sift(c call) value {
	if c.args[1] == nil {
		panic(fail("T0410", "$sift needs a function"))
	}
	var kept value
	c.eachMember(func(key string, member, result value) {
		if c.truthy(result) {
			if kept == nil {
				kept = c.Realm.NewObject()
			}
			message.Set(kept.(*message.Object), key, c.export(member))
		}
	})
	return kept
}

// clone is Node-RED's $clone, which keeps Buffers and Dates and shares req and res.
func clone(c call) value {
	c.check() // the size of the copy is not known
	return adopt(c.Realm.CloneMessage(c.export(c.args[0]).(*message.Object)))
}
