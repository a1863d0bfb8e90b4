package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// isFormula reports whether a spreadsheet would run text, which then gets an apostrophe.
// That which has some already gets one more, so that an import can always take one off.
func isFormula(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '\'':
		case '=', '+', '-', '@', '\t', '\r':
			return true
		default:
			return false
		}
	}
	return false
}

// guardedFormula matches what an import takes an apostrophe off.
var guardedFormula = regexp.MustCompile(`^'+[=+\-@\t\r]`)

// sheetWriter writes CSV that is safe to open in a spreadsheet, and that an import reads back as the same table.
type sheetWriter struct {
	dialect
	options WriteOptions
	columns []sheetColumn
	// special has the bytes that a cell has only within quotes.
	special string
	// filler is the column that holds "" in a row of NULLs, which would otherwise be an empty line.
	filler int
}

type sheetColumn struct {
	column
	// kind is how DuckDB hands it over: Int, Float, or spelled as a String.
	kind                        value.Kind
	text, guarded, decimalComma bool
	// quoted marks text that an import would otherwise take for values.
	quoted bool
}

func newSheetWriter(columns []column, o WriteOptions, extension string) *sheetWriter {
	w := &sheetWriter{dialect: dialect{delimiter: ',', quote: '"', escape: '"'}, options: o}
	if extension == ".tsv" {
		w.delimiter = '\t'
	} else if o.Decimal == "," {
		w.delimiter = ';'
	}
	w.delimiter = character(o.Delimiter, w.delimiter)
	if w.special = string(w.delimiter) + "\"\n\r#"; len(columns) == 1 {
		w.special += "\t;,|" // Any of them could pass for the delimiter.
	}
	for _, c := range columns {
		class := classOf(c.typeName)
		text := c.typeName == "VARCHAR" || c.typeName == "BLOB" || strings.HasPrefix(c.typeName, "ENUM(") || strings.HasPrefix(c.typeName, "UNION(")
		w.columns = append(w.columns, sheetColumn{
			column: c, kind: w.kindFor(c.typeName), text: text, guarded: !o.RawText && (text || c.typeName == "JSON"),
			decimalComma: o.Decimal == "," && (class == floatType || class == decimalType),
		})
	}
	w.filler = max(slices.IndexFunc(w.columns, func(c sheetColumn) bool { return !c.text }), 0)
	return w
}

func (w *sheetWriter) kindFor(typeName string) value.Kind {
	switch {
	case strings.IndexByte("0123456789+-.,einfa", w.delimiter) >= 0 && (w.delimiter != ',' || w.options.Decimal == ","):
		// A number may need quotes.
	case typeName == "DOUBLE":
		return value.Float
	case slices.Contains([]string{"BIGINT", "INTEGER", "SMALLINT", "TINYINT"}, typeName):
		return value.Int
	}
	return value.String
}

func (w *sheetWriter) query(table sqltext.Name) string {
	items := make([]string, len(w.columns))
	for i, c := range w.columns {
		items[i] = sqltext.QuoteName(c.name) + map[value.Kind]string{value.Int: "::BIGINT", value.String: "::VARCHAR"}[c.kind]
	}
	return fmt.Sprintf("SELECT %s FROM %s", strings.Join(items, ", "), table)
}

// write sends a table to out. Its pages are printed side by side, while DuckDB reads on.
func (w *sheetWriter) write(ctx context.Context, session *database.Session, table sqltext.Name, out io.Writer) (rows int, err error) {
	var sample []*database.Page
	var printing []chan []byte
	var spare []byte
	started := false
	flush := func(leave int) (err error) {
		for ; err == nil && len(printing) > leave; printing = printing[1:] {
			spare = <-printing[0]
			_, err = out.Write(spare)
		}
		return err
	}
	send := func() (err error) {
		if !started {
			started = true
			_, err = out.Write(w.begin(sample))
		}
		for _, page := range sample {
			printed, buffer := make(chan []byte, 1), spare[:0]
			printing, spare = append(printing, printed), nil
			go func() { printed <- w.appendPage(buffer, page) }()
		}
		if sample = nil; err != nil {
			return err
		}
		return flush(runtime.GOMAXPROCS(0))
	}
	_, err = session.Stream(ctx, w.query(table), nil, func(page *database.Page) error {
		if sample, rows = append(sample, page), rows+page.Rows; rows < sampleRows {
			return nil
		}
		return send()
	})
	if err != nil {
		return rows, session.Cause(ctx, w.query(table), err)
	}
	if err = send(); err == nil {
		err = flush(0)
	}
	return rows, err
}

// begin settles from the first rows which columns are in quotes, and returns what comes before the rows.
// An import takes a column for text if its first cells have words and no values.
func (w *sheetWriter) begin(sample []*database.Page) (start []byte) {
	header, quoted, bare := make([]field, len(w.columns)), false, false
	for i := range w.columns {
		c := &w.columns[i]
		words, values, plain := false, false, false
		for _, page := range sample {
			for row := 0; row < page.Rows && !values && (c.text || !plain); row++ {
				if v := page.Value(row, i); v.Kind != value.Null {
					plain = plain || c.kind != value.String || !wouldBeTrimmed(v.Text) && !strings.ContainsAny(v.Text, w.special)
					values, words = c.text && isValue(v.Text), words || !missing.MatchString(v.Text)
				}
			}
		}
		c.quoted = c.text && (values || !words)
		quoted, bare = quoted || c.quoted, bare || plain && !c.quoted
		header[i] = field{c.name, w.needsQuotes(c.name) || len(header) == 1 && strings.ContainsAny(c.name, "\t;,|")}
		if !w.options.RawText && isFormula(c.name) {
			header[i].text = "'" + c.name
		}
	}
	// Were all values alone in quotes, those would mean nothing.
	header[0].quoted = header[0].quoted || len(header) > 1 && sample != nil && quoted && !bare
	if w.options.BOM {
		start = []byte(byteOrderMark)
	}
	if w.options.OmitHeader {
		return start
	}
	return w.appendRecord(start, header)
}

// wouldBeTrimmed reports whether text without quotes would lose its spaces, or pass for NULL.
func wouldBeTrimmed(text string) bool {
	return text == "" || text[0] == ' ' || text[len(text)-1] == ' '
}

func (w *sheetWriter) appendPage(out []byte, page *database.Page) []byte {
	// One search of a whole column spares most cells their own.
	special := make([][]byte, len(w.columns))
	for i := range special {
		for _, c := range []byte(w.special) {
			if strings.IndexByte(page.Cells(i).AllText(), c) >= 0 {
				special[i] = append(special[i], c)
			}
		}
	}
	for row := range page.Rows {
		start := len(out)
		for i := range w.columns {
			switch c, cells := &w.columns[i], page.Cells(i); {
			case cells.IsNull(row):
			case c.kind == value.Int:
				out = strconv.AppendInt(out, int64(cells.Bits(row)), 10)
			case c.kind == value.Float:
				out = appendDouble(out, math.Float64frombits(cells.Bits(row)), c.decimalComma)
			default:
				out = w.appendText(out, c, cells.Text(row), special[i])
			}
			out = append(out, w.delimiter)
		}
		if len(out)-start == len(w.columns) {
			out = slices.Insert(out, start+w.filler, w.quote, w.quote)
		}
		out[len(out)-1] = '\n'
	}
	return out
}

func (w *sheetWriter) appendText(out []byte, c *sheetColumn, text string, special []byte) []byte {
	quoted := c.quoted || wouldBeTrimmed(text)
	for _, b := range special {
		quoted = quoted || strings.IndexByte(text, b) >= 0
	}
	if c.guarded && isFormula(text) {
		text, quoted = "'"+text, quoted || w.delimiter == '\''
	} else if c.decimalComma {
		text, quoted = strings.Replace(text, ".", ",", 1), quoted || w.delimiter == ','
	}
	if quoted {
		return w.appendQuoted(out, text)
	}
	return append(out, text...)
}

// appendDouble spells f as DuckDB does.
func appendDouble(out []byte, f float64, comma bool) []byte {
	start := len(out)
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(out, "nan"...)
	case math.IsInf(f, 1):
		return append(out, "inf"...)
	case math.IsInf(f, -1):
		return append(out, "-inf"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		out = strconv.AppendFloat(out, f, 'e', -1, 64)
	case f == math.Trunc(f):
		out = append(strconv.AppendFloat(out, f, 'f', -1, 64), ".0"...)
	default:
		out = strconv.AppendFloat(out, f, 'f', -1, 64)
	}
	if comma {
		if point := bytes.IndexByte(out[start:], '.'); point >= 0 {
			out[start+point] = ','
		}
	}
	return out
}
