package message

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
)

// MaxDepth is the deepest nesting that is cloned, parsed or printed.
const MaxDepth = 10_000

// ManyRecords is the length of an array from which it pays to prepare for its items.
const ManyRecords = 1000

// ErrTooDeep reports a value nested past [MaxDepth]. Cloning panics with it,
// and the engine turns that into the node's error.
var ErrTooDeep = fmt.Errorf("the value is nested more than %d levels deep", MaxDepth)

// Clone returns a deep copy of v that keeps prototypes, cycles and shared
// references. Functions, Errors and Promises are shared, not copied.
func (r *Realm) Clone(v Value) Value {
	if _, isObject := v.(*Object); !isObject {
		return v
	}
	c := cloner{realm: r}
	return c.value(v)
}

// CloneMessage is Clone, except that the copy shares msg.req and msg.res.
func (r *Realm) CloneMessage(msg *Object) *Object { return (&cloner{realm: r}).message(msg) }

// CloneForWire is [Realm.CloneMessage], except that Buffers share their bytes
// with the original's, as they do between Node-RED's branches.
func (r *Realm) CloneForWire(msg *Object) *Object {
	return (&cloner{realm: r, sharesBytes: true}).message(msg)
}

func (c *cloner) message(msg *Object) *Object {
	own := OwnOf(msg)
	for _, key := range [...]string{"req", "res"} {
		if live, ok := own.Get(key).(*Object); ok {
			c.remember(live, live)
		}
	}
	return c.object(msg)
}

type cloner struct {
	realm       *Realm
	depth       int
	sharesBytes bool
	// Most messages hold a few objects; a map would cost more than the copy.
	few   [16][2]*Object
	count int
	many  map[*Object]*Object
	rows  [][2]*Object // each original knows its place here
}

func (c *cloner) remember(original, copied *Object) *Object {
	if c.count < len(c.few) {
		c.few[c.count] = [2]*Object{original, copied}
		c.count++
		return copied
	}
	if row, ok := AsRow(original); ok {
		row.clonedAt = uint32(len(c.rows))
		c.rows = append(Doubled(c.rows, 1), [2]*Object{original, copied})
		return copied
	}
	if c.many == nil {
		c.many = map[*Object]*Object{}
	}
	c.many[original] = copied
	return copied
}

func (c *cloner) value(v Value) Value {
	if o, ok := v.(*Object); ok {
		return c.object(o)
	}
	return v
}

func (c *cloner) object(o *Object) *Object {
	for _, pair := range c.few[:c.count] {
		if pair[0] == o {
			return pair[1]
		}
	}
	row, isRow := AsRow(o)
	if isRow {
		if at := int(row.clonedAt); at < len(c.rows) && c.rows[at][0] == o {
			return c.rows[at][1]
		}
	} else if copied, ok := c.many[o]; ok {
		return copied
	}
	if c.depth++; c.depth > MaxDepth {
		panic(ErrTooDeep)
	}
	var copied *Object
	if isRow {
		copied = c.row(o, row.shallowCopy())
	} else {
		copied = c.copy(o)
	}
	c.depth--
	return copied
}

func (c *cloner) copy(o *Object) *Object {
	r := c.realm
	switch kind := objectKind(o); kind {
	case KindObject:
		return c.properties(o)
	case KindArray:
		return c.array(o)
	case KindBuffer:
		b, _ := AsBytes(o)
		if !c.sharesBytes || isPlainUint8Array(o) {
			b = bytes.Clone(b)
		}
		copied := r.NewBuffer(b)
		_ = copied.SetPrototype(o.Prototype())
		return c.remember(o, copied)
	case KindDate:
		if t, ok := AsTime(o); ok {
			return c.remember(o, r.NewDate(t))
		}
		return c.remember(o, must(r.Construct("Date", o)))
	case KindRegExp:
		return c.remember(o, must(r.Construct("RegExp", o)))
	case KindMap, KindSet:
		return c.collection(o, kind)
	case KindOther:
		if Has(o, "byteLength") {
			if copied, err := r.Invoke(o, "slice"); err == nil {
				return c.remember(o, copied.ToObject(r.vm))
			}
		}
	}
	return o
}

// row finishes a shallow copy of o.
func (c *cloner) row(o *Object, row *Row) *Object {
	copied := c.remember(o, c.realm.object(row))
	for i, cell := range row.cells {
		if nested, ok := cell.(*Object); ok {
			row.cells[i] = c.object(nested)
		}
	}
	return copied
}

func (c *cloner) properties(o *Object) *Object {
	proto := o.Prototype()
	plain := proto == nil || proto == c.realm.objectProto
	if inside := direct.PlainOf(o); inside != nil {
		if row := c.rowLike(inside, plain); row != nil {
			return c.row(o, row)
		}
		var room [4]direct.Nested
		if copied, nested := c.realm.maker.Copy(inside, room[:0]); copied != nil {
			c.remember(o, copied.Object())
			for _, member := range nested {
				copied.Replace(member, c.object(member.Value))
			}
			return copied.Object()
		}
	}
	copied := c.remember(o, c.realm.NewObject())
	for key, v := range Entries(o) {
		Set(copied, key, c.value(v))
	}
	if !plain {
		_ = copied.SetPrototype(proto)
	}
	return copied
}

// rowLike returns a row with an object's properties, or nil if they do not suit one.
func (c *cloner) rowLike(inside *direct.Plain, isPlain bool) *Row {
	names, inOrder := inside.Names()
	if !isPlain || !inOrder {
		return nil
	}
	columns := c.realm.shapes.columns(names)
	if columns == nil {
		return nil
	}
	row := newRow(columns, len(names))
	if !inside.Values(row.cells) {
		return nil
	}
	return row
}

func (c *cloner) array(o *Object) *Object {
	items := Items(o)
	if !slices.ContainsFunc(items, func(item Value) bool { _, nested := item.(*Object); return nested }) {
		return c.remember(o, c.realm.AdoptArray(items))
	}
	if len(items) >= ManyRecords {
		if first, ok := items[0].(*Object); ok && direct.Backing(first) != nil {
			c.rows = Doubled(c.rows, len(items))
		} else if c.many == nil {
			c.many = make(map[*Object]*Object, len(items))
		}
	}
	// The copy must exist before its elements are cloned: they may refer to it.
	copied := c.remember(o, c.realm.AdoptArray(items))
	for i, item := range items {
		items[i] = c.value(item)
	}
	return copied
}

func (c *cloner) collection(o *Object, kind Kind) *Object {
	r := c.realm
	copied := c.remember(o, must(r.Construct(kind.String())))
	r.vm.ForOf(o, func(item goja.Value) bool {
		if kind == KindSet {
			_, _ = r.Invoke(copied, "add", c.value(item))
		} else {
			pair := item.ToObject(r.vm)
			_, _ = r.Invoke(copied, "set", At(pair, 0), c.value(At(pair, 1)))
		}
		return true
	})
	return copied
}
