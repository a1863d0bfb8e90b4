package jsonata

import "strings"

// signature describes the arguments that a function takes, as in <s-n?>.
type signature []parameter

type parameter struct {
	accepts types
	symbol  byte
	items   types // of an array, or 0 for any
	// optional is ?, repeats is +, and - takes the context when left out.
	optional, repeats, fromContext bool
}

func typesOf(symbol byte) types {
	if i := strings.IndexByte("lbnsaof", symbol); i >= 0 {
		return tNull << i
	}
	switch symbol {
	case 'j':
		return tAny &^ tFunction
	case 'x':
		return tAny
	}
	return 0
}

// parseSignature reads the text between a signature's angle brackets.
func parseSignature(text string) signature {
	s := signature{}
	last := &parameter{}
	for at := 0; at < len(text) && text[at] != ':'; at++ {
		switch symbol := text[at]; symbol {
		case '-':
			last.fromContext, last.optional = true, true
		case '?':
			last.optional = true
		case '+':
			last.repeats = true
		case '<':
			if last.symbol != 'a' && last.symbol != 'f' {
				panic(fail("S0401", "in a signature, only a and f take a type parameter"))
			}
			if inner := enclosed(text, &at, '>'); inner != "" && last.symbol == 'a' {
				last.items = typesOf(inner[0])
			}
		default:
			p := parameter{symbol: symbol, accepts: typesOf(symbol) | tMissing}
			switch {
			case symbol == '(':
				p.accepts |= choice(enclosed(text, &at, ')'))
			case symbol == 'a':
				p.accepts = tAny
			case symbol == 'f':
				p.accepts = tFunction
			case p.accepts == tMissing:
				continue
			}
			s = append(s, p)
			last = &s[len(s)-1]
		}
	}
	return s
}

// enclosed returns what the bracket at *at holds, and moves to its closing one.
func enclosed(text string, at *int, closing byte) string {
	start, depth := *at, 0
	for ; *at < len(text); *at++ {
		switch text[*at] {
		case text[start]:
			depth++
		case closing:
			if depth--; depth == 0 {
				return text[start+1 : *at]
			}
		}
	}
	return text[start+1:]
}

func choice(symbols string) (accepts types) {
	if strings.Contains(symbols, "<") {
		panic(fail("S0402", "in a signature, a choice cannot hold a type parameter"))
	}
	for _, symbol := range []byte(symbols) {
		accepts |= typesOf(symbol)
	}
	return accepts
}

// bind checks args and returns one for each parameter, or more for one that
// repeats, with the context filled in and lone values made arrays.
func (s signature) bind(r *run, f *function, args []value, context value) []value {
	var room [6]int
	taken := append(room[:0], make([]int, len(s))...)
	if !s.match(r, args, taken) {
		panic(s.mismatch(f, args))
	}
	base, at := len(r.stack), 0
	for i := range s {
		p := &s[i]
		if taken[i] == 0 && p.fromContext {
			if context = contextValue(context); typeOf(context)&p.accepts == 0 {
				panic(fail("T0411", "argument %d of %s is missing, and the context, %s, cannot stand in", at+1, f.title(), describe(context)))
			}
			r.stack = append(r.stack, context)
			continue
		}
		for range max(taken[i], 1) {
			arg := argument(args, at)
			if at++; p.symbol == 'a' && arg != nil && taken[i] > 0 {
				arg = p.array(r, f, arg, at)
			}
			r.stack = append(r.stack, arg)
		}
	}
	return r.stack[base:]
}

// match shares args out among the parameters, earlier ones first.
func (s signature) match(r *run, args []value, taken []int) bool {
	if len(s) == 0 {
		return len(args) == 0
	}
	p, n := &s[0], 0
	for n < len(args) && (n == 0 || p.repeats) && typeOf(args[n])&p.accepts != 0 {
		n++
	}
	for ; n > 0 || n == 0 && p.optional; n-- {
		if taken[0] = n; s[1:].match(r, args[n:], taken[1:]) {
			return true
		}
		r.spend(1)
	}
	return false
}

func (s signature) mismatch(f *function, args []value) failure {
	at := 0
	for _, p := range s {
		if at < len(args) && typeOf(args[at])&p.accepts != 0 {
			at++
		} else if !p.optional {
			break
		}
	}
	switch {
	case at == len(args):
		return fail("T0410", "%s needs more arguments", f.title())
	case at == len(s):
		return fail("T0410", "%s was given too many arguments", f.title())
	}
	return fail("T0410", "argument %d of %s cannot be %s", at+1, f.title(), describe(args[at]))
}

func (p *parameter) array(r *run, f *function, arg value, position int) *list {
	items, ok := arg.(*list)
	if !ok {
		items = arrayOf([]value{arg})
	}
	if p.items == 0 {
		return items
	}
	for i := range items.len() {
		if r.spend(1); typeOf(items.at(i))&p.items == 0 {
			panic(fail("T0412", "the array in argument %d of %s cannot hold %s", position, f.title(), describe(items.at(i))))
		}
	}
	return items
}

func (f *function) title() string {
	if f.name == "" {
		return "the function"
	}
	return "$" + f.name
}
