package jsonata

func asPath(n *node) *node {
	if n.kind == pathNode {
		return n
	}
	path := &node{kind: pathNode, start: n.start, children: []*node{n}}
	if n.kind == parentNode {
		path.seeking = []*ancestor{n.ancestor}
	}
	return path
}

// joinSteps builds left.right.
func (p *parser) joinSteps(left, right *node) *node {
	if right.kind != pathNode {
		right.stages, right.filters = right.filters, nil
	}
	path := asPath(left)
	path.children = append(path.children, asPath(right).children...)
	for _, step := range path.children {
		if step.kind == literalNode {
			if typeOf(step.literal) != tString {
				p.flaw = p.mistake(step.start, "S0213", "%s cannot be a step of a path", describe(step.literal))
			}
			step.kind, step.text = nameNode, step.literal.String()
		}
		path.keepSingleton = path.keepSingleton || step.keepArray
	}
	for _, end := range []*node{path.children[0], path.lastStep()} {
		end.constructs = end.constructs || end.kind == arrayNode
	}
	p.resolveAncestors(path)
	return path
}

// predicate reads what follows the [ of left[…] or left[].
func (p *parser) predicate(left *node, bracket token) *node {
	step := left.lastStep()
	if p.accept("]") {
		if left.keepArray = true; step.kind == nameNode && left.group == nil {
			step.keepArray, left.keepSingleton = true, true
		}
		return left
	}
	test := p.expression(0)
	p.expect("]")
	if step.group != nil {
		panic(p.mistake(bracket.start, "S0209", "a predicate cannot follow a grouping"))
	}
	for _, a := range test.seeking {
		if a.levels == 1 {
			p.climb(step, a)
		} else {
			a.levels--
		}
	}
	step.seeking = append(step.seeking, test.seeking...)
	if left.kind == pathNode {
		step.stages = append(step.stages, stage{predicate: test})
	} else {
		step.filters = append(step.filters, stage{predicate: test})
	}
	return left
}

// stepVariable reads the variable of left@$x or left#$i.
func (p *parser) stepVariable(left *node, operator token) *node {
	name := p.expression(power(operator))
	if name.kind != variableNode {
		panic(p.mistake(name.start, "S0214", "%s must be followed by a variable", operator.text))
	}
	step := left.lastStep()
	step.tuples = true
	if operator.text == "@" {
		if step.stages != nil || step.filters != nil {
			panic(p.mistake(operator.start, "S0215", "@ must come before the predicates of its step"))
		}
		if step.kind == sortNode {
			panic(p.mistake(operator.start, "S0216", "@ must come before the ^ of its step"))
		}
		step.focus = name.text
		return left
	}
	if left.kind != pathNode {
		step.stages, step.filters = step.filters, nil
	}
	if step.stages == nil {
		step.position = name.text
	} else {
		step.stages = append(step.stages, stage{position: name.text})
	}
	return asPath(left)
}

// sort reads the terms of left^(…) into step.
func (p *parser) sort(left, step *node) *node {
	step.kind = sortNode
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		step.descending = append(step.descending, !p.accept("<") && p.accept(">"))
		step.with(p.expression(0))
	}
	p.expect(")")
	path := asPath(left)
	path.children = append(path.children, step)
	p.resolveAncestors(path)
	return path
}

// resolveAncestors looks among a path's steps for those that each % in its
// last step refers to. What is not found there is left for an outer path.
func (p *parser) resolveAncestors(path *node) {
	steps := path.children
	for _, a := range path.lastStep().unresolved() {
		for i := len(steps) - 2; a.levels > 0; i-- {
			if i < 0 {
				path.seeking = append(path.seeking, a)
				break
			}
			// Steps with @ stay in one context, so a run of them is one level.
			for i > 0 && steps[i].focus != "" && steps[i-1].focus != "" {
				i--
			}
			p.climb(steps[i], a)
		}
	}
}

// climb takes a up through step, and marks the step at which it arrives.
func (p *parser) climb(step *node, a *ancestor) {
	switch step.kind {
	case nameNode, wildcardNode:
		if a.levels--; a.levels == 0 {
			if step.ancestor != nil {
				a.variable = step.ancestor.variable
			}
			step.ancestor, step.tuples = a, true
		}
	case parentNode:
		a.levels++
	case blockNode:
		if last := len(step.children) - 1; last >= 0 {
			step.tuples = true
			p.climb(step.children[last], a)
		}
	case pathNode:
		step.tuples = true
		for i := len(step.children) - 1; i >= 0 && a.levels > 0; i-- {
			p.climb(step.children[i], a)
		}
	default:
		panic(p.mistake(step.start, "S0217", "%% cannot find a parent through this step"))
	}
}
