package parser

import (
	"errors"
	"slices"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// csvWriter turns objects and arrays into CSV text.
type csvWriter struct {
	*csvConfig
	host       node.Host
	template   []string
	header     []string // the columns in use, which last through a sequence
	headerSent bool
	warned     bool
	// quoteNumbers is for the odd separator that can occur in a number.
	quoteNumbers bool

	listed      message.Value
	listedNames []string

	out []byte
	err error
}

func newCSVWriter(h node.Host, config *csvConfig, template []string) *csvWriter {
	return &csvWriter{csvConfig: config, host: h, template: template, header: template, quoteNumbers: strings.ContainsAny(config.Separator, ".-+e0123456789")}
}

func (w *csvWriter) write(msg *message.Object, payload message.Value) error {
	rows := []message.Value{payload}
	if array, ok := message.AsArray(payload); ok && (message.Len(array) == 0 || message.TypeOf(message.At(array, 0)) == "object") {
		rows = message.Items(array)
	}
	parts, _ := message.Get(msg, "parts").(*message.Object)
	if parts == nil || !(message.ToFloat(message.Get(parts, "index")) > 0) {
		w.header = w.template
	}
	w.out, w.err = make([]byte, 0, 128), nil
	defer func() { w.out = nil }()
	if w.HeaderOut != "" && w.HeaderOut != "none" && w.HeaderOut != "false" && !w.headerSent {
		w.headerLine(msg, rows)
	}
	for i := 0; i < len(rows) && w.err == nil; i++ {
		switch row, isObject := rows[i].(*message.Object); {
		case !isObject:
			w.cell(rows[i])
		case message.KindOf(row) == message.KindArray:
			w.list(row)
		case w.adoptColumns(msg):
			w.fields(row)
		default:
			w.unnamedFields(row, rows[0])
		}
		if w.out = message.Reserve(append(w.out, w.Newline...), 0, i+1, len(rows)); message.TooLong(len(w.out)) {
			return message.ErrTooLong
		}
	}
	if w.err != nil {
		return w.err
	}
	if len(w.out) == 0 {
		w.out = append(w.out, w.Newline...)
	}
	message.Set(msg, "payload", message.String(string(w.out)))
	message.Set(msg, "columns", w.listHeader())
	w.host.Send(msg)
	return nil
}

// listHeader returns msg.columns, which seldom changes.
func (w *csvWriter) listHeader() message.Value {
	if w.listed == nil || !slices.Equal(w.header, w.listedNames) {
		w.listed, w.listedNames = w.columns(w.header, !w.rfc()), w.header
	}
	return w.listed
}

// adoptColumns takes the names from msg.columns if there are none yet, and
// reports whether there are any now.
func (w *csvWriter) adoptColumns(msg *message.Object) bool {
	if len(w.header) == 0 {
		if list := message.Get(msg, "columns"); list.ToBoolean() {
			w.header, w.err = w.names(list.String())
		}
	}
	return len(w.header) > 0
}

func (w *csvWriter) headerLine(msg *message.Object, rows []message.Value) {
	if !w.adoptColumns(msg) && !message.HasOwn(msg, "columns") {
		if len(rows) == 0 || message.IsNullish(rows[0]) {
			w.err = errors.New("there is no row, column template or msg.columns to take the header from")
			return
		}
		w.header = ownKeys(rows[0])
	}
	for i, name := range w.header {
		w.separate(i)
		w.out = w.quoteName(w.out, name, w.Separator)
	}
	w.out = append(w.out, w.Newline...)
	w.headerSent = w.HeaderOut == "once"
}

func ownKeys(v message.Value) []string {
	if o, ok := v.(*message.Object); ok {
		return append([]string(nil), message.Keys(o)...)
	}
	return nil
}

func (w *csvWriter) separate(column int) {
	if column > 0 {
		w.out = append(w.out, w.Separator...)
	}
}

// list writes an array. The RFC writer fits it to the template.
func (w *csvWriter) list(row *message.Object) {
	width, fitted := message.Len(row), w.rfc() && len(w.header) > 0
	if fitted {
		for width = len(w.header); width > 0 && w.header[width-1] == ""; {
			width--
		}
	}
	for i := range width {
		w.separate(i)
		switch v := message.At(row, i); {
		case fitted && w.header[i] == "":
		case w.rfc() || message.TypeOf(v) != "object":
			w.cell(v)
		case !message.IsNullish(v):
			w.out = w.quote(w.out, v.String(), w.Separator)
		}
	}
}

func (w *csvWriter) fields(row *message.Object) {
	shared, isRow := message.AsRow(row)
	for i, name := range w.header {
		switch w.separate(i); {
		case name == "":
		case isRow && i < len(shared.Keys()) && shared.Keys()[i] == name:
			w.rowCell(shared, i)
		default:
			w.cell(message.Get(row, name))
		}
	}
}

func (w *csvWriter) rowCell(row *message.Row, i int) {
	decoder, place := row.Undecoded(i)
	source, fromCSV := decoder.(*csvDecoder)
	if !fromCSV || w.quoteNumbers {
		w.cell(row.Cell(i))
		return
	}
	text := source.textAt(place)
	if f, ok := source.number(text); ok {
		w.out = message.AppendNumber(w.out, f)
	} else {
		w.out = w.quote(w.out, text, w.Separator)
	}
}

// unnamedFields writes the primitives that row has under the first row's keys.
func (w *csvWriter) unnamedFields(row *message.Object, first message.Value) {
	if !w.warned {
		w.warned = true
		w.host.Logger().Warn("No columns template specified for object -> CSV.")
	}
	column := 0
	if first, ok := first.(*message.Object); ok {
		for _, key := range message.Keys(first) {
			if v := message.Get(row, key); message.TypeOf(v) != "object" && (!message.IsUndefined(v) || message.HasOwn(row, key)) {
				w.separate(column)
				w.cell(v)
				column++
			}
		}
	}
	if w.rfc() {
		w.header = ownKeys(row)
	}
}

func (w *csvWriter) cell(v message.Value) {
	if f, ok := message.AsNumber(v); ok && !w.quoteNumbers {
		w.out = message.AppendNumber(w.out, f)
		return
	}
	text, ok := textOf(v)
	switch {
	case ok || message.IsUndefined(v):
	case v != message.Null && message.TypeOf(v) == "object" && w.err == nil:
		text, w.err = message.ToJSON(v)
	default:
		text = v.String()
	}
	w.out = w.quote(w.out, text, w.Separator)
}
