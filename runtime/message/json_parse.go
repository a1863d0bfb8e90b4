package message

import (
	"slices"
	"unicode/utf8"
)

// MaxSafeInteger is the largest whole number that no other rounds to.
const MaxSafeInteger = 1<<53 - 1

// ParseJSON is JSON.parse.
func (r *Realm) ParseJSON(text string) (Value, error) { return r.parseJSON(text, false) }

// ParseExactJSON is ParseJSON, except that a whole number beyond ±2^53
// becomes a BigInt.
func (r *Realm) ParseExactJSON(text string) (Value, error) { return r.parseJSON(text, true) }

func (r *Realm) parseJSON(text string, exact bool) (Value, error) {
	p := jsonParser{jsonScanner: jsonScanner{text: text, exact: exact}, members: r.borrowBuilder()}
	v := p.value()
	p.seal()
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
	run     *jsonRun
	slab    Slab
	depth   int
	arrays  int      // how many are open
	last    *Columns // of the latest record, if the next can be compared with it
}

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
		v = p.object(p.arrays > 0 && len(p.text) >= LargeText)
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

// object lets the next be compared with it if it may be one record of many.
func (p *jsonParser) object(isRecord bool) Value {
	if isRecord && p.last != nil {
		if row := p.likeLast(); row != nil {
			return row
		}
	}
	mark, flat := p.members.Mark(), isRecord
	for more := p.next() != '}'; more; more = p.take(',') {
		key := p.key()
		v := p.value()
		p.members.Add(key, v)
		if flat {
			_, nested := v.(*Object)
			flat = !nested && plainEnd(key, 0) == len(key) && utf8.ValidString(key)
		}
	}
	p.expect('}')
	o := p.members.Object(mark)
	if row, ok := AsRow(o); ok && flat {
		p.last = row.columns
	} else {
		p.last = nil
	}
	return o
}
