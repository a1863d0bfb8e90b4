package timeindex

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckflow/data/sqltext"
	"duckflow/data/timeindex/scope"
	"duckflow/data/value"
)

// maxColumns stops properties that are really data, such as ids, from making a column each.
const maxColumns = 1000

// Row is one reading.
type Row struct {
	Time time.Time
	// Names has no time among them. Give rows that are alike the same slice.
	Names  []string
	Values []value.Value
}

// storedTypes has the type that a column gets from its first value. A number is a DOUBLE, since a first reading of 20 says nothing of the next.
var storedTypes = map[value.Kind]string{
	value.Bool: "BOOLEAN", value.Int: "DOUBLE", value.Decimal: "DOUBLE", value.Float: "DOUBLE", value.Wide: "VARCHAR", value.String: "VARCHAR",
	value.Blob: "BLOB", value.Time: "TIMESTAMP", value.JSON: "JSON", value.List: "JSON", value.Struct: "JSON",
}

// lanes has the kind in which a Feed carries each type that is written.
var lanes = map[string]value.Kind{
	"BOOLEAN": value.Bool, "BIGINT": value.Int, "DOUBLE": value.Float, "VARCHAR": value.String,
	"BLOB": value.Blob, "TIMESTAMP": value.Time, instantType: value.Time, "JSON": value.JSON,
}

// writtenAs returns a type that we can write and that unites with a column's others, which someone else may have chosen.
func writtenAs(types []string) string {
	has := func(match func(string) bool) bool { return slices.ContainsFunc(types, match) }
	switch {
	case slices.Contains(types, "VARCHAR"):
		return "VARCHAR"
	case has(func(t string) bool {
		return t == "DOUBLE" || t == "FLOAT" || strings.HasPrefix(t, "DECIMAL") && strings.HasSuffix(t, ")")
	}):
		return "DOUBLE"
	case has(func(t string) bool { return strings.HasSuffix(t, "INT") || strings.HasSuffix(t, "INTEGER") }):
		return "BIGINT"
	case !slices.Contains(types, instantType) && has(isTimeType):
		return "TIMESTAMP"
	}
	return types[0]
}

// schema is the columns of a table, but for time, as a write finds and extends them.
type schema struct {
	timeType  string
	columns   []column
	positions map[string]int // by folded name

	lastNames     []string
	lastPositions []int // -1 for a name that has no column yet
}

func newSchema(known []column) *schema {
	s := &schema{timeType: "TIMESTAMP", positions: map[string]int{}}
	if types := typesOf(known, scope.TimeColumn); types != nil {
		s.timeType = types[0]
		if s.timeType != preciseType {
			s.timeType = writtenAs(types)
		}
	}
	for _, c := range known {
		name := sqltext.Fold(c.Name)
		if _, listed := s.positions[name]; !listed && name != scope.TimeColumn && !c.InPath {
			s.positions[name], s.columns = len(s.columns), append(s.columns, column{Name: c.Name, Type: writtenAs(typesOf(known, name))})
		}
	}
	return s
}

// fitted is a row whose values have their columns' types. One that is NULL may have the position -1.
type fitted struct {
	time      int64
	positions []int
	values    []value.Value
}

// fit appends rows, all or none. It changes their values in place.
func (s *schema) fit(into []fitted, rows []Row) ([]fitted, error) {
	before, columnsBefore := len(into), len(s.columns)
	for i, row := range rows {
		f, err := s.fitRow(row)
		if err != nil {
			for _, c := range s.columns[columnsBefore:] {
				delete(s.positions, sqltext.Fold(c.Name))
			}
			s.columns, s.lastNames = s.columns[:columnsBefore], nil
			if len(rows) > 1 {
				err = fmt.Errorf("row %d: %w", i+1, err)
			}
			return into[:before], err
		}
		into = append(into, f)
	}
	return into, nil
}

func (s *schema) fitRow(row Row) (f fitted, err error) {
	if f.time = nanoseconds(row.Time); row.Time.Year() < 1678 || row.Time.Year() > 2261 {
		return f, fmt.Errorf("the time %s is not between the years 1678 and 2261", row.Time.UTC().Format(time.RFC3339))
	}
	if s.timeType != nanosecondsType && s.timeType != preciseType {
		f.time = row.Time.UnixMicro() * 1000
	}
	if s.lastNames == nil || !slices.Equal(row.Names, s.lastNames) {
		if err := s.locate(row.Names); err != nil {
			return f, err
		}
	}
	for i, v := range row.Values {
		if v.Kind == value.Null {
			continue
		}
		if s.lastPositions[i] < 0 {
			if err := s.add(row.Names[i], v); err != nil {
				return f, err
			}
			s.lastPositions[i] = len(s.columns) - 1
		}
		c := s.columns[s.lastPositions[i]]
		stored, fits := convert(v, c.Type)
		if !fits {
			return f, fmt.Errorf("column %q is %s, which cannot hold %.60s", c.Name, c.Type, v.AppendJSON(nil))
		}
		row.Values[i] = stored
	}
	f.positions, f.values = s.lastPositions, row.Values
	return f, nil
}

func (s *schema) locate(names []string) error {
	positions, seen := make([]int, len(names)), map[string]string{scope.TimeColumn: scope.TimeColumn}
	for i, name := range names {
		folded := sqltext.Fold(name)
		if other, taken := seen[folded]; taken {
			return fmt.Errorf("the properties %q and %q name the same column", other, name)
		}
		if seen[folded] = name; name == "" || strings.ContainsRune(name, 0) {
			return errors.New("a property whose name is empty or has a NUL cannot be a column")
		}
		var listed bool
		if positions[i], listed = s.positions[folded]; !listed {
			positions[i] = -1
		}
	}
	s.lastNames, s.lastPositions = names, positions
	return nil
}

func (s *schema) add(name string, first value.Value) error {
	if len(s.columns) >= maxColumns {
		return fmt.Errorf("%q would be more than the %d columns that a table may have", name, maxColumns)
	}
	c := column{Name: name, Type: storedTypes[first.Kind]}
	if _, exact := first.ExactFloat(); first.Kind == value.Int && !exact {
		c.Type = "BIGINT"
	}
	s.positions[sqltext.Fold(name)], s.columns = len(s.columns), append(s.columns, c)
	return nil
}

// convert gives v the kind of a column's lane, if that loses nothing.
func convert(v value.Value, columnType string) (stored value.Value, fits bool) {
	kind, writable := lanes[columnType]
	if v.Kind == kind || !writable {
		return v, writable
	}
	switch kind {
	case value.String:
		return value.OfString(v.Flat().String()), v.Kind != value.Blob
	case value.JSON:
		return value.Value{Kind: value.JSON, Text: string(v.AppendJSON(nil))}, true
	case value.Time:
		t, err := time.Parse(time.RFC3339Nano, v.Text)
		return value.OfTime(t), err == nil
	case value.Int, value.Float:
		return convertNumber(v, kind)
	}
	return v, false
}

func convertNumber(v value.Value, kind value.Kind) (stored value.Value, fits bool) {
	if v.Kind == value.String { // as from MQTT
		text := strings.TrimSpace(v.Text)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			v = value.OfInt(n)
		} else if f, err := strconv.ParseFloat(text, 64); err == nil {
			v = value.OfFloat(f)
		}
	}
	if v.Kind == kind {
		return v, true
	}
	if v.Kind != value.Int && v.Kind != value.Float && v.Kind != value.Decimal {
		return v, false
	}
	f, exact := v.ExactFloat()
	if kind == value.Float {
		return value.OfFloat(f), exact
	}
	return value.OfInt(int64(f)), f == math.Trunc(f) && math.Abs(f) < math.MaxInt64
}
