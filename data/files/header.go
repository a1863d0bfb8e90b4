package files

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/sqltext"
)

// readHeader finds the names, given the records from the top of the table.
func (l *layout) readHeader(records []record, o ReadOptions) error {
	first := records[0]
	if l.headerRows = o.HeaderRows.value(); l.headerRows < 0 {
		if l.headerRows = 0; hasHeader(records) {
			l.headerRows = 1
		}
		if err := checkOneHeader(records, o); err != nil {
			return err
		}
	}
	width := len(first.fields)
	if l.headerRows > 0 {
		// A delimiter at the end of each line makes no column.
		width = first.span()
		for _, r := range records {
			width = max(width, min(r.span(), len(first.fields)))
		}
	}
	l.first, l.names = first.fields[:width], make([]string, width)
	taken := map[string]bool{}
	for i, f := range l.first {
		given := "column" + strconv.Itoa(i)
		if l.headerRows > 0 {
			given = cmp.Or(strings.TrimSpace(f.text), given)
		}
		if !o.RawText && guardedFormula.MatchString(given) {
			given = given[1:]
		}
		name := given
		for n := 1; taken[sqltext.Fold(name)]; n++ {
			name = given + "_" + strconv.Itoa(n)
		}
		l.names[i], taken[sqltext.Fold(name)] = name, true
	}
	l.quotesAll = !slices.ContainsFunc(l.first, func(f field) bool { return !f.quoted }) &&
		slices.ContainsFunc(l.first, func(f field) bool { return !l.needsQuotes(f.text) })
	return nil
}

// kindsOf returns what text can be besides text.
func kindsOf(text string) kinds {
	var p profile
	if p.add(text, 0); !p.seen || p.ruledOut&numbers == 0 && !p.number.hasDigits {
		return 0
	}
	return allKinds &^ p.ruledOut
}

// isValue reports whether text is a number, a date, a time or a truth value.
func isValue(text string) bool { return kindsOf(text) != 0 }

// missing is how people say that a cell has no value.
var missing = regexp.MustCompile(`^(?i:|-+|\?|n/?a|nan|null|none|nil|#.*|\\N)$`)

// valueColumns returns the columns in which records have values and nothing else.
func valueColumns(records []record, width int) (columns []int) {
	for column := range width {
		values, texts := 0, 0
		for _, r := range records[:min(len(records), 20)] {
			if text := r.text(column); isValue(text) {
				values++
			} else if !missing.MatchString(text) {
				texts++
			}
		}
		if values > 0 && texts == 0 {
			columns = append(columns, column)
		}
	}
	return columns
}

// labels counts the given columns in which r has words.
func (r record) labels(columns []int) (n int) {
	for _, column := range columns {
		if text := r.text(column); !isValue(text) && !missing.MatchString(text) {
			n++
		}
	}
	return n
}

var year = regexp.MustCompile(`^(?:19|20)\d\d$`)

// hasHeader is true unless the first record has values where the others do.
func hasHeader(records []record) bool {
	first := records[0]
	values := first.count(isValue)
	if values == 0 {
		return true
	}
	if years := first.count(year.MatchString); years == values && (years > 1 || values < first.count(filled)) &&
		len(records) > 1 && records[1].count(year.MatchString) < years {
		return true // country,2024,2025
	}
	columns := valueColumns(records[1:], len(first.fields))
	if len(columns) == 0 {
		return values < first.count(filled) && len(records) > 1 && records[1].count(isValue) == 0
	}
	return first.labels(columns) > 0 || slices.ContainsFunc(columns, func(column int) bool {
		name, below := kindsOf(first.text(column)), kindsOf(records[1].text(column))
		return name != 0 && below != 0 && name != below // country,1/22/20,1/23/20
	})
}

// checkOneHeader refuses a table in which a later record looks like a header
// too. Taken for data, it would turn every column into text.
func checkOneHeader(records []record, o ReadOptions) error {
	first, nulls := records[0], o.nullValues()
	someBare := slices.ContainsFunc(first.fields, func(f field) bool { return !f.quoted })
	for i := 1; i < min(len(records)-1, 10); i++ {
		r := records[i]
		if i > 1 && !r.afterBlank || r.count(isValue) > 0 || slices.Equal(r.fields, first.fields) ||
			slices.ContainsFunc(r.fields, func(f field) bool { return f.quoted && someBare || slices.Contains(nulls, f.text) }) {
			continue
		}
		labels := r.labels(valueColumns(records[i+1:], len(r.fields)))
		switch {
		case labels == 0:
		case r.afterBlank && o.SkipRows.value() < 0:
			return fmt.Errorf("lines %d and %d both look like the header; set skipRows to the number of lines above it (%d or %d)", first.line, r.line, first.line-1, r.line-1)
		case i == 1 && (labels > 1 || len(r.fields) > 1 && (r.count(filled) == labels || first.count(filled) < r.count(filled))):
			return fmt.Errorf("lines %d and %d both look like the header; set skipRows to %d if the second has the names, headerRows to 2 if it has units, or headerRows to 1 if it is data",
				first.line, r.line, r.line-1)
		}
	}
	return nil
}
