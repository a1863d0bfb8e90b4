package message

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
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
func ToJSON(v Value) (string, error) { return JSONFormat{}.Text(v) }

// Text returns v as JSON, or "" if it has no JSON form.
func (f JSONFormat) Text(v Value) (string, error) {
	room := printRooms.Get().(*printRoom)
	defer printRooms.Put(room)
	b, err := f.Append(room[:0], v)
	if len(b) <= len(room) {
		return string(b), err
	}
	return unsafe.String(unsafe.SliceData(b), len(b)), err // nothing else has b
}

// printRoom spares a short text the buffers that it would outgrow.
type printRoom [4 << 10]byte

var printRooms = sync.Pool{New: func() any { return new(printRoom) }}

// Append writes v after b; nothing, if v has no JSON form.
func (f JSONFormat) Append(b []byte, v Value) ([]byte, error) {
	p := jsonPrinter{JSONFormat: f, out: b, open: make([]*Object, 0, 4)}
	p.value(v, "", -1)
	if p.err != nil {
		return b, p.err
	}
	return p.out, nil
}

type jsonPrinter struct {
	JSONFormat
	out         []byte
	limit       int // MaxText, once the text is long
	open        []*Object
	bareProtos  [2]*Object // known to have no toJSON
	bareColumns *Columns   // these two are of the latest row that had no toJSON
	bareProto   *Object
	err         error
}

// value reports whether v has a JSON form. name is its key in its parent, or
// if that is an array, index is its place.
func (p *jsonPrinter) value(v Value, name string, index int) bool {
	if o, ok := v.(*Object); ok && p.bareRow(o) {
		return true
	}
	kind := KindOf(v)
	if kind >= KindObject && kind != KindBuffer && kind != KindDate {
		if method, ok := p.toJSON(v.(*Object)).(*Object); ok && objectKind(method) == KindFunction {
			if index >= 0 {
				name = strconv.Itoa(index)
			}
			toJSON, _ := goja.AssertFunction(method)
			if v, p.err = toJSON(v, String(name)); p.err != nil {
				return true
			}
			kind = KindOf(v)
		}
	}
	switch kind {
	case KindUndefined, KindSymbol, KindFunction:
		return false
	case KindNull, KindBool, KindNumber, KindString:
		p.out, _ = appendScalar(p.out, v)
	case KindBigInt:
		p.out = append(p.out, v.String()...)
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

// appendScalar writes null, a boolean, a number or a string, and reports false for any other value.
func appendScalar(b []byte, v Value) ([]byte, bool) {
	if n, ok := direct.AsInteger(v); ok {
		return strconv.AppendInt(b, n, 10), true
	}
	if text, ok := direct.AsASCII(v); ok {
		return appendQuotedValid(b, text), true
	}
	if f, ok := direct.AsFloat(v); ok && f-f == 0 { // finite
		return AppendNumber(b, f), true
	}
	switch _, isObject := v.(*Object); {
	case isObject:
		return b, false
	case goja.IsNull(v) || goja.IsNumber(v):
		return append(b, "null"...), true
	case goja.IsString(v):
		return AppendQuotedText(b, v), true
	case v == True || v == False:
		return strconv.AppendBool(b, v == True), true
	}
	return b, false
}

// tooLong is [TooLong] that asks the Go runtime only once.
func (p *jsonPrinter) tooLong(length int) bool {
	if p.limit == 0 && length > longText {
		p.limit = MaxText()
	}
	return length > longText && length > p.limit
}

// toJSON returns o.toJSON, or nil.
func (p *jsonPrinter) toJSON(o *Object) Value {
	proto := o.Prototype()
	if proto != nil && (proto == p.bareProtos[0] || proto == p.bareProtos[1]) {
		if row, ok := AsRow(o); ok {
			method := row.Get("toJSON")
			if method == nil {
				p.bareColumns, p.bareProto = row.columns, proto
			}
			return method
		} else if array := direct.ArrayOf(o); array != nil {
			return array.Named().Own("toJSON")
		} else if plain := direct.PlainOf(o); plain != nil {
			return plain.Own("toJSON")
		}
	}
	method := o.Get("toJSON")
	if method == nil {
		p.bareProtos = [2]*Object{proto, p.bareProtos[0]}
	}
	return method
}

// Unboxed returns the primitive in a `new Number(1)` or the like.
func Unboxed(o *Object) (Value, bool) {
	switch o.ClassName() {
	case "Number":
		return o.ToNumber(), true
	case "String":
		return String(o.String()), true
	case "Boolean":
		return Bool(o.Export() == true), true
	}
	return nil, false
}

// isPlainUint8Array goes by the prototypes: a Buffer has one more in between.
func isPlainUint8Array(o *Object) bool {
	proto := o.Prototype()
	return proto == nil || proto.Prototype() == nil || !Has(proto.Prototype(), "BYTES_PER_ELEMENT")
}

func (p *jsonPrinter) container(o *Object, kind Kind) {
	switch circular := slices.Contains(p.open, o); {
	case circular && p.Lenient:
		p.out = append(p.out, `"[Circular]"`...)
	case circular:
		p.err = ErrCircular
	case len(p.open) >= MaxDepth:
		p.err = ErrTooDeep
	case kind == KindArray && p.tooLong(2*Len(o)):
		p.err = ErrTooLong
	case kind == KindArray:
		p.list(o, Len(o), func(i int) Value { return At(o, i) })
	case kind == KindBuffer && !isPlainUint8Array(o):
		p.buffer(o)
	case kind == KindError && p.Lenient:
		own := slices.DeleteFunc(o.Keys(), func(key string) bool { return key == "name" || key == "message" })
		start := p.begin(o, '{')
		for _, key := range append([]string{"name", "message"}, own...) {
			p.property(start, key, Get(o, key))
		}
		p.end(start, '}')
	case (kind == KindMap || kind == KindSet) && p.Lenient:
		items := iterate(o)
		p.list(o, len(items), func(i int) Value { return items[i] })
	case kind == KindRegExp && p.Lenient:
		p.out = AppendQuoted(p.out, o.String())
	case kind == KindOther:
		if primitive, ok := Unboxed(o); ok {
			p.value(primitive, "", -1)
			return
		}
		fallthrough
	default:
		if row, ok := AsRow(o); ok {
			p.row(o, row)
		} else {
			p.object(o)
		}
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
		if i == 2 && n > leastShare && objectKind(o) == KindArray && Len(o) == n { // the first two have shown what a record is like
			if i = p.inParallel(o, i); i >= n {
				break
			}
		}
		if p.separate(start); !p.value(item(i), "", i) {
			p.out = append(p.out, "null"...)
		}
		if p.tooLong(len(p.out)) {
			p.err = ErrTooLong
		}
		p.out = Reserve(p.out, start, i+1, n)
	}
	p.end(start, ']')
}

func (p *jsonPrinter) object(o *Object) {
	start := p.begin(o, '{')
	for key, v := range Entries(o) {
		if !p.property(start, key, v) {
			return
		}
	}
	p.end(start, '}')
}

func (p *jsonPrinter) property(start int, key string, v Value) bool {
	before := len(p.out)
	p.separate(start)
	p.key(key)
	return p.err == nil && p.member(before, key, v)
}

// member writes a property's value or, if it has no JSON form, takes back what
// was written since before. It reports whether printing can go on.
func (p *jsonPrinter) member(before int, key string, v Value) bool {
	if !p.value(v, key, -1) {
		p.out = p.out[:before]
	}
	if p.tooLong(len(p.out)) {
		p.err = ErrTooLong
	}
	return p.err == nil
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
