package trino

import (
	"database/sql/driver"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	client "github.com/trinodb/trino-go-client/trino"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// dataType is one of Trino's types, with DuckDB's for it.
type dataType struct {
	name, sql string
	kind      value.Kind
	// children are an array's item, a map's key and value, or a row's fields.
	children []*dataType
	fields   []string
}

var scalars = map[string]dataType{
	"BOOLEAN": {sql: "BOOLEAN", kind: value.Bool},
	"TINYINT": {sql: "TINYINT", kind: value.Int}, "SMALLINT": {sql: "SMALLINT", kind: value.Int},
	"INTEGER": {sql: "INTEGER", kind: value.Int}, "BIGINT": {sql: "BIGINT", kind: value.Int},
	"REAL": {sql: "FLOAT", kind: value.Float}, "DOUBLE": {sql: "DOUBLE", kind: value.Float},
	"DATE": {sql: "DATE", kind: value.Time}, "TIMESTAMP": {sql: "TIMESTAMP", kind: value.Time}, "TIMESTAMP WITH TIME ZONE": {sql: "TIMESTAMPTZ", kind: value.Time},
	"TIME": {sql: "TIME", kind: value.String}, "TIME WITH TIME ZONE": {sql: "TIMETZ", kind: value.String},
	"UUID": {sql: "UUID", kind: value.String}, "JSON": {sql: "JSON", kind: value.JSON}, "VARBINARY": {sql: "BLOB", kind: value.Blob},
}

func columnType(rows driver.Rows, column int) *dataType {
	name := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(column)
	if precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(column); name == "DECIMAL" {
		name = fmt.Sprintf("DECIMAL(%d,%d)", precision, scale)
	}
	return parseType(name)
}

// parseType reads a type as Trino prints it, in capitals. One that DuckDB lacks is text.
func parseType(text string) *dataType {
	var words []string
	for l, depth := sqltext.Lex(text), 0; l.Kind != sqltext.End; l.Next() {
		if depth += l.Nesting(); depth == 0 && l.Kind == sqltext.Word {
			words = append(words, l.Text)
		}
	}
	t := &dataType{name: strings.Join(words, " "), sql: "VARCHAR", kind: value.String}
	arguments := sqltext.Items(text)
	switch t.name {
	case "DECIMAL":
		t.sql = strings.TrimSpace(text)
	case "ARRAY":
		t.children = []*dataType{parseType(arguments[0])}
		t.sql = t.children[0].sql + "[]"
	case "MAP":
		t.children = []*dataType{parseType(arguments[0]), parseType(arguments[1])}
		t.sql = "MAP(" + t.children[0].sql + ", " + t.children[1].sql + ")"
	case "ROW":
		t.addFields(arguments)
	default:
		if scalar, known := scalars[t.name]; known {
			t.sql, t.kind = scalar.sql, scalar.kind
		}
	}
	return t
}

func (t *dataType) addFields(arguments []string) {
	var items []string
	for i, argument := range arguments {
		l, name := sqltext.Lex(argument), "field"+strconv.Itoa(i)
		first := l.Token
		// A field need not have a name, and these words go on with a type.
		if l.Next(); l.Kind == sqltext.Word && !l.IsAny("WITH", "DAY", "YEAR") {
			name, argument = strings.ToLower(first.Unquoted()), argument[l.Start:]
		}
		t.fields, t.children = append(t.fields, name), append(t.children, parseType(argument))
		items = append(items, sqltext.QuoteName(name)+" "+t.children[i].sql)
	}
	t.sql = "STRUCT(" + strings.Join(items, ", ") + ")"
}

// lane is how a column's values travel to DuckDB.
func (t *dataType) lane() value.Kind {
	if t.children != nil {
		return value.JSON
	}
	return t.kind
}

func (t *dataType) cast(lane string) string {
	if t.sql == "TIMESTAMPTZ" {
		return "timezone('UTC', " + lane + ")"
	}
	if t.children != nil && strings.Contains(t.sql, "BLOB") {
		// Only a cast from text reads the escapes.
		lane = "CAST(" + lane + " AS " + strings.ReplaceAll(t.sql, "BLOB", "VARCHAR") + ")"
	}
	return "CAST(" + lane + " AS " + t.sql + ")"
}

// value converts what the client gives, which inside an array or a map may be as it was in the JSON.
func (t *dataType) value(given any) (value.Value, error) {
	switch v := given.(type) {
	case nil:
		return value.Value{}, nil
	case bool:
		return value.OfBool(v), nil
	case int64:
		return value.OfInt(v), nil
	case float64:
		return value.OfFloat(v), nil
	case json.Number:
		return value.Value{Kind: value.JSON, Text: v.String()}, nil
	case string:
		return t.ofText(v)
	case []byte:
		if t.kind != value.Blob {
			return value.OfString(base64.StdEncoding.EncodeToString(v)), nil
		}
		return value.Value{Kind: value.Blob, Text: string(v)}, nil
	case time.Time:
		return t.ofTime(v), nil
	}
	if t.children == nil {
		text, err := json.Marshal(given)
		return value.OfString(string(text)), err
	}
	return t.nested(given)
}

func (t *dataType) ofText(text string) (value.Value, error) {
	switch {
	case t.kind == value.JSON:
		return value.Value{Kind: value.JSON, Text: text}, nil
	case t.kind == value.Blob:
		decoded, err := base64.StdEncoding.DecodeString(text)
		return value.Value{Kind: value.Blob, Text: string(decoded)}, err
	case t.sql == "TIMESTAMPTZ":
		const clock = "2006-01-02 15:04:05"
		if at, err := time.Parse(clock+" -07:00", text); err == nil {
			return value.OfTime(at), nil
		}
		space := max(strings.LastIndexByte(text, ' '), 0)
		zone, err := time.LoadLocation(strings.TrimSpace(text[space:]))
		if err != nil {
			return value.Value{}, err
		}
		at, err := time.ParseInLocation(clock, text[:space], zone)
		return value.OfTime(at), err
	}
	return value.OfString(text), nil
}

func (t *dataType) ofTime(at time.Time) value.Value {
	switch t.sql {
	case "TIME":
		return value.OfString(at.Format("15:04:05.999999"))
	case "TIMETZ":
		return value.OfString(at.Format("15:04:05.999999-07:00"))
	}
	return value.OfTime(at)
}

func (t *dataType) nested(given any) (value.Value, error) {
	var keys []string
	var members []any
	switch v := given.(type) {
	case []any:
		members = v
	case map[string]any:
		keys = append([]string{}, slices.Sorted(maps.Keys(v))...)
		for _, key := range keys {
			members = append(members, v[key])
		}
	case client.Row:
		keys = t.fields
		for i := range min(v.Len(), len(keys)) {
			members = append(members, v.Value(i))
		}
	}
	items := make([]value.Value, len(members))
	for i, member := range members {
		child := t.children[len(t.children)-1]
		if t.fields != nil {
			child = t.children[i]
		}
		var err error
		if items[i], err = child.value(member); err != nil {
			return value.Value{}, err
		}
	}
	if keys == nil {
		return value.OfList(items), nil
	}
	return value.OfStruct(keys, items), nil
}
