package jsonata

import (
	"math"
	"strconv"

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
		p := printable{run: r, indent: len(indent)}
		return string(must(message.JSONFormat{Indent: indent}.Append(nil, r.export(p.of(v)))))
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

// printable readies a value to be written as JSON: numbers are shortened and
// functions become "". It copies only the parts that change.
type printable struct {
	*run
	indent, level int
	bytes         int // at least this many will be written
}

func (p *printable) of(v value) value {
	p.bytes += 2 + p.indent*p.level
	checkText(p.bytes)
	p.spend(1)
	switch typeOf(v) {
	case tFunction:
		return message.String("")
	case tString:
		p.bytes += len(v.String())
	case tNumber:
		f, ok := numeric(v)
		if short := shortened(f); ok && short != f {
			return message.Number(short)
		}
	case tArray, tObject:
		if p.level++; p.level > message.MaxDepth {
			panic(fail("D1011", "the value contains itself, or is nested deeper than the limit of %d levels", message.MaxDepth))
		}
		defer func() { p.level-- }()
		if l, ok := v.(*list); ok {
			return p.list(l)
		}
		return p.object(v.(*message.Object))
	}
	return v
}

// changed leaves strings out, since == panics on some of their representations.
func changed(before, after value) bool { return typeOf(before) != tString && before != after }

func (p *printable) list(l *list) *list {
	result := l
	for i := range l.len() {
		item := l.at(i)
		if ready := p.of(item); changed(item, ready) {
			if result == l {
				result = arrayOf(p.copyItems(l))
			}
			result.items[i] = ready
		}
	}
	return result
}

func (p *printable) object(o *message.Object) *message.Object {
	if b, ok := message.AsBytes(o); ok {
		p.bytes += 2 * len(b)
		return o
	}
	if typeOf(get(o, "toJSON")) == tFunction && !message.HasOwn(o, "toJSON") {
		return o
	}
	result := o
	for _, key := range p.keys(o) {
		p.bytes += len(key)
		member := get(o, key)
		if ready := p.of(member); changed(member, ready) {
			if result == o {
				result = p.Realm.NewObject()
				p.assign(result, o)
			}
			message.Set(result, key, p.export(ready))
		}
	}
	return result
}
