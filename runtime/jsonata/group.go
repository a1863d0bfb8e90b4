package jsonata

import "duckflow/runtime/message"

// grouping is an object constructor. It sorts its input's items by the keys
// they give, and computes each value from the items with that key.
type grouping struct {
	keys, values []evaluator
	// names holds the keys when they are all distinct literals.
	names []string
}

func (c *compiler) grouping(n *node) *grouping {
	if n == nil {
		return nil
	}
	g := &grouping{}
	seen := map[string]bool{}
	for i := 0; i < len(n.children); i += 2 {
		key := n.children[i]
		g.keys, g.values = append(g.keys, c.compile(key)), append(g.values, c.compile(n.children[i+1]))
		if name, ok := message.AsString(key.literal); ok && key.kind == literalNode && key.bare() && !seen[name] && !reserved(name) {
			seen[name] = true
			g.names = append(g.names, name)
		}
	}
	if len(g.names) < len(g.keys) {
		g.names = nil
	}
	return g
}

// reserved keys mark functions in the reference implementation, which refuses them.
func reserved(key string) bool { return key == "_jsonata_lambda" || key == "_jsonata_function" }

type group struct {
	key     string
	pair    int
	members list
}

func (g *grouping) build(r *run, input value, scope *frame) value {
	if _, many := input.(*list); !many && g.names != nil {
		return g.record(r, input, scope)
	}
	object := r.Realm.NewObject()
	items := asList(input)
	if items.len() == 0 && !items.tuples {
		items = sequenceOf(nil)
	}
	for _, found := range g.sortIntoGroups(r, items, scope) {
		r.spend(1)
		inner := scope
		if items.tuples {
			inner = r.mergedScope(found.members.bound, scope)
		}
		r.setIfAny(object, found.key, g.values[found.pair](r, r.joined(found.members.items), inner))
	}
	return object
}

// record builds an object with literal keys from one item.
func (g *grouping) record(r *run, item value, scope *frame) value {
	var keyRoom [8]string
	var valueRoom [8]message.Value
	keys, values := keyRoom[:0], valueRoom[:0]
	for i, name := range g.names {
		if v := g.values[i](r, item, scope); v != nil {
			keys, values = append(keys, name), append(values, r.export(v))
		}
	}
	return r.Realm.NewRecord(keys, values)
}

func (r *run) setIfAny(object *message.Object, key string, v value) {
	if v != nil {
		message.Set(object, key, r.export(v))
	}
}

func (g *grouping) sortIntoGroups(r *run, items *list, scope *frame) []group {
	var groups []group
	byKey := map[string]int{}
	for i := range items.len() {
		r.spend(1)
		item, inner := items.at(i), items.scopeOf(i, scope)
		for pair, computeKey := range g.keys {
			v := computeKey(r, item, inner)
			if v == nil {
				continue
			}
			key, ok := message.AsString(v)
			if !ok {
				panic(fail("T1003", "the key of an object must be a string, not %s", describe(v)))
			}
			at, known := byKey[key]
			switch {
			case reserved(key):
				panic(fail("D1013", "the key %s is reserved", key))
			case !known:
				at, byKey[key] = len(groups), len(groups)
				groups = append(groups, group{key: key, pair: pair})
			case groups[at].pair != pair:
				panic(fail("D1009", "two parts of the object give the key %s", quote(key)))
			}
			groups[at].members.pick(items, i, item)
		}
	}
	return groups
}

// mergedScope binds each variable to all the values it has within a group.
func (r *run) mergedScope(members [][]variable, outer *frame) *frame {
	merged := newFrame(outer)
	values := make([]value, len(members))
	for _, v := range members[0] {
		for i, variables := range members {
			values[i], _ = (&frame{variables: variables}).find(v.name)
		}
		merged.bind(v.name, r.joined(values))
	}
	return merged
}
