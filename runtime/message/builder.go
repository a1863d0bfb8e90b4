package message

import (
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
	boxed  []any
	shapes shape
	count  int // of shapes
}

// shape is a list of keys, in a tree that branches on the next key.
type shape struct {
	key     string
	next    []*shape
	columns *Columns
}

// NewBuilder returns an empty builder.
func (r *Realm) NewBuilder() *Builder {
	const typical = 16
	return &Builder{realm: r, keys: make([]string, 0, typical), values: make([]Value, 0, typical)}
}

// Mark returns the place at which the next member goes.
func (b *Builder) Mark() int { return len(b.values) }

// Add adds a member. The key of an array's element is ignored.
func (b *Builder) Add(key string, v Value) {
	b.keys, b.values = append(b.keys, key), append(b.values, v)
}

func (b *Builder) release(mark int) {
	clear(b.values[mark:])
	b.keys, b.values = b.keys[:mark], b.values[:mark]
}

// Array returns the members since mark as an array.
func (b *Builder) Array(mark int) *Object {
	array := b.ArrayOf(b.values[mark:])
	b.release(mark)
	return array
}

// ArrayOf is [Realm.NewArray] with one allocation fewer.
func (b *Builder) ArrayOf(items []Value) *Object {
	b.boxed = slices.Grow(b.boxed[:0], len(items))
	for _, item := range items {
		b.boxed = append(b.boxed, item)
	}
	defer clear(b.boxed)
	return b.realm.vm.NewArray(b.boxed...)
}

// Object returns the members since mark as an object. With asRow, it is a
// [Row] that shares its keys with others, unless that would change its order.
func (b *Builder) Object(mark int, asRow bool) (o *Object) {
	if columns := b.columns(mark, asRow); columns != nil {
		o = b.realm.NewRow(columns, slices.Clone(b.values[mark:]))
	} else {
		o = b.realm.NewObject()
		for i, key := range b.keys[mark:] {
			Set(o, key, b.values[mark+i])
		}
	}
	b.release(mark)
	return o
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
