package database

import (
	"fmt"
	"iter"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/dustin/go-humanize"

	"duckflow/data/value"
)

// Header describes a result's columns. Their names are distinct.
type Header struct {
	Names []string
	Types []*Type
}

// Page is some rows of a result, copied out of DuckDB by column. It never
// changes, so any goroutine may read it.
type Page struct {
	*Header
	Rows    int
	vectors []vector
	size    int
}

// Value returns one cell.
func (p *Page) Value(row, column int) value.Value { return p.vectors[column].value(row) }

// Cells is a column of a page, for a reader that knows its type and has no time to make values.
type Cells struct{ v *vector }

// Cells returns one column.
func (p *Page) Cells(column int) Cells { return Cells{&p.vectors[column]} }

// IsNull reports whether a row's cell is NULL.
func (c Cells) IsNull(row int) bool { return c.v.isNull(row) }

// Bits returns a BIGINT, or the bits of a DOUBLE.
func (c Cells) Bits(row int) uint64 { return c.v.fixed[row] }

// Text returns a VARCHAR.
func (c Cells) Text(row int) string { return c.v.textAt(row) }

// AllText returns the VARCHARs of all rows, end to end.
func (c Cells) AllText() string { return c.v.text }

// Load is [Page.Value] into a zero value. For the commonest types it is several
// times quicker, because Go copies a struct of this size through memory.
func (p *Page) Load(into *value.Value, row, column int) {
	switch v := &p.vectors[column]; {
	case v.isNull(row):
	case v.ID == duck.TypeVarchar && !v.JSON:
		into.Kind, into.Text = value.String, v.textAt(row)
	case v.ID == duck.TypeDouble:
		into.Kind, into.Int = value.Float, int64(v.fixed[row])
	case v.ID == duck.TypeBigInt:
		into.Kind, into.Int = value.Int, int64(v.fixed[row])
	case v.ID == duck.TypeInteger:
		into.Kind, into.Int = value.Int, int64(at[int32](v, row))
	default:
		*into = v.value(row)
	}
}

// Row is one row of a page.
type Row struct {
	*Page
	At int
}

// Cell returns the row's value in one column.
func (r Row) Cell(column int) value.Value { return r.Value(r.At, column) }

// Result is rows held in memory.
type Result struct {
	*Header
	Pages []*Page
	Rows  int
	size  int
}

// rowOverhead is about what the object made for a row takes.
const rowOverhead = 200

func (r *Result) add(page *Page) {
	r.Pages = append(r.Pages, page)
	r.Rows += page.Rows
	r.size += page.size + page.Rows*rowOverhead
}

// All iterates over the rows.
func (r *Result) All() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for _, page := range r.Pages {
			for at := range page.Rows {
				if !yield(Row{page, at}) {
					return
				}
			}
		}
	}
}

// First returns the first cell, or NULL if there is none.
func (r *Result) First() value.Value {
	for row := range r.All() {
		return row.Cell(0)
	}
	return value.Value{}
}

func readHeader(result *duck.Result) (*Header, error) {
	header, taken := &Header{}, map[string]bool{}
	for i := range duck.ColumnCount(result) {
		given := duck.ColumnName(result, i)
		t, err := readType(duck.ColumnLogicalType(result, i))
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", given, err)
		}
		name := given
		for n := 1; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", given, n)
		}
		taken[name] = true
		header.Names, header.Types = append(header.Names, name), append(header.Types, t)
	}
	return header, nil
}

func readPage(header *Header, chunk duck.DataChunk) *Page {
	page := &Page{Header: header, Rows: int(duck.DataChunkGetSize(chunk)), vectors: make([]vector, len(header.Types))}
	for i, t := range header.Types {
		page.size += page.vectors[i].read(t, duck.DataChunkGetVector(chunk, duck.IdxT(i)), page.Rows)
	}
	return page
}

// Collect holds a stream's pages, unless they come to more than limit bytes.
func Collect(limit int, run func(PageFunc) (*Header, error)) (result *Result, err error) {
	result = &Result{}
	result.Header, err = run(func(page *Page) error {
		if result.add(page); result.size > limit {
			return fmt.Errorf("the result is larger than %s, the most that is held in memory: read it row by row, or export it",
				humanize.IBytes(uint64(limit)))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
