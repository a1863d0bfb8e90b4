package jsonata

import (
	"slices"

	"duckflow/runtime/message"
)

// path is a compiled a.b.c.
type path struct {
	steps []step
	// plain is the number of steps before the first that binds variables.
	plain int
	// absolute paths start at a variable, so an array context is not mapped over.
	absolute      bool
	keepSingleton bool
	keepTuples    bool // an outer path needs the variables that this one binds
	group         *grouping
}

type step struct {
	evaluate evaluator
	sort     *ordering // in place of evaluate
	stages   stages
	// whole marks an array constructor that starts a path: it runs once.
	whole                     bool
	focus, position, ancestor string
}

func (c *compiler) path(n *node) evaluator {
	p := &path{
		plain: len(n.children), absolute: n.children[0].kind == variableNode,
		keepSingleton: n.keepSingleton, keepTuples: n.tuples, group: c.grouping(n.group),
	}
	var names []field
	for i, child := range n.children {
		s := step{stages: c.stages(child.stages), whole: i == 0 && child.constructs, focus: child.focus, position: child.position}
		if child.kind == sortNode {
			s.sort = &ordering{c.compileAll(child.children), child.descending}
		} else {
			s.evaluate = c.compile(child)
		}
		if child.ancestor != nil && child.kind != parentNode {
			s.ancestor = child.ancestor.variable
		}
		if child.tuples {
			p.plain = min(p.plain, i)
		}
		if child.kind == nameNode && child.bare() {
			names = append(names, newField(child.text))
		}
		p.steps = append(p.steps, s)
	}
	switch {
	case n.keepArray:
		p.keepSingleton = true
	case len(names) == len(p.steps) && n.bare():
		return p.ofNames(names)
	}
	return p.evaluate
}

// ofNames is the short way through nested objects, for most paths of most flows.
func (p *path) ofNames(names []field) evaluator {
	return func(r *run, context value, scope *frame) value {
		v := context
		for i, name := range names {
			switch current := v.(type) {
			case *message.Object:
				v = name.of(r, current)
			case *list:
				return p.finish(r, p.walk(r, current, i, scope), scope)
			default:
				return nil
			}
		}
		return v
	}
}

func (p *path) evaluate(r *run, context value, scope *frame) value {
	items, many := context.(*list)
	at := 0
	if first := &p.steps[0]; first.whole {
		built := first.evaluate(r, asList(context), scope)
		if built == nil {
			return p.finish(r, sequenceOf(), scope)
		}
		return p.finish(r, p.walk(r, asList(built), 1, scope), scope)
	}
	if many && !p.absolute {
		return p.finish(r, p.walk(r, items, 0, scope), scope)
	}
	// While there is only one item, no sequence needs to be built.
	for ; at < p.plain && p.steps[at].sort == nil; at++ {
		context = p.steps[at].of(r, context, scope)
		if context == nil {
			return p.finish(r, nil, scope)
		}
		if l, ok := context.(*list); ok {
			return p.finish(r, p.walk(r, p.spread(l, at), at+1, scope), scope)
		}
	}
	if at == len(p.steps) && !p.keepSingleton && p.group == nil {
		return context
	}
	return p.finish(r, p.walk(r, sequenceOf(context), at, scope), scope)
}

func (s *step) of(r *run, item value, scope *frame) value {
	return s.stages.apply(r, s.evaluate(r, item, scope), scope)
}

// spread turns the only result of step number at, a list, into the items for
// the next step. A last step's array is the result as it stands.
func (p *path) spread(l *list, at int) *list {
	switch {
	case !l.sequence && at == len(p.steps)-1:
		return l
	case l.constructed:
		return sequenceOf(l)
	case l.keepSingleton || l.tuples:
		return sequenceOf(l.items...)
	}
	return l
}

// walk applies the steps from number at on.
func (p *path) walk(r *run, items *list, at int, scope *frame) *list {
	for ; at < len(p.steps) && items.len() > 0; at++ {
		switch s := &p.steps[at]; {
		case s.sort != nil:
			items = s.sorted(r, items, scope)
		case at >= p.plain:
			items = s.bindEach(r, items, scope)
		default:
			items = p.mapStep(r, items, at, scope)
		}
	}
	if at < len(p.steps) {
		return &list{sequence: true, tuples: p.plain <= at}
	}
	return items
}

func (p *path) mapStep(r *run, items *list, at int, scope *frame) *list {
	s, n := &p.steps[at], items.len()
	next := &list{sequence: true, items: make([]value, 0, min(n, maxItems))}
	var only *list
	results := 0
	for i := range n {
		r.spend(1)
		v := s.of(r, items.at(i), scope)
		if v != nil || len(s.stages) > 0 {
			results++
		}
		l, isList := v.(*list)
		if isList {
			only = l
		}
		if isList && l.constructed {
			next.add(l)
		} else {
			r.extend(next, v)
		}
	}
	if results == 1 && only != nil {
		return p.spread(only, at)
	}
	return next
}

// bindEach is mapStep for items that carry variables.
func (s *step) bindEach(r *run, items *list, scope *frame) *list {
	next := &list{sequence: true, tuples: true}
	for i := range items.len() {
		r.spend(1)
		item := items.at(i)
		v := s.evaluate(r, item, items.scopeOf(i, scope))
		if v == nil {
			continue
		}
		var inherited []variable
		if items.tuples {
			inherited = items.bound[i]
		}
		found := asList(v)
		for j := range found.len() {
			r.spend(1)
			result, variables := s.bind(item, found, j, inherited)
			next.add(result)
			next.bound = append(next.bound, variables)
		}
	}
	return s.stages.applyToList(r, next, scope)
}

// bind returns the context and variables that follow from item j of found.
func (s *step) bind(context value, found *list, j int, variables []variable) (value, []variable) {
	result := found.at(j)
	if found.tuples {
		for _, inner := range found.bound[j] {
			variables = adding(variables, inner.name, inner.value)
		}
		return result, variables
	}
	if s.focus != "" {
		variables, result = adding(variables, s.focus, result), context
	}
	if s.position != "" {
		variables = adding(variables, s.position, message.Int(j))
	}
	if s.ancestor != "" {
		variables = adding(variables, s.ancestor, context)
	}
	return result, variables
}

// adding leaves variables as they are, since other items share them.
func adding(variables []variable, name string, v value) []variable {
	return withVariable(append(make([]variable, 0, len(variables)+1), variables...), name, v)
}

func (s *step) sorted(r *run, items *list, scope *frame) *list {
	items = s.sort.apply(r, items, scope)
	if s.position != "" {
		items = numbered(items, s.position)
	}
	return s.stages.applyToList(r, items, scope)
}

// numbered binds a variable to each item's position.
func numbered(items *list, name string) *list {
	result := &list{sequence: true, tuples: true, bound: slices.Clone(items.bound)}
	for i := range items.len() {
		if result.add(items.at(i)); !items.tuples {
			result.bound = append(result.bound, nil)
		}
		result.bound[i] = adding(result.bound[i], name, message.Int(i))
	}
	return result
}

// finish makes the path's value of its last items; nil stands for none.
func (p *path) finish(r *run, items *list, scope *frame) value {
	switch {
	case items == nil && p.group == nil:
		return nil
	case items == nil:
		return p.group.build(r, nil, scope)
	case p.group != nil:
		return p.group.build(r, items, scope)
	case items.tuples && !p.keepTuples:
		items = sequenceOf(items.items...)
	}
	if !p.keepSingleton {
		return settle(items)
	}
	if items.constructed {
		items = sequenceOf(items)
	}
	return settleAsArray(items)
}
