package files

import (
	"fmt"
	"slices"

	"duckflow/data/sqltext"
)

// commonType returns the type that holds a column of all sheets, and makes the verdicts agree with it.
func commonType(verdicts []*verdict, want wanted) string {
	var all verdict
	mixed := false
	for i, v := range slices.DeleteFunc(slices.Clone(verdicts), func(v *verdict) bool { return v.empty }) {
		mixed, all.kind = mixed || i > 0 && v.kind != all.kind, v.kind
		all.number.merge(v.number)
		all.moment.merge(v.moment)
	}
	typeName := all.typeName()
	if all.kind == numbers && typeName == "DOUBLE" && classOf(want.typeName) == decimalType {
		return "VARCHAR" // Its digits go straight to the DECIMAL.
	}
	if mixed || typeName == "VARCHAR" {
		for _, v := range verdicts {
			if want.typeName == "" {
				v.kind = 0
			}
		}
		return "VARCHAR"
	}
	return typeName
}

func (v verdict) typeName() string {
	const widest = 38
	switch v.kind {
	case truths:
		return "BOOLEAN"
	case clocks:
		return "TIME"
	case numbers:
		switch whole := !v.fraction && !v.float; {
		case whole && !v.huge:
			return "BIGINT"
		case !whole && !v.long:
			return "DOUBLE"
		case !v.float && v.whole+v.scale <= widest:
			return fmt.Sprintf("DECIMAL(%d,%d)", widest, v.scale) // Parquet would round a HUGEINT.
		case v.whole <= 13:
			return "DOUBLE" // Only the far decimals are lost, as in any measurement.
		}
	case dates:
		switch {
		case v.zoned && !v.local && !v.nanos:
			return "TIMESTAMPTZ"
		case v.zoned:
		case v.nanos:
			return "TIMESTAMP_NS"
		case v.clock:
			return "TIMESTAMP"
		default:
			return "DATE"
		}
	}
	return "VARCHAR"
}

// conversion returns SQL that reads the text in cell as typeName. Beyond the
// rows of a partial profile, that $value can be trusted only if it is not NULL
// and none of the doubts holds of it and its $cell. They run on every cell of a
// large file, so each starts with a cheap test, and none has an OR, which sorts.
func (v verdict) conversion(cell, typeName string, partial bool) (value string, doubts []string) {
	cast, strptime := "CAST", "strptime"
	if partial {
		cast, strptime = "TRY_CAST", "try_strptime"
	}
	value = cell
	switch v.kind {
	case truths:
		doubts = []string{"strlen($cell) < 4"}
	case clocks:
		doubts = []string{unlike(hours + `:\d\d(:\d\d(\.\d{1,6})?)?`)}
	case numbers:
		value, doubts = v.digits(cell), v.numberDoubts()
	case dates:
		if doubts = v.dateDoubts(); v.formats != nil {
			value = fmt.Sprintf("%s(%s, %s)", strptime, cell, sqltext.QuoteList(v.formats))
			if v.iso {
				value = fmt.Sprintf(`CASE WHEN regexp_matches(%s, '^\d{4}-') THEN %s(%[1]s AS %[3]s) ELSE %[2]s(%[4]s AS %[3]s) END`, cell, cast, typeName, value)
			}
		}
	}
	return fmt.Sprintf("%s(%s AS %s)", cast, value, typeName), doubts
}

const hours = `([01]\d|2[0-3])`

func unlike(pattern string) string { return "NOT regexp_full_match($cell, '" + pattern + "')" }

// digits respells a number as a cast reads it.
func (v verdict) digits(cell string) string {
	if v.grouped {
		cell = fmt.Sprintf("translate(%s, %s, '')", cell, sqltext.Quote(separators+string(otherMark(v.mark))))
	}
	if v.mark == ',' && v.fraction {
		cell = fmt.Sprintf("replace(%s, ',', '.')", cell)
	}
	if v.signed {
		cell = fmt.Sprintf(`regexp_replace(%s, '^(?:−(.*)|\((.*)\)|(.*)-)$', '-\1\2\3')`, cell)
	}
	return cell
}

// numberDoubts are for numbers too long for [verdict.numberParser].
func (v verdict) numberDoubts() []string {
	const whole = `-?(0|[1-9]\d*)`
	fraction := ""
	if v.fraction {
		fraction = fmt.Sprintf(`([%c]\d{1,%d})?`, v.mark, min(v.scale, 38))
	}
	if v.grouped {
		return []string{"strlen($cell) > 15", unlike(fmt.Sprintf(`(%s|-?[1-9]\d{0,2}([%c]\d{3})+)%s`, whole, otherMark(v.mark), fraction))}
	}
	return []string{unlike(whole + fraction)}
}

func (v verdict) dateDoubts() []string {
	const date, clock = `\d{4}-\d\d-\d\d`, `[ T]` + hours + `:\d\d:\d\d(\.\d{1,6}0*)?`
	switch {
	case v.formats != nil && v.iso:
		return []string{"true"}
	case v.formats != nil:
		return []string{"$value::DATE <= DATE '1900-01-01'"} // %Y takes a short year as it is, and "infinity" for 1900.
	case v.zoned:
		return []string{unlike(date + clock + `(Z| UTC|[+-]\d\d(:?\d\d)?)`)}
	case v.nanos:
		return []string{unlike(date + clock + `\d{0,3}`)}
	case v.clock:
		return []string{"$cell NOT LIKE '____-__-_____:__:__' AND " + unlike(date+"("+clock+`|[ T]\d\d:\d\d)?`)}
	}
	return []string{"strlen($cell) <> 10", "$value::DATE NOT BETWEEN '1000-01-01' AND '9999-12-31'", "contains($cell, ' ')"}
}
