package message

// MakePlain turns a row into a plain object, keeping its identity, and leaves
// any other value alone. It must come before a property is defined with
// attributes or under a symbol, and before the prototype or extensibility changes.
func MakePlain(v Value) {
	o, _ := v.(*Object)
	if o == nil {
		return
	}
	row, ok := AsRow(o)
	if !ok {
		return
	}
	names := row.Keys()
	plain := row.shell.TurnPlain(len(names))
	for i, key := range names {
		plain.Put(key, row.Cell(i))
	}
	// A loop over the row's keys may be under way, in goja or in Go. From here on
	// the row finds no key, takes none, and passes each question to the object.
	clear(row.cells)
	row.cells, row.table = nil, &plainTable{o, names}
	row.columns = &Columns{names: names, index: map[string]int{}, budget: &budget{}}
}

type plainTable struct {
	object *Object
	names  []string
}

func (t *plainTable) Cell(_, column int) Value { return Get(t.object, t.names[column]) }
func (t *plainTable) MayBeObject(int) bool     { return true }

// turned returns the object that the row has become, or nil.
func (r *Row) turned() *Object {
	if t, ok := r.table.(*plainTable); ok {
		return t.object
	}
	return nil
}
