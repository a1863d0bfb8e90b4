package iceberg

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"

	"duckflow/data/sqltext"
)

// sqlType returns DuckDB's name for an Iceberg type.
func sqlType(t ice.Type) (string, error) {
	switch t := t.(type) {
	case ice.BooleanType, ice.Int32Type, ice.Int64Type, ice.Float32Type, ice.Float64Type, ice.DecimalType, ice.DateType, ice.TimeType,
		ice.TimestampType, ice.TimestampTzType, ice.TimestampNsType, ice.StringType, ice.UUIDType, ice.BinaryType:
		return t.String(), nil // DuckDB knows these by Iceberg's names.
	case ice.FixedType:
		return "BLOB", nil
	case ice.UnknownType:
		return "VARCHAR", nil
	case *ice.ListType:
		element, err := sqlType(t.Element)
		return element + "[]", err
	case *ice.MapType:
		key, err := sqlType(t.KeyType)
		if err != nil {
			return "", err
		}
		value, err := sqlType(t.ValueType)
		return "MAP(" + key + ", " + value + ")", err
	case *ice.StructType:
		members := make([]string, len(t.FieldList))
		for i, field := range t.FieldList {
			inner, err := sqlType(field.Type)
			if err != nil {
				return "", err
			}
			members[i] = sqltext.QuoteName(field.Name) + " " + inner
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")", nil
	}
	return "", fmt.Errorf("the Iceberg type %s is not supported", t)
}

// cast is for a type that [sqlType] has accepted.
func cast(sql string, t ice.Type) string {
	name, _ := sqlType(t)
	return "CAST(" + sql + " AS " + name + ")"
}

// sqlLiteral spells one of iceberg-go's values as text that DuckDB can cast to its type.
func sqlLiteral(v any) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case ice.Literal:
		return sqlLiteral(v.Any())
	case []byte:
		return "unhex('" + hex.EncodeToString(v) + "')"
	case ice.Date:
		return fmt.Sprintf("(DATE '1970-01-01' + %d)", v)
	case ice.Time:
		return time.UnixMicro(int64(v)).UTC().Format("'15:04:05.999999'")
	case ice.Timestamp:
		return sqlLiteral(time.UnixMicro(int64(v)))
	case ice.TimestampNano:
		return sqlLiteral(time.Unix(0, int64(v)))
	case time.Time:
		return v.UTC().Format("'2006-01-02 15:04:05.999999999+00'")
	case float32:
		return sqltext.Quote(strconv.FormatFloat(float64(v), 'g', -1, 32))
	}
	return sqltext.Quote(fmt.Sprint(v))
}

// defaultSQL spells a field's default, which the schema holds as JSON.
func defaultSQL(v any, t ice.Type) string {
	switch t.(type) {
	case ice.BinaryType, ice.FixedType:
		return "unhex(" + sqlLiteral(v) + ")"
	case ice.NestedType:
		if v != nil {
			return "error('a default value for a struct, list or map is not supported')"
		}
	}
	if number, ok := v.(float64); ok {
		v = strconv.FormatFloat(number, 'f', -1, 64)
	}
	return sqlLiteral(v)
}
