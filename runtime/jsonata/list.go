package jsonata

import (
	"slices"

	"duckflow/runtime/message"
)

// list is an array or a sequence. Its items do not change once it is built.
type list struct {
	value
	items []value
	// source, in place of items, is an array of a message, read on demand.
	source       *message.Object
	sourceLength int
	// bound, in a path that binds variables, holds those of each item.
	bound [][]variable

	sequence      bool // a result of matching: none is nothing, one is that item
	keepSingleton bool // a sequence that stays an array with one item
	constructed   bool // an array that a path does not flatten
	wrapsInput    bool // holds the input, an array, as one item
	tuples        bool // bound is in use
}

func arrayOf(items []value) *list { return &list{items: items} }

func sequenceOf(items ...value) *list { return &list{items: items, sequence: true} }

// asList returns v itself, or a sequence of v alone.
func asList(v value) *list {
	if l, ok := v.(*list); ok {
		return l
	}
	return sequenceOf(v)
}

// asContext makes an array count as one item when it is an expression's input.
func asContext(v value) value {
	if l, ok := v.(*list); ok && !l.sequence {
		return &list{items: []value{l}, sequence: true, wrapsInput: true}
	}
	return v
}

// contextValue undoes asContext.
func contextValue(v value) value {
	if l, ok := v.(*list); ok && l.wrapsInput {
		return l.items[0]
	}
	return v
}

func (l *list) len() int { return len(l.items) + l.sourceLength }

func (l *list) at(i int) value {
	if l.source != nil {
		return adopt(message.At(l.source, i))
	}
	return l.items[i]
}

func (l *list) add(v value) {
	checkItems(len(l.items) + 1)
	if len(l.items) == cap(l.items) {
		// Doubling copies far less of a long list than append's gentler growth.
		l.items = slices.Grow(l.items, max(4, len(l.items)))
	}
	l.items = append(l.items, v)
}

// extend adds the items of v to l, or v itself if it is not a list.
func (r *run) extend(l *list, v value) {
	more, ok := v.(*list)
	if !ok {
		if v != nil {
			l.add(v)
		}
		return
	}
	n := more.len()
	checkItems(len(l.items) + n)
	r.spend(n)
	l.items = append(slices.Grow(l.items, n), more.items...)
	for i := range more.sourceLength {
		l.items = append(l.items, more.at(i))
	}
}

// copyItems returns l's items in a slice that the caller may change.
func (r *run) copyItems(l *list) []value {
	var copied list
	r.extend(&copied, l)
	return copied.items
}

// joined is $append over any number of values.
func (r *run) joined(values []value) value {
	var only value
	var all *list
	for _, v := range values {
		switch {
		case v == nil:
		case only == nil:
			only = v
		case all == nil:
			if all = (&list{}); only == value(r.lastJoined) {
				all.items = r.lastJoined.items
			} else {
				r.extend(all, only)
			}
			r.lastJoined = all
			fallthrough
		default:
			r.extend(all, v)
		}
	}
	if all == nil {
		return only
	}
	return all
}

// eachLeaf visits v or, if it is a list, what it holds at any depth.
func (r *run) eachLeaf(v value, visit func(value)) {
	l, ok := v.(*list)
	if !ok {
		visit(v)
		return
	}
	r.enter()
	for i := range l.len() {
		r.spend(1)
		r.eachLeaf(l.at(i), visit)
	}
	r.leave()
}

// settle gives a sequence its outward form: nothing, its one item, or itself.
func settle(v value) value {
	l, ok := v.(*list)
	switch {
	case !ok || !l.sequence || l.tuples:
		return v
	case l.len() == 0:
		return nil
	case l.len() == 1 && !l.keepSingleton:
		return l.at(0)
	}
	return v
}

// settleAsArray is settle for an expression followed by [].
func settleAsArray(v value) value {
	if l, ok := v.(*list); ok && l.sequence && l.len() == 1 {
		kept := *l
		kept.keepSingleton = true
		return &kept
	}
	return settle(v)
}

// scopeOf returns the variables that item i sees.
func (l *list) scopeOf(i int, outer *frame) *frame {
	if !l.tuples || len(l.bound[i]) == 0 {
		return outer
	}
	return &frame{parent: outer, variables: slices.Clip(l.bound[i])}
}

// pick adds item i of from to l, with its variables.
func (l *list) pick(from *list, i int, item value) {
	if l.add(item); from.tuples {
		l.bound = append(l.bound, from.bound[i])
	}
}
