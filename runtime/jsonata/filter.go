package jsonata

import (
	"math"
	"slices"

	"duckflow/runtime/message"
)

// stages are the predicates of a step, and any # among them.
type stages []filter

type filter struct {
	test evaluator
	// index is set in place of test for a literal such as [0].
	index *float64
	// once says that test has the same value for every item.
	once     bool
	position string
}

func (c *compiler) stages(parsed []stage) stages {
	var compiled stages
	for _, s := range parsed {
		switch {
		case s.predicate == nil:
			compiled = append(compiled, filter{position: s.position})
		case s.predicate.isNumber():
			compiled = append(compiled, filter{index: new(s.predicate.literal.ToFloat())})
		default:
			compiled = append(compiled, filter{test: c.compile(s.predicate), once: ignoresContext(s.predicate)})
		}
	}
	return compiled
}

// ignoresContext recognises predicates such as [$i + 1], which can then pick
// their item without a pass over the array.
func ignoresContext(n *node) bool {
	if !n.bare() {
		return false
	}
	switch n.kind {
	case literalNode:
		return true
	case variableNode:
		return n.text != ""
	case negateNode, binaryNode, blockNode, arrayNode:
		return !slices.ContainsFunc(n.children, func(child *node) bool { return !ignoresContext(child) })
	case pathNode:
		return ignoresContext(n.children[0]) &&
			!slices.ContainsFunc(n.children[1:], func(step *node) bool { return step.kind != nameNode || !step.bare() })
	}
	return false
}

func (s stages) apply(r *run, v value, scope *frame) value {
	for i := range s {
		switch f := &s[i]; {
		case f.index != nil:
			v = itemAt(v, *f.index)
		case f.test != nil:
			v = f.keep(r, asList(v), scope)
		default:
			v = numbered(asList(v), f.position)
		}
	}
	return v
}

func (s stages) applyToList(r *run, items *list, scope *frame) *list {
	if v := s.apply(r, items, scope); v != nil {
		return asList(v)
	}
	return sequenceOf()
}

// resolveIndex counts a negative index from the end.
func resolveIndex(index float64, length int) (int, bool) {
	if index = math.Floor(index); index < 0 {
		index += float64(length)
	}
	return int(index), index >= 0 && index < float64(length)
}

func itemAt(v value, index float64) value {
	items, isList := v.(*list)
	if !isList {
		if _, ok := resolveIndex(index, 1); ok {
			return v
		}
		return nil
	}
	i, ok := resolveIndex(index, items.len())
	switch {
	case items.tuples:
		kept := &list{sequence: true, tuples: true}
		if ok {
			kept.pick(items, i, items.at(i))
		}
		return kept
	case ok:
		return items.at(i)
	}
	return nil
}

func (f *filter) keep(r *run, items *list, scope *frame) *list {
	kept, n := &list{sequence: true, tuples: items.tuples}, items.len()
	if f.once && !items.tuples && n > 0 {
		if indexes, ok := r.indexes(f.test(r, nil, scope), n); ok {
			slices.Sort(indexes)
			for _, i := range indexes {
				kept.add(items.at(i))
			}
			return kept
		}
	}
	for i := range n {
		r.spend(1)
		item := items.at(i)
		verdict := f.test(r, item, items.scopeOf(i, scope))
		if verdict == message.False {
			continue
		}
		indexes, ok := r.indexes(verdict, n)
		if !ok && r.truthy(verdict) {
			kept.pick(items, i, item)
		}
		for _, index := range indexes {
			if index == i {
				kept.pick(items, i, item)
			}
		}
	}
	return kept
}

// indexes reads a predicate's value as positions, if it is all numbers.
func (r *run) indexes(verdict value, length int) (indexes []int, ok bool) {
	if typeOf(verdict)&(tNumber|tArray) == 0 {
		return nil, false
	}
	numbers := asList(verdict)
	for i := range numbers.len() {
		r.spend(1)
		f, ok := numeric(numbers.at(i))
		if !ok {
			return nil, false
		}
		if index, within := resolveIndex(f, length); within {
			indexes = append(indexes, index)
		}
	}
	return indexes, true
}
