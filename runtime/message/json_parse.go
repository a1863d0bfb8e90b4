package message

import (
	"math"
	"slices"
)

// MaxSafeInteger is the largest whole number that no other rounds to.
const MaxSafeInteger = 1<<53 - 1

// ParseJSON is JSON.parse. Strings in the result share text's memory. In a
// text of [LargeText] or more, the objects within arrays are rows.
func (r *Realm) ParseJSON(text string) (Value, error) { return r.parseJSON(text, false) }

// ParseExactJSON is ParseJSON, except that a whole number beyond ±2^53
// becomes a BigInt.
func (r *Realm) ParseExactJSON(text string) (Value, error) { return r.parseJSON(text, true) }

func (r *Realm) parseJSON(text string, exact bool) (Value, error) {
	p := jsonParser{jsonScanner: jsonScanner{text: text, exact: exact}, members: Builder{realm: r}}
	if len(text) >= LargeText && len(text) < math.MaxInt32 {
		p.cells = &jsonCells{text: text, exact: exact}
	}
	v := p.value()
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
	depth   int
	arrays  int        // how many are open
	cells   *jsonCells // nil for a small text
	starts  []int32    // where the values of the open records start
}

// jsonCells lets the rows of a document leave their scalars in its text, which
// the parser has checked, until they are read. A row's number is the place of
// its first cell in starts.
type jsonCells struct {
	text   string
	exact  bool
	starts []int32
}

func (c *jsonCells) Cell(row, column int) Value { return c.scalarAt(c.starts[row+column]) }

func (c *jsonCells) scalarAt(start int32) Value {
	s := jsonScanner{text: c.text, at: int(start), exact: c.exact}
	return s.scalar()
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
	switch p.at++; {
	case c == '[':
		v = p.array()
	case p.arrays > 0 && p.cells != nil:
		v = p.record()
	default:
		v = p.object()
	}
	p.depth--
	return v
}

func (p *jsonParser) array() Value {
	mark := p.members.Mark()
	p.arrays++
	for more := p.next() != ']'; more; more = p.take(',') {
		p.members.Add("", p.value())
	}
	p.arrays--
	p.expect(']')
	return p.members.Array(mark)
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

func (p *jsonParser) object() Value {
	o := p.members.realm.NewObject()
	for more := p.next() != '}'; more; more = p.take(',') {
		key := p.key()
		Set(o, key, p.value())
	}
	p.expect('}')
	return o
}

func (p *jsonParser) record() Value {
	members, mark, firstStart, nested := &p.members, p.members.Mark(), len(p.starts), false
	for more := p.next() != '}'; more; more = p.take(',') {
		var v Value
		key := p.key()
		c := p.next()
		p.starts = append(p.starts, int32(p.at))
		if c == '{' || c == '[' {
			v, nested = p.value(), true
		} else {
			p.skipScalar(c)
		}
		members.Add(key, v)
	}
	if p.expect('}'); p.err != nil {
		members.release(mark)
		return Undefined
	}
	values, starts := members.values[mark:], p.starts[firstStart:]
	p.starts = p.starts[:firstStart]
	columns := members.columns(mark, true)
	if columns == nil {
		for i, v := range values {
			if v == nil {
				values[i] = p.cells.scalarAt(starts[i])
			}
		}
		return members.Object(mark, false)
	}
	row := &Row{columns: columns, table: p.cells, at: len(p.cells.starts)}
	if p.cells.starts = append(p.cells.starts, starts...); nested {
		row.cells = slices.Clone(values)
	}
	members.release(mark)
	return members.realm.vm.NewDynamicObject(row)
}
