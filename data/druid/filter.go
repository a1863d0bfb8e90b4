package druid

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"duckflow/data/sqltext"
)

// scope finds a row's fields by name.
type scope interface {
	field(name string) field
	// typed is for a field whose name the reader noted, so that its type is known.
	typed(name string) field
}

// condition writes a filter as SQL, whose three-valued logic is Druid's too.
type condition func(scope) string

// test is a condition on one value.
type test func(field) string

func readFilter(o *object) condition {
	switch kind := o.kind("", "and", "or", "not", "true", "false", "selector", "in", "bound", "equals", "inType", "range", "null",
		"like", "regex", "search", "interval", "columnComparison", "expression"); kind {
	case "":
		return nil
	case "and", "or":
		return readJunction(o, " "+kind+" ")
	case "not":
		inner := readFilter(o.child("field"))
		return func(s scope) string { return "(NOT " + inner(s) + ")" }
	case "true", "false":
		return func(scope) string { return kind }
	case "expression":
		e := readExpression(o)
		return func(s scope) string { return e(s).holds() }
	case "columnComparison":
		return readComparison(o)
	case "equals", "inType", "range", "null":
		return applied(o.required("column"), readTypedTest(o, kind))
	default:
		return applied(o.required("dimension"), readTest(o, kind))
	}
}

func applied(name string, t test) condition {
	return func(s scope) string { return s.field(name).anyValue(t) }
}

func readJunction(o *object, operator string) condition {
	var parts []condition
	for _, child := range o.children("fields") {
		parts = append(parts, readFilter(child))
	}
	if parts == nil {
		o.fail("fields", "is empty")
	}
	return func(s scope) string {
		written := make([]string, len(parts))
		for i, part := range parts {
			written[i] = part(s)
		}
		return "(" + strings.Join(written, operator) + ")"
	}
}

func readComparison(o *object) condition {
	names := o.texts("dimensions")
	if len(names) < 2 {
		o.fail("dimensions", "must name at least two")
	}
	return func(s scope) string {
		var tests []string
		for _, name := range names[1:] {
			tests = append(tests, s.field(names[0]).text()+" = "+s.field(name).text())
		}
		return "(" + strings.Join(tests, " AND ") + ")"
	}
}

func readTest(o *object, kind string) test {
	o.ignore("filterTuning")
	switch kind {
	case "selector":
		return readMembers(o, "value", []any{o.take("value")}, false)
	case "in":
		return readMembers(o, "values", o.list("values"), false)
	case "bound":
		alphanumeric := o.flag("alphaNumeric", false)
		ordering, isObject := o.members["ordering"].(map[string]any)
		if isObject {
			o.members["ordering"] = ordering["type"]
		} else if alphanumeric {
			o.members["ordering"] = "alphanumeric"
		}
		return readBounds(o, "Strict", o.choice("ordering", "lexicographic", "lexicographic", "numeric") == "numeric")
	case "interval":
		intervals := readIntervals(o)
		return func(f field) string { return granularity{}.covers(intervals, f.long()) }
	case "like":
		pattern := sqltext.Quote(o.text("pattern", ""))
		if escape := o.text("escape", ""); escape != "" {
			pattern += " ESCAPE " + sqltext.Quote(escape)
		}
		return func(f field) string { return f.text() + " LIKE " + pattern }
	case "regex":
		pattern := o.required("pattern")
		_, err := regexp.Compile(pattern) // Go and DuckDB both have RE2's syntax.
		o.check("pattern", err)
		return func(f field) string { return fmt.Sprintf("regexp_matches(%s, %s)", f.text(), sqltext.Quote(pattern)) }
	}
	return readSearch(o.child("query"))
}

func readTypedTest(o *object, kind string) test {
	if o.ignore("filterTuning"); kind == "null" {
		return func(f field) string { return f.sql + " IS NULL" }
	}
	numeric := o.choice("matchValueType", "", "STRING", "LONG", "FLOAT", "DOUBLE") != "STRING"
	switch kind {
	case "range":
		return readBounds(o, "Open", numeric)
	case "inType":
		return readMembers(o, "values", append(o.list("values"), o.list("sortedValues")...), numeric)
	}
	if !o.has("matchValue") {
		o.fail("matchValue", "is missing")
	}
	return readMembers(o, "matchValue", []any{o.take("matchValue")}, numeric)
}

// readMembers tests for one of the values. A numeric field is compared as a number in any case.
func readMembers(o *object, key string, values []any, numeric bool) test {
	var texts, numbers []string
	orNull := false
	for _, v := range values {
		if v == nil {
			orNull = true
			continue
		}
		given := o.scalar(key, v)
		texts = append(texts, sqltext.Quote(given))
		if n, ok := numberOf(given); ok {
			numbers = append(numbers, n)
		} else if numeric {
			o.fail(key, "%q is not a number", given)
		}
	}
	return func(f field) string {
		var tests []string
		switch {
		case !numeric && !f.numeric() && texts != nil:
			tests = append(tests, f.text()+" IN ("+strings.Join(texts, ", ")+")")
		case numbers != nil:
			tests = append(tests, exactly(f, func(n string) string { return n + " IN (" + strings.Join(numbers, ", ") + ")" }))
		}
		if orNull {
			tests = append(tests, f.sql+" IS NULL")
		}
		return anyOf(tests)
	}
}

// exactly tests a field as a number, keeping apart longs that are the same double.
func exactly(f field, t func(number string) string) string {
	if f.numeric() {
		return t(f.sql)
	}
	return fmt.Sprintf("CASE WHEN abs(%s) BETWEEN 9e15 AND 9.2e18 THEN %s ELSE %s END", f.double(), t(f.long()), t(f.double()))
}

func numberOf(given string) (sql string, ok bool) {
	n, err := strconv.ParseFloat(given, 64)
	if whole, wholeErr := json.Number(given).Int64(); wholeErr == nil {
		return fmt.Sprintf("(%d)", whole), true
	}
	return "(" + strconv.FormatFloat(n, 'f', -1, 64) + ")", err == nil && !math.IsInf(n, 0) && !math.IsNaN(n)
}

// readBounds reads lower and upper, each of which is excluded if its flag is set.
func readBounds(o *object, flag string, numeric bool) test {
	var limits []string
	for _, side := range [...]struct{ key, operator string }{{"lower", " >"}, {"upper", " <"}} {
		if !o.flag(side.key+flag, false) {
			side.operator += "="
		}
		if !o.has(side.key) {
			continue
		}
		given := o.text(side.key, "")
		limit, ok := numberOf(given)
		if !numeric {
			limit = sqltext.Quote(given)
		} else if !ok {
			o.fail(side.key, "%q is not a number", given)
		}
		limits = append(limits, side.operator+" "+limit)
	}
	if limits == nil {
		o.fail("", "needs lower or upper")
	}
	within := func(v string) string { return v + strings.Join(limits, " AND "+v) }
	return func(f field) string {
		if numeric {
			return exactly(f, within)
		}
		return within(f.text())
	}
}

func readSearch(o *object) test {
	kind := o.kind("", "contains", "insensitive_contains", "fragment")
	values, fold := o.texts("values"), "lower"
	if kind != "fragment" {
		values = []string{o.text("value", "")}
	}
	if o.flag("caseSensitive", false) && kind != "insensitive_contains" {
		fold = ""
	}
	return func(f field) string {
		tests := []string{"true"}
		for _, v := range values {
			tests = append(tests, fmt.Sprintf("contains(%[1]s(%[2]s), %[1]s(%[3]s))", fold, f.text(), sqltext.Quote(v)))
		}
		return strings.Join(tests, " AND ")
	}
}
