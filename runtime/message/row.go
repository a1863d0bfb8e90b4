package message

import (
	"slices"

	"duckflow/runtime/message/internal/direct"
)

// maxSharedKeys bounds the key lists derived from one [Columns], so that rows
// used as dictionaries do not grow them for ever.
const maxSharedKeys = 16

// Columns is a key list that many rows share.
type Columns struct {
	names    []string
	index    map[string]int      // only for lists too long to scan
	extended map[string]*Columns // this list with one more key
	reduced  map[string]*Columns // this list with one key fewer
	added    int                 // changes since the original list
	private  bool                // belongs to one row, which may change it in place
}

// NewColumns returns a key list; names must be distinct.
func NewColumns(names []string) *Columns {
	c := &Columns{names: slices.Clip(names)}
	c.reindex()
	return c
}

// Names returns the keys in order. The caller must not change them.
func (c *Columns) Names() []string { return c.names }

func (c *Columns) reindex() {
	c.index = nil
	if len(c.names) > 8 {
		c.index = make(map[string]int, len(c.names))
		for i, name := range c.names {
			c.index[name] = i
		}
	}
}

func (c *Columns) find(key string) int {
	if c.index == nil {
		return slices.Index(c.names, key)
	}
	if i, ok := c.index[key]; ok {
		return i
	}
	return -1
}

func (c *Columns) with(key string) *Columns {
	if c.private {
		c.names = append(c.names, key)
		if c.index == nil {
			c.reindex()
		} else {
			c.index[key] = len(c.names) - 1
		}
		return c
	}
	if next, ok := c.extended[key]; ok {
		return next
	}
	return c.derive(&c.extended, key, append(slices.Clip(c.names), key))
}

func (c *Columns) without(i int) *Columns {
	if next, ok := c.reduced[c.names[i]]; ok {
		return next
	}
	return c.derive(&c.reduced, c.names[i], slices.Concat(c.names[:i], c.names[i+1:]))
}

// derive returns a list of names, which other rows can find in known under key.
func (c *Columns) derive(known *map[string]*Columns, key string, names []string) *Columns {
	next := NewColumns(names)
	next.added = c.added + 1
	next.private = c.private || next.added > maxSharedKeys || len(*known) >= maxSharedKeys
	if !next.private {
		if *known == nil {
			*known = map[string]*Columns{}
		}
		(*known)[key] = next
	}
	return next
}

// Table supplies the cells of rows on demand.
type Table interface {
	Cell(row, column int) Value
}

// Row is an object whose keys live in a shared [Columns] and whose cells are
// made only when read. It keeps its keys in order even if they look like
// numbers, and it cannot be given accessors.
type Row struct {
	shell    direct.Shell
	columns  *Columns
	table    Table
	at       int
	cells    []Value // a nil or missing cell is still in the table
	frozen   bool
	clonedAt uint32 // a hint that spares a cloner a map of the rows it has seen
}

// object returns the object that row backs. It is called once for a row.
func (r *Realm) object(row *Row) *Object { return r.maker.Dynamic(&row.shell, row) }

// NewRow returns an object that takes over cells, one for each column.
func (r *Realm) NewRow(columns *Columns, cells []Value) *Object {
	return r.object(&Row{columns: columns, cells: cells})
}

// NewTableRow returns row number at of table as an object.
func (r *Realm) NewTableRow(columns *Columns, table Table, at int) *Object {
	return r.object(&Row{columns: columns, table: table, at: at})
}

// RowOf returns a row with o's own properties, whose values it shares. A row is
// several times cheaper to clone and to keep than a plain object.
func (r *Realm) RowOf(o *Object) *Object {
	if row, ok := AsRow(o); ok {
		return r.object(row.shallowCopy())
	}
	return r.object(rowFrom(o, NewColumns(Keys(o))))
}

func rowFrom(o *Object, columns *Columns) *Row {
	row := newRow(columns, len(columns.names))
	for i, key := range columns.names {
		row.cells[i] = Get(o, key)
	}
	return row
}

// AsRow returns the Row behind o, if there is one.
func AsRow(o *Object) (*Row, bool) {
	row, ok := direct.Backing(o).(*Row)
	return row, ok
}

// Source returns the table and position that the row was made from, if any.
func (r *Row) Source() (Table, int) { return r.table, r.at }

// Stored returns cell i, or nil while that is still the table's own.
func (r *Row) Stored(i int) Value {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return nil
}

// Cell returns the value under key number i.
func (r *Row) Cell(i int) Value {
	if v := r.Stored(i); v != nil {
		return v
	}
	v := r.table.Cell(r.at, i)
	if _, mutable := v.(*Object); mutable {
		r.store(i, v)
	}
	return v
}

func (r *Row) store(i int, v Value) {
	if n := len(r.columns.names); len(r.cells) < n {
		if cap(r.cells) < n {
			r.cells = append(make([]Value, 0, n+n/2), r.cells...)
		}
		r.cells = r.cells[:n]
	}
	r.cells[i] = v
}

// Get implements goja.DynamicObject.
func (r *Row) Get(key string) Value {
	if i := r.columns.find(key); i >= 0 {
		return r.Cell(i)
	}
	return nil
}

// Set implements goja.DynamicObject.
func (r *Row) Set(key string, v Value) bool {
	if r.frozen {
		return false
	}
	i := r.columns.find(key)
	if i < 0 {
		i = len(r.columns.names)
		r.columns = r.columns.with(key)
	}
	r.store(i, orUndefined(v))
	return true
}

// Has implements goja.DynamicObject.
func (r *Row) Has(key string) bool { return r.columns.find(key) >= 0 }

// Delete implements goja.DynamicObject.
func (r *Row) Delete(key string) bool {
	gone := r.columns.find(key)
	if gone < 0 || r.frozen {
		return gone < 0
	}
	names := r.columns.names
	cells := make([]Value, 0, len(names)-1)
	for i := range names {
		if i != gone {
			cells = append(cells, r.Cell(i))
		}
	}
	r.columns, r.cells, r.table, r.at = r.columns.without(gone), cells, nil, 0
	return true
}

// Freeze is Object.freeze.
func (r *Row) Freeze() { r.frozen = true }

// Frozen is Object.isFrozen.
func (r *Row) Frozen() bool { return r.frozen }

// Keys implements goja.DynamicObject. The caller must not change the slice.
func (r *Row) Keys() []string { return r.columns.names }

// newRow returns a row of n nil cells, in one allocation if they are few.
func newRow(columns *Columns, n int) (r *Row) {
	switch {
	case n == 0:
		r = &Row{}
	case n <= 2:
		r = rowWithRoom(func(room *[2]Value) []Value { return room[:n] })
	case n <= 4:
		r = rowWithRoom(func(room *[4]Value) []Value { return room[:n] })
	case n <= 6:
		r = rowWithRoom(func(room *[6]Value) []Value { return room[:n] })
	default:
		r = &Row{cells: make([]Value, n)}
	}
	r.columns = columns
	return r
}

func rowWithRoom[Room any](cells func(*Room) []Value) *Row {
	both := new(struct {
		row  Row
		room Room
	})
	both.row.cells = cells(&both.room)
	return &both.row
}

// shallowCopy returns a row with the same keys and cells.
func (r *Row) shallowCopy() *Row {
	c := newRow(r.columns, len(r.cells))
	c.table, c.at = r.table, r.at
	copy(c.cells, r.cells)
	if r.columns.private {
		c.columns = NewColumns(slices.Clone(r.columns.names))
		c.columns.private = true
	}
	return c
}
