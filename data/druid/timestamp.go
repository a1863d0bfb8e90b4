package druid

import (
	"fmt"
	"strings"
	"time"

	"duckflow/data/isotime"
	"duckflow/data/sqltext"
)

// The years 0 to 9999. Beyond them, the unit of a number is surely wrong.
const earliest, latest = -62167219200000, 253402300799999

type timestampSpec struct {
	column, format string
	parse          timeParser
	// parsePlain, if not nil, gives the same for the commonest spellings.
	parsePlain func(string) (int64, bool)
	// missing is the time of a row that has none, or "".
	missing string
}

// timeParser gives a field's milliseconds, or NULL.
type timeParser func(field) string

func readTimestamp(o *object) timestampSpec {
	t := timestampSpec{column: o.text("column", "timestamp"), format: o.text("format", "auto")}
	var err error
	t.parse, err = newTimeParser(t.format)
	o.check("format", err)
	t.parsePlain = map[string]func(string) (int64, bool){"auto": plainAuto, "iso": plainISO}[strings.ToLower(t.format)]
	if missing := o.text("missingValue", ""); missing != "" {
		at, err := isotime.ParseInstant(missing)
		o.check("missingValue", err)
		t.missing = fmt.Sprint(at.UnixMilli())
	}
	return t
}

func newTimeParser(format string) (timeParser, error) {
	switch strings.ToLower(format) {
	case "auto":
		return func(f field) string {
			// A small number is more likely seconds, or a spreadsheet's days, than a time before 1973.
			millis := fmt.Sprintf("if(abs(%s) >= 1e11, %s, NULL)", f.double(), f.long())
			if f.numeric() {
				return millis
			}
			return fmt.Sprintf("CASE WHEN %s LIKE '____-%%' THEN %s ELSE coalesce(%s, %s) END", f.text(), parseISO(f.text(), nil), millis, parseISO("trim("+f.text()+")", nil))
		}, nil
	case "iso":
		return func(f field) string { return parseISO("trim("+f.text()+")", nil) }, nil
	case "posix", "ruby":
		return func(f field) string { return "TRY_CAST(" + f.double() + " * 1000 AS BIGINT)" }, nil
	case "millis":
		return field.long, nil
	case "micro":
		return func(f field) string { return "(" + f.long() + " // 1000)" }, nil
	case "nano":
		return func(f field) string { return "(" + f.long() + " // 1000000)" }, nil
	}
	read, err := jodaReader(format)
	return func(f field) string { return read(f.text(), nil) }, err
}

// millis is each row's time, or NULL if it has none that can be read.
func (t timestampSpec) millis(f field) string {
	sql := f.sql
	if !f.instant {
		sql = t.parse(f)
	}
	if t.missing != "" {
		return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END", f.sql, t.missing, sql)
	}
	return sql
}

func (t timestampSpec) complaint(f field) string {
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END", f.sql,
		quotef("a row has no %q, the timestampSpec's column", t.column),
		f.complaint(t.column, fmt.Sprintf("which is not a time in the timestampSpec's format, %s", t.format)))
}

// parseISO insists on a year of four digits, or DuckDB would read 01-02-03 as in the year 1.
// Only a cast to TIMESTAMPTZ heeds an offset, and only one to TIMESTAMP ignores the session's zone.
func parseISO(text string, zone *time.Location) string {
	clock := fmt.Sprintf(`epoch_ms(coalesce(TRY_CAST(%[1]s AS TIMESTAMP), try_strptime(%[1]s, ['%%Y-%%m-%%dT%%H:%%MZ', '%%Y-%%m-%%dT%%HZ', '%%Y-%%m-%%dT%%H', '%%Y-%%m'])))`, text)
	offset := fmt.Sprintf(`epoch_ms(coalesce(TRY_CAST(%[1]s AS TIMESTAMPTZ), try_strptime(%[1]s, ['%%Y-%%m-%%dT%%H:%%M%%z', '%%Y-%%m-%%d %%H:%%M:%%S %%z'])))`, text)
	return fmt.Sprintf(`CASE WHEN %[1]s NOT LIKE '____-%%' THEN NULL WHEN ends_with(%[1]s, 'Z') THEN %[2]s
		WHEN regexp_matches(%[1]s, '\d[T ]\d.*[-+A-Z]') THEN %[3]s ELSE %[4]s END`, text, clock, offset, fromClock(clock, zone))
}

// jodaFields has a directive for each count of a letter; the last serves for more.
var jodaFields = map[byte][]string{
	'y': {"%Y", "%y", "%Y"}, 'Y': {"%Y", "%y", "%Y"}, 'M': {"%-m", "%m", "%b", "%B"}, 'd': {"%-d", "%d"}, 'D': {"%-j", "%-j", "%j"},
	'H': {"%-H", "%H"}, 'h': {"%-I", "%I"}, 'm': {"%-M", "%M"}, 's': {"%-S", "%S"}, 'S': {"%g", "%g", "%g", "%f", "%f", "%f", "%n"},
	'a': {"%p"}, 'E': {"%a", "%a", "%a", "%A"}, 'Z': {"%z", "%z", "%Z"},
}

// strftimeOf translates a Joda-Time pattern.
func strftimeOf(pattern string) (string, error) {
	var out strings.Builder
	quoted := false
	for rest := pattern; rest != ""; {
		c, length := rest[0], 1
		switch letter := 'a' <= c|0x20 && c|0x20 <= 'z'; {
		case strings.HasPrefix(rest, "''"):
			out.WriteByte(c)
			length = 2
		case c == '\'':
			quoted = !quoted
		case c == '%':
			out.WriteString("%%")
		case quoted || !letter:
			out.WriteByte(c)
		case jodaFields[c] == nil:
			return "", fmt.Errorf("in the time pattern %q, the letter %c is not supported", pattern, c)
		default:
			length = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			out.WriteString(jodaFields[c][min(length, len(jodaFields[c]))-1])
		}
		rest = rest[length:]
	}
	return out.String(), nil
}

// textParser gives the milliseconds of a text, which is in the zone unless it has an offset.
type textParser func(text string, zone *time.Location) string

func jodaReader(pattern string) (textParser, error) {
	format, err := strftimeOf(pattern)
	if err == nil && !strings.Contains(strings.ToLower(format), "%y") {
		err = fmt.Errorf("the time pattern %q has no year", pattern)
	}
	return func(text string, zone *time.Location) string {
		read := func(format string) string {
			return fmt.Sprintf("epoch_ms(try_strptime(%s, %s))", text, sqltext.Quote(format))
		}
		if strings.Contains(strings.ToLower(format), "%z") {
			return "coalesce(" + read(format) + ", " + read(strings.ReplaceAll(format, "%z", "Z")) + ")"
		}
		return fromClock(read(format), zone)
	}, err
}

func quotef(format string, args ...any) string { return sqltext.Quote(fmt.Sprintf(format, args...)) }
