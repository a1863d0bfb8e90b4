package druid

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/sqltext"
)

// expression writes one of Druid's native expressions as SQL.
type expression func(scope) field

// maxSQL bounds an expression's SQL, which can double with each level of nesting.
const maxSQL = 1 << 20

var errTooComplex = errors.New("it is nested too deeply")

var expressionToken = regexp.MustCompile(`^\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[\pL_$][\pL\pN_$]*|[<>=!]=|&&|\|\||\S)`)

// precedence lists the binary operators, loosest first. As in Druid, && and || bind alike.
var precedence = [][]string{{"&&", "||"}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/", "%"}}

// term is a parsed expression. A function may need an argument to be a constant.
type term struct {
	write    expression
	constant *string
}

type expressionParser struct {
	token, rest string
	depth       int
	names       []string
	err         error
}

func readExpression(o *object) expression {
	source := o.required("expression")
	p := &expressionParser{rest: source}
	p.next()
	t := p.binary(0)
	if p.token != "" {
		p.fail(fmt.Errorf("%s is not expected", p.token))
	}
	if p.err == nil && len(t.write(widestScope{}).sql) > maxSQL {
		p.fail(errTooComplex)
	}
	if source != "" {
		o.check("expression", p.err)
	}
	o.typed = append(o.typed, p.names...)
	return t.write
}

// widestScope has fields of the kind that takes the most SQL to convert.
type widestScope struct{}

func (widestScope) field(string) field { return field{sql: "column", kind: text} }

func (s widestScope) typed(name string) field { return s.field(name) }

func (p *expressionParser) fail(err error) term {
	if p.err == nil {
		p.err = err
	}
	p.token, p.rest = "", ""
	return term{}
}

func (p *expressionParser) next() (taken string) {
	taken, p.token = p.token, ""
	if match := expressionToken.FindStringSubmatch(p.rest); match != nil {
		p.token, p.rest = match[1], p.rest[len(match[0]):]
	}
	return taken
}

func (p *expressionParser) take(token string) bool { return p.token == token && p.next() != "" }

func (p *expressionParser) binary(level int) term {
	if level == len(precedence) {
		return p.power()
	}
	left := p.binary(level + 1)
	for slices.Contains(precedence[level], p.token) {
		operator := p.next()
		left = combine(func(v []field) field { return operate(operator, v[0], v[1]) }, left, p.binary(level+1))
	}
	return left
}

// power binds to the right, and less tightly than a sign.
func (p *expressionParser) power() term {
	base := p.unary()
	if !p.take("^") {
		return base
	}
	defer func() { p.depth-- }()
	p.depth++
	return combine(func(v []field) field { return operate("^", v[0], v[1]) }, base, p.power())
}

// combine stops at an operand that is too long already, which readExpression then refuses.
func combine(f func([]field) field, operands ...term) term {
	return term{write: func(s scope) field {
		values := make([]field, len(operands))
		for i, operand := range operands {
			if values[i] = operand.write(s); len(values[i].sql) > 8*maxSQL {
				return values[i]
			}
		}
		return f(values)
	}}
}

func literal(f field, constant string) term {
	return term{write: func(scope) field { return f }, constant: &constant}
}

func (p *expressionParser) unary() term {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > maxDepth {
		return p.fail(errTooComplex)
	}
	switch token := p.next(); {
	case token == "":
		return p.fail(errors.New("it ends too early"))
	case token == "-":
		operand := p.unary()
		negated := combine(func(v []field) field { return operate("-", fieldOf(long, "0"), v[0]) }, operand)
		if operand.constant != nil {
			negated.constant = new("-" + *operand.constant)
		}
		return negated
	case token == "!":
		return combine(func(v []field) field { return truthOf("NOT %s", v[0].holds()) }, p.unary())
	case token == "(":
		inner := p.binary(0)
		if !p.take(")") {
			return p.fail(errors.New("a ) is missing"))
		}
		return inner
	case token == "null":
		return literal(absent, "")
	case len(token) > 1 && token[0] == '\'':
		return literal(field{sql: sqltext.Quote(unescape(token)), kind: text}, unescape(token))
	case len(token) > 1 && token[0] == '"':
		return p.identifier(unescape(token))
	case strings.ContainsAny(token[:1], "0123456789.") && token != ".":
		if _, err := strconv.ParseInt(token, 10, 64); err == nil {
			return literal(fieldOf(long, "%s::BIGINT", token), token)
		}
		return literal(fieldOf(double, "%s::DOUBLE", token), token)
	case !sqltext.Lex(strings.ReplaceAll(token, "$", "_")).IsName():
		return p.fail(fmt.Errorf("%s is not expected", token))
	case p.take("("):
		return p.call(token)
	default:
		return p.identifier(token)
	}
}

func (p *expressionParser) identifier(name string) term {
	p.names = append(p.names, name)
	return term{write: func(s scope) field { return s.typed(name) }}
}

func (p *expressionParser) call(name string) term {
	f, known := functions[strings.ToLower(name)]
	if !known {
		return p.fail(fmt.Errorf("the function %s is not supported", name))
	}
	var args []term
	for !p.take(")") {
		if args != nil && !p.take(",") {
			return p.fail(fmt.Errorf("the ) of %s is missing", name))
		}
		args = append(args, p.binary(0))
	}
	write, err := f.bind(args)
	if err != nil {
		return p.fail(fmt.Errorf("%s: %w", name, err))
	}
	return combine(write, args...)
}

var escapeSequence = regexp.MustCompile(`\\(u[0-9a-fA-F]{4}|.)`)

func unescape(quoted string) string {
	return escapeSequence.ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(sequence string) string {
		if c, _, _, err := strconv.UnquoteChar(sequence, 0); err == nil {
			return string(c)
		}
		return sequence[1:]
	})
}

// operate follows Druid: two strings stay strings, two longs stay longs, and all else is doubles.
func operate(operator string, a, b field) field {
	x, y, k := a.double(), b.double(), double
	switch {
	case a.kind == long && b.kind == long:
		x, y, k = a.sql, b.sql, long
	case a.kind == text && b.kind == text && !strings.ContainsAny(operator, "-*/%^"):
		x, y, k = a.sql, b.sql, text
	}
	switch operator {
	case "&&":
		return truthOf("%s AND %s", a.holds(), b.holds())
	case "||":
		return truthOf("%s OR %s", a.holds(), b.holds())
	case "^":
		power := fieldOf(double, "pow(%s, %s)", x, y)
		if k == long {
			return field{sql: power.long(), kind: long}
		}
		return power
	case "/":
		if k == long {
			operator = "//"
		}
	case "+":
		if k == text {
			operator = "||"
		}
	case "-", "*", "%":
	default:
		return truthOf("%s %s %s", x, operator, y)
	}
	return fieldOf(k, "(%s %s %s)", x, operator, y)
}
