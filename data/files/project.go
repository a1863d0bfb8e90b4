package files

import (
	"fmt"
	"strings"

	"duckflow/data/sqltext"
)

// convert gives the text columns of each sheet, which cell names, types that all sheets share.
func (r *reading) convert(sheets []*sheet, cell func(column int) string) ([]projection, error) {
	verdicts, byName := make([][]verdict, len(sheets)), map[string][]*verdict{}
	for i, s := range sheets {
		verdicts[i] = make([]verdict, len(s.columns))
		for j, p := range s.columns {
			var err error
			if verdicts[i][j], err = s.judge(p, r.wanted(p.name), r.options); err != nil {
				return nil, err
			}
			byName[sqltext.Fold(p.name)] = append(byName[sqltext.Fold(p.name)], &verdicts[i][j])
		}
	}
	types := map[string]string{}
	for name, verdicts := range byName {
		types[name] = commonType(verdicts, r.wanted(name))
	}
	projections := make([]projection, len(sheets))
	for i, s := range sheets {
		r.Guessed = r.Guessed || s.partial
		for j, p := range s.columns {
			value, final := r.convertColumn(s, verdicts[i][j], cell(j), valueName(j), types[sqltext.Fold(p.name)], r.wanted(p.name))
			projections[i].values = append(projections[i].values, value+" AS "+valueName(j))
			projections[i].columns = append(projections[i].columns, final+" AS "+sqltext.QuoteName(p.name))
		}
	}
	return projections, nil
}

// valueName is unlike any key of a JSON file.
func valueName(column int) string { return fmt.Sprintf("\"\x01%d\"", column) }

// projection is two select lists, so that a value is computed once and then checked.
type projection struct{ values, columns []string }

func (p projection) over(from string) string {
	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s)", strings.Join(p.columns, ", "), strings.Join(append([]string{"*"}, p.values...), ", "), from)
}

// convertColumn returns SQL for a column's value, and for what to store given that value's name.
func (r *reading) convertColumn(s *sheet, v verdict, cell, name, typeName string, want wanted) (value, final string) {
	if nulls := r.options.nullValues(); nulls != nil && !s.typed {
		cell = fmt.Sprintf("if(%s IN %s, NULL, %[1]s)", cell, sqltext.QuoteList(nulls))
	}
	var doubts []string
	value, final = cell, "$value"
	switch {
	case v.empty:
		value, doubts = fmt.Sprintf("TRY_CAST(%s AS %s)", cell, typeName), []string{"$cell IS NOT NULL"}
	case want.pattern(r.options) != "":
		value = fmt.Sprintf("strptime(nullif(%s, ''), %s)", cell, sqltext.Quote(want.pattern(r.options)))
	case v.kind == numbers && (typeName == "BIGINT" || typeName == "DOUBLE"):
		return r.parse(v.numberParser(typeName), cell), name
	case v.kind != 0 && s.partial:
		value, doubts = v.conversion(cell, typeName, true)
		doubts = append(doubts, "$value IS NULL AND $cell <> ''")
	case v.kind != 0:
		value, _ = v.conversion("nullif("+cell+", '')", typeName, false)
	case !s.typed && !r.options.RawText:
		final = fmt.Sprintf("if(prefix($value, '''') AND regexp_matches($value, %s), $value[2:], $value)", sqltext.Quote(guardedFormula.String()))
		doubts = []string{"prefix($cell, ' ')", "suffix($cell, ' ')"}
	}
	if s.partial && doubts != nil {
		const fail = " THEN error('a row is unlike the first ones')"
		final = "CASE WHEN " + strings.Join(doubts, fail+" WHEN ") + fail + " ELSE " + final + " END"
	}
	spell := func(value string) string { return strings.NewReplacer("$cell", cell, "$value", value).Replace(final) }
	if parser, from := v.dateParser(typeName); from != "" {
		// DuckDB gets only the cells that are spelled unlike those seen.
		return fmt.Sprintf(from, r.parse(parser, cell)), fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %[1]s END", name, spell(value))
	}
	return value, spell(name)
}
