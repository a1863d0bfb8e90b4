package jsonata

import (
	"strconv"
	"time"

	"duckflow/runtime/message"
)

// parser reads an expression by precedence climbing.
type parser struct {
	lexer
	next         token
	nesting      int
	ancestors    int     // how many % have been read
	binds        int     // how many places so far may bind a variable
	flaw         failure // reported last, since a stray token or an unclosed bracket says more
	regexTimeout time.Duration
}

func parse(source string, regexTimeout time.Duration) *node {
	p := &parser{lexer: lexer{source: source}, regexTimeout: regexTimeout}
	p.advance()
	n := p.expression(0)
	switch {
	case p.next.kind != tokenEnd:
		panic(p.mistake(p.next.start, "S0201", "unexpected %s", quote(p.next.text)))
	case p.flaw.err != nil:
		panic(p.flaw)
	case len(n.unresolved()) > 0:
		panic(fail("S0217", "a %% has no parent to refer to"))
	}
	return n
}

func (p *parser) advance() token {
	t := p.next
	p.next = p.scan()
	return t
}

func (p *parser) sees(operator string) bool {
	return p.next.kind == tokenOperator && p.next.text == operator
}

func (p *parser) accept(operator string) bool {
	seen := p.sees(operator)
	if seen {
		p.advance()
	}
	return seen
}

func (p *parser) expect(operator string) {
	switch {
	case p.accept(operator):
	case p.next.kind == tokenEnd:
		panic(fail("S0203", "expected %q before the end of the expression", operator))
	default:
		panic(p.mistake(p.next.start, "S0202", "expected %q but found %s", operator, quote(p.next.text)))
	}
}

// commaList reads items up to and including the closing bracket.
func (p *parser) commaList(closing string, item func()) {
	for more := !p.sees(closing); more; more = p.accept(",") {
		item()
	}
	p.expect(closing)
}

const unaryPower = 70

// power says how tightly an operator holds its left side; 0 ends an expression.
func power(t token) int {
	if t.kind != tokenOperator {
		return 0
	}
	switch t.text {
	case "[", "(", "@", "#":
		return 80
	case ".":
		return 75
	case "{":
		return 70
	case "*", "/", "%":
		return 60
	case "+", "-", "&":
		return 50
	case "=", "!=", "<", "<=", ">", ">=", "in", "^", "~>", "?:", "??":
		return 40
	case "and":
		return 30
	case "or":
		return 25
	case "?":
		return 20
	case ":=":
		return 10
	}
	return 0
}

func tooNested() failure {
	return fail("S0201", "the expression is nested deeper than the limit of %d levels", maxNesting)
}

func (p *parser) expression(floor int) *node {
	outer := p.nesting
	p.deepen()
	left := p.operand()
	for power(p.next) > floor {
		p.deepen()
		left = p.infix(left, p.advance())
	}
	p.nesting = outer
	return left
}

func (p *parser) deepen() {
	if p.nesting++; p.nesting > maxNesting {
		panic(tooNested())
	}
}

func (p *parser) operand() *node {
	if p.sees("/") {
		return p.regexLiteral()
	}
	t := p.advance()
	n := &node{start: t.start, text: t.text, literal: t.literal}
	switch {
	case t.kind == tokenEnd:
		p.flaw = fail("S0207", "the expression ends too soon")
		n.kind = blockNode
	case t.kind == tokenLiteral:
	case t.kind == tokenVariable:
		if n.kind = variableNode; t.text == "eval" {
			p.binds++
		}
	case t.kind == tokenName || t.text == "and" || t.text == "or" || t.text == "in":
		n.kind = nameNode
		return asPath(n)
	default:
		return p.prefix(n)
	}
	return n
}

func (p *parser) regexLiteral() *node {
	start := p.next.start
	pattern, flags := p.regex()
	compiled, err := compileRegex(pattern, flags, p.regexTimeout)
	if err != nil {
		panic(p.mistake(start, "S0303", "%v", err))
	}
	p.advance()
	return &node{kind: regexNode, start: start, regex: compiled}
}

func (p *parser) prefix(n *node) *node {
	switch n.text {
	case "*":
		n.kind = wildcardNode
	case "**":
		n.kind = descendantsNode
	case "%":
		p.ancestors++
		n.kind, n.ancestor = parentNode, &ancestor{variable: "%" + strconv.Itoa(p.ancestors), levels: 1}
	case "-":
		operand := p.expression(unaryPower)
		if operand.isNumber() {
			operand.literal = message.Number(-operand.literal.ToFloat())
			return operand
		}
		n.with(operand).kind = negateNode
	case "(":
		p.block(n)
	case "[":
		n.kind = arrayNode
		p.commaList("]", func() { n.with(p.arrayItem()) })
	case "{":
		p.object(n)
	case "|":
		n.kind, n.children = transformNode, []*node{p.expression(0)}
		p.expect("|")
		if n.children = append(n.children, p.expression(0)); p.accept(",") {
			n.children = append(n.children, p.expression(0))
		}
		p.expect("|")
	default:
		panic(p.mistake(n.start, "S0211", "an expression cannot start with %q", n.text))
	}
	return n
}

func (p *parser) block(n *node) {
	before := p.binds
	for more := true; more && !p.sees(")"); more = p.accept(";") {
		part := p.expression(0)
		n.with(part)
		n.constructs = n.constructs || part.constructs || part.kind == pathNode && part.children[0].constructs
	}
	p.expect(")")
	n.kind, n.binds = blockNode, p.binds > before
}

func (p *parser) arrayItem() *node {
	item := p.expression(0)
	if p.accept("..") {
		return (&node{kind: binaryNode, start: item.start, text: ".."}).with(item, p.expression(0))
	}
	return item
}

func (p *parser) object(n *node) *node {
	n.kind = objectNode
	p.commaList("}", func() {
		n.with(p.expression(0))
		p.expect(":")
		n.with(p.expression(0))
	})
	return n
}

func (p *parser) infix(left *node, t token) *node {
	n := &node{kind: binaryNode, start: t.start, text: t.text}
	switch t.text {
	case ".":
		return p.joinSteps(left, p.expression(power(t)))
	case "[":
		return p.predicate(left, t)
	case "@", "#":
		return p.stepVariable(left, t)
	case "^":
		return p.sort(left, n)
	case "(":
		return p.call(left, n)
	case "{":
		if left.group != nil {
			panic(p.mistake(t.start, "S0210", "a step can be grouped only once"))
		}
		left.group = p.object(n)
		return left
	case ":=":
		if left.kind != variableNode || !left.bare() {
			panic(p.mistake(left.start, "S0212", "the left side of := must be a variable"))
		}
		p.binds++
		n.kind, n.text = bindNode, left.text
		return n.with(p.expression(power(t) - 1))
	case "?":
		if n.with(left, p.expression(0)).kind = conditionNode; p.accept(":") {
			n.with(p.expression(0))
		}
		return n
	case "?:", "??":
		return n.with(left, p.expression(0))
	case "~>":
		right := p.expression(power(t))
		n.kind, n.keepArray = chainNode, left.keepArray || right.keepArray
		return n.with(left, right)
	}
	return n.with(left, p.expression(power(t)))
}

func (p *parser) call(callee, n *node) *node {
	n.kind, n.children = callNode, []*node{callee}
	p.commaList(")", func() {
		if p.accept("?") {
			n.with(nil)
		} else {
			n.with(p.expression(0))
		}
	})
	if name, ok := callee.bareName(); ok && (name == "function" || name == "λ") {
		return p.lambda(callee.start, n.children[1:])
	}
	return n
}

func (p *parser) lambda(start int, parameters []*node) *node {
	n := &node{kind: lambdaNode, start: start}
	for i, parameter := range parameters {
		if parameter == nil || parameter.kind != variableNode || !parameter.bare() {
			panic(p.mistake(start, "S0208", "parameter %d of the function must be a variable", i+1))
		}
		n.parameters = append(n.parameters, parameter.text)
	}
	if p.sees("<") {
		n.signature = p.signature()
	}
	p.expect("{")
	n.children = []*node{p.expression(0)}
	p.expect("}")
	return n
}

func (p *parser) signature() signature {
	start := p.advance().start
	for depth := 1; !p.sees("{") && p.next.kind != tokenEnd; p.advance() {
		if p.sees("<") {
			depth++
		} else if p.sees(">") {
			if depth--; depth == 0 {
				break
			}
		}
	}
	text := p.source[start+1 : p.next.start]
	p.expect(">")
	return parseSignature(text)
}
