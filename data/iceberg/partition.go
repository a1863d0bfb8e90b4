package iceberg

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// Partitioning says how a new table is partitioned.
type Partitioning []partitionTerm

type partitionTerm struct {
	column    string
	transform ice.Transform
}

const columnPattern = `\s*("(?:[^"]|"")+"|[^\s(),"][^(),"]*?)\s*`

var termPattern = regexp.MustCompile(`^(?:\s*(\w+)\s*\((?:\s*(\d+)\s*,)?` + columnPattern + `(?:,\s*(\d+)\s*)?\)\s*|` + columnPattern + `)(?:,|$)`)

// ParsePartitioning reads terms as Trino or Spark spells them: site, day(time), bucket(id, 16), truncate(4, name).
func ParsePartitioning(text string) (p Partitioning, err error) {
	for rest := strings.TrimSpace(text); rest != ""; {
		m := termPattern.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf("cannot read the partitioning from %q on; write it like site, day(time), bucket(id, 16)", rest)
		}
		rest = strings.TrimSpace(rest[len(m[0]):])
		term, name := partitionTerm{column: m[3] + m[5]}, strings.TrimSuffix(strings.ToLower(m[1]), "s")
		if quoted := sqltext.Lex(term.column); quoted.Kind == sqltext.QuotedName {
			term.column = quoted.Unquoted()
		}
		if width := m[2] + m[4]; width != "" {
			name += "[" + width + "]"
		} else if name == "" {
			name = "identity"
		}
		term.transform, err = ice.ParseTransform(name)
		if _, unknown := term.transform.(ice.UnknownTransform); err != nil || unknown || m[2] != "" && m[4] != "" {
			return nil, fmt.Errorf("%q is not a column, or year, month, day or hour of one, or bucket or truncate of one and a number", strings.Trim(m[0], " ,"))
		}
		p = append(p, term)
	}
	return p, nil
}

func (p Partitioning) transformOf(column string) ice.Transform {
	for _, term := range p {
		if sqltext.Fold(term.column) == sqltext.Fold(column) {
			return term.transform
		}
	}
	return nil
}

func (p Partitioning) spec(schema *ice.Schema) (spec ice.PartitionSpec, err error) {
	var options []ice.PartitionOption
	for _, term := range p {
		source, err := columnFinder{schema: schema}.find(term.column)
		if err != nil {
			return spec, fmt.Errorf("partitioning: %w", err)
		}
		if !term.transform.CanTransform(source.Type) {
			return spec, fmt.Errorf("column %q is of type %s, which cannot be partitioned by %s", source.Name, source.Type, term.transform)
		}
		name, err := ice.GeneratePartitionFieldName(schema, ice.PartitionField{SourceIDs: []int{source.ID}, Transform: term.transform})
		if err != nil {
			return spec, err
		}
		options = append(options, ice.AddPartitionFieldBySourceID(source.ID, name, term.transform, schema, nil))
	}
	if spec, err = ice.NewPartitionSpecOpts(options...); err == nil {
		_, err = partitionKeys(spec, schema)
	}
	return spec, err
}

var notInAvroNames = regexp.MustCompile(`^\d|\W`)

// withAvroNames escapes the names of a spec's fields, which iceberg-go puts in its Avro manifests as they are.
func withAvroNames(spec ice.PartitionSpec) ice.PartitionSpec {
	var fields []ice.PartitionField
	for _, field := range spec.Fields() {
		field.Name = notInAvroNames.ReplaceAllStringFunc(field.Name, func(c string) string { return fmt.Sprintf("_x%X", []rune(c)[0]) })
		fields = append(fields, field)
	}
	return ice.NewPartitionSpecID(spec.ID(), fields...)
}

// partitionKey is a partition field as DuckDB computes it. Dates and times are whole numbers of their steps.
type partitionKey struct {
	id     int
	sql    string
	result ice.Type
}

func partitionKeys(spec ice.PartitionSpec, schema *ice.Schema) (keys []partitionKey, err error) {
	for _, field := range spec.Fields() {
		if _, void := field.Transform.(ice.VoidTransform); void {
			keys = append(keys, partitionKey{field.FieldID, "NULL::INTEGER", ice.Int32Type{}})
			continue
		}
		path := pathTo(schema.Fields(), field.SourceID())
		if path == nil {
			return nil, fmt.Errorf("the partition field %q has no column", field.Name)
		}
		source := fmt.Sprintf("c%d", slices.IndexFunc(schema.Fields(), func(f ice.NestedField) bool { return f.ID == path[0].ID }))
		for _, inner := range path[1:] {
			source = fmt.Sprintf("struct_extract(%s, %s)", source, sqltext.Quote(inner.Name))
		}
		t := path[len(path)-1].Type
		sql := transformSQL(field.Transform, source, t)
		if sql == "" {
			return nil, fmt.Errorf("writing a table partitioned by %s of a %s is not supported", field.Transform, t)
		}
		keys = append(keys, partitionKey{field.FieldID, sql, field.Transform.ResultType(t)})
	}
	return keys, nil
}

// inSteps returns a value as the whole number that Iceberg stores, or "" if it is not stored as one.
func inSteps(sql string, t ice.Type) string {
	switch t.(type) {
	case ice.Int32Type, ice.Int64Type:
		return sql + "::BIGINT"
	case ice.DateType:
		return "(" + sql + " - DATE '1970-01-01')"
	case ice.TimeType, ice.TimestampType, ice.TimestampTzType:
		return "epoch_us(" + sql + ")"
	}
	return ""
}

// floorTo rounds down, as % does not for a negative number.
func floorTo(sql, step string) string {
	return fmt.Sprintf("(%s - (%[1]s %% %[2]s + %[2]s) %% %[2]s)", sql, step)
}

// transformSQL returns "" for a transform that it cannot compute.
func transformSQL(transform ice.Transform, sql string, t ice.Type) string {
	steps, clock := inSteps(sql, t), "make_timestamp(epoch_us("+sql+"))"
	switch transform := transform.(type) {
	case ice.IdentityTransform:
		if steps != "" {
			return steps
		}
		return sql
	case ice.YearTransform:
		return "(year(" + clock + ") - 1970)"
	case ice.MonthTransform:
		return fmt.Sprintf("((year(%s) - 1970) * 12 + month(%[1]s) - 1)", clock)
	case ice.DayTransform:
		return inSteps(clock+"::DATE", ice.DateType{})
	case ice.HourTransform:
		return "(" + floorTo(steps, "3600000000") + " // 3600000000)"
	case ice.BucketTransform:
		if hash := murmur3SQL(sql, t); hash != "" {
			return fmt.Sprintf("((%s & 2147483647) %% %d)", hash, transform.NumBuckets)
		}
	case ice.TruncateTransform:
		width := strconv.Itoa(transform.Width)
		switch t := t.(type) {
		case ice.StringType, ice.BinaryType:
			return sql + "[1:" + width + "]"
		case ice.DecimalType:
			return floorTo(sql, fmt.Sprintf("'%se-%d'::DECIMAL(38, %[2]d)", width, t.Scale()))
		}
		return floorTo(steps, width)
	}
	return ""
}

// murmur3SQL is the 32-bit hash that Iceberg's buckets are defined by, which DuckDB lacks.
func murmur3SQL(sql string, t ice.Type) string {
	times := func(x string, by uint32) string { return fmt.Sprintf("(%s * %d::UBIGINT & 4294967295)", x, by) }
	// The multiplication sets a copy of x above it, so that a shift brings the high bits round.
	rotate := func(x string, by int) string {
		return fmt.Sprintf("(%s * 4294967297::UBIGINT >> %d & 4294967295)", x, 32-by)
	}
	scramble := func(block string) string { return times(rotate(times(block, 0xcc9e2d51), 15), 0x1b873593) }
	mix := func(h, block string) string {
		return "(" + rotate("xor("+h+", "+scramble(block)+")", 13) + " * 5 + 3864292196 & 4294967295)"
	}
	finish := func(h string) string {
		for _, step := range [...]string{times("xor(h, h >> 16)", 0x85ebca6b), times("xor(h, h >> 13)", 0xc2b2ae35), "xor(h, h >> 16)"} {
			h = "list_transform([" + h + "], lambda h: " + step + ")[1]"
		}
		return h
	}
	if n := inSteps(sql, t); n != "" {
		low, high := "("+n+" & 4294967295)::UBIGINT", "("+n+" >> 32 & 4294967295)::UBIGINT"
		return finish("xor(" + mix(mix("0::UBIGINT", low), high) + ", 8)")
	}
	digits := "hex(" + sql + ")"
	switch t.(type) {
	case ice.UUIDType:
		digits = "replace(" + sql + "::VARCHAR, '-', '')"
	case ice.DecimalType:
		return ""
	}
	// Four bytes from the i-th block, lowest first; past the end there are none.
	block := func(i string) string {
		return fmt.Sprintf("('0x0' || substr(d, 8*%s + 7, 2) || substr(d, 8*%[1]s + 5, 2) || substr(d, 8*%[1]s + 3, 2) || substr(d, 8*%[1]s + 1, 2))::UBIGINT", i)
	}
	body := "list_reduce(list_transform(range(strlen(d) // 8), lambda i: " + block("i") + "), lambda a, k: " + mix("a", "k") + ", 0::UBIGINT)"
	whole := "xor(xor(" + body + ", " + scramble(block("(strlen(d) // 8)")) + "), (strlen(d) // 2)::UBIGINT)"
	return finish("list_transform([" + digits + "], lambda d: " + whole + ")[1]")
}

// text spells the key's value for parse.
func (k partitionKey) text() string {
	if k.result.Equals(ice.BinaryType{}) {
		return "hex(" + k.sql + ")"
	}
	return k.sql + "::VARCHAR"
}

// directory tells partitions apart by something short enough for a file name, and never the word NULL.
func (k partitionKey) directory() string {
	if k.result.Equals(ice.BinaryType{}) || k.result.Equals(ice.StringType{}) {
		return fmt.Sprintf("CASE WHEN strlen(%s) > 64 THEN md5(%[1]s) ELSE '-' || %[1]s END", k.text())
	}
	return k.sql
}

func (k partitionKey) parse(cell value.Value) (any, error) {
	var literal ice.Literal = ice.StringLiteral(cell.Text)
	switch {
	case cell.Kind == value.Null:
		return nil, nil
	case k.result.Equals(ice.BinaryType{}):
		return hex.DecodeString(cell.Text)
	case inSteps("", k.result) != "":
		n, err := strconv.ParseInt(cell.Text, 10, 64)
		if err != nil {
			return nil, err
		}
		literal = ice.Int64Literal(n)
	}
	literal, err := literal.To(k.result)
	if err != nil {
		return nil, err
	}
	return literal.Any(), nil
}
