package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/sqltext"
)

// csvGroup is files that one read_csv can read.
type csvGroup struct {
	sheet
	files []*csvFile
}

// csv returns SQL for CSV files.
func (r *reading) csv(ctx context.Context, files []textFile) (string, error) {
	var groups []*csvGroup
	byLayout := map[string]*csvGroup{}
	for _, text := range files {
		f := &csvFile{textFile: text, options: r.options}
		if err := f.findLayout(); errors.Is(err, errEmpty) {
			continue
		} else if err != nil {
			return "", fmt.Errorf("%s: %w", f.name, err)
		}
		if f.headerRows == 0 && len(f.names) == len(r.target) {
			for i, c := range r.target {
				f.names[i] = c.name
			}
		}
		key := fmt.Sprintf("%v %t %t %q", f.dialect, f.headerRows > 0, f.quotesAll, f.names)
		if byLayout[key] == nil {
			byLayout[key] = &csvGroup{sheet: sheet{name: f.name, semicolons: f.delimiter == ';' || f.delimiter == none}}
			groups = append(groups, byLayout[key])
		}
		byLayout[key].files = append(byLayout[key].files, f)
	}
	if groups == nil {
		return "", fmt.Errorf("%s: %w", files[0].name, errEmpty)
	}
	sheets := make([]*sheet, len(groups))
	for i, g := range groups {
		if sheets[i] = &g.sheet; len(g.files) > 1 {
			g.name += fmt.Sprintf(" and %d like it", len(g.files)-1)
		}
		if err := r.survey(ctx, g, max(sampleRows/len(files), headRecords)); err != nil {
			return "", err
		}
	}
	projections, err := r.convert(sheets, csvColumn)
	if err != nil {
		return "", err
	}
	selects := make([]string, len(groups))
	for i, g := range groups {
		selects[i] = projections[i].over(g.from())
	}
	return strings.Join(selects, " UNION ALL BY NAME "), nil
}

func csvColumn(i int) string { return "c" + strconv.Itoa(i) }

// survey profiles a group's files, and puts a tidy copy in place of each that needs it.
func (r *reading) survey(ctx context.Context, g *csvGroup, sample int) error {
	var ruledOut kinds
	if len(r.declared) == 1 && r.declared["*"] == "VARCHAR" && r.options.FooterRows.value() >= 0 {
		ruledOut = allKinds // Neither a type nor a row of totals is to be found, so no cell is parsed.
	}
	for _, name := range g.files[0].names {
		g.columns = append(g.columns, &profile{name: name, ruledOut: ruledOut})
	}
	for _, f := range g.files {
		limit := r.limit(sample)
		if r.options.FooterRows.value() > 0 && r.preview == 0 {
			limit = -1
		}
		whole, err := f.profile(ctx, g.columns, limit)
		if err == nil && !whole && r.preview == 0 && f.untidy {
			return errUnsure
		}
		if err == nil && (f.untidy || !whole && r.preview > 0) {
			err = f.rewrite(r.Relation, func(out io.Writer, text io.Reader) error { return f.copy(ctx, out, text, limit) })
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		g.partial = g.partial || !whole && r.preview == 0
	}
	g.heedQuotes()
	return nil
}

// heedQuotes keeps a column as text if its values alone have quotes that they
// do not need, which is how an export marks text that looks like numbers.
func (g *csvGroup) heedQuotes() {
	f := g.files[0]
	allValues := len(g.columns) > 1 && !f.first[0].quoted && !slices.ContainsFunc(g.columns, func(p *profile) bool { return p.bare || p.seen && !p.quoted })
	for _, p := range g.columns {
		p.markedText = f.headerRows > 0 && !f.quotesAll && !allValues && p.quoted && !p.bare
	}
}

// from returns the group's cells as text, without the rows that have none.
func (g *csvGroup) from() string {
	f := g.files[0]
	names, columns := make([]string, len(f.names)), make([]string, len(f.names))
	for i := range names {
		names[i], columns[i] = csvColumn(i), csvColumn(i)+": 'VARCHAR'"
	}
	spell := func(c byte, fallback string) string {
		if c == none {
			return sqltext.Quote(fallback)
		}
		return sqltext.Quote(string(c))
	}
	var paths []string
	longest := 0
	for _, f := range g.files {
		paths, longest = append(paths, Literal(f.path)), max(longest, f.longest)
	}
	// DuckDB wants a delimiter even for one column; a noncharacter stands in no text.
	// Given no max_line_size, it takes the buffer's for that, and the buffer as one batch.
	options := fmt.Sprintf("auto_detect = false, hive_partitioning = false, header = %t, delim = %s, quote = %s, escape = %s, allow_quoted_nulls = %t, buffer_size = %d, columns = {%s}",
		f.headerRows > 0, spell(f.delimiter, "\uffff"), spell(f.quote, ""), spell(f.escape, ""), f.quotesAll, max(2*longest+32, f.batchBytes()), strings.Join(columns, ", "))
	return fmt.Sprintf("read_csv(%s, %s) WHERE coalesce(%s) IS NOT NULL", sqltext.QuoteList(paths), options, strings.Join(names, ", "))
}
