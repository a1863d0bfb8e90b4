package jsonata

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"duckflow/runtime/message"
)

func toString(c call) value {
	switch {
	case typeOf(c.args[0]) == tString:
		return c.args[0]
	case c.args[1] == message.True:
		return message.String(c.text(c.args[0], "  "))
	}
	return message.String(c.text(c.args[0], ""))
}

// text is $string, with "" for nothing.
func (r *run) text(v value, indent string) string {
	switch typeOf(v) {
	case tMissing, tFunction:
		return ""
	case tNumber:
		f := v.ToFloat()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			panic(fail("D3001", "%s cannot be made a string", v))
		}
		return string(message.AppendNumber(make([]byte, 0, 32), shortened(f)))
	case tArray, tObject:
		p := printer{run: r, indent: indent, out: make([]byte, 0, 128)}
		p.value(v)
		return string(p.out)
	}
	return v.String()
}

// shortened rounds a fraction to 15 digits, which hides the noise of binary arithmetic.
func shortened(f float64) float64 {
	// Most readings have few digits, and need no trip through text.
	if f == math.Trunc(f) || math.Abs(f) < 1e9 && math.Round(f*1e6)/1e6 == f {
		return f
	}
	var room [32]byte
	short, _ := strconv.ParseFloat(string(strconv.AppendFloat(room[:0], f, 'e', 14, 64)), 64)
	return short
}

// printer writes JSON in JSONata's way: numbers are shortened, a function is
// "" and Infinity is an error.
type printer struct {
	*run
	indent string
	level  int
	out    []byte
}

// value writes nothing for a value that has no JSON form.
func (p *printer) value(v value) {
	checkText(len(p.out))
	p.spend(1)
	switch typeOf(v) {
	case tMissing:
	case tFunction:
		p.out = append(p.out, `""`...)
	case tString:
		p.out = message.AppendQuotedText(p.out, v)
	case tNumber:
		if f, ok := numeric(v); ok {
			p.out = message.AppendNumber(p.out, shortened(f))
		} else {
			p.out = append(p.out, "null"...)
		}
	case tArray:
		p.list(v.(*list))
	case tObject:
		p.object(v.(*message.Object))
	default:
		p.out = must(message.JSONFormat{}.Append(p.out, v))
	}
}

func (p *printer) list(l *list) {
	start := p.open('[')
	for i := range l.len() {
		before := p.separate(start)
		if p.value(l.at(i)); len(p.out) == before {
			p.out = append(p.out, "null"...)
		}
		p.out = message.Reserve(p.out, start, i+1, l.len())
	}
	p.close(start, ']')
}

func (p *printer) object(o *message.Object) {
	if _, plain := message.AsObject(o); !plain || typeOf(get(o, "toJSON")) == tFunction && !message.HasOwn(o, "toJSON") {
		text := must(message.JSONFormat{Indent: p.indent}.Append(nil, o))
		p.spendOnText(len(text))
		p.out = append(p.out, bytes.ReplaceAll(text, []byte("\n"), []byte("\n"+strings.Repeat(p.indent, p.level)))...)
		return
	}
	start := p.open('{')
	for key, member := range message.Entries(o) {
		without := len(p.out)
		p.separate(start)
		if p.out = append(message.AppendQuoted(p.out, key), ':'); p.indent != "" {
			p.out = append(p.out, ' ')
		}
		before := len(p.out)
		if p.value(adopt(member)); len(p.out) == before {
			p.out = p.out[:without]
		}
	}
	p.close(start, '}')
}

// open and separate return the place at which the next value starts.
func (p *printer) open(bracket byte) int {
	if p.level++; p.level > message.MaxDepth {
		panic(fail("D1011", "the value contains itself, or is nested deeper than the limit of %d levels", message.MaxDepth))
	}
	p.out = append(p.out, bracket)
	return len(p.out)
}

func (p *printer) separate(start int) int {
	if len(p.out) > start {
		p.out = append(p.out, ',')
	}
	p.newline()
	return len(p.out)
}

func (p *printer) close(start int, bracket byte) {
	if p.level--; len(p.out) > start {
		p.newline()
	}
	p.out = append(p.out, bracket)
}

func (p *printer) newline() {
	if p.indent != "" {
		p.out = append(append(p.out, '\n'), strings.Repeat(p.indent, p.level)...)
	}
}
