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
		r.guessed = r.guessed || s.partial
		for j, p := range s.columns {
			value, final := r.convertColumn(s, verdicts[i][j], cell(j), fmt.Sprintf(`"value %d"`, j), types[sqltext.Fold(p.name)], r.wanted(p.name))
			projections[i].values = append(projections[i].values, fmt.Sprintf(`%s AS "value %d"`, value, j))
			projections[i].columns = append(projections[i].columns, final+" AS "+sqltext.QuoteName(p.name))
		}
	}
	return projections, nil
}

// projection is two select lists, so that a value is computed once and then checked.
type projection struct{ values, columns []string }

func (p projection) over(from string) string {
	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s)", strings.Join(p.columns, ", "), strings.Join(append([]string{"*"}, p.values...), ", "), from)
}

// misfit is the error by which DuckDB says that a row is unlike those that were seen.
const misfit = "a row is unlike the first ones"

// convertColumn returns SQL for a column's value, and for what to store given that value's name.
func (r *reading) convertColumn(s *sheet, v verdict, cell, name, typeName string, want wanted) (value, final string) {
	if nulls := r.options.nullValues(); nulls != nil && !s.typed {
		cell = fmt.Sprintf("if(%s IN %s, NULL, %[1]s)", cell, sqltext.QuoteList(nulls))
	}
	var fits string
	switch {
	case v.empty:
		value, fits = fmt.Sprintf("TRY_CAST(%s AS %s)", cell, typeName), cell+" IS NULL"
	case want.pattern(r.options) != "":
		value = fmt.Sprintf("strptime(nullif(%s, ''), %s)", cell, sqltext.Quote(want.pattern(r.options)))
	case v.kind != 0:
		if !s.partial {
			cell = "nullif(" + cell + ", '')"
		}
		value, fits = v.conversion(cell, typeName, s.partial)
		fits = strings.NewReplacer("$cell", cell, "$value", name).Replace("$value IS NOT NULL AND " + fits + " OR coalesce($cell, '') = ''")
	case s.typed || r.options.RawText:
		value = cell
	default:
		value = fmt.Sprintf("if(prefix(%s, ''''), if(regexp_matches(%[1]s, %[2]s), %[1]s[2:], %[1]s), %[1]s)", cell, sqltext.Quote(guardedFormula.String()))
		fits = fmt.Sprintf("NOT (prefix(%s, ' ') OR suffix(%[1]s, ' ')) OR %[1]s IS NULL", cell)
	}
	if !s.partial || fits == "" {
		return value, name
	}
	return value, fmt.Sprintf("CASE WHEN %s THEN %s ELSE error('%s') END", fits, name, misfit)
}
