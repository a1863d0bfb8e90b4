package files

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// csvFile is a file whose layout is known.
type csvFile struct {
	textFile
	layout
	options ReadOptions
	// untidy is true once rows has met what DuckDB would refuse or read otherwise.
	untidy  bool
	longest int
}

func (f *csvFile) findLayout() error {
	return f.read(func(text io.Reader) error {
		h, err := readHead(text)
		if err == nil {
			f.layout, err = findLayout(h, f.options)
		}
		return err
	})
}

var totalLabel = regexp.MustCompile(`^(?i:(?:grand )?totals?|sum|summe|gesamt|totale|totaal|suma|итого|合计|合計):?$`)

// profile reads up to limit rows, or all if that is negative, and reports whether they were all.
func (f *csvFile) profile(ctx context.Context, columns []*profile, limit int) (whole bool, err error) {
	nulls := f.options.nullValues()
	var total example
	err = f.read(func(text io.Reader) error {
		whole, err = f.rows(ctx, text, limit, func(fields []field, line int) error {
			total = example{}
			if first := columns[0]; first.seen && first.ruledOut != allKinds && countDigits(fields[0].text) == 0 && totalLabel.MatchString(fields[0].text) {
				total = example{fields[0].text, line}
			}
			for i, cell := range fields {
				p := columns[i]
				if cell.text == "" || slices.Contains(nulls, cell.text) {
					continue
				}
				p.bare = p.bare || !cell.quoted
				p.quoted = p.quoted || !p.bare && !f.needsQuotes(cell.text)
				p.add(cell.text, line)
			}
			return nil
		})
		return err
	})
	if err == nil && whole && total.text != "" && columns[0].bare && f.options.FooterRows.value() < 0 {
		err = fmt.Errorf("the last row starts with %s, as a row of totals does; set footerRows to 1 to leave it out, or to 0 to keep it", total)
	}
	return whole, err
}

// copy writes the header and the rows, and nothing else.
func (f *csvFile) copy(ctx context.Context, out io.Writer, text io.Reader, limit int) error {
	var line []byte
	write := func(fields []field, _ int) error {
		line = f.appendRecord(line[:0], fields)
		f.longest = max(f.longest, len(line))
		_, err := out.Write(line)
		return err
	}
	if f.headerRows > 0 {
		header := make([]field, len(f.names))
		for i := range header {
			header[i].text = "c"
		}
		if err := write(header, 0); err != nil {
			return err
		}
	}
	_, err := f.rows(ctx, text, limit, write)
	return err
}

// rows calls visit with each row of data, as wide as the header.
func (f *csvFile) rows(ctx context.Context, text io.Reader, limit int, visit func(fields []field, line int) error) (whole bool, err error) {
	s := scanner{dialect: f.dialect, source: text}
	footerRows := max(f.options.FooterRows.value(), 0)
	defer func() {
		f.untidy = f.untidy || s.untidy || f.skip > 0 || f.headerRows > 1 || footerRows > 0 || f.recoded
		f.longest = max(f.longest, s.longest)
	}()
	if err := s.skip(f.skip); err != nil {
		return false, err
	}
	var held []record // They may turn out to be the footer.
	typed := false
	for n := -f.headerRows; n != limit || n < 0; {
		if more, err := s.next(); !more {
			return err == nil, err
		}
		if s.line%4096 == 0 && ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		row := record{fields: s.fields, line: s.line}
		if len(row.fields) != len(f.names) {
			if f.untidy = true; len(row.fields) == 1 && !row.fields[0].quoted && strings.Trim(row.fields[0].text, " ") == "" {
				continue // Even where spaces are kept, they alone make no row.
			}
		}
		if row.span() == 0 && (f.quotesAll || !slices.ContainsFunc(row.fields[:min(len(row.fields), len(f.names))], func(c field) bool { return c.quoted })) {
			continue
		}
		if n++; n <= 0 {
			continue
		}
		if n == 1 {
			typed = f.headerRows > 0 && row.count(isValue) > 0
		} else if typed && slices.Equal(row.fields, f.first) && row.count(isValue) == 0 {
			f.untidy = true // Files were joined, each with its header.
			continue
		}
		if footerRows > 0 {
			if held = append(held, record{fields: slices.Clone(row.fields), line: row.line}); len(held) <= footerRows {
				continue
			}
			row, held = held[0], held[1:]
		}
		fields, err := f.fit(row)
		if err == nil {
			err = visit(fields, row.line)
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// fit gives a row the table's width, if that loses nothing.
func (f *csvFile) fit(row record) ([]field, error) {
	switch width, got := len(f.names), len(row.fields); {
	case got > width && row.span() > width:
		return nil, fmt.Errorf("line %d has %d fields, but line %d has %d; mend the row, or set delimiter, skipRows or footerRows", row.line, row.span(), f.skip+1, width)
	case got >= width:
		return row.fields[:width], nil
	case !f.options.PadRows:
		return nil, fmt.Errorf("line %d has %d fields, but line %d has %d; set padRows to fill such rows with NULLs, or footerRows to leave out the last lines", row.line, got, f.skip+1, width)
	default:
		return append(row.fields, make([]field, width-got)...), nil
	}
}
