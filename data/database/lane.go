package database

import (
	"fmt"
	"unsafe"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/value"
)

func (l Lane) logicalType() duck.LogicalType {
	id := duck.TypeVarchar
	switch l.Kind {
	case value.Decimal:
		return duck.CreateDecimalType(18, l.Scale)
	case value.Bool, value.Default:
		id = duck.TypeBoolean
	case value.Int:
		id = duck.TypeBigInt
	case value.Float:
		id = duck.TypeDouble
	case value.Time:
		id = duck.TypeTimestamp
	case value.Blob:
		id = duck.TypeBlob
	}
	return duck.CreateLogicalType(id)
}

// Expression is lane number i with the type that its cells have as literals.
// An instant is a TIMESTAMP in UTC, and a lane of DEFAULTs is only NULL or not.
func (l Lane) Expression(i int) string {
	switch {
	case l.Kind == value.JSON:
		return fmt.Sprintf("l%d::JSON", i)
	case l.Kind == value.Wide && l.Scale == 0:
		return fmt.Sprintf("l%d::HUGEINT", i)
	case l.Kind == value.Wide:
		return fmt.Sprintf("l%d::DECIMAL(38,%d)", i, l.Scale)
	}
	return fmt.Sprintf("l%d", i)
}

func slots[T any](v duck.Vector, n int) []T { return unsafe.Slice((*T)(duck.VectorGetData(v)), n) }

// nullSetter marks rows of a vector as NULL.
type nullSetter struct {
	vector duck.Vector
	rows   int
	valid  []uint64
}

func (n *nullSetter) set(row int) {
	if n.valid == nil {
		duck.VectorEnsureValidityWritable(n.vector)
		n.valid = unsafe.Slice((*uint64)(duck.VectorGetValidity(n.vector)), (n.rows+63)/64)
	}
	n.valid[row/64] &^= 1 << (row % 64)
}

// fill writes the lane's cells of the given rows into a vector.
func (f *Feed) fill(v duck.Vector, lane Lane, rows []int32) {
	cell := func(i int) *value.Value { return &f.Cells[int(rows[i])*f.Width+lane.Column] }
	nulls := nullSetter{vector: v, rows: len(rows)}
	inLane := func(i int) bool {
		if c := cell(i); c.Kind == lane.Kind && c.Scale == lane.Scale {
			return true
		}
		nulls.set(i)
		return false
	}
	switch lane.Kind {
	case value.Bool, value.Default:
		for i, out := 0, slots[bool](v, len(rows)); i < len(out); i++ {
			out[i] = inLane(i) && cell(i).Int != 0
		}
	case value.Int, value.Decimal, value.Float, value.Time:
		for i, out := 0, slots[int64](v, len(rows)); i < len(out); i++ {
			if out[i] = 0; inLane(i) {
				out[i] = cell(i).Int
			}
		}
	default:
		out, long := slots[duckString](v, len(rows)), 0
		for i := range out {
			if out[i] = (duckString{}); !inLane(i) {
				continue
			}
			text := cell(i).Text
			if out[i].length = uint32(len(text)); len(text) > inlineLength {
				long += len(text)
			} else {
				copy(out[i].bytes(), text)
			}
		}
		for i, room := 0, f.allocate(long); len(room) > 0; i++ {
			if out[i].length > inlineLength {
				copy(out[i].prefix[:], cell(i).Text)
				out[i].rest = uintptr(unsafe.Pointer(&room[0]))
				room = room[copy(room, cell(i).Text):]
			}
		}
	}
}
