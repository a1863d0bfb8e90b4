package druid

import (
	"errors"
	"fmt"
	"strings"

	"duckflow/data/sqltext"
)

// sqlFunction is a function of Druid's SQL that DuckDB lacks, or means otherwise.
// It gets translated arguments, each with its text if it is a constant.
type sqlFunction func(args []string, constants []*string) (string, error)

// macro puts arguments into a format.
func macro(count int, format string) sqlFunction {
	return func(args []string, _ []*string) (string, error) {
		if len(args) != count {
			return "", fmt.Errorf("it cannot take %d arguments", len(args))
		}
		values := make([]any, count)
		for i, arg := range args {
			values[i] = "(" + arg + "\n)"
		}
		return fmt.Sprintf(format, values...), nil
	}
}

// native is a function of the expression language, in which a time is milliseconds.
func native(name string, takesTime, givesTime bool) sqlFunction {
	return func(args []string, constants []*string) (string, error) {
		terms := make([]term, len(args))
		for i := range terms {
			terms[i].constant = constants[i]
		}
		write, err := functions[name].bind(terms)
		if err != nil {
			return "", err
		}
		first := field{sql: cast(args[0]+"\n", "VARCHAR"), kind: text}
		if takesTime {
			first = fieldOf(long, "epoch_ms(%s\n)", args[0])
		}
		result := write([]field{first}).sql
		if givesTime {
			result = timestampOf(result)
		}
		return result, nil
	}
}

var sqlFunctions = map[string]sqlFunction{
	"MILLIS_TO_TIMESTAMP": macro(1, timestampOf("%s")),
	"TIMESTAMP_TO_MILLIS": macro(1, "epoch_ms(%s)"),
	"TIME_PARSE":          native("timestamp_parse", false, true),
	"TIME_FORMAT":         native("timestamp_format", true, false),
	"TIME_FLOOR":          native("timestamp_floor", true, true),
	"TIME_SHIFT":          native("timestamp_shift", true, true),
	"TIME_EXTRACT":        native("timestamp_extract", true, false),
	"TIME_IN_INTERVAL":    timeInInterval,
	"FLOOR":               floorTo,
	"CAST":                castAsJava,
	"NVL":                 macro(2, "coalesce(%s, %s)"),
	"SAFE_DIVIDE":         macro(2, "(%s // nullif(%s, 0))"),
	"PARSE_JSON":          macro(1, "json(%s)"),
	"REGEXP_LIKE":         macro(2, "regexp_matches(%s, %s)"),
	"REGEXP_EXTRACT":      native("regexp_extract", false, false),
	"JSON_VALUE":          jsonValue,
	"JSON_QUERY":          macro(2, "json_extract(%s, %s)"),
}

func (t *translator) call(name string, args []string) (_ string, err error) {
	constants := make([]*string, len(args))
	for i, arg := range args {
		constants[i] = t.constant(arg)
		if args[i], err = t.translate(arg); err != nil {
			return "", err
		}
	}
	return sqlFunctions[name](args, constants)
}

// cutAt splits an argument at a keyword outside brackets.
func cutAt(arg, keyword string) (before, after string) {
	l := sqltext.Lex(arg)
	before = until(&l, arg, keyword) + "\n"
	return before, strings.ToUpper(strings.TrimSpace(arg[l.End():]))
}

func timeInInterval(args []string, constants []*string) (string, error) {
	if len(args) != 2 || constants[1] == nil {
		return "", errors.New("it takes a time and a constant interval")
	}
	span, err := parseInterval(*constants[1])
	return granularity{}.covers([]interval{span}, "epoch_ms("+args[0]+"\n)"), err
}

func floorTo(args []string, _ []*string) (string, error) {
	t, unit := cutAt(args[0], "TO")
	if unit == "" {
		return "floor(" + strings.Join(args, ",") + "\n)", nil
	}
	g, err := parseGranularity(unit)
	return timestampOf(g.floor("epoch_ms(" + t + ")")), err
}

// castAsJava drops a fraction, which DuckDB would round.
func castAsJava(args []string, _ []*string) (string, error) {
	v, sqlType := cutAt(args[0], "AS")
	if sqlType != "BIGINT" && sqlType != "INTEGER" && sqlType != "INT" {
		return "CAST(" + strings.Join(args, ",") + "\n)", nil
	}
	return fmt.Sprintf(`CASE WHEN regexp_matches(typeof(%[1]s), '^(DOUBLE|FLOAT|DECIMAL|VARCHAR)') THEN %[2]s ELSE CAST(%[1]s AS BIGINT) END`,
		v, field{sql: cast(v, "VARCHAR"), kind: text}.long()), nil
}

func jsonValue(args []string, _ []*string) (string, error) {
	if len(args) != 2 {
		return "", errors.New("it takes JSON and a path")
	}
	path, sqlType := cutAt(args[1], "RETURNING")
	f := fieldOf(text, "(json_value(%s\n, %s)->>'$')", args[0], path)
	druidType := signatureTypes[strings.ToLower(sqlType)]
	if sqlType != "" && druidType == "" {
		return "", fmt.Errorf("RETURNING %s is not supported", sqlType)
	}
	return f.as(druidType), nil
}
