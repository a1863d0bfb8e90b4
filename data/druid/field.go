package druid

import (
	"fmt"
	"strings"
)

// kind is one of Druid's types. A time is a long, of milliseconds.
type kind uint8

const (
	null kind = iota
	text
	long
	double
	nested // an object, an array, or values of several types
)

// separator joins the values of a multi-value string until they are stored.
// It is one of the noncharacters that Unicode keeps for such uses.
const separator = "'\ufdd0'"

// field is a value of each row, as SQL.
type field struct {
	sql  string
	kind kind
	// json, if not empty, is the value as the JSON that it came as; sql is then its text.
	json string
	// multi is set if the text may hold a separator.
	multi bool
	// instant marks a long that the input holds as a date or a timestamp.
	instant bool
	// truth, if not empty, is the condition of which this long is the 1 or 0.
	truth string
}

var absent = field{sql: "NULL"}

func fieldOf(k kind, format string, args ...any) field {
	return field{sql: fmt.Sprintf(format, args...), kind: k}
}

func truthOf(format string, args ...any) field {
	truth := "(" + fmt.Sprintf(format, args...) + ")"
	return field{sql: truth + "::BIGINT", kind: long, truth: truth}
}

func (f field) numeric() bool { return f.kind == long || f.kind == double }

func (f field) text() string {
	if f.kind == text {
		return f.sql
	}
	return cast(f.sql, "VARCHAR")
}

func (f field) double() string { return "TRY_CAST(" + f.sql + " AS DOUBLE)" }

// long drops a fraction as Java does, where DuckDB would round.
func (f field) long() string {
	switch f.kind {
	case null, long:
		return cast(f.sql, "BIGINT")
	case double:
		return "TRY_CAST(trunc(" + f.double() + ") AS BIGINT)"
	}
	// Only the text keeps all 64 bits.
	return fmt.Sprintf("CASE WHEN abs(%[2]s) < 9e15 THEN trunc(%[2]s)::BIGINT ELSE TRY_CAST(%[1]s AS BIGINT) END", f.sql, f.double())
}

// number is the field as a long if it is one, and otherwise as a double.
func (f field) number() string {
	if f.numeric() {
		return f.sql
	}
	return f.double()
}

func (f field) holds() string {
	switch {
	case f.truth != "":
		return f.truth
	case f.numeric():
		return "(" + f.sql + " > 0)"
	}
	return "(lower(" + f.text() + ") = 'true')"
}

func (f field) asJSON() string {
	if f.json != "" {
		return f.json
	}
	return "to_json(" + f.sql + ")"
}

var sqlTypes = map[string]string{"string": "VARCHAR", "long": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "json": "JSON"}

// as converts the field to one of sqlTypes, giving NULL for what does not fit.
func (f field) as(druidType string) string {
	switch druidType {
	case "long":
		return f.long()
	case "float", "double":
		return "TRY_CAST(" + f.sql + " AS " + sqlTypes[druidType] + ")"
	case "json":
		return cast(f.asJSON(), "JSON")
	}
	return f.text()
}

// flaw is the WHEN and THEN that describe a value which became NULL as converted.
func (f field) flaw(name, converted, wanted string) string {
	return fmt.Sprintf("WHEN %s IS NULL AND trim(%s) <> '' THEN %s", converted, f.text(), f.complaint(name, "which is not "+wanted))
}

func (f field) complaint(name, why string) string {
	return fmt.Sprintf(`concat(%s, left(replace(%s, %s, ', '), 100), %s)`, quotef(`field %q holds "`, name), f.text(), separator, quotef(`", %s`, why))
}

// single is the text of a field that must not have several values.
func (f field) single(name, advice string) string {
	return fmt.Sprintf("if(contains(%[1]s, %[2]s), error(%[3]s), %[1]s)", f.sql, separator, f.complaint(name, "which is several values, "+advice))
}

// anyValue applies a test to the field or, if it has several values, to each.
func (f field) anyValue(test func(field) string) string {
	if !f.multi {
		return "(" + test(f) + ")"
	}
	return fmt.Sprintf("CASE WHEN contains(%[1]s, %[2]s) THEN list_bool_or(list_transform(string_split(%[1]s, %[2]s), lambda one: %[3]s)) ELSE %[4]s END",
		f.sql, separator, test(field{sql: "one", kind: text}), test(f))
}

func cast(sql, sqlType string) string { return "CAST(" + sql + " AS " + sqlType + ")" }

// anyOf joins conditions with OR; none is false.
func anyOf(conditions []string) string {
	return "(" + strings.Join(append(conditions, "false"), " OR ") + ")"
}
