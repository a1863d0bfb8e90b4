package database

import (
	"errors"
	"fmt"
	"strings"

	bindings "github.com/duckdb/duckdb-go-bindings"
	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/sqltext"
)

// Type is a column's type.
type Type struct {
	ID   duck.Type
	JSON bool
	// Width and Scale are a decimal's.
	Width, Scale uint8
	// Names are a struct's fields, a union's members or an enum's values.
	Names []string
	// Children are the types inside a list, array, map, struct or union.
	Children []*Type
	// Length is an array's.
	Length int

	storage  duck.Type // the integer that holds a decimal or an enum
	crs      string    // a geometry's coordinate system
	needsFit bool
}

// simpleTypes has the name of each type that takes no arguments, and the bytes
// that a vector keeps for each value.
var simpleTypes = map[duck.Type]struct {
	name  string
	bytes int
}{
	duck.TypeBoolean: {"BOOLEAN", 1}, duck.TypeSQLNull: {"INTEGER", 4},
	duck.TypeTinyInt: {"TINYINT", 1}, duck.TypeSmallInt: {"SMALLINT", 2}, duck.TypeInteger: {"INTEGER", 4},
	duck.TypeBigInt: {"BIGINT", 8}, duck.TypeHugeInt: {"HUGEINT", 16},
	duck.TypeUTinyInt: {"UTINYINT", 1}, duck.TypeUSmallInt: {"USMALLINT", 2}, duck.TypeUInteger: {"UINTEGER", 4},
	duck.TypeUBigInt: {"UBIGINT", 8}, duck.TypeUHugeInt: {"UHUGEINT", 16},
	duck.TypeFloat: {"FLOAT", 4}, duck.TypeDouble: {"DOUBLE", 8},
	duck.TypeDate: {"DATE", 4}, duck.TypeTime: {"TIME", 8}, duck.TypeTimeNS: {"TIME_NS", 8}, duck.TypeTimeTZ: {"TIMETZ", 8},
	duck.TypeTimestamp: {"TIMESTAMP", 8}, duck.TypeTimestampTZ: {"TIMESTAMPTZ", 8}, duck.TypeTimestampS: {"TIMESTAMP_S", 8},
	duck.TypeTimestampMS: {"TIMESTAMP_MS", 8}, duck.TypeTimestampNS: {"TIMESTAMP_NS", 8},
	duck.TypeInterval: {"INTERVAL", 16}, duck.TypeUUID: {"UUID", 16},
	duck.TypeVarchar: {"VARCHAR", 0}, duck.TypeBlob: {"BLOB", 0}, duck.TypeBit: {"BIT", 0},
	duck.TypeBigNum: {"BIGNUM", 0}, duck.TypeGeometry: {"GEOMETRY", 0},
}

var errUnreadableType = errors.New("its type cannot be read; cast it to JSON or VARCHAR")

// readType takes over logical.
func readType(logical duck.LogicalType) (*Type, error) {
	defer duck.DestroyLogicalType(&logical)
	t := &Type{ID: duck.GetTypeId(logical)}
	var children []duck.LogicalType
	switch t.storage = t.ID; t.ID {
	case duck.TypeVarchar:
		t.JSON = duck.LogicalTypeGetAlias(logical) == "JSON"
	case duck.TypeDecimal:
		t.Width, t.Scale, t.storage = duck.DecimalWidth(logical), duck.DecimalScale(logical), duck.DecimalInternalType(logical)
	case duck.TypeGeometry:
		t.crs = bindings.GeometryTypeGetCRS(logical)
	case duck.TypeEnum:
		t.storage = duck.EnumInternalType(logical)
		for i := range duck.IdxT(duck.EnumDictionarySize(logical)) {
			t.Names = append(t.Names, duck.EnumDictionaryValue(logical, i))
		}
	case duck.TypeList:
		children = append(children, duck.ListTypeChildType(logical))
	case duck.TypeArray:
		children, t.Length = append(children, duck.ArrayTypeChildType(logical)), int(duck.ArrayTypeArraySize(logical))
	case duck.TypeMap:
		children = append(children, duck.MapTypeKeyType(logical), duck.MapTypeValueType(logical))
	case duck.TypeStruct:
		for i := range duck.StructTypeChildCount(logical) {
			t.Names, children = append(t.Names, duck.StructTypeChildName(logical, i)), append(children, duck.StructTypeChildType(logical, i))
		}
	case duck.TypeUnion:
		for i := range duck.UnionTypeMemberCount(logical) {
			t.Names, children = append(t.Names, duck.UnionTypeMemberName(logical, i)), append(children, duck.UnionTypeMemberType(logical, i))
		}
	default:
		if _, known := simpleTypes[t.ID]; !known {
			return t, errUnreadableType
		}
	}
	var failure error
	for _, child := range children {
		read, err := readType(child)
		if t.Children = append(t.Children, read); err != nil {
			failure = err
		}
	}
	t.needsFit = t.findNeedsFit()
	return t, failure
}

// String returns the type as SQL.
func (t *Type) String() string {
	switch t.ID {
	case duck.TypeDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Width, t.Scale)
	case duck.TypeList:
		return t.Children[0].String() + "[]"
	case duck.TypeArray:
		return fmt.Sprintf("%s[%d]", t.Children[0], t.Length)
	case duck.TypeMap:
		return fmt.Sprintf("MAP(%s, %s)", t.Children[0], t.Children[1])
	case duck.TypeEnum:
		return "ENUM(" + strings.Trim(sqltext.QuoteList(t.Names), "[]") + ")"
	case duck.TypeStruct, duck.TypeUnion:
		fields := make([]string, len(t.Names))
		for i, name := range t.Names {
			fields[i] = sqltext.QuoteName(name) + " " + t.Children[i].String()
		}
		if t.ID == duck.TypeUnion {
			return "UNION(" + strings.Join(fields, ", ") + ")"
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	if t.JSON {
		return "JSON"
	}
	if t.crs != "" {
		return "GEOMETRY(" + sqltext.Quote(t.crs) + ")"
	}
	return simpleTypes[t.ID].name
}
