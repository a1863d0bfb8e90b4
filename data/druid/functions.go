package druid

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"duckflow/data/isotime"
	"duckflow/data/sqltext"
)

// function is one of the expression language's.
type function struct {
	least, most int
	// The arguments from position constantFrom on, if it is not 0, must be constants.
	constantFrom int
	// prepare gets the text of those, and "" for each that is null or left out.
	prepare func(constants []string) (writer, error)
}

type writer func(args []field) field

func (f function) bind(args []term) (writer, error) {
	if len(args) < f.least || len(args) > f.most {
		return nil, fmt.Errorf("it cannot take %d arguments", len(args))
	}
	var constants []string
	for i := f.constantFrom; f.constantFrom > 0 && i < f.most; i++ {
		switch {
		case i >= len(args):
			constants = append(constants, "")
		case args[i].constant == nil:
			return nil, fmt.Errorf("argument %d must be a constant", i+1)
		default:
			constants = append(constants, *args[i].constant)
		}
	}
	return f.prepare(constants)
}

func plain(least, most int, w writer) function {
	return function{least: least, most: most, prepare: func([]string) (writer, error) { return w, nil }}
}

// direct is a function that DuckDB has too. Its arguments are converted as the letters t, l and d say.
func direct(result kind, format, letters string) function {
	convert := map[rune]func(field) string{'t': field.text, 'l': field.long, 'd': field.double}
	return plain(len(letters), len(letters), func(v []field) field {
		var args []any
		for i, letter := range letters {
			args = append(args, convert[letter](v[i]))
		}
		return fieldOf(result, format, args...)
	})
}

// unify converts values to the narrowest type that holds them all.
func unify(values []field) (sql []string, k kind) {
	for _, v := range values {
		if v.kind == text || v.kind == nested {
			k = text
			break
		}
		k = max(k, v.kind)
	}
	for _, v := range values {
		sql = append(sql, v.as(map[kind]string{long: "long", double: "double"}[k]))
	}
	return sql, k
}

func unified(name string) function {
	return plain(1, math.MaxInt, func(v []field) field {
		sql, k := unify(v)
		return fieldOf(k, "%s(%s)", name, strings.Join(sql, ", "))
	})
}

// searched takes pairs of a condition and a result, and then perhaps a last result.
func searched(v []field) field {
	if len(v)%2 == 0 {
		v = append(v, absent)
	}
	var results []field
	for i := 1; i < len(v); i += 2 {
		results = append(results, v[i])
	}
	written, k := unify(append(results, v[len(v)-1]))
	sql := "CASE"
	for i := range results {
		sql += " WHEN " + v[2*i].holds() + " THEN " + written[i]
	}
	return field{sql: sql + " ELSE " + written[len(results)] + " END", kind: k}
}

// keepingKind is a function of a number that gives a long for a long.
func keepingKind(format string, most int) function {
	return plain(1, most, func(v []field) field {
		k, digits := double, "0"
		if v[0].kind == long {
			k = long
		}
		if len(v) > 1 {
			digits = cast(v[1].long(), "INTEGER")
		}
		return field{sql: strings.NewReplacer("$1", v[0].number(), "$2", digits).Replace(format), kind: k}
	})
}

var functions = map[string]function{
	"if": plain(3, 3, searched), "case_searched": plain(2, math.MaxInt, searched),
	"nvl": unified("coalesce"), "coalesce": unified("coalesce"), "greatest": unified("greatest"), "least": unified("least"),
	"isnull":  plain(1, 1, func(v []field) field { return truthOf("%s IS NULL", v[0].sql) }),
	"notnull": plain(1, 1, func(v []field) field { return truthOf("%s IS NOT NULL", v[0].sql) }),
	"cast":    {2, 2, 1, prepareCast},

	"concat": plain(1, math.MaxInt, func(v []field) field {
		texts, _ := unify(append(v, field{sql: "''", kind: text}))
		return fieldOf(text, "(%s)", strings.Join(texts, " || "))
	}),
	"lower": direct(text, "lower(%s)", "t"), "upper": direct(text, "upper(%s)", "t"), "reverse": direct(text, "reverse(%s)", "t"),
	"trim": direct(text, "trim(%s)", "t"), "ltrim": direct(text, "ltrim(%s)", "t"), "rtrim": direct(text, "rtrim(%s)", "t"),
	"strlen": direct(long, "length(%s)", "t"), "strpos": direct(long, "(strpos(%s, %s) - 1)", "tt"),
	"left": direct(text, "left(%s, %s)", "tl"), "right": direct(text, "right(%s, %s)", "tl"), "replace": direct(text, "replace(%s, %s, %s)", "ttt"),
	"substring":       direct(text, "nullif(substring(%[1]s, %[2]s + 1, if(%[3]s < 0, 2147483647, %[3]s)), '')", "tll"),
	"contains_string": direct(long, "contains(%s, %s)::BIGINT", "tt"),
	"like":            direct(long, "(%s LIKE %s)::BIGINT", "tt"), "regexp_like": direct(long, "regexp_matches(%s, %s)::BIGINT", "tt"),
	"regexp_extract": {2, 3, 1, prepareExtract},
	"parse_long":     direct(long, `if(regexp_full_match(%[1]s, '[-+]?\d+'), TRY_CAST(%[1]s AS BIGINT), NULL)`, "t"),

	"abs": keepingKind("abs($1)", 1), "round": keepingKind("round($1, $2)", 2),
	"floor": direct(double, "floor(%s)", "d"), "ceil": direct(double, "ceil(%s)", "d"), "sqrt": direct(double, "sqrt(%s)", "d"),
	"exp": direct(double, "exp(%s)", "d"), "log": direct(double, "ln(%s)", "d"), "log10": direct(double, "log10(%s)", "d"), "pow": direct(double, "pow(%s, %s)", "dd"),

	"timestamp_parse":   {1, 3, 1, prepareParse},
	"timestamp_format":  {1, 3, 1, prepareFormat},
	"timestamp_floor":   {2, 4, 1, prepareFloor},
	"timestamp_extract": {2, 3, 1, prepareUnit},
	"timestamp_shift":   {3, 4, 1, prepareShift},
}

func prepareCast(c []string) (writer, error) {
	k, known := map[string]kind{"string": text, "long": long, "double": double, "float": double}[strings.ToLower(c[0])]
	if !known {
		return nil, fmt.Errorf("the type %s is not supported", c[0])
	}
	return func(v []field) field { return field{sql: v[0].as(strings.ToLower(c[0])), kind: k} }, nil
}

func prepareExtract(c []string) (writer, error) {
	_, err := regexp.Compile(c[0])
	group, ok := numberOf("0" + c[1])
	if !ok {
		err = errors.New("the group must be a number")
	}
	return func(v []field) field {
		return fieldOf(text, "if(regexp_matches(%[1]s, %[2]s), regexp_extract(%[1]s, %[2]s, %[3]s), NULL)", v[0].text(), sqltext.Quote(c[0]), group)
	}, err
}

func prepareParse(c []string) (writer, error) {
	zone, err := parseZone(c[1])
	read := textParser(parseISO)
	if c[0] != "" && err == nil {
		read, err = jodaReader(c[0])
	}
	return func(v []field) field { return field{sql: read(v[0].text(), zone), kind: long} }, err
}

func prepareFormat(c []string) (writer, error) {
	zone, zoneErr := parseZone(c[1])
	format, err := strftimeOf(c[0])
	if c[0] == "" {
		format = "%Y-%m-%dT%H:%M:%S.%gZ"
	}
	if strings.Contains(strings.ToLower(format), "%z") || c[0] == "" && zone != nil {
		err = errors.New("writing a zone or an offset is not supported")
	}
	return func(v []field) field {
		return fieldOf(text, "strftime(%s, %s)", timestampOf(toClock(v[0].long(), zone)), sqltext.Quote(format))
	}, errors.Join(zoneErr, err)
}

func prepareFloor(c []string) (writer, error) {
	g, err := parseGranularity(c[0])
	if err == nil {
		g, err = g.placed(c[2], c[1])
	}
	return func(v []field) field { return field{sql: g.floor(v[0].long()), kind: long} }, err
}

func prepareUnit(c []string) (writer, error) {
	zone, err := parseZone(c[1])
	unit := strings.ToLower(c[0])
	if !slices.Contains([]string{"epoch", "second", "minute", "hour", "day", "dow", "isodow", "doy", "week", "month", "quarter", "year", "isoyear"}, unit) {
		err = fmt.Errorf("the unit %s is not supported", c[0])
	}
	if unit == "dow" {
		unit = "isodow" // Druid's Sunday is 7.
	}
	return func(v []field) field {
		if unit == "epoch" {
			return fieldOf(long, "(%s // 1000)", v[0].long())
		}
		return fieldOf(long, "date_part('%s', %s)", unit, timestampOf(toClock(v[0].long(), zone)))
	}, err
}

func prepareShift(c []string) (writer, error) {
	period, periodErr := isotime.ParsePeriod(c[0])
	zone, err := parseZone(c[2])
	step, ok := numberOf(c[1])
	if !ok {
		err = errors.New("the step must be a number")
	}
	return func(v []field) field { return field{sql: shift(v[0].long(), period, step, zone), kind: long} }, errors.Join(periodErr, err)
}

func shift(t string, period isotime.Period, step string, zone *time.Location) string {
	if period.Months != 0 || period.Days != 0 {
		t = fromClock(fmt.Sprintf("epoch_ms(%s + to_months(%d * %s) + to_days(%d * %[3]s))", timestampOf(toClock(t, zone)), period.Months, step, period.Days), zone)
	}
	return fmt.Sprintf("(%s + %d::BIGINT * %s)", t, period.Time.Milliseconds(), step)
}
