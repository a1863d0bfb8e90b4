package files

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// formulaStart matches the characters that make a spreadsheet run a cell.
const formulaStart = `[=+\-@\t\r]`

var (
	// formula is text that gets an apostrophe. That which has some already gets
	// one more, so that an import can always take one off guardedFormula.
	formula        = regexp.MustCompile(`^'*` + formulaStart)
	guardedFormula = regexp.MustCompile(`^'+` + formulaStart)
)

// csv returns the query and the options of COPY for a CSV file that is safe to
// open in a spreadsheet, and that an import reads back as the same table.
func (ex Export) csv(ctx context.Context, session *database.Session, extension string) (query, options string, err error) {
	o := ex.Options
	if err := o.Check(); err != nil {
		return "", "", err
	}
	d := dialect{delimiter: ',', quote: '"', escape: '"'}
	if extension == ".tsv" {
		d.delimiter = '\t'
	} else if o.Decimal == "," {
		d.delimiter = ';'
	}
	d.delimiter = character(o.Delimiter, d.delimiter)
	columns, err := describe(ctx, session, "FROM "+ex.Table.String())
	if err != nil {
		return "", "", err
	}
	found, err := ex.inspect(ctx, session, columns)
	if err != nil {
		return "", "", err
	}
	items, header := make([]string, len(columns)), make([]field, len(columns))
	var quoted []string
	for i, c := range columns {
		name := sqltext.QuoteName(c.name)
		value := name
		switch class := classOf(c.typeName); {
		case found.formulas[i] && !o.RawText:
			value = fmt.Sprintf("if(regexp_matches(%s::VARCHAR, %s), '''' || %[1]s::VARCHAR, %[1]s::VARCHAR)", name, sqltext.Quote(formula.String()))
		case o.Decimal == "," && (class == floatType || class == decimalType):
			value = fmt.Sprintf("replace(%s::VARCHAR, '.', ',')", name)
		}
		if i == found.filler {
			value = fmt.Sprintf("if(%s, '', %s::VARCHAR)", allNull(columns), value)
		}
		if items[i], header[i].text = value+" AS "+name, c.name; found.misread[i] {
			quoted = append(quoted, name)
		}
		if !o.RawText && formula.MatchString(c.name) {
			header[i].text = "'" + c.name
		}
		header[i].quoted = d.needsQuotes(c.name) || len(columns) == 1 && strings.ContainsAny(c.name, "\t;,|")
	}
	// Were all values alone in quotes, those would mean nothing.
	header[0].quoted = header[0].quoted || len(columns) > 1 && len(quoted) == len(columns)
	options = "FORMAT csv, HEADER false, DELIMITER " + sqltext.Quote(string(d.delimiter))
	if quoted != nil {
		options += ", FORCE_QUOTE (" + strings.Join(quoted, ", ") + ")"
	}
	var prefix []byte
	if o.BOM {
		prefix = []byte(byteOrderMark)
	}
	if !o.OmitHeader {
		prefix = d.appendRecord(prefix, header)
	}
	// DuckDB ends the last row with the suffix, which a prefix needs, even if there is no row.
	if found.empty {
		prefix = bytes.TrimSuffix(prefix, []byte("\n"))
	}
	if len(prefix) > 0 {
		options += ", PREFIX " + sqltext.Quote(string(prefix)) + ", SUFFIX '\n'"
	}
	return fmt.Sprintf("SELECT %s FROM %s", strings.Join(items, ", "), ex.Table), options, nil
}

// findings is what a table holds that plain CSV would not keep.
type findings struct {
	// formulas marks the columns that may hold one, and misread those whose text needs quotes to come back as it is.
	formulas, misread []bool
	// filler is the column that holds "" in a row of NULLs, which would otherwise be an empty line; or -1.
	filler int
	empty  bool
}

func isText(c column) bool {
	return c.typeName == "VARCHAR" || c.typeName == "BLOB" || strings.HasPrefix(c.typeName, "ENUM(") || strings.HasPrefix(c.typeName, "UNION(")
}

func allNull(columns []column) string {
	tests := make([]string, len(columns))
	for i, c := range columns {
		tests[i] = sqltext.QuoteName(c.name) + " IS NULL"
	}
	return strings.Join(tests, " AND ")
}

func (ex Export) inspect(ctx context.Context, session *database.Session, columns []column) (findings, error) {
	found := findings{formulas: make([]bool, len(columns)), misread: make([]bool, len(columns)), filler: -1}
	var texts []int
	tests, cells := []string{"count(*) = 0", "bool_or(" + allNull(columns) + ")"}, []string{"1"}
	for i, c := range columns {
		if found.formulas[i] = isText(c) || c.typeName == "JSON"; isText(c) {
			cell := sqltext.QuoteName(c.name) + "::VARCHAR"
			test := fmt.Sprintf("prefix(%s, ' ') OR suffix(%[1]s, ' ')", cell)
			if len(columns) == 1 {
				test += fmt.Sprintf(` OR regexp_matches(%s, '[\t;,|]')`, cell)
			}
			texts, tests, cells = append(texts, i), append(tests, "bool_or("+test+")"), append(cells, cell)
		}
	}
	summary, err := session.Direct(ctx, fmt.Sprintf("SELECT %s FROM %s", strings.Join(tests, ", "), ex.Table))
	if err != nil {
		return found, err
	}
	row := database.Row{Page: summary.Pages[0]}
	if found.empty = row.Cell(0).Int != 0; row.Cell(1).Int != 0 {
		found.filler = max(slices.IndexFunc(columns, func(c column) bool { return !isText(c) }), 0)
	}
	// An import takes a column for text if its first cells have words and no values.
	words := make([]bool, len(columns))
	_, err = session.Stream(ctx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(cells, ", "), ex.Table, sampleRows), nil, func(page *database.Page) error {
		for i, column := range texts {
			for at := 0; at < page.Rows && !found.misread[column]; at++ {
				text := page.Value(at, i+1).Text
				found.misread[column], words[column] = isValue(text), words[column] || !missing.MatchString(text)
			}
		}
		return nil
	})
	for i, column := range texts {
		found.misread[column] = found.misread[column] || !words[column] || row.Cell(i+2).Int != 0
	}
	return found, err
}
