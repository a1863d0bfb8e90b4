package message

import (
	"math"
	"slices"
	"strings"
)

// LargeText is the size of a document from which its records are made as
// rows. Below it, working out the shared key lists would not pay.
const LargeText = 4 << 10

// Past these bounds the keys are data rather than field names.
const (
	maxShapeKeys     = 256
	maxShapeBranches = 32
	maxShapes        = 4096
)

// Builder makes the objects and arrays of a parsed document from a stack of
// members. Note its Mark, add the members, and ask for the finished value.
type Builder struct {
	realm  *Realm
	keys   []string
	values []Value
	shapes shape
	count  int // of shapes

	deferred *deferredCells
	places   []int32 // by member, for those whose value is nil
}

// Decoder makes the value that lies at a place in a document.
type Decoder interface {
	ValueAt(place int) Value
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

// shape is a list of keys, in a tree that branches on the next key.
type shape struct {
	key     string
	next    []*shape
	columns *Columns
}

// Undecoded returns where cell i lies in its document, or a nil decoder if the
// row has the value. A printer can then pass the cell on without making one.
func (r *Row) Undecoded(i int) (_ Decoder, place int) {
	if cells, deferred := r.table.(*deferredCells); deferred && r.Stored(i) == nil {
		return cells.decoder, int(cells.places[r.at+i])
	}
	return nil, 0
}

// NewBuilder returns an empty builder.
func (r *Realm) NewBuilder() *Builder {
	const typical = 16
	return &Builder{realm: r, keys: make([]string, 0, typical), values: make([]Value, 0, typical)}
}

// emptied returns a builder that reuses b's memory, if that is little.
func (b *Builder) emptied() Builder {
	if cap(b.values) > 2*maxShapeKeys {
		return Builder{}
	}
	return Builder{keys: b.keys[:0], values: b.values[:0]}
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

// Object returns the members since mark as an object. With asRow, it is a
// [Row] that shares its keys with others, unless that would change its order.
func (b *Builder) Object(mark int, asRow bool) (o *Object) {
	if columns := b.columns(mark, asRow); columns != nil {
		o = b.realm.object(b.row(columns, mark))
	} else {
		plain := b.realm.maker.Plain(len(b.keys) - mark)
		for i, key := range b.keys[mark:] {
			v := b.values[mark+i]
			if v == nil {
				v = b.deferred.decoder.ValueAt(int(b.places[mark+i]))
			}
			plain.Put(key, v)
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

// rowLike returns a row with o's properties, or nil if they do not suit one.
func (b *Builder) rowLike(o *Object) *Row {
	mark := b.Mark()
	defer b.release(mark)
	for key, v := range Entries(o) {
		b.Add(key, v)
	}
	if columns := b.columns(mark, true); columns != nil {
		return b.row(columns, mark)
	}
	return nil
}

// Doubled makes room for n more items with less copying than append does.
func Doubled[T any](s []T, n int) []T {
	if cap(s)-len(s) < n {
		return slices.Grow(s, len(s)+n)
	}
	return s
}

func (b *Builder) columns(mark int, wanted bool) *Columns {
	keys := b.keys[mark:]
	if !wanted || len(keys) == 0 || len(keys) > maxShapeKeys {
		return nil
	}
	at := &b.shapes
search:
	for i, key := range keys {
		for _, next := range at.next {
			if next.key == key {
				at = next
				continue search
			}
		}
		if b.count >= maxShapes || len(at.next) >= maxShapeBranches || mayBeIndex(key) || slices.Contains(keys[:i], key) {
			return nil
		}
		b.count++
		next := &shape{key: key}
		at.next, at = append(at.next, next), next
	}
	if at.columns == nil {
		at.columns = NewColumns(slices.Clone(keys))
	}
	return at.columns
}

// mayBeIndex reports whether an object might list key before its other keys.
func mayBeIndex(key string) bool { return key != "" && strings.Trim(key, "0123456789") == "" }
