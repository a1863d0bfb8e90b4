package parser

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxCSVHeldRows bounds the rows kept while a sequence of lines is gathered into one array.
const maxCSVHeldRows = 5_000_000

// csvReader turns CSV text into objects.
type csvReader struct {
	*csvConfig
	host node.Host
	csvValues
	rows  *message.Builder
	parts *message.Columns
	cells []csvCell

	// The names last between messages, as a file may come a line at a time.
	header    []string
	numbered  bool          // there are no names, so header is col1, col2…
	listed    message.Value // header as msg.columns, or nil if it has changed
	held      []message.Value
	overflown bool
	doubted   bool
}

func newCSVReader(h node.Host, config *csvConfig, template []string) *csvReader {
	r := &csvReader{
		csvConfig: config, host: h, csvValues: csvValues{config.Strings == true || config.Strings == "true", config.rfc()},
		parts: message.NewColumns([]string{"id", "index", "count"}),
	}
	r.setHeader(template)
	return r
}

func (r *csvReader) setHeader(names []string) {
	r.header, r.numbered, r.listed, r.rows = names, len(names) == 0, nil, r.host.Realm().NewBuilder()
}

// doubt warns, once, of a text that does not seem to fit the node's settings.
func (r *csvReader) doubt(text string, details ...any) {
	if !r.doubted {
		r.doubted = true
		r.host.Logger().Warn(text, details...)
	}
}

// csvPlace is where a message's text lies in a sequence of lines.
type csvPlace struct {
	inSequence   bool
	index, count float64 // NaN if unknown
}

func (p csvPlace) last() bool { return p.index+1 >= p.count }

func (r *csvReader) read(msg *message.Object, text string) error {
	place := csvPlace{count: math.NaN()}
	if parts, ok := message.Get(msg, "parts").(*message.Object); ok {
		place = csvPlace{true, message.ToFloat(message.Get(parts, "index")), message.ToFloat(message.Get(parts, "count"))}
	}
	s := csvScanner{text: withoutBOM(text), separator: r.Separator, rfc: r.rfc(), cells: r.cells}
	for line := place.index; line < float64(r.Skip) && s.more(); line++ {
		s.skipLine()
	}
	if r.rfc() && place.index < float64(r.Skip) && !s.more() && !place.last() {
		return nil
	}
	inOneArray := r.Multi != "" && r.Multi != "one"
	gathering := inOneArray && place.inSequence && strings.Count(s.text[s.at:], "\n")+strings.Count(s.text[s.at:], "\r") <= 1
	startsFile := !(place.index > float64(r.Skip)) || inOneArray && !gathering
	if r.HeaderIn && startsFile && s.more() {
		names, err := s.names()
		if err != nil {
			return err
		}
		if r.setHeader(names); len(names) == 1 && strings.ContainsAny(names[0], ",;\t|") {
			r.doubt("the header is one column; check the node's separator", "header", names[0], "separator", r.Separator)
		}
	}
	rows := r.records(&s)
	r.cells = s.cells
	if s.unclosed {
		r.host.Logger().Warn("Malformed CSV data: a quote is never closed, so the rest of the text is one cell")
	}
	if r.listed == nil {
		r.listed = r.columns(r.header, false)
	}
	switch {
	case gathering:
		return r.gather(msg, rows, place)
	case inOneArray:
		r.sendArray(msg, rows)
	default:
		r.sendEach(msg, rows, place)
	}
	return nil
}

func (r *csvReader) records(s *csvScanner) (rows []message.Value) {
	var run *csvDecoder
	if len(s.text) >= message.LargeText {
		run = r.newRun(s)
		defer func() {
			run.seal(s.at)
			r.rows.Defer(nil)
		}()
	}
	add := func(cells []csvCell) {
		if row := r.row(cells, run); row != nil {
			rows = append(rows, row)
		}
		if run != nil && s.at-run.start >= message.Excerpt {
			run.seal(s.at)
			run = r.newRun(s)
		}
	}
	if r.numbered && r.rfc() && !s.more() {
		r.numberColumns(0)
	}
	for first := true; s.more(); {
		cells := s.record()
		if len(cells) == 0 {
			continue
		}
		// The RFC parser takes its width from the first row; the legacy one grows.
		if r.numbered && (r.rfc() && first || !r.rfc() && len(cells) > len(r.header)) {
			r.numberColumns(len(cells))
		}
		if len(cells) > len(r.header) && cells[len(cells)-1].text != "" && (r.HeaderIn || r.numbered) {
			r.doubt("a line has more cells than the first, and the rest are dropped; check the lines to skip and the separator",
				"columns", len(r.header), "cells", len(cells))
		}
		add(cells)
		first = false
	}
	// The legacy parser sees an empty line after the last line break.
	if !r.rfc() && !s.unclosed && (s.text == "" || strings.HasSuffix(s.text, "\n")) {
		if r.numbered && len(r.header) == 0 {
			r.numberColumns(1)
		}
		add([]csvCell{{}})
	}
	return rows
}

// newRun has the rows from here on leave their cells in the text.
func (r *csvReader) newRun(s *csvScanner) *csvDecoder {
	run := &csvDecoder{r.csvValues, csvScanner{text: s.text[s.at:], separator: s.separator, rfc: s.rfc}, s.at, s.text}
	r.rows.Defer(run)
	return run
}

func (r *csvReader) numberColumns(width int) {
	if width != len(r.header) {
		r.header, r.listed = r.header[:min(width, len(r.header))], nil
	}
	for len(r.header) < width {
		r.header = append(r.header, "col"+strconv.Itoa(len(r.header)+1))
	}
}

// row returns nil if no cell has a value.
func (r *csvReader) row(cells []csvCell, run *csvDecoder) *message.Object {
	mark := r.rows.Mark()
	names := r.header
	if !r.rfc() || !r.NullValues {
		names = names[:min(len(names), len(cells))]
	}
	for i, name := range names {
		switch {
		case name == "":
		case i >= len(cells) || cells[i].null:
			if r.NullValues {
				r.rows.Add(name, message.Null)
			}
		case cells[i].text != "" && run != nil:
			r.rows.AddAt(name, cells[i].start-run.start)
		case cells[i].text != "" || r.EmptyStrings:
			r.rows.Add(name, r.value(cells[i].text))
		}
	}
	if r.rows.Mark() == mark {
		return nil
	}
	return r.rows.Object(mark)
}

func (r *csvReader) sendArray(msg *message.Object, rows []message.Value) {
	message.Set(msg, "payload", r.host.Realm().NewArray(rows))
	message.Set(msg, "columns", r.listed)
	r.host.Send(msg)
}

// gather holds rows until the last message of their sequence.
func (r *csvReader) gather(msg *message.Object, rows []message.Value, place csvPlace) error {
	if r.held = append(r.held, rows...); len(r.held) > maxCSVHeldRows || r.overflown {
		first := !r.overflown
		if r.held, r.overflown = nil, !place.last(); first || place.last() {
			return fmt.Errorf("the sequence has more than the limit of %d rows for one array; output a message per row", maxCSVHeldRows)
		}
	} else if place.index+1 == place.count {
		message.Delete(msg, "parts")
		r.sendArray(msg, r.held)
		r.held = nil
	}
	return nil
}

func (r *csvReader) sendEach(msg *message.Object, rows []message.Value, place csvPlace) {
	realm := r.host.Realm()
	if len(rows) == 0 && place.last() {
		end := realm.NewObject()
		message.Set(end, "complete", message.True)
		r.host.Send(end)
	}
	model := msg
	if len(rows) > 1 {
		model = realm.ShallowCopy(msg)
	}
	dropped := float64(r.Skip)
	if r.HeaderIn {
		dropped++
	}
	for i, row := range rows {
		out := realm.CloneMessage(model)
		message.Set(out, "columns", r.listed)
		message.Set(out, "payload", row)
		if !place.inSequence {
			message.Set(out, "parts", realm.NewRow(r.parts, []message.Value{message.Get(msg, "_msgid"), message.Int(i), message.Int(len(rows))}))
		} else if parts, ok := message.Get(out, "parts").(*message.Object); ok {
			message.Set(parts, "index", message.Number(place.index-dropped))
			message.Set(parts, "count", message.Number(place.count-dropped))
		}
		if place.last() {
			message.Set(out, "complete", message.True)
		}
		r.host.Send(out)
	}
}
