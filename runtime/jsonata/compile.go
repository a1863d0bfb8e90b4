package jsonata

import "duckflow/runtime/message"

// evaluator computes an expression for a context value and its variables.
type evaluator func(r *run, context value, scope *frame) value

type compiler struct {
	*Options
	// nesting is how deep the current node lies within its function's body. A
	// call counts for that much depth, as it holds that much of the stack.
	nesting int
}

func compileSource(source string, options *Options) evaluator {
	return (&compiler{Options: options}).compile(parse(source, options.Timeout))
}

func (c *compiler) compile(n *node) evaluator { return c.compileAt(n, false) }

func (c *compiler) compileAll(nodes []*node) []evaluator {
	compiled := make([]evaluator, len(nodes))
	for i, n := range nodes {
		if n != nil {
			compiled[i] = c.compile(n)
		}
	}
	return compiled
}

// compileAt compiles n with what follows it. tail says that its value is that
// of the function around it.
func (c *compiler) compileAt(n *node, tail bool) evaluator {
	c.nesting++
	defer func() { c.nesting-- }()
	if n.kind == pathNode {
		return c.path(n)
	}
	decorated := n.filters != nil || n.group != nil || n.keepArray
	core := c.core(n, tail && !decorated)
	if !decorated {
		switch n.kind {
		case nameNode, variableNode, wildcardNode, descendantsNode, callNode, chainNode:
			return func(r *run, context value, scope *frame) value { return settle(core(r, context, scope)) }
		}
		return core
	}
	filters, group, keepArray := c.stages(n.filters), c.grouping(n.group), n.keepArray
	return func(r *run, context value, scope *frame) value {
		v := filters.apply(r, core(r, context, scope), scope)
		switch {
		case group != nil:
			return group.build(r, v, scope)
		case !keepArray:
			return settle(v)
		case v != nil && len(filters) > 0:
			v = asList(v)
		}
		return settleAsArray(v)
	}
}

func (c *compiler) core(n *node, tail bool) evaluator {
	switch n.kind {
	case literalNode:
		return constant(n.literal)
	case regexNode:
		return constant(n.regex.function())
	case nameNode:
		name := newField(n.text)
		return func(r *run, context value, _ *frame) value { return name.of(r, context) }
	case variableNode:
		return c.variable(n.text)
	case parentNode:
		return c.variable(n.ancestor.variable)
	case wildcardNode:
		return wildcard
	case descendantsNode:
		return descendants
	case negateNode:
		return negate(c.compile(n.children[0]))
	case binaryNode:
		return c.binary(n, tail)
	case conditionNode:
		return c.condition(n, tail)
	case blockNode:
		return c.block(n, tail)
	case bindNode:
		return c.bind(n)
	case arrayNode:
		return c.array(n)
	case objectNode:
		return c.grouping(n).build
	case lambdaNode:
		return c.lambda(n)
	case callNode:
		return c.call(n.children[0], n.children[1:], tail)
	case chainNode:
		return c.chain(n)
	default:
		return c.transform(n)
	}
}

func constant(v value) evaluator { return func(*run, value, *frame) value { return v } }

func (c *compiler) variable(name string) evaluator {
	switch name {
	case "":
		return func(_ *run, context value, _ *frame) value { return contextValue(context) }
	case "$":
		return func(r *run, _ value, _ *frame) value { return r.root }
	}
	var predefined value
	if added, ok := c.Functions[name]; ok {
		predefined = hostFunction(name, added)
	} else if f := builtin(name); f != nil {
		predefined = f
	}
	return func(_ *run, _ value, scope *frame) value {
		if v, ok := scope.find(name); ok {
			return v
		}
		return predefined
	}
}

func (c *compiler) bind(n *node) evaluator {
	name, compute := n.text, c.compile(n.children[0])
	return func(r *run, context value, scope *frame) value {
		v := compute(r, context, scope)
		scope.bind(name, v)
		return v
	}
}

func (c *compiler) condition(n *node, tail bool) evaluator {
	test, then, otherwise := c.compile(n.children[0]), c.compileAt(n.children[1], tail), constant(nil)
	if len(n.children) > 2 {
		otherwise = c.compileAt(n.children[2], tail)
	}
	return func(r *run, context value, scope *frame) value {
		if r.truthy(test(r, context, scope)) {
			return then(r, context, scope)
		}
		return otherwise(r, context, scope)
	}
}

func (c *compiler) block(n *node, tail bool) evaluator {
	count := len(n.children)
	if count == 0 {
		return constant(nil)
	}
	leading, last, binds := c.compileAll(n.children[:count-1]), c.compileAt(n.children[count-1], tail), n.binds
	if count == 1 && !binds {
		return last
	}
	return func(r *run, context value, scope *frame) value {
		if binds {
			scope = newFrame(scope)
		}
		for _, part := range leading {
			part(r, context, scope)
		}
		return last(r, context, scope)
	}
}

func (c *compiler) array(n *node) evaluator {
	items, constructed := c.compileAll(n.children), n.constructs
	nested := make([]bool, len(items))
	for i, child := range n.children {
		nested[i] = child.kind == arrayNode
	}
	return func(r *run, context value, scope *frame) value {
		array := &list{items: make([]value, 0, len(items)), constructed: constructed}
		for i, item := range items {
			v := item(r, context, scope)
			switch l, isList := v.(*list); {
			case v != nil && nested[i]:
				array.add(v)
			case isList && len(items) == 1 && l.source == nil:
				array.items = l.items
			default:
				r.extend(array, v)
			}
		}
		return array
	}
}

// transform compiles |pattern|update,remove|, a function that edits a copy.
func (c *compiler) transform(n *node) evaluator {
	parts, clone, takes := c.compileAll(n.children), c.variable("clone"), parseSignature("(oa)")
	return func(_ *run, _ value, scope *frame) value {
		return &function{signature: takes, arity: 1, native: func(c call) value {
			if c.args[0] == nil {
				return nil
			}
			cloner, ok := clone(c.run, nil, scope).(*function)
			if !ok {
				panic(fail("T2013", "a transform needs $clone to be a function"))
			}
			copied := adopt(c.export(c.invoke(cloner, c.args[0])))
			if found := parts[0](c.run, copied, scope); found != nil {
				matches := asList(found)
				for i := range matches.len() {
					c.edit(matches.at(i), parts[1], parts[2:], scope)
				}
			}
			return copied
		}}
	}
}

func (r *run) edit(match value, update evaluator, removals []evaluator, scope *frame) {
	r.spend(1)
	target, editable := match.(*message.Object)
	changes := update(r, match, scope)
	if object, ok := changes.(*message.Object); ok && editable {
		r.assign(target, object)
	} else if !ok && changes != nil {
		panic(fail("T2011", "the update of a transform must be an object, not %s", describe(changes)))
	}
	for _, remove := range removals {
		names := remove(r, match, scope)
		if names == nil {
			continue
		}
		for _, name := range r.copyItems(asList(names)) {
			if typeOf(name) != tString {
				panic(fail("T2012", "a transform deletes by name, and %s is not a string", describe(name)))
			}
			if editable {
				message.Delete(target, name.String())
			}
		}
	}
}

func (r *run) assign(target, source *message.Object) {
	r.spend(stepsPerCheck / 8) // counting the keys would cost as much as the copy
	message.Assign(target, source)
}
