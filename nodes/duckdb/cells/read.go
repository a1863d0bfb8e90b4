// Package cells converts between SQL values and the values of messages.
package cells

import (
	"math"
	"math/big"

	"duckflow/data/database"
	"duckflow/data/value"
	"duckflow/runtime/message"
)

// ToMessage returns v as JavaScript holds it. A number that a double would
// change becomes a BigInt or, if it has a fraction, its exact text.
func ToMessage(realm *message.Realm, v value.Value) message.Value { return toMessage(realm, &v) }

func toMessage(realm *message.Realm, v *value.Value) message.Value {
	switch v.Kind {
	case value.String:
		return message.String(v.Text)
	case value.Float:
		return message.Number(math.Float64frombits(uint64(v.Int)))
	case value.Int, value.Decimal, value.Wide:
		if v.Kind == value.Int && -message.MaxSafeInteger <= v.Int && v.Int <= message.MaxSafeInteger {
			return message.Int(v.Int)
		} else if f, exact := v.ExactFloat(); exact {
			return message.Number(f)
		}
		if n, whole := new(big.Int).SetString(v.String(), 10); whole {
			return message.BigInt(n)
		}
		return message.String(v.String())
	case value.Bool:
		return message.Bool(v.Int != 0)
	case value.Time:
		return realm.NewDate(v.Time())
	case value.Blob:
		return realm.NewBuffer([]byte(v.Text))
	case value.JSON:
		if parsed, err := realm.ParseExactJSON(v.Text); err == nil {
			return parsed
		}
		return message.String(v.Text) // DuckDB's JSON may hold NaN.
	case value.List:
		items := make([]message.Value, len(v.Items))
		for i := range items {
			items[i] = toMessage(realm, &v.Items[i])
		}
		return realm.AdoptArray(items)
	case value.Struct:
		members := make([]message.Value, len(v.Items))
		for i := range members {
			members[i] = toMessage(realm, &v.Items[i])
		}
		return realm.NewRecord(v.Keys, members)
	}
	return message.Null
}

// page makes a row's cells only when they are read.
type page struct {
	*database.Page
	realm *message.Realm
}

func (p *page) Cell(row, column int) message.Value {
	var v value.Value
	p.Load(&v, row, column)
	return toMessage(p.realm, &v)
}

func (p *page) MayBeObject(column int) bool { return !p.Types[column].IsScalar() }

// sourceOf returns a nil page for a row that no query gave.
func sourceOf(row *message.Row) (source *page, at int) {
	table, at := row.Source()
	source, _ = table.(*page)
	return source, at
}

// Rows makes objects of the rows of one result.
type Rows struct {
	realm   *message.Realm
	columns *message.Columns
	latest  *page
	slab    message.Slab
}

// NewRows returns a maker of rows with the given columns.
func NewRows(realm *message.Realm, header *database.Header) *Rows {
	return &Rows{realm: realm, columns: message.NewColumns(header.Names), latest: &page{}}
}

// Object returns a row as an object.
func (r *Rows) Object(row database.Row) *message.Object {
	if r.latest.Page != row.Page {
		r.latest, r.slab = &page{row.Page, r.realm}, message.Slab{}
	}
	return r.realm.NewTableRow(&r.slab, r.columns, r.latest, row.At)
}

// Array returns a whole result as an array of objects.
func Array(realm *message.Realm, result *database.Result) *message.Object {
	rows, objects := NewRows(realm, result.Header), make([]message.Value, 0, result.Rows)
	for row := range result.All() {
		objects = append(objects, rows.Object(row))
	}
	return realm.AdoptArray(objects)
}
