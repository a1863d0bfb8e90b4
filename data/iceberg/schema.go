package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"
	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// sourceColumn is a column of a batch.
type sourceColumn struct {
	name string
	*database.Type
	// guessed marks a type that comes from messages' values.
	guessed bool
	// wide marks integers of which some are beyond a double's precision.
	wide bool
}

func (c sourceColumn) sql() string { return "s." + sqltext.QuoteName(c.name) }

func (c sourceColumn) isNumber() bool {
	_, _, integer := c.IntegerRange()
	return integer || c.ID == duck.TypeDouble || c.ID == duck.TypeFloat || c.ID == duck.TypeDecimal
}

// describe leaves out a property that no message has a value for, since its type is not known.
func (b Batch) describe(ctx context.Context, s *database.Session) (columns []sourceColumn, err error) {
	empty, err := s.Query(ctx, "FROM "+b.Query+" LIMIT 0", b.Params)
	if err != nil {
		return nil, err
	}
	for i, name := range empty.Names {
		column := sourceColumn{name: name, Type: empty.Types[i], guessed: b.messages != nil}
		if column.guessed {
			wide := "false"
			if column.ID == duck.TypeBigInt {
				wide = column.sql() + " NOT BETWEEN -9007199254740992 AND 9007199254740992"
			}
			found, err := s.Direct(ctx, fmt.Sprintf("SELECT bool_or(%s) FROM %s s WHERE %s IS NOT NULL HAVING count(*) > 0", wide, b.Query, column.sql()))
			if err != nil {
				return nil, err
			}
			if found.Rows == 0 {
				continue
			}
			column.wide = found.First().Int != 0
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// field chooses a new column's type. transform, which may be nil, is how the table is partitioned by it.
func (c sourceColumn) field(transform ice.Transform, nextID func() int) (ice.NestedField, error) {
	field := ice.NestedField{ID: nextID(), Name: c.name}
	_, byTime := transform.(ice.TimeTransform)
	var err error
	switch {
	case c.guessed && (c.ID == duck.TypeTimestamp || byTime):
		field.Type = ice.TimestampTzType{}
	case c.guessed && c.ID == duck.TypeBigInt && !c.wide && transform == nil:
		field.Type = ice.Float64Type{} // A first reading of 20 must leave room for 20.5.
	default:
		if field.Type, err = icebergType(c.Type, nextID); err != nil {
			err = fmt.Errorf("column %q: %w", c.name, err)
		}
	}
	return field, err
}

func counter() func() int {
	n := 0
	return func() int { n++; return n }
}

func newSchema(columns []sourceColumn, partitioning Partitioning) (*ice.Schema, error) {
	if len(columns) == 0 {
		return nil, errors.New("the rows have no values to make columns of")
	}
	fields, nextID := make([]ice.NestedField, len(columns)), counter()
	for i, column := range columns {
		var err error
		if fields[i], err = column.field(partitioning.transformOf(column.name), nextID); err != nil {
			return nil, err
		}
	}
	return ice.NewSchema(0, fields...), nil
}

func missingFields(schema *ice.Schema, columns []sourceColumn) (missing []ice.NestedField, err error) {
	names := namesOf(schema.Fields())
	for _, column := range columns {
		if sqltext.IndexName(names, column.name) < 0 {
			field, err := column.field(nil, counter())
			if err != nil {
				return nil, err
			}
			missing = append(missing, field)
		}
	}
	return missing, nil
}

func icebergType(t *database.Type, nextID func() int) (ice.Type, error) {
	children := make([]ice.NestedField, len(t.Children))
	for i, child := range t.Children {
		inner, err := icebergType(child, nextID)
		if err != nil {
			return nil, err
		}
		children[i] = ice.NestedField{ID: nextID(), Type: inner}
	}
	switch t.ID {
	case duck.TypeBoolean:
		return ice.BooleanType{}, nil
	case duck.TypeTinyInt, duck.TypeSmallInt, duck.TypeInteger, duck.TypeUTinyInt, duck.TypeUSmallInt, duck.TypeSQLNull:
		return ice.Int32Type{}, nil
	case duck.TypeBigInt, duck.TypeUInteger:
		return ice.Int64Type{}, nil
	case duck.TypeUBigInt:
		return ice.DecimalTypeOf(20, 0), nil
	case duck.TypeHugeInt, duck.TypeUHugeInt:
		return ice.DecimalTypeOf(38, 0), nil
	case duck.TypeFloat:
		return ice.Float32Type{}, nil
	case duck.TypeDouble:
		return ice.Float64Type{}, nil
	case duck.TypeDecimal:
		return ice.DecimalTypeOf(int(t.Width), int(t.Scale)), nil
	case duck.TypeDate:
		return ice.DateType{}, nil
	case duck.TypeTime, duck.TypeTimeNS:
		return ice.TimeType{}, nil
	case duck.TypeTimestamp, duck.TypeTimestampS, duck.TypeTimestampMS, duck.TypeTimestampNS:
		return ice.TimestampType{}, nil
	case duck.TypeTimestampTZ:
		return ice.TimestampTzType{}, nil
	case duck.TypeVarchar, duck.TypeEnum:
		return ice.StringType{}, nil
	case duck.TypeUUID:
		return ice.UUIDType{}, nil
	case duck.TypeBlob:
		return ice.BinaryType{}, nil
	case duck.TypeList, duck.TypeArray:
		return &ice.ListType{ElementID: children[0].ID, Element: children[0].Type}, nil
	case duck.TypeMap:
		return &ice.MapType{KeyID: children[0].ID, KeyType: children[0].Type, ValueID: children[1].ID, ValueType: children[1].Type}, nil
	case duck.TypeStruct:
		if !slices.Contains(t.Names, "") {
			for i, name := range t.Names {
				children[i].Name = name
			}
			return &ice.StructType{FieldList: children}, nil
		}
	}
	return nil, fmt.Errorf("Iceberg has no type for %s; cast it to another", t)
}
