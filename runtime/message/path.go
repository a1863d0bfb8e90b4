package message

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Path is a parsed property expression such as payload.items[0]["a b"][msg.topic].
type Path []Step

// Step is one key of a [Path].
type Step struct {
	Key     string
	Index   int  // Key as a number, when IsIndex
	IsIndex bool // written as a bare number
	Ref     Path // when set, the key is this property of the message
}

// PathError reports a property expression that is malformed, or whose
// [msg.…] reference is undefined.
type PathError struct{ Expr, Reason string }

func (e *PathError) Error() string {
	return fmt.Sprintf("Invalid property expression %q: %s", e.Expr, e.Reason)
}

// Code is the error's code in a catch node's message.
func (e *PathError) Code() string { return "INVALID_EXPR" }

// ParseMessagePath is ParsePath for an expression that may start with "msg.".
func ParseMessagePath(expr string) (Path, error) {
	return ParsePath(strings.TrimPrefix(expr, "msg."))
}

// ParsePath parses a property expression.
func ParsePath(expr string) (Path, error) {
	p := pathParser{text: expr}
	path := p.path(0)
	if p.problem != "" {
		return nil, &PathError{expr, p.problem}
	}
	return path, nil
}

const maxPathNesting = 100

type pathParser struct {
	text    string
	at      int
	problem string
}

func (p *pathParser) peek() byte {
	if p.at < len(p.text) && p.problem == "" {
		return p.text[p.at]
	}
	return 0
}

func (p *pathParser) unexpected() {
	switch {
	case p.problem != "":
	case p.at >= len(p.text):
		p.problem = "it ends too soon"
	default:
		p.problem = fmt.Sprintf("unexpected %q at position %d", p.text[p.at], p.at)
	}
}

// path reads to the end of the text or, when nested, to the closing bracket.
func (p *pathParser) path(nesting int) Path {
	var path Path
	if c := p.peek(); c == '"' || c == '\'' {
		path = append(path, p.quoted())
	} else {
		path = append(path, p.name())
	}
	for p.problem == "" && p.at < len(p.text) {
		switch c := p.peek(); {
		case c == '.':
			if p.at++; !startsName(p.peek()) {
				p.unexpected()
			}
			path = append(path, p.name())
		case c == '[':
			path = append(path, p.bracket(nesting))
		case c == ']' && nesting > 0:
			return path
		default:
			p.unexpected()
		}
	}
	return path
}

func startsName(c byte) bool {
	return c == '$' || c == '_' || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (p *pathParser) name() Step {
	start := p.at
	for p.at < len(p.text) && !strings.ContainsRune(`.[]"' `, rune(p.text[p.at])) {
		p.at++
	}
	if p.at == start {
		p.unexpected()
	}
	key := p.text[start:p.at]
	// Node-RED reads a.0.b as an index, but the last key of a.0 as a name.
	if p.peek() == '.' || p.peek() == ']' {
		return numbered(key)
	}
	return Step{Key: key}
}

func numbered(key string) Step {
	if n, err := strconv.ParseUint(key, 10, 53); err == nil {
		return Step{Key: strconv.FormatUint(n, 10), Index: int(n), IsIndex: true}
	}
	return Step{Key: key}
}

func (p *pathParser) quoted() Step {
	length := strings.IndexByte(p.text[p.at+1:], p.text[p.at])
	if length <= 0 {
		p.problem = fmt.Sprintf("the quoted name at position %d is empty or not closed", p.at)
		return Step{}
	}
	key := p.text[p.at+1 : p.at+1+length]
	p.at += length + 2
	return Step{Key: key}
}

func (p *pathParser) bracket(nesting int) (step Step) {
	p.at++
	switch rest, c := p.text[p.at:], p.peek(); {
	case c == '"' || c == '\'':
		step = p.quoted()
	case isDigit(c):
		if step = p.name(); !step.IsIndex {
			p.unexpected()
		}
	case nesting < maxPathNesting && (strings.HasPrefix(rest, "msg.") || strings.HasPrefix(rest, "msg[")):
		if ref := p.path(nesting + 1); len(ref) > 1 {
			step.Ref = ref[1:]
		}
	default:
		p.unexpected()
	}
	if p.peek() != ']' {
		p.unexpected()
	}
	p.at++
	return step
}

// String spells the path so that ParsePath reads it back.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch {
		case step.Ref != nil:
			b.WriteString("[" + append(Path{{Key: "msg"}}, step.Ref...).String() + "]")
		case i == 0 && !strings.ContainsAny(step.Key, `.[]"' `):
			b.WriteString(step.Key)
		case step.IsIndex:
			b.WriteString("[" + step.Key + "]")
		default:
			quote := `"`
			if strings.Contains(step.Key, quote) {
				quote = "'"
			}
			if i == 0 {
				b.WriteString(quote + step.Key + quote)
			} else {
				b.WriteString("[" + quote + step.Key + quote + "]")
			}
		}
	}
	return b.String()
}

// Resolve replaces each [msg.…] reference with the key it stands for in msg.
func (p Path) Resolve(msg *Object) (Path, error) {
	resolved := p
	for i, step := range p {
		if step.Ref == nil {
			continue
		}
		key, err := step.Ref.Get(msg)
		if err != nil || IsUndefined(key) {
			return nil, &PathError{p.String(), "msg." + step.Ref.String() + " is undefined"}
		}
		if &resolved[0] == &p[0] {
			resolved = slices.Clone(p)
		}
		resolved[i] = Step{Key: key.String()}
		if KindOf(key) == KindNumber {
			resolved[i] = numbered(key.String())
		}
	}
	return resolved, nil
}
