package files

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"duckflow/data/database"
	"duckflow/data/value"
)

// numberParser reads a BIGINT or DOUBLE, and fails on a cell that could have led to another verdict.
func (v verdict) numberParser(typeName string) database.Parser {
	kind, seen, mark, mostWhole := value.Float, v.number, v.mark, math.MaxInt
	if seen.fraction {
		seen.float, seen.doubtful = true, true
	}
	if typeName == "BIGINT" {
		kind, seen.long = value.Int, true
	} else if seen.long {
		mostWhole = max(seen.whole, 13) // See [verdict.typeName].
	}
	return database.Parser{Kind: kind, Parse: func(text string) (int64, bool, error) {
		if text == "" {
			return 0, false, nil
		}
		digits, whole, scale, exact := plainNumber(text, mark)
		var n number
		if !exact {
			var ok bool
			if n, ok = parseNumber(text, mark); !ok || !seen.covers(&n) {
				return 0, false, unlikeNumber(text)
			}
			digits, whole, scale, exact = digitsOf(text), n.whole, n.scale, !n.float && n.whole+n.scale <= 15
		}
		sign := int64(1)
		if n.signed || text[0] == '-' {
			sign = -1
		}
		switch {
		case scale > 0 && !seen.fraction || whole > mostWhole:
			return 0, false, unlikeNumber(text)
		case kind == value.Int:
			return sign * digits, true, nil
		case exact: // Both are exact as floats, so their quotient is correctly rounded.
			return int64(math.Float64bits(float64(sign) * float64(digits) / math.Pow10(scale))), true, nil
		}
		f, err := strconv.ParseFloat(n.plain(n.cutSign(text), mark), 64)
		if err != nil {
			return 0, false, fmt.Errorf("%.60q is too large for a DOUBLE", text)
		}
		return int64(math.Float64bits(math.Copysign(f, float64(sign)))), true, nil
	}}
}

func unlikeNumber(text string) error {
	return fmt.Errorf("%.60q is unlike the first numbers of its column", text)
}

// covers reports whether other has no trait that n lacks.
func (n *number) covers(other *number) bool {
	return (n.fraction || !other.fraction) && (n.float || !other.float) && (n.long || !other.long) && (n.huge || !other.huge) &&
		(n.padded || !other.padded) && (n.doubtful || !other.doubtful) && (n.grouped || !other.grouped) && (n.signed || !other.signed)
}

// digitsOf returns all the digits in text as one integer.
func digitsOf(text string) (digits int64) {
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			digits = digits*10 + int64(digit)
		}
	}
	return digits
}

// dateCodes matches the formats that parseDate knows.
var dateCodes = regexp.MustCompile(`^([^%]|%[YmdHMSfoO])*$`)

// dateParser reads the dates that are spelled as some seen were, and gives NULL for any other text.
// from is the format of SQL that gives its result the type, or "" if there is no such parser.
func (v verdict) dateParser(typeName string) (p database.Parser, from string) {
	formats := slices.Concat(v.isoFormats, v.formats)
	if v.kind != dates || slices.ContainsFunc(formats, func(format string) bool { return !dateCodes.MatchString(format) }) {
		return p, ""
	}
	p = database.Parser{Kind: value.Int, Parse: func(text string) (int64, bool, error) {
		for _, format := range formats {
			if micros, ok := parseDate(text, format); ok {
				return micros, true, nil
			}
		}
		return 0, false, nil
	}}
	return p, map[string]string{"DATE": "CAST(make_timestamp(%s) AS DATE)", "TIMESTAMP": "make_timestamp(%s)", "TIMESTAMPTZ": "make_timestamptz(%s)"}[typeName]
}

// parseDate returns the microseconds since 1970 of text in one of a [dateReader]'s formats.
func parseDate(text, format string) (micros int64, ok bool) {
	var year, month, day, seconds int
	at, offsetSign := 0, 0
	for i := 0; i < len(format); i++ {
		if format[i] != '%' {
			if at == len(text) || text[at] != format[i] {
				return 0, false
			}
			at++
			continue
		}
		i++
		code, least, most := format[i], 2, 2
		switch code {
		case 'Y':
			least, most = 4, 4
		case 'm', 'd', 'H':
			least = 1
		case 'f':
			least, most = 1, 6
		}
		start, n := at, 0
		for ; at < len(text) && at-start < most && text[at]-'0' <= 9; at++ {
			n = n*10 + int(text[at]-'0')
		}
		ok = at-start >= least
		switch code {
		case 'Y':
			year = n
		case 'm':
			month = n
		case 'd':
			day = n
		case 'H':
			seconds, ok = seconds+3600*n, ok && n < 24
		case 'M':
			seconds, ok = seconds+60*n, ok && n < 60
		case 'S':
			seconds, ok = seconds+n, ok && n < 60
		case 'f':
			micros = int64(n) * int64(math.Pow10(most-(at-start)))
		case 'o':
			if offsetSign = 1; format[i-2] == '-' {
				offsetSign = -1
			}
			seconds, ok = seconds-offsetSign*3600*n, ok && n < 16
		case 'O':
			seconds, ok = seconds-offsetSign*60*n, ok && n < 60
		}
		if !ok {
			return 0, false
		}
	}
	if at < len(text) || !isDate(year, month, day) {
		return 0, false
	}
	return time.Date(year, time.Month(month), day, 0, 0, seconds, 0, time.UTC).UnixMicro() + micros, true
}
