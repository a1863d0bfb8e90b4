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
// rows of a partial profile, that $value can be trusted only if fits holds of
// it and its $cell.
func (v verdict) conversion(cell, typeName string, partial bool) (value, fits string) {
	cast, strptime := "CAST", "strptime"
	if partial {
		cast, strptime = "TRY_CAST", "try_strptime"
	}
	value = cell
	switch v.kind {
	case truths:
		fits = "lower($cell) IN ('true', 'false')"
	case clocks:
		fits = `regexp_full_match($cell, '\d\d:\d\d(:\d\d(\.\d{1,6})?)?') AND $cell < '24'`
	case numbers:
		value, fits = v.digits(cell), v.numberFits(typeName)
	case dates:
		if fits = v.dateFits(); v.formats != nil {
			value = fmt.Sprintf("%s(%s, %s)", strptime, cell, sqltext.QuoteList(v.formats))
			if v.iso {
				value = fmt.Sprintf(`CASE WHEN regexp_matches(%s, '^\d{4}-') THEN %s(%[1]s AS %[3]s) ELSE %[2]s(%[4]s AS %[3]s) END`, cell, cast, typeName, value)
			}
		}
	}
	return fmt.Sprintf("%s(%s AS %s)", cast, value, typeName), fits
}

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

// numberFits is cheap where it can be, since it runs on every cell of a large file.
func (v verdict) numberFits(typeName string) string {
	switch {
	case v.grouped:
		fraction := ""
		if v.fraction {
			fraction = fmt.Sprintf(`([%c]\d+)?`, v.mark)
		}
		return fmt.Sprintf(`strlen($cell) <= 15 AND regexp_full_match($cell, '-?(0|[1-9]\d*|[1-9]\d{0,2}([%c]\d{3})+)%s')`, otherMark(v.mark), fraction)
	case !v.fraction && !v.float:
		if typeName == "DOUBLE" {
			return `regexp_full_match($cell, '-?(0|[1-9]\d{0,14})')`
		}
		return "CAST($value AS VARCHAR) = $cell"
	case typeName != "DOUBLE":
		return fmt.Sprintf(`regexp_full_match($cell, '-?(0|[1-9]\d*)([%c]\d{1,%d})?')`, v.mark, max(v.scale, 1))
	}
	// A cast would also take 007, 1_000, a space or a plus, and round a long id.
	fits := "(strlen($cell) <= 15 OR abs($value) < 1e13 AND strlen(ltrim($cell, '-0.,')) <= 18 OR contains(lower($cell), 'e'))" +
		" AND $cell >= '-' AND $cell NOT BETWEEN '00' AND '0:' AND $cell NOT BETWEEN '-00' AND '-0:' AND NOT contains($cell, '_')" +
		fmt.Sprintf(" AND NOT suffix($cell, '%c')", v.mark)
	if v.mark == ',' {
		fits += " AND NOT contains($cell, '.')"
	}
	return fits
}

func (v verdict) dateFits() string {
	const date, clock = `\d{4}-\d\d-\d\d`, `[ T]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6}0*)?`
	switch {
	case v.formats != nil && v.iso:
		return "false"
	case v.formats != nil:
		return "$value > DATE '1900-01-01'" // %Y takes a short year as it is, and "infinity" for 1900.
	case v.zoned:
		return "regexp_full_match($cell, '" + date + clock + `(Z| UTC|[+-]\d\d(:?\d\d)?)')`
	case v.nanos:
		return "regexp_full_match($cell, '" + date + clock + `\d{0,3}')`
	case v.clock:
		return "(strlen($cell) = 19 AND $cell LIKE '____-__-_____:__:__' OR regexp_full_match($cell, '" + date + "(" + clock + `|[ T]\d\d:\d\d)?'))`
	}
	return "strlen($cell) = 10 AND $cell LIKE '____-__-__'"
}
