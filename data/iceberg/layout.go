package iceberg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	ice "github.com/apache/iceberg-go"

	"duckflow/data/sqltext"
)

// layout is the columns that a Parquet file really has. Fields are found in it by id, at every depth, since their
// names, order and types may all have changed.
type layout struct {
	columns []stored
	// constants are identity partitions' values, by field id, for columns that the file leaves out.
	constants map[int]string
	// key is the same for files that can be read as one.
	key string
}

// stored is a Parquet column or a part of one. A list has its element as its child, and a map its key and value.
type stored struct {
	id       int
	name     string
	physical string
	zoned    bool
	children []stored
}

const noID = -1

func readLayout(path string, mapping ice.NameMapping) (*layout, error) {
	reader, err := file.OpenParquetFile(path, false)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	l := &layout{columns: describe(reader.MetaData().Schema.Root()).children}
	if !slices.ContainsFunc(l.columns, func(c stored) bool { return c.id != noID }) {
		if mapping == nil {
			return nil, errors.New("the file has no field ids, and the table has no schema.name-mapping.default to give them")
		}
		identify(l.columns, mapping)
	}
	l.key = fmt.Sprintf("%#v", l.columns)
	return l, nil
}

func describe(node schema.Node) stored {
	s := stored{id: int(node.FieldID()), name: node.Name()}
	group, nested := node.(*schema.GroupNode)
	if !nested {
		timestamp, _ := node.LogicalType().(schema.TimestampLogicalType)
		s.zoned = timestamp != (schema.TimestampLogicalType{}) && timestamp.IsAdjustedToUTC()
		s.physical = node.(*schema.PrimitiveNode).PhysicalType().String() + node.LogicalType().String()
		return s
	}
	for i := range group.NumFields() {
		s.children = append(s.children, describe(group.Field(i)))
	}
	if group.NumFields() != 1 || group.Field(0).RepetitionType() != parquet.Repetitions.Repeated {
		return s
	}
	// Lists and maps have a repeated group between them and their contents, except in the lists of old writers.
	repeated := s.children[0]
	switch node.LogicalType().(type) {
	case schema.MapLogicalType:
		if s.children = repeated.children; len(s.children) == 2 {
			s.children[0].name, s.children[1].name = "key", "value"
		}
	case schema.ListLogicalType:
		if len(repeated.children) == 1 && repeated.name != "array" && repeated.name != s.name+"_tuple" {
			s.children = repeated.children
		}
		s.children[0].name = "element"
	}
	return s
}

func identify(columns []stored, mapping []ice.MappedField) {
	for i := range columns {
		for _, field := range mapping {
			if field.FieldID != nil && slices.Contains(field.Names, columns[i].name) {
				columns[i].id = *field.FieldID
				identify(columns[i].children, field.Fields)
			}
		}
	}
}

func indexOf(columns []stored, id int) int {
	return slices.IndexFunc(columns, func(c stored) bool { return c.id == id })
}

func holds(columns []stored, id int) bool {
	return slices.ContainsFunc(columns, func(c stored) bool { return c.id == id || holds(c.children, id) })
}

// addPartitionValues fills in the columns that a table migrated from Hive keeps only in its directory names.
func (l *layout) addPartitionValues(file ice.DataFile, spec *ice.PartitionSpec, s *ice.Schema) error {
	if spec == nil {
		return fmt.Errorf("the table has no partition spec %d", file.SpecID())
	}
	l.constants = map[int]string{}
	for _, field := range spec.Fields() {
		source, found := s.FindFieldByID(field.SourceID())
		if _, identity := field.Transform.(ice.IdentityTransform); identity && found && !holds(l.columns, source.ID) {
			l.constants[source.ID] = sqlLiteral(file.Partition()[field.FieldID])
		}
	}
	l.key += fmt.Sprintf("%#v", l.constants)
	return nil
}

func aliases(columns int) string {
	names := make([]string, columns)
	for i := range names {
		names[i] = fmt.Sprintf("c%d", i)
	}
	return strings.Join(names, ", ")
}

// value is the expression for a field, given after the structs that hold it.
func (l *layout) value(path []ice.NestedField) string {
	at := indexOf(l.columns, path[0].ID)
	if at < 0 {
		return l.absent(path[len(path)-1])
	}
	sql, s := fmt.Sprintf("f.c%d", at), l.columns[at]
	for _, field := range path[1:] {
		if at = indexOf(s.children, field.ID); at < 0 {
			return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", sql, l.absent(path[len(path)-1]))
		}
		sql, s = member(sql, at), s.children[at]
	}
	return l.convert(sql, s, path[len(path)-1].Type, 0)
}

func member(structure string, index int) string {
	return fmt.Sprintf("struct_extract_at(%s, %d)", structure, index+1)
}

// absent is the value of a field that the file does not have.
func (l *layout) absent(field ice.NestedField) string {
	sql, constant := l.constants[field.ID]
	if !constant {
		sql = defaultSQL(field.InitialDefault, field.Type)
	}
	return cast(sql, field.Type)
}

// convert turns a stored value into one of the table's type. depth keeps the names of nested lambdas apart.
func (l *layout) convert(sql string, s stored, t ice.Type, depth int) string {
	item := fmt.Sprintf("x%d", depth)
	switch t := t.(type) {
	case *ice.StructType:
		members := mapped(t.FieldList, func(field ice.NestedField) string {
			value := l.absent(field)
			if at := indexOf(s.children, field.ID); at >= 0 {
				value = l.convert(member(sql, at), s.children[at], field.Type, depth)
			}
			return sqltext.Quote(field.Name) + ": " + value
		})
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN {%s} END", sql, strings.Join(members, ", "))
	case *ice.ListType:
		if len(s.children) == 1 && needsConverting(t.Element) {
			return fmt.Sprintf("list_transform(%s, lambda %s: %s)", sql, item, l.convert(item, s.children[0], t.Element, depth+1))
		}
	case *ice.MapType:
		if len(s.children) == 2 && (needsConverting(t.KeyType) || needsConverting(t.ValueType)) {
			return fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))", sql, item,
				l.convert(member(item, 0), s.children[0], t.KeyType, depth+1), l.convert(member(item, 1), s.children[1], t.ValueType, depth+1))
		}
	case ice.TimestampTzType, ice.TimestampType:
		// A cast would go by the session's time zone.
		if s.zoned != t.Equals(ice.TimestampTzType{}) {
			return fmt.Sprintf("timezone('UTC', %s)", sql)
		}
	}
	return cast(sql, t)
}

// needsConverting reports whether a cast could get a value of the type wrong.
func needsConverting(t ice.Type) bool {
	_, nested := t.(ice.NestedType)
	return nested || t.Equals(ice.TimestampTzType{}) || t.Equals(ice.TimestampType{})
}
