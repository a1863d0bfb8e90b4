package message

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ftoa"
)

// JSONFormat says how a value is written as JSON. Its zero value is
// JSON.stringify, except that a BigInt is written with every digit.
type JSONFormat struct {
	Indent string
	// Lenient shows what JSON.stringify would refuse or hide: a cycle is
	// "[Circular]", an Error its name and message, a Map or Set its contents.
	Lenient bool
}

// ErrCircular reports a value that contains itself.
var ErrCircular = errors.New("TypeError: Converting circular structure to JSON")

// ToJSON returns v as compact JSON, or "" if v has no JSON form, as undefined
// and functions do not.
func ToJSON(v Value) (string, error) {
	b, err := JSONFormat{}.Append(make([]byte, 0, 128), v)
	return string(b), err
}

// Append writes v after b; nothing, if v has no JSON form.
func (f JSONFormat) Append(b []byte, v Value) ([]byte, error) {
	p := jsonPrinter{JSONFormat: f, out: b}
	p.value(v)
	if p.err != nil {
		return b, p.err
	}
	return p.out, nil
}

type jsonPrinter struct {
	JSONFormat
	out  []byte
	open []*Object
	err  error
}

// value reports whether v has a JSON form.
func (p *jsonPrinter) value(v Value) bool {
	kind := KindOf(v)
	if kind >= KindObject && kind != KindBuffer && kind != KindDate {
		if toJSON, ok := goja.AssertFunction(v.(*Object).Get("toJSON")); ok {
			if v, p.err = toJSON(v); p.err != nil {
				return true
			}
			kind = KindOf(v)
		}
	}
	switch kind {
	case KindUndefined, KindSymbol, KindFunction:
		return false
	case KindNull, KindBool, KindBigInt:
		p.out = append(p.out, v.String()...)
	case KindNumber:
		if f := v.ToFloat(); math.IsNaN(f) || math.IsInf(f, 0) {
			p.out = append(p.out, "null"...)
		} else {
			p.out = AppendNumber(p.out, f)
		}
	case KindString:
		p.out = AppendQuoted(p.out, v.String())
	case KindDate:
		if t, valid := AsTime(v); valid {
			p.out = append(AppendISOTime(append(p.out, '"'), t), '"')
		} else {
			p.out = append(p.out, "null"...)
		}
	default:
		p.container(v.(*Object), kind)
	}
	return true
}

func (p *jsonPrinter) container(o *Object, kind Kind) {
	switch circular := slices.Contains(p.open, o); {
	case circular && p.Lenient:
		p.out = append(p.out, `"[Circular]"`...)
	case circular:
		p.err = ErrCircular
	case len(p.open) >= MaxDepth:
		p.err = ErrTooDeep
	case kind == KindArray:
		p.list(o, Len(o), func(i int) Value { return At(o, i) })
	case kind == KindBuffer:
		p.buffer(o)
	case kind == KindError && p.Lenient:
		own := slices.DeleteFunc(o.Keys(), func(key string) bool { return key == "name" || key == "message" })
		p.object(o, append([]string{"name", "message"}, own...))
	case (kind == KindMap || kind == KindSet) && p.Lenient:
		items := iterate(o)
		p.list(o, len(items), func(i int) Value { return items[i] })
	case kind == KindRegExp && p.Lenient:
		p.out = AppendQuoted(p.out, o.String())
	default:
		p.object(o, Keys(o))
	}
}

// iterate returns what a for…of over a Map or Set yields.
func iterate(o *Object) (items []Value) {
	start, _ := goja.AssertFunction(o.GetSymbol(goja.SymIterator))
	iterator, err := start(o)
	if err != nil {
		return nil
	}
	next, _ := goja.AssertFunction(iterator.(*Object).Get("next"))
	for {
		step, err := next(iterator)
		if err != nil || Get(step.(*Object), "done").ToBoolean() {
			return items
		}
		items = append(items, Get(step.(*Object), "value"))
	}
}

func (p *jsonPrinter) begin(o *Object, bracket byte) int {
	p.open = append(p.open, o)
	p.out = append(p.out, bracket)
	return len(p.out)
}

func (p *jsonPrinter) separate(start int) {
	if len(p.out) > start {
		p.out = append(p.out, ',')
	}
	p.newline()
}

func (p *jsonPrinter) end(start int, bracket byte) {
	p.open = p.open[:len(p.open)-1]
	if len(p.out) > start {
		p.newline()
	}
	p.out = append(p.out, bracket)
}

func (p *jsonPrinter) newline() {
	if p.Indent != "" {
		p.out = append(p.out, '\n')
		for range p.open {
			p.out = append(p.out, p.Indent...)
		}
	}
}

func (p *jsonPrinter) key(name string) {
	if p.out = append(AppendQuoted(p.out, name), ':'); p.Indent != "" {
		p.out = append(p.out, ' ')
	}
}

func (p *jsonPrinter) list(o *Object, n int, item func(int) Value) {
	start := p.begin(o, '[')
	for i := 0; i < n && p.err == nil; i++ {
		if p.separate(start); !p.value(item(i)) {
			p.out = append(p.out, "null"...)
		}
	}
	p.end(start, ']')
}

func (p *jsonPrinter) object(o *Object, keys []string) {
	start := p.begin(o, '{')
	for _, key := range keys {
		before := len(p.out)
		p.separate(start)
		if p.key(key); !p.value(Get(o, key)) {
			p.out = p.out[:before]
		}
		if p.err != nil {
			return
		}
	}
	p.end(start, '}')
}

func (p *jsonPrinter) buffer(o *Object) {
	b, _ := AsBytes(o)
	start := p.begin(o, '{')
	p.separate(start)
	p.key("type")
	p.out = append(p.out, `"Buffer"`...)
	p.separate(start)
	p.key("data")
	p.list(o, len(b), func(i int) Value { return Int(int(b[i])) })
	p.end(start, '}')
}

// AppendNumber writes f as JavaScript's String(f) does.
func AppendNumber(b []byte, f float64) []byte {
	if abs := math.Abs(f); abs <= MaxSafeInteger && f == math.Trunc(f) {
		return strconv.AppendInt(b, int64(f), 10)
	} else if abs >= 1e-6 && abs < 1e21 {
		return strconv.AppendFloat(b, f, 'f', -1, 64)
	}
	return append(b, ftoa.FToStr(f, ftoa.ModeStandard, 0, nil)...)
}

// AppendISOTime writes t as Date.prototype.toISOString does.
func AppendISOTime(b []byte, t time.Time) []byte {
	t = t.UTC()
	if year := t.Year(); year < 0 || year > 9999 {
		sign := byte('+')
		if year < 0 {
			sign, year = '-', -year
		}
		b = append(append(b, sign), strconv.Itoa(1_000_000 + year)[1:]...)
		return t.AppendFormat(b, "-01-02T15:04:05.000Z")
	}
	return t.AppendFormat(b, "2006-01-02T15:04:05.000Z")
}

// AppendQuoted writes s as a JSON string.
func AppendQuoted(b []byte, s string) []byte {
	b = append(b, '"')
	start := 0
	for i := 0; i < len(s); {
		c, size := rune(s[i]), 1
		if c >= utf8.RuneSelf {
			c, size = utf8.DecodeRuneInString(s[i:])
		}
		if c < ' ' || c == '"' || c == '\\' || c == utf8.RuneError {
			b = appendEscape(append(b, s[start:i]...), c)
			start = i + size
		}
		i += size
	}
	return append(append(b, s[start:]...), '"')
}

func appendEscape(b []byte, c rune) []byte {
	const hexDigits = "0123456789abcdef"
	switch c {
	case utf8.RuneError:
		return utf8.AppendRune(b, c)
	case '"', '\\':
		return append(b, '\\', byte(c))
	case '\b', '\t', '\n', '\f', '\r':
		return append(b, '\\', "btn fr"[c-'\b'])
	}
	return append(b, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
}
