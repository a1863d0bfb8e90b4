package files

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// maxRecord bounds a row, so that a quote left open cannot fill the memory.
const maxRecord = 64 << 20

// dialect is how a CSV file marks its fields.
type dialect struct {
	delimiter, quote, escape byte
	// keepSpaces keeps those around a field that has no quotes.
	keepSpaces bool
}

type field struct {
	text   string
	quoted bool
}

// needsQuotes reports whether text could not stand without them.
func (d dialect) needsQuotes(text string) bool {
	return strings.ContainsAny(text, "\r\n") || strings.IndexByte(text, d.delimiter) >= 0 || strings.IndexByte(text, d.quote) >= 0
}

// appendRecord writes fields as a line that a scanner reads back.
func (d dialect) appendRecord(line []byte, fields []field) []byte {
	for i, f := range fields {
		if i > 0 {
			line = append(line, d.delimiter)
		}
		if d.quote == none || !f.quoted && strings.IndexByte(f.text, d.quote) < 0 {
			line = append(line, f.text...)
			continue
		}
		line = d.appendQuoted(line, f.text)
	}
	return append(line, '\n')
}

func (d dialect) appendQuoted(line []byte, text string) []byte {
	line = append(line, d.quote)
	for _, c := range []byte(text) {
		if c == d.quote || c == d.escape {
			line = append(line, d.escape)
		}
		line = append(line, c)
	}
	return append(line, d.quote)
}

// scanner reads records. Unlike encoding/csv it tells which fields had quotes,
// takes any line end, and notes what DuckDB would read otherwise.
type scanner struct {
	dialect
	source io.Reader // nil once it is used up
	text   string

	fields []field
	// line is where the record in fields starts; lines counts those read so far.
	line, lines int
	lineEnd     string
	longest     int
	untidy      bool
}

var errUnfinished = errors.New("a quote is never closed; if quotes are just text in this file, set quote to none")

// skip passes over n lines, whatever they hold.
func (s *scanner) skip(n int) error {
	kept := s.dialect
	defer func() { s.dialect = kept }()
	for s.delimiter, s.quote = none, none; s.lines < n; {
		if more, err := s.next(); !more {
			return err
		}
	}
	return nil
}

// next reads a record into fields, which the next call overwrites.
func (s *scanner) next() (bool, error) {
	for s.line = s.lines + 1; s.text != "" || s.source != nil; {
		untidy := s.untidy
		length, lineEnd, err := s.parse()
		// What comes next may finish the record, or a \r\n.
		if length == len(s.text) && s.source != nil {
			if s.untidy, err = untidy, s.fill(); err == nil {
				continue
			}
		}
		record := s.text[:length]
		if !utf8.ValidString(record) {
			err = errors.New("it is not UTF-8; set encoding to the file's own, such as windows-1252")
		}
		if err != nil {
			return false, fmt.Errorf("line %d: %w", s.line, err)
		}
		if s.lineEnd == "" {
			s.lineEnd = lineEnd
		}
		s.untidy = s.untidy || lineEnd != "" && lineEnd != s.lineEnd || lineEnd == "\r"
		s.lines += 1 + strings.Count(record[:length-len(lineEnd)], "\n")
		s.text, s.longest = s.text[length:], max(s.longest, length)
		return true, nil
	}
	return false, nil
}

func (s *scanner) fill() error {
	if len(s.text) > maxRecord {
		return fmt.Errorf("the row is longer than the limit of %d MiB; is a quote left open?", maxRecord>>20)
	}
	var block strings.Builder
	size := max(min(len(s.text), maxRecord/4), 1<<16)
	block.Grow(len(s.text) + size)
	block.WriteString(s.text)
	_, err := io.CopyN(&block, s.source, int64(size))
	if s.text = block.String(); errors.Is(err, io.EOF) {
		s.source, err = nil, nil
	}
	return err
}

// parse reads the record at the start of text, and returns how far it got.
func (s *scanner) parse() (at int, lineEnd string, err error) {
	text := s.text
	for s.fields = s.fields[:0]; ; at++ {
		start := at
		if at = s.pastSpaces(at); at < len(text) && text[at] == s.quote {
			var inside string
			s.untidy = s.untidy || at > start
			if inside, start, err = s.quoted(at + 1); err != nil {
				return start, "", err
			}
			at = s.pastSpaces(start)
			s.fields, s.untidy = append(s.fields, field{inside, true}), s.untidy || at > start
		} else {
			for at < len(text) && text[at] != s.delimiter && text[at] != '\n' && text[at] != '\r' {
				at++
			}
			bare := text[start:at]
			if !s.keepSpaces && bare != "" && (bare[0] == ' ' || bare[len(bare)-1] == ' ') {
				bare, s.untidy = strings.Trim(bare, " "), true
			}
			s.fields = append(s.fields, field{text: bare})
		}
		switch {
		case at == len(text):
			return at, "", nil
		case text[at] == s.delimiter:
		case strings.HasPrefix(text[at:], "\r\n"):
			return at + 2, "\r\n", nil
		case text[at] == '\n' || text[at] == '\r':
			return at + 1, text[at : at+1], nil
		default:
			return at, "", errors.New(`text follows a closing quote; set escape if the file writes \" inside quotes, or quote to none if its quotes are just text`)
		}
	}
}

func (s *scanner) pastSpaces(at int) int {
	for at < len(s.text) && s.text[at] == ' ' && s.delimiter != ' ' {
		at++
	}
	return at
}

// quoted reads on from an opening quote, to just past the closing one.
func (s *scanner) quoted(start int) (inside string, end int, err error) {
	var unescaped []byte
	for at, text := start, s.text; at < len(text); at++ {
		switch c := text[at]; {
		case c == s.escape && at+1 < len(text) && (text[at+1] == s.quote || text[at+1] == s.escape):
			unescaped = append(append(unescaped, text[start:at]...), text[at+1])
			at++
			start = at + 1
		case c == s.quote && unescaped == nil:
			return text[start:at], at + 1, nil
		case c == s.quote:
			return string(append(unescaped, text[start:at]...)), at + 1, nil
		case c == s.escape:
			s.untidy = true
		}
	}
	return "", len(s.text), errUnfinished
}
