package message

import (
	"slices"

	"duckflow/runtime/message/internal/direct"
)

// Table supplies the cells of rows on demand.
type Table interface {
	Cell(row, column int) Value
	// MayBeObject reports whether a column's cells have an identity, which a copy of a row must share.
	// Other cells may be asked for from several goroutines at once.
	MayBeObject(column int) bool
}

// Row is an object whose keys live in a shared [Columns], and whose cells may
// be made only when read. It takes a third of a plain object's memory and time.
// It keeps the keys it starts with in order even if they look like numbers, and
// turns into a plain object when asked for what only those can do; see [MakePlain].
type Row struct {
	shell    direct.Shell
	columns  *Columns
	table    Table
	at       int
	cells    []Value // a nil or missing cell is still in the table
	clonedAt uint32  // a hint that spares a cloner a map of the rows it has seen
}

// object returns the object that row backs. It is called once for a row.
func (r *Realm) object(row *Row) *Object { return r.maker.Dynamic(&row.shell, row) }

// NewRow returns an object with a copy of cells, one for each column.
func (r *Realm) NewRow(columns *Columns, cells []Value) *Object {
	row := newRow(columns, len(cells))
	copy(row.cells, cells)
	return r.object(row)
}

// Slab allocates the rows of one table a few at a time. They keep the table in
// memory anyway, so it matters little that each keeps its neighbours. The zero
// value is ready for use.
type Slab struct {
	free []Row
	size int
}

// NewTableRow returns row number at of table as an object.
func (r *Realm) NewTableRow(slab *Slab, columns *Columns, table Table, at int) *Object {
	const largest = 16
	if len(slab.free) == 0 {
		slab.size = min(2*slab.size+1, largest)
		slab.free = make([]Row, slab.size)
	}
	row := &slab.free[0]
	slab.free, row.columns, row.table, row.at = slab.free[1:], columns, table, at
	return r.object(row)
}

// ShallowCopy is {...o}, but for symbol keys.
func (r *Realm) ShallowCopy(o *Object) *Object {
	row, ok := AsRow(o)
	if !ok {
		members := r.borrowBuilder()
		defer r.giveBack(&members)
		for key, v := range Entries(o) {
			members.Add(key, v)
		}
		return members.Object(0)
	}
	if row.table != nil {
		for i := range row.Keys() {
			if row.Stored(i) == nil && row.table.MayBeObject(row.SourceColumn(i)) {
				row.Cell(i)
			}
		}
	}
	return r.object(row.shallowCopy())
}

// AsRow returns the Row behind o, if there is one.
func AsRow(o *Object) (*Row, bool) {
	row, ok := direct.Backing(o).(*Row)
	return row, ok
}

// Source returns the table and position that the row was made from, if any.
func (r *Row) Source() (Table, int) { return r.table, r.at }

// SourceColumn returns the table's column behind key number i. For a key that was added, it is past the last.
func (r *Row) SourceColumn(i int) int { return r.columns.origin(i) }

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
	v := r.table.Cell(r.at, r.SourceColumn(i))
	if _, mutable := v.(*Object); mutable {
		r.store(i, v)
	}
	return v
}

// listed returns the value under key number i of the columns that the row had
// when a loop over them began, or nil if that key has gone since.
func (r *Row) listed(columns *Columns, i int) Value {
	if r.columns == columns {
		return r.Cell(i)
	}
	return r.Get(columns.names[i])
}

func (r *Row) store(i int, v Value) {
	if n := len(r.columns.names); len(r.cells) < n {
		if cap(r.cells) < n {
			r.cells = append(make([]Value, 0, n+1+n/2), r.cells...)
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
	if o := r.turned(); o != nil && HasOwn(o, key) {
		return o.Get(key)
	}
	return nil
}

// Set implements goja.DynamicObject.
func (r *Row) Set(key string, v Value) bool {
	i := r.columns.find(key)
	if i < 0 {
		i = len(r.columns.names)
		if !r.toggle(key) {
			Set(r.shell.Object(), key, orUndefined(v))
			return true
		}
	}
	r.store(i, orUndefined(v))
	return true
}

// toggle adds or removes a key, or else makes the object plain and reports false.
func (r *Row) toggle(key string) bool {
	// A query's cells hold more than JavaScript's values can, which a plain object would lose.
	_, parsed := r.table.(*deferredCells)
	next := r.columns.toggled(key, r.table != nil && !parsed && r.turned() == nil)
	if next == nil {
		MakePlain(r.shell.Object())
		return false
	}
	r.columns = next
	return true
}

// Has implements goja.DynamicObject.
func (r *Row) Has(key string) bool {
	if r.columns.find(key) >= 0 {
		return true
	}
	o := r.turned()
	return o != nil && HasOwn(o, key)
}

// Delete implements goja.DynamicObject.
func (r *Row) Delete(key string) bool {
	gone := r.columns.find(key)
	if gone < 0 && r.turned() == nil {
		return true
	}
	if !r.toggle(key) {
		return r.shell.Object().Delete(key) == nil
	}
	if gone < len(r.cells) {
		r.cells = slices.Delete(r.cells, gone, gone+1)
	}
	return true
}

// Keys implements goja.DynamicObject. The caller must not change the slice.
func (r *Row) Keys() []string { return r.columns.names }

// newRow returns a row of n nil cells, in one allocation if they are few.
func newRow(columns *Columns, n int) (r *Row) {
	room := n
	if len(columns.changed) > 0 { // others like it were given more keys
		room += 2
	}
	switch {
	case n == 0 && len(columns.names) > 0:
		r = &Row{}
	case room <= 2:
		r = rowWithRoom(func(room *[2]Value) []Value { return room[:n] })
	case room <= 3:
		r = rowWithRoom(func(room *[3]Value) []Value { return room[:n] })
	case room <= 4:
		r = rowWithRoom(func(room *[4]Value) []Value { return room[:n] })
	case room <= 6:
		r = rowWithRoom(func(room *[6]Value) []Value { return room[:n] })
	case room <= 8:
		r = rowWithRoom(func(room *[8]Value) []Value { return room[:n] })
	default:
		r = &Row{cells: make([]Value, n, room)}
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
	return c
}
