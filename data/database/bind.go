package database

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/isotime"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

func bind(prepared duck.PreparedStatement, params sqltext.Params) error {
	names := make([]string, duck.NParams(prepared))
	for i := range names {
		names[i] = duck.ParameterName(prepared, duck.IdxT(i+1))
		if names[i] == "" {
			return fmt.Errorf("the statement skips the parameter $%d", i+1)
		}
	}
	if err := params.Check(names); err != nil {
		return err
	}
	for i, name := range names {
		v, _ := params.Find(name)
		wanted := duck.ParamType(prepared, duck.IdxT(i+1))
		bound := createValue(Adapt(v, wanted), wanted)
		if bound.Ptr == nil {
			return fmt.Errorf("DuckDB cannot hold the value of the parameter $%s", name)
		}
		duck.BindValue(prepared, duck.IdxT(i+1), bound)
		duck.DestroyValue(&bound)
	}
	return nil
}

// Adapt returns a value from a message in the form that a column of the given
// type stores without loss.
func Adapt(v value.Value, column duck.Type) value.Value {
	switch {
	case v.Kind == value.Float && column == duck.TypeDecimal:
		// As a double, 1.1 would fill a long decimal with binary noise.
		return value.OfString(v.String())
	case v.Kind == value.String && slices.Contains(plainTimestamps, column) && hasOffset(v.Text):
		// DuckDB's cast would drop the offset.
		if t, err := isotime.ParseInstant(v.Text); err == nil {
			return value.OfTime(t)
		}
	case column == duck.TypeVarchar && v.Kind == value.Time:
		return value.OfString(v.String())
	case column == duck.TypeVarchar:
		return v.Flat()
	}
	return v
}

var plainTimestamps = []duck.Type{duck.TypeTimestamp, duck.TypeTimestampS, duck.TypeTimestampMS, duck.TypeTimestampNS}

func hasOffset(instant string) bool {
	return len(instant) > len(time.DateOnly) && strings.ContainsAny(instant[len(time.DateOnly):], "+-")
}

// createValue returns a value to destroy, or one with a nil Ptr.
func createValue(v value.Value, wanted duck.Type) duck.Value {
	switch v.Kind {
	case value.Null:
		return duck.CreateNullValue()
	case value.Bool:
		return duck.CreateBool(v.Int != 0)
	case value.Int:
		if narrow := int32(v.Int); int64(narrow) == v.Int {
			return duck.CreateInt32(narrow)
		}
		return duck.CreateInt64(v.Int)
	case value.Float:
		return duck.CreateDouble(v.Float())
	case value.Decimal:
		return duck.CreateDecimal(duck.NewDecimal(18, v.Scale, duck.NewHugeInt(uint64(v.Int), v.Int>>63)))
	case value.Wide:
		if n, ok := new(big.Int).SetString(v.Text, 10); ok && n.BitLen() < 128 {
			lower := new(big.Int).And(n, new(big.Int).SetUint64(1<<64-1))
			return duck.CreateHugeInt(duck.NewHugeInt(lower.Uint64(), n.Rsh(n, 64).Int64()))
		}
	case value.Blob:
		return duck.CreateBlob([]byte(v.Text))
	case value.Time:
		return createInstant(v, wanted)
	case value.List, value.Struct:
		if nested := createNested(v); nested.Ptr != nil {
			return nested
		}
	}
	text := v.String()
	return duck.CreateVarcharLength(text, duck.IdxT(len(text)))
}

// createInstant avoids a cast between zoned and plain timestamps, which would
// go through the session's zone.
func createInstant(v value.Value, wanted duck.Type) duck.Value {
	switch wanted {
	case duck.TypeTimestampTZ:
		return duck.CreateTimestampTZ(duck.NewTimestamp(v.Int))
	case duck.TypeTimestampNS:
		return duck.CreateTimestampNS(duck.NewTimestampNS(v.Int*1000 + int64(v.Nanos)))
	}
	return duck.CreateTimestamp(duck.NewTimestamp(v.Int))
}

func createNested(v value.Value) duck.Value {
	if v.Kind == value.Struct && len(v.Keys) == 0 {
		return duck.Value{}
	}
	items, types := make([]duck.Value, len(v.Items)), make([]duck.LogicalType, len(v.Items))
	for i, item := range v.Items {
		items[i] = createValue(item, duck.TypeInvalid)
		defer duck.DestroyValue(&items[i])
		if items[i].Ptr == nil {
			return duck.Value{}
		}
	}
	for i, item := range v.Items {
		if v.Kind == value.Struct {
			types[i] = commonType([]value.Value{item})
			defer duck.DestroyLogicalType(&types[i])
			if types[i].Ptr == nil {
				return duck.Value{}
			}
		}
	}
	if v.Kind == value.Struct {
		whole := duck.CreateStructType(types, v.Keys)
		defer duck.DestroyLogicalType(&whole)
		return duck.CreateStructValue(whole, items)
	}
	element := commonType(v.Items)
	if element.Ptr == nil {
		return duck.Value{}
	}
	defer duck.DestroyLogicalType(&element)
	return duck.CreateListValue(element, items)
}

// commonType returns a type that holds all of values, or one with a nil Ptr.
func commonType(values []value.Value) duck.LogicalType {
	values = slices.DeleteFunc(slices.Clone(values), func(v value.Value) bool { return v.Kind == value.Null })
	all := func(kinds ...value.Kind) bool {
		return !slices.ContainsFunc(values, func(v value.Value) bool { return !slices.Contains(kinds, v.Kind) })
	}
	id := duck.TypeVarchar
	switch {
	case len(values) == 0:
		id = duck.TypeSQLNull
	case all(value.Bool):
		id = duck.TypeBoolean
	case all(value.Int):
		id = duck.TypeBigInt
	case all(value.Int, value.Decimal, value.Float):
		id = duck.TypeDouble
	case all(value.Time):
		id = duck.TypeTimestamp
	case all(value.Blob):
		id = duck.TypeBlob
	case all(value.List), all(value.Struct):
		return commonNestedType(values)
	case slices.ContainsFunc(values, func(v value.Value) bool { return v.Nested != nil }):
		return duck.LogicalType{}
	}
	return duck.CreateLogicalType(id)
}

func commonNestedType(values []value.Value) duck.LogicalType {
	keys := values[0].Keys
	fields := make([][]value.Value, max(len(keys), 1))
	for _, v := range values {
		if v.Kind == value.Struct && (len(keys) == 0 || !slices.Equal(v.Keys, keys)) {
			return duck.LogicalType{}
		}
		for i, item := range v.Items {
			fields[i%len(fields)] = append(fields[i%len(fields)], item)
		}
	}
	types := make([]duck.LogicalType, len(fields))
	for i := range fields {
		if types[i] = commonType(fields[i]); types[i].Ptr == nil {
			return duck.LogicalType{}
		}
		defer duck.DestroyLogicalType(&types[i])
	}
	if values[0].Kind == value.List {
		return duck.CreateListType(types[0])
	}
	return duck.CreateStructType(types, keys)
}
