// Package report prints a result as it streams.
package report

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"duckflow/data/database"
	"duckflow/data/value"
)

// Printer takes a result's pages, and then its header.
type Printer interface {
	Page(*database.Page) error
	End(*database.Header) error
}

// New returns a printer for the format table, json or csv.
func New(format string, out io.Writer) (Printer, error) {
	switch strings.ToLower(format) {
	case "table":
		return &tablePrinter{out: out}, nil
	case "json":
		return &jsonPrinter{out: out}, nil
	case "csv":
		return &csvPrinter{out: out}, nil
	}
	return nil, fmt.Errorf("the format is %q, not table, json or csv", format)
}

// Text is a cell as people read it; "" for NULL.
func Text(page *database.Page, row, column int) string {
	return string(appendText(nil, page.Value(row, column), page.Types[column]))
}

func appendText(b []byte, v value.Value, t *database.Type) []byte {
	if v.Kind == value.Time && t.ID == duck.TypeDate {
		return v.Time().AppendFormat(b, time.DateOnly)
	}
	return v.AppendText(b)
}

// AppendJSON writes strict JSON with every digit, as a debug node would:
// NaN is null, and a BLOB is a Buffer.
func AppendJSON(b []byte, v value.Value) []byte { return strict(v).AppendJSON(b) }

func strict(v value.Value) value.Value {
	switch {
	case v.Kind == value.Float && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return value.Value{}
	case v.Kind == value.Blob:
		data := make([]value.Value, len(v.Text))
		for i := range data {
			data[i] = value.OfInt(int64(v.Text[i]))
		}
		return value.OfStruct([]string{"type", "data"}, []value.Value{value.OfString("Buffer"), value.OfList(data)})
	case v.Nested != nil:
		for i, item := range v.Items {
			v.Items[i] = strict(item)
		}
	}
	return v
}

type jsonPrinter struct {
	out  io.Writer
	keys []string
	line []byte
}

func (p *jsonPrinter) Page(page *database.Page) error {
	b := p.line[:0]
	for row := range page.Rows {
		if p.keys != nil {
			b = append(b, ",\n{"...)
		} else {
			b = append(b, "[{"...)
			for _, name := range page.Names {
				p.keys = append(p.keys, string(value.OfString(name).AppendJSON(nil))+":")
			}
		}
		for column, key := range p.keys {
			b = append(AppendJSON(append(b, key...), page.Value(row, column)), ',')
		}
		b[len(b)-1] = '}'
	}
	p.line = b
	_, err := p.out.Write(b)
	return err
}

func (p *jsonPrinter) End(*database.Header) error {
	end := "]\n"
	if p.keys == nil {
		end = "[]\n"
	}
	_, err := io.WriteString(p.out, end)
	return err
}

// csvPrinter keeps "" apart from NULL, as DuckDB does and encoding/csv cannot.
type csvPrinter struct {
	out   io.Writer
	begun bool
	lines []byte
}

// appendField ends with a comma.
func appendField(b []byte, v value.Value, t *database.Type) []byte {
	start := len(b)
	b = appendText(b, v, t)
	if v.Text == "" && v.Nested == nil && v.Kind != value.String && v.Kind != value.Blob {
		return append(b, ',')
	}
	if field := b[start:]; len(field) == 0 || field[0] == ' ' || slices.ContainsFunc(field, isSpecial) {
		quoted := bytes.ReplaceAll(field, []byte(`"`), []byte(`""`))
		b = append(append(append(b[:start], '"'), quoted...), '"')
	}
	return append(b, ',')
}

func isSpecial(c byte) bool { return c == ',' || c == '"' || c == '\r' || c == '\n' }

func (p *csvPrinter) Page(page *database.Page) error {
	b := p.lines[:0]
	if !p.begun && len(page.Names) > 0 {
		for i, name := range page.Names {
			b = appendField(b, value.OfString(name), page.Types[i])
		}
		b[len(b)-1], p.begun = '\n', true
	}
	for row := range page.Rows {
		for column, t := range page.Types {
			b = appendField(b, page.Value(row, column), t)
		}
		b[len(b)-1] = '\n'
	}
	p.lines = b
	_, err := p.out.Write(b)
	return err
}

func (p *csvPrinter) End(header *database.Header) error {
	return p.Page(&database.Page{Header: header})
}

// tableRows is the most that a table shows, since it must hold them to align them.
const tableRows = 1000

type tablePrinter struct {
	out   io.Writer
	table table.Table
	rows  int
}

// visible keeps a cell's control characters from reaching the terminal.
func visible(cell string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || !unicode.IsControl(r):
			return r
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, cell)
}

func (p *tablePrinter) Page(page *database.Page) error {
	for row := 0; row < min(page.Rows, tableRows-p.rows); row++ {
		cells := make(table.Row, len(page.Names))
		for column := range cells {
			if cells[column] = visible(Text(page, row, column)); page.Value(row, column).Kind == value.Null {
				cells[column] = "NULL"
			}
		}
		p.table.AppendRow(cells)
	}
	p.rows += page.Rows
	return nil
}

func (p *tablePrinter) End(header *database.Header) error {
	if len(header.Names) == 0 {
		return nil
	}
	names := make(table.Row, len(header.Names))
	var columns []table.ColumnConfig
	for i, name := range header.Names {
		if header.Types[i].IsNumber() {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
		}
		names[i] = visible(name)
	}
	style := table.StyleLight
	style.Format.Header = text.FormatDefault
	p.table.SetStyle(style)
	p.table.AppendHeader(names)
	p.table.SetColumnConfigs(columns)
	if p.rows > tableRows {
		p.table.SetCaption("The first %d of %d rows; --format csv prints them all.", tableRows, p.rows)
	}
	_, err := fmt.Fprintln(p.out, p.table.Render())
	return err
}
