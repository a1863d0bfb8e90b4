package parser

import (
	"fmt"
	"strings"

	"duckflow/runtime/message"
)

// csvScanner cuts text into records. encoding/csv will not do: flows rely on
// how each of Node-RED's two parsers takes stray quotes, and on telling an
// empty cell from an empty string.
type csvScanner struct {
	text      string
	at        int
	separator string
	rfc       bool

	cells    []csvCell
	unquoted []byte
	unclosed bool // the text ended within quotes
	stray    bool // there was a quote where RFC 4180 allows none
}

type csvCell struct {
	text  string
	null  bool // nothing at all was written, not even quotes
	start int
}

func (s *csvScanner) more() bool { return s.at < len(s.text) }

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// endsCell reports whether a cell that is not within quotes ends at offset i.
func (s *csvScanner) endsCell(i int) bool {
	return i >= len(s.text) || isLineEnd(s.text[i]) || strings.HasPrefix(s.text[i:], s.separator)
}

// skipLine moves past the next LF, CRLF or CR.
func (s *csvScanner) skipLine() {
	for s.more() && !isLineEnd(s.text[s.at]) {
		s.at++
	}
	if strings.HasPrefix(s.text[s.at:], "\r\n") {
		s.at++
	}
	s.at = min(s.at+1, len(s.text))
}

// record returns the next line's cells, which last until the next call.
func (s *csvScanner) record() []csvCell {
	s.cells = s.cells[:0]
	for {
		start := s.at
		cell := s.cell()
		cell.start = start
		s.cells = append(s.cells, cell)
		if !strings.HasPrefix(s.text[s.at:], s.separator) {
			break
		}
		s.at += len(s.separator)
	}
	// Spaces alone are an empty line, not a cell that the RFC parser reads as 0.
	if first := &s.cells[0]; len(s.cells) == 1 && strings.Trim(s.text[first.start:s.at], " \t") == "" {
		first.text = ""
	}
	s.skipLine()
	switch last := len(s.cells) - 1; {
	case s.rfc && s.cells[last].text == "":
		return s.cells[:last]
	case last == 0:
		s.cells[0].null = false
	}
	return s.cells
}

// plain moves to the next quote or the end of the cell, and returns what it passed.
func (s *csvScanner) plain() string {
	text, start, first := s.text, s.at, s.separator[0]
	end := start
	for ; end < len(text); end++ {
		if c := text[end]; c == '"' || isLineEnd(c) || c == first && (len(s.separator) == 1 || s.endsCell(end)) {
			break
		}
	}
	s.at = end
	return text[start:end]
}

func (s *csvScanner) atQuote() bool { return s.more() && s.text[s.at] == '"' }

func (s *csvScanner) cell() csvCell {
	text := s.plain()
	if !s.atQuote() {
		return csvCell{text: text, null: text == ""}
	}
	if text == "" {
		if n := strings.IndexByte(s.text[s.at+1:], '"'); n >= 0 && s.endsCell(s.at+n+2) {
			s.at += n + 2
			return csvCell{text: s.text[s.at-n-1 : s.at-1]}
		}
	}
	s.unquoted = append(s.unquoted[:0], text...)
	for first := text == ""; s.atQuote(); first = false {
		if first || !s.rfc {
			s.quoted()
		} else {
			s.strayQuote()
		}
		s.unquoted = append(s.unquoted, s.plain()...)
	}
	return csvCell{text: string(s.unquoted)}
}

// quoted reads from an opening quote to the closing one.
func (s *csvScanner) quoted() {
	for s.atQuote() {
		inside, _, closed := strings.Cut(s.text[s.at+1:], `"`)
		s.unquoted = append(s.unquoted, inside...)
		s.at, s.unclosed = min(s.at+len(inside)+2, len(s.text)), !closed
		if s.atQuote() {
			s.unquoted = append(s.unquoted, '"')
		}
	}
	if s.rfc && !s.endsCell(s.at) {
		s.at-- // it closed nothing, so it is a stray
	}
}

// strayQuote keeps a quote that is in the middle of a cell.
func (s *csvScanner) strayQuote() {
	s.stray = true
	if s.at++; !s.endsCell(s.at) {
		if s.unquoted = append(s.unquoted, '"'); s.atQuote() {
			s.at++
		}
	}
}

// names reads the first line that is not empty as column names.
func (s *csvScanner) names() ([]string, error) {
	for s.more() && isLineEnd(s.text[s.at]) {
		s.at++
	}
	source := s
	if !s.rfc {
		start := s.at
		s.skipLine()
		source = &csvScanner{text: message.Trim(s.text[start:s.at]), separator: s.separator}
	}
	var names []string
	for _, cell := range source.record() {
		if !s.rfc {
			cell.text = message.Trim(strings.ReplaceAll(cell.text, `"`, ""))
		}
		names = append(names, cell.text)
	}
	switch {
	case s.unclosed:
		return nil, fmt.Errorf("%w: a quote is never closed", errCSVTemplate)
	case s.stray:
		return nil, fmt.Errorf("%w: a name has a quote in its middle; check that the separator is %q", errCSVTemplate, s.separator)
	case len(names) == 1 && names[0] == "":
		return nil, nil
	}
	return names, nil
}
