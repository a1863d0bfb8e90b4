package message

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxSafeInteger is the largest whole number that no other rounds to.
const MaxSafeInteger = 1<<53 - 1

// ParseJSON is JSON.parse. Strings in the result share text's memory.
func (r *Realm) ParseJSON(text string) (Value, error) { return r.parseJSON(text, false) }

// ParseExactJSON is ParseJSON, except that a whole number beyond ±2^53
// becomes a BigInt.
func (r *Realm) ParseExactJSON(text string) (Value, error) { return r.parseJSON(text, true) }

func (r *Realm) parseJSON(text string, exact bool) (Value, error) {
	p := jsonParser{jsonScanner: jsonScanner{text: text, exact: exact}, members: r.borrowBuilder()}
	if len(text) >= LargeText {
		p.members.Defer(&jsonDecoder{text, exact})
	}
	v := p.value()
	r.giveBack(&p.members)
	if p.next(); p.at < len(p.text) {
		p.fail()
	}
	if p.err != nil {
		return Undefined, p.err
	}
	return v, nil
}

// jsonParser builds values in one pass. The standard library's decoders lose
// key order or allocate for every token.
type jsonParser struct {
	jsonScanner
	members Builder
	slab    Slab
	depth   int
	arrays  int      // how many are open
	last    *Columns // of the latest record, if the next can be compared with it
}

// jsonDecoder reads the scalars of a text that the parser has checked.
type jsonDecoder struct {
	text  string
	exact bool
}

func (d *jsonDecoder) ValueAt(place int) Value {
	s := jsonScanner{text: d.text, at: place, exact: d.exact}
	return s.scalar()
}

func (d *jsonDecoder) MakesObjects() bool { return false }

func (p *jsonParser) value() (v Value) {
	c := p.next()
	if c != '{' && c != '[' {
		return p.scalar()
	}
	if p.depth++; p.depth > MaxDepth {
		p.stop(ErrTooDeep)
		return Undefined
	}
	if p.at++; c == '[' {
		v = p.array()
	} else {
		v = p.object(p.arrays > 0 && p.members.deferred != nil)
	}
	p.depth--
	return v
}

func (p *jsonParser) array() Value {
	const few = 256
	mark, start := p.members.Mark(), p.at
	var many []Value // the builder's stack would copy them over and over
	p.arrays++
	for more := p.next() != ']'; more; more = p.take(',') {
		v := p.value()
		if many != nil {
			many = append(p.roomFor(many, start), v)
		} else if p.members.Add("", v); p.members.Mark()-mark == few {
			many = slices.Clone(p.members.values[mark:])
			p.members.release(mark)
		}
	}
	p.arrays--
	if p.expect(']'); many == nil {
		return p.members.Array(mark)
	}
	if cap(many) > 2*len(many) {
		many = slices.Clone(many)
	}
	return p.members.realm.AdoptArray(many)
}

// roomFor grows the items of the array at start as if it went on to the end of the text, within reason.
func (p *jsonParser) roomFor(items []Value, start int) []Value {
	if len(items) < cap(items) {
		return items
	}
	left := (len(p.text) - p.at) / max((p.at-start)/len(items), 1)
	return slices.Grow(items, min(max(left+left/16, len(items)/4), 8*len(items)))
}

func (p *jsonParser) key() string {
	if p.next() != '"' {
		p.fail()
		return ""
	}
	key := p.string()
	p.expect(':')
	return key
}

func (p *jsonParser) object(deferring bool) Value {
	if deferring && p.last != nil {
		if row := p.likeLast(); row != nil {
			return row
		}
	}
	mark, simple := p.members.Mark(), deferring
	for more := p.next() != '}'; more; more = p.take(',') {
		key := p.key()
		if c := p.next(); !deferring || c == '{' || c == '[' {
			p.members.Add(key, p.value())
			simple = false
		} else {
			p.members.AddAt(key, p.at)
			p.skipScalar(c)
			simple = simple && plainEnd(key, 0) == len(key) && utf8.ValidString(key)
		}
	}
	p.expect('}')
	o := p.members.Object(mark)
	if row, ok := AsRow(o); ok && simple && len(p.text) <= math.MaxInt32 {
		p.last = row.columns
	} else {
		p.last = nil
	}
	return o
}

// likeLast reads a record of scalars that has the keys of the one before it,
// or else reads nothing and returns nil.
func (p *jsonParser) likeLast() *Object {
	start, cells := p.at, p.members.deferred
	cells.places = Doubled(cells.places, len(p.last.names))
	places := cells.places
	for i, label := range p.last.jsonLabels() {
		if i == 0 {
			label = label[1:]
		}
		if strings.HasPrefix(p.text[p.at:], label) {
			p.at += len(label)
		} else if i > 0 && !p.take(',') || !p.takeKey(p.last.names[i]) {
			break
		}
		c := p.next()
		if c == '{' || c == '[' {
			break
		}
		places = append(places, int32(p.at))
		p.skipScalar(c)
	}
	first := len(cells.places)
	if len(places)-first < len(p.last.names) || !p.take('}') {
		if p.err == nil {
			p.at = start
		}
		return nil
	}
	cells.places = places
	return p.members.realm.NewTableRow(&p.slab, p.last, cells, first)
}

// takeKey passes a key that is spelt without escapes, and its colon.
func (p *jsonParser) takeKey(key string) bool {
	if !p.take('"') || !strings.HasPrefix(p.text[p.at:], key) {
		return false
	}
	p.at += len(key)
	return p.skip('"') && p.take(':')
}
