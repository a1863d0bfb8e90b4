package message

import (
	"math"
	"slices"
	"strings"
)

// LargeText is the size of a document from which its records leave their
// cells in it until they are read.
const LargeText = 4 << 10

// Excerpt is about how much of a large document one kept value may keep in memory.
const Excerpt = 4 * LargeText

// Detached returns part of whole, as a copy if it would keep far more than itself in memory.
func Detached(part, whole string) string {
	if len(whole) > 2*Excerpt && len(part) < len(whole)/2 {
		return strings.Clone(part)
	}
	return part
}

// Builder makes the objects and arrays of a parsed document from a stack of
// members. Note its Mark, add the members, and ask for the finished value.
type Builder struct {
	realm  *Realm
	keys   []string
	values []Value

	deferred *deferredCells
	places   []int32 // by member, for those whose value is nil
}

// Decoder makes the value that lies at a place in a document.
type Decoder interface {
	ValueAt(place int) Value
	// MakesObjects is false if the values are scalars, which any goroutine may ask for.
	MakesObjects() bool
}

// deferredCells lets rows leave their cells in the document until they are
// read, which spares the garbage collector most of its work. A row's number is
// the index of its first cell in places.
type deferredCells struct {
	decoder Decoder
	places  []int32
}

func (c *deferredCells) Cell(row, column int) Value {
	return c.decoder.ValueAt(int(c.places[row+column]))
}

func (c *deferredCells) MayBeObject(int) bool { return c.decoder.MakesObjects() }

// Undecoded returns where cell i lies in its document, or a nil decoder if the
// row has the value. A printer can then pass the cell on without making one.
func (r *Row) Undecoded(i int) (_ Decoder, place int) {
	if cells, deferred := r.table.(*deferredCells); deferred && r.Stored(i) == nil {
		return cells.decoder, int(cells.places[r.at+r.SourceColumn(i)])
	}
	return nil, 0
}

// NewBuilder returns an empty builder.
func (r *Realm) NewBuilder() *Builder {
	const typical = 16
	return &Builder{realm: r, keys: make([]string, 0, typical), values: make([]Value, 0, typical)}
}

// borrowBuilder returns an empty builder that reuses the last one's memory.
func (r *Realm) borrowBuilder() Builder {
	b := r.spare
	b.realm, r.spare = r, Builder{}
	return b
}

func (r *Realm) giveBack(b *Builder) {
	if b.release(0); cap(b.values) <= 2*maxShapeKeys {
		r.spare = Builder{keys: b.keys, values: b.values}
	}
}

// Mark returns the place at which the next member goes.
func (b *Builder) Mark() int { return len(b.values) }

// Add adds a member. The key of an array's element is ignored.
func (b *Builder) Add(key string, v Value) {
	b.keys, b.values = append(Doubled(b.keys, 1), key), append(Doubled(b.values, 1), v)
}

// Defer names the decoder for what is added by place from now on.
func (b *Builder) Defer(decoder Decoder) { b.deferred = &deferredCells{decoder: decoder} }

// AddAt adds an object's member whose value is not made until it is needed.
func (b *Builder) AddAt(key string, place int) {
	if place > math.MaxInt32 {
		b.Add(key, b.deferred.decoder.ValueAt(place))
		return
	}
	for len(b.places) <= len(b.values) {
		b.places = append(b.places, 0)
	}
	b.places[len(b.values)] = int32(place)
	b.Add(key, nil)
}

func (b *Builder) release(mark int) {
	clear(b.keys[mark:])
	clear(b.values[mark:])
	b.keys, b.values = b.keys[:mark], b.values[:mark]
}

// Array returns the members since mark as an array.
func (b *Builder) Array(mark int) *Object {
	array := b.realm.NewArray(b.values[mark:])
	b.release(mark)
	return array
}

// Object returns the members since mark as an object: a [Row], if the keys suit one.
func (b *Builder) Object(mark int) (o *Object) {
	if columns := b.realm.shapes.columns(b.keys[mark:]); columns != nil {
		o = b.realm.object(b.row(columns, mark))
	} else {
		plain := b.realm.maker.Plain(len(b.keys) - mark)
		for i, key := range b.keys[mark:] {
			v := b.values[mark+i]
			if v == nil {
				v = b.deferred.decoder.ValueAt(int(b.places[mark+i]))
			}
			plain.Put(strings.Clone(key), v) // it is a part of the document
		}
		o = plain.Object()
	}
	b.release(mark)
	return o
}

func (b *Builder) row(columns *Columns, mark int) *Row {
	values, waiting := b.values[mark:], 0
	for _, v := range values {
		if v == nil {
			waiting++
		}
	}
	stored := values
	if waiting == len(values) {
		stored = nil
	}
	row := newRow(columns, len(stored))
	copy(row.cells, stored)
	if cells := b.deferred; waiting > 0 {
		row.table, row.at = cells, len(cells.places)
		cells.places = append(Doubled(cells.places, len(values)), b.places[mark:min(len(b.values), len(b.places))]...)
	}
	return row
}

// Doubled makes room for n more items with less copying than append does.
func Doubled[T any](s []T, n int) []T {
	if cap(s)-len(s) < n {
		return slices.Grow(s, len(s)+n)
	}
	return s
}
