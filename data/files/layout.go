package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// headRecords is how many records tell a file's layout.
const headRecords = 200

// layout is where a CSV file has its table. DuckDB's own guess is not used:
// it passes over leading rows of another width without a word.
type layout struct {
	dialect
	// skip counts the lines above the header.
	skip, headerRows int
	// first is the table's first record, and names its columns.
	first []field
	names []string
	// quotesAll is true if every field has quotes, so that they mean nothing.
	quotesAll bool
}

// record is a row of a file's head that is not empty.
type record struct {
	fields     []field
	line       int
	afterBlank bool
}

func (r record) text(column int) string {
	if column >= len(r.fields) {
		return ""
	}
	return r.fields[column].text
}

// span is the number of fields up to the last that is not empty.
func (r record) span() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1].text == "" {
		n--
	}
	return n
}

func (r record) count(is func(text string) bool) (n int) {
	for _, f := range r.fields {
		if is(f.text) {
			n++
		}
	}
	return n
}

func filled(text string) bool { return text != "" }

// head is the start of a file.
type head struct {
	text  string
	whole bool
}

func readHead(text io.Reader) (head, error) {
	var start strings.Builder
	for size := int64(1 << 15); ; size *= 2 {
		_, err := io.CopyN(&start, text, size)
		if errors.Is(err, io.EOF) {
			return head{start.String(), true}, nil
		}
		lines := max(strings.Count(start.String(), "\n"), strings.Count(start.String(), "\r"))
		if err != nil || lines > headRecords || lines > 10 && size > 1<<20 || start.Len() > maxRecord {
			return head{text: start.String()}, err
		}
	}
}

// records returns those before any error, which a reading of the whole file reports.
func (h head) records(d dialect, skip int) (records []record) {
	s := scanner{dialect: d, text: strings.ToValidUTF8(h.text, "?")}
	_ = s.skip(skip)
	for afterBlank := false; len(records) < headRecords; {
		if more, _ := s.next(); !more || s.text == "" && !h.whole {
			break
		}
		r := record{slices.Clone(s.fields), s.line, afterBlank}
		if afterBlank = r.span() == 0; !afterBlank {
			records = append(records, r)
		}
	}
	return records
}

var (
	errEmpty = errors.New("it is empty")
	// separatorLine tells Excel the delimiter.
	separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -~])"?[\r\n]`)
)

func findLayout(h head, o ReadOptions) (layout, error) {
	firstLine, _, _ := strings.Cut(h.text, "\n")
	if strings.Contains(firstLine, "\x00") {
		return layout{}, errors.New("it is not UTF-8 text: if it is a workbook, save it as CSV; if it is UTF-16, set encoding to utf-16le or utf-16be")
	}
	l := layout{skip: max(o.SkipRows.value(), 0)}
	l.quote, l.keepSpaces = character(o.Quote, '"'), o.RawText
	l.escape, l.delimiter = character(o.Escape, l.quote), character(o.Delimiter, 0)
	if match := separatorLine.FindStringSubmatch(h.text); match != nil {
		l.skip, l.delimiter = max(l.skip, 1), cmp.Or(l.delimiter, match[1][0])
	}
	guessed := l.delimiter == 0
	if guessed {
		l.delimiter = h.delimiter(l.dialect, l.skip)
	}
	records := h.records(l.dialect, l.skip)
	if len(records) == 0 {
		s := scanner{dialect: l.dialect, text: h.text}
		err := s.skip(l.skip)
		for more := true; more && err == nil; {
			more, err = s.next()
		}
		return l, cmp.Or(err, errEmpty)
	}
	if titles := countTitles(records); titles > 0 && o.SkipRows.value() < 0 {
		table := records[titles:]
		single := guessed && !table[0].afterBlank && len(records[titles-1].fields) == 1
		switch {
		case single && titles == 1 && l.delimiter == ',' && isDecimalColumn(table):
			l.delimiter = none
			records = h.records(l.dialect, l.skip)
		case single && mayBeOneColumn(records[:titles], table):
			return l, fmt.Errorf("line %d is either a title or the header of a single column whose values hold %q; set skipRows to %d, or delimiter to none",
				records[0].line, l.delimiter, table[0].line-1)
		case o.HeaderRows.value() < 0 && !hasHeader(table):
			return l, fmt.Errorf("line %d has fewer fields than the rows below it, which have no header; set skipRows to the number of lines above the table", records[0].line)
		default:
			records = table
		}
	}
	l.skip = records[0].line - 1
	return l, l.readHeader(records, o)
}

// delimiter picks the one under which most rows are as wide as the row before.
func (h head) delimiter(d dialect, skip int) byte {
	best, bestScore := byte(none), 0
	// A comma loses a tie, since it also stands in numbers and prose.
	for _, d.delimiter = range []byte("\t;,|") {
		records := h.records(d, skip)
		first := slices.IndexFunc(records, func(r record) bool { return len(r.fields) > 1 })
		if first < 0 {
			continue
		}
		score, split := 0, 0
		for i, r := range records[first:] {
			if len(r.fields) > 1 {
				if split++; i > 0 && len(r.fields) == len(records[first+i-1].fields) {
					score += 2
				}
			}
		}
		if first > 0 && split*3 < (len(records)-first)*2 {
			continue // It only stands in some values of a single column.
		}
		if first == 0 {
			score++
		}
		if score > bestScore {
			best, bestScore = d.delimiter, score
		}
	}
	return best
}

// countTitles counts the records above the header: a lone cell, a # comment,
// or a label and its value.
func countTitles(records []record) (n int) {
	spans := make([]int, len(records))
	for i, r := range records {
		spans[i] = r.span()
	}
	slices.Sort(spans)
	span, width := spans[len(spans)*3/4], len(records[len(records)/2].fields)
	for ; n < len(records)-1 && span > 1; n++ {
		r := records[n]
		rest := records[n+1:]
		// The block that r is in ends at an empty line, with a header below.
		gap := slices.IndexFunc(rest, func(r record) bool { return r.afterBlank || r.span() > 2 })
		setApart := gap >= 0 && rest[gap].afterBlank && rest[gap].count(isValue) == 0
		switch cells := r.count(filled); {
		case cells == 1 && (len(r.fields) == 1 || r.span() == 1 && span > 2 || rest[0].afterBlank):
		case strings.HasPrefix(r.text(0), "#") && len(r.fields) != width:
		case r.span() == 2 && span > 2 && (setApart || strings.HasSuffix(r.text(0), ":") || n > 0 && isValue(r.text(1))):
		default:
			return n
		}
	}
	return n
}

// isDecimalColumn reports whether records are numbers that were split at a decimal comma.
func isDecimalColumn(records []record) bool {
	return !slices.ContainsFunc(records, func(r record) bool {
		whole := r.text(0)
		if len(r.fields) > 1 {
			whole += "," + r.text(1)
		}
		_, ok := parseNumber(whole, ',')
		return !ok || len(r.fields) > 2
	})
}

// mayBeOneColumn reports whether the lines taken for titles could as well start a list of texts.
func mayBeOneColumn(titles, table []record) bool {
	return !slices.ContainsFunc(table, func(r record) bool { return r.count(isValue) > 0 }) &&
		!slices.ContainsFunc(titles, func(r record) bool { return r.afterBlank || strings.HasPrefix(r.text(0), "#") })
}
