package yaml

import (
	"slices"
	"strings"
	"unicode/utf8"

	"duckflow/runtime/message"
)

const (
	maxQuickDepth = 100
	fewKeys       = 16
)

// quickParser reads the YAML that most data is written in, straight into
// values and about ten times faster than the library: block collections,
// literal and folded text, and scalars and flow collections that fit on a
// line. At anything else, errors included, it gives up and the library decides.
type quickParser struct {
	realm   *message.Realm
	members *message.Builder
	keys    []string // of the open mappings
	depth   int

	line   string // what is left of the current line
	indent int    // the column at which that starts; -1 at the end of the text
	rest   string // the lines after it
	gaveUp bool
}

func parseQuickly(realm *message.Realm, text string) (message.Value, bool) {
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	for _, c := range text {
		if c != '\n' && (!printable(c) || c == utf8.RuneError) {
			return nil, false
		}
	}
	p := quickParser{realm: realm, members: realm.NewBuilder(), rest: text}
	if p.advance(); p.line == "---" && p.indent == 0 {
		p.advance()
	}
	if p.indent < 0 {
		return nil, false
	}
	v := p.block(-1)
	return v, !p.gaveUp && p.indent < 0
}

func (p *quickParser) giveUp() message.Value {
	p.line, p.rest, p.indent, p.gaveUp = "", "", -1, true
	return message.Null
}

// advance moves to the next line that has content.
func (p *quickParser) advance() {
	for p.rest != "" {
		p.line, p.rest, _ = strings.Cut(p.rest, "\n")
		p.indent = 0
		if p.consume(0); !p.atLineEnd() {
			return
		}
	}
	p.line, p.indent = "", -1
}

// consume moves past n bytes and the spaces after them.
func (p *quickParser) consume(n int) {
	for n < len(p.line) && p.line[n] == ' ' {
		n++
	}
	p.line, p.indent = p.line[n:], p.indent+n
}

func (p *quickParser) atLineEnd() bool { return p.line == "" || p.line[0] == '#' }

// at reports whether the line goes on with c and then a space or nothing.
func (p *quickParser) at(c byte) bool {
	return p.line != "" && p.line[0] == c && (len(p.line) == 1 || p.line[1] == ' ')
}

// block reads a value that starts a line or follows a dash. parent is the
// column of the collection around it.
func (p *quickParser) block(parent int) (v message.Value) {
	if p.depth++; p.depth > maxQuickDepth {
		return p.giveUp()
	}
	line, indent := p.line, p.indent
	if p.at('-') {
		v = p.sequence(indent)
	} else if key, ok := p.key(false); ok {
		v = p.mapping(indent, key)
	} else {
		p.line, p.indent = line, indent
		v = p.inline(parent)
	}
	p.depth--
	return v
}

func (p *quickParser) sequence(column int) message.Value {
	mark := p.members.Mark()
	for p.indent == column && p.at('-') {
		if p.consume(1); p.atLineEnd() {
			if p.advance(); p.indent <= column {
				p.members.Add("", message.Null)
				continue
			}
		}
		p.members.Add("", p.block(column))
	}
	return p.members.Array(mark)
}

func (p *quickParser) mapping(column int, key string) message.Value {
	mark, firstKey := p.members.Mark(), len(p.keys)
	for ok := true; ; key, ok = p.key(false) {
		if !ok {
			return p.giveUp()
		}
		v := message.Null
		if !p.atLineEnd() {
			v = p.inline(column)
		} else if p.advance(); p.indent > column || p.indent == column && p.at('-') {
			v = p.block(column)
		}
		p.members.Add(key, v)
		if p.keys = append(p.keys, key); p.indent != column {
			return p.object(mark, firstKey)
		}
	}
}

func (p *quickParser) object(mark, firstKey int) message.Value {
	keys := p.keys[firstKey:]
	if len(keys) > fewKeys {
		slices.Sort(keys)
	}
	for i, key := range keys {
		if len(keys) <= fewKeys && slices.Contains(keys[:i], key) || i > 0 && keys[i-1] == key {
			p.giveUp()
		}
	}
	p.keys = p.keys[:firstKey]
	return p.members.Object(mark)
}

// key reads a scalar and its colon, if those come next.
func (p *quickParser) key(inFlow bool) (string, bool) {
	before := len(p.line)
	text, quoted, ok := p.scalar(inFlow)
	colon := p.at(':') || inFlow && quoted && strings.HasPrefix(p.line, ":")
	if !ok || !colon || before-len(p.line) >= maxImplicitKey {
		return "", false
	}
	if p.consume(1); !quoted && (text[0] <= '9' || len(text) <= len("false")) {
		text = plainValue(p.realm, text).String()
	}
	return text, true
}

// inline reads a value that ends its line, or the block of text that it announces.
func (p *quickParser) inline(parent int) message.Value {
	if p.line != "" && (p.line[0] == '|' || p.line[0] == '>') {
		return p.text(parent)
	}
	whole := p.line
	v := p.flow(false)
	if !p.atLineEnd() || p.line != "" && whole[len(whole)-len(p.line)-1] != ' ' {
		return p.giveUp()
	}
	if p.advance(); p.indent > parent {
		return p.giveUp()
	}
	return v
}

// text reads a block whose lines are all indented alike or, if literal, further.
func (p *quickParser) text(parent int) message.Value {
	folded, chomping := p.line[0] == '>', p.line[1:]
	indent := len(p.rest) - len(strings.TrimLeft(p.rest, " "))
	if chomping != "" && chomping != "-" || indent <= max(parent, 0) {
		return p.giveUp()
	}
	var text []byte
	for breaks := 0; p.rest != ""; {
		line, rest, ended := strings.Cut(p.rest, "\n")
		content := strings.TrimLeft(line, " ")
		spaces := len(line) - len(content)
		if line != "" && content == "" || spaces >= indent && (!ended || folded && spaces > indent) {
			return p.giveUp()
		}
		if line != "" && spaces < indent {
			break
		}
		if p.rest = rest; line == "" {
			breaks++
			continue
		}
		if folded && breaks == 1 {
			text = append(text, ' ')
		}
		if folded {
			breaks = max(breaks-1, 0)
		}
		text, breaks = append(append(text, strings.Repeat("\n", breaks)...), line[indent:]...), 1
	}
	if chomping == "" {
		text = append(text, '\n')
	}
	if p.advance(); p.indent > parent {
		return p.giveUp()
	}
	return message.String(string(text))
}

// flow reads a scalar or a bracketed collection.
func (p *quickParser) flow(nested bool) message.Value {
	if p.line != "" && (p.line[0] == '[' || p.line[0] == '{') {
		return p.collection()
	}
	switch text, quoted, ok := p.scalar(nested); {
	case !ok:
		return p.giveUp()
	case quoted:
		return message.String(text)
	default:
		return plainValue(p.realm, text)
	}
}

func (p *quickParser) collection() message.Value {
	if p.depth++; p.depth > maxQuickDepth {
		return p.giveUp()
	}
	mark, firstKey, closer := p.members.Mark(), len(p.keys), "]"
	if p.line[0] == '{' {
		closer = "}"
	}
	for p.consume(1); !strings.HasPrefix(p.line, closer); {
		key, ok := "", true
		if closer == "}" {
			key, ok = p.key(true)
			p.keys = append(p.keys, key)
		}
		p.members.Add(key, p.flow(true))
		if ok && strings.HasPrefix(p.line, ",") {
			p.consume(1)
		} else if !ok || !strings.HasPrefix(p.line, closer) {
			return p.giveUp()
		}
	}
	p.consume(1)
	if p.depth--; closer == "}" {
		return p.object(mark, firstKey)
	}
	return p.members.Array(mark)
}

func (p *quickParser) scalar(inFlow bool) (text string, quoted, ok bool) {
	line := p.line
	switch {
	case line == "" || strings.IndexByte("?:,[]{}#&*!|>%@`<", line[0]) >= 0:
		return "", false, false
	case line[0] == '"' || line[0] == '\'':
		text, ok = p.quoted()
		return text, true, ok
	case line[0] == '-' && (len(line) == 1 || !isDigit(line[1])), strings.HasPrefix(line, "..."):
		return "", false, false
	}
	end := 1
	for ; end < len(line); end++ {
		c := line[end]
		if c == ':' && (inFlow || end+1 == len(line) || line[end+1] == ' ') || c == '#' && line[end-1] == ' ' ||
			inFlow && strings.IndexByte(",[]{}?", c) >= 0 {
			break
		}
	}
	p.consume(end)
	return strings.TrimRight(line[:end], " "), false, true
}

func (p *quickParser) quoted() (string, bool) {
	line, quote := p.line, p.line[0]
	var unescaped []byte
	for start, i := 1, 1; i < len(line); i++ {
		switch c, last := line[i], i+1 == len(line); {
		case c == '\\' && quote == '"' && !last:
			known := strings.IndexByte(`"\nt`, line[i+1])
			if known < 0 {
				return "", false
			}
			unescaped = append(append(unescaped, line[start:i]...), "\"\\\n\t"[known])
			i, start = i+1, i+2
		case c == '\'' && quote == c && !last && line[i+1] == c:
			unescaped = append(unescaped, line[start:i+1]...)
			i, start = i+1, i+2
		case c == quote:
			if p.consume(i + 1); unescaped == nil {
				return line[1:i], true
			}
			return string(append(unescaped, line[start:i]...)), true
		}
	}
	return "", false
}
