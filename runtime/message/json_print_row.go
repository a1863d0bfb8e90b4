package message

import (
	"strings"
	"unicode/utf8"
)

// jsonLabels returns the keys as they are printed, each after a comma.
func (c *Columns) jsonLabels() []string {
	if c.labels == nil {
		c.labels = make([]string, len(c.names))
		for i, name := range c.names {
			c.labels[i] = string(append(AppendQuoted([]byte{','}, name), ':'))
		}
	}
	return c.labels
}

func (p *jsonPrinter) row(o *Object, row *Row) {
	columns := row.columns
	start := p.begin(o, '{')
	for i, label := range columns.jsonLabels() {
		before := len(p.out)
		switch {
		case p.Indent != "":
			p.separate(start)
			p.key(columns.names[i])
		case before == start:
			p.out = append(p.out, label[1:]...)
		default:
			p.out = append(p.out, label...)
		}
		if row.table != nil && row.columns == columns {
			if text := row.canonicalJSON(i); text != "" {
				p.out = append(p.out, text...)
				continue
			}
		}
		if !p.member(before, columns.names[i], row.listed(columns, i)) {
			return
		}
	}
	p.end(start, '}')
}

// canonicalJSON returns the text that cell i was parsed from, if that is how
// it would be printed, or else "".
func (r *Row) canonicalJSON(i int) string {
	decoder, place := r.Undecoded(i)
	document, parsed := decoder.(*jsonDecoder)
	if !parsed {
		return ""
	}
	text := document.text[place:]
	if text[0] == '"' {
		if end := plainEnd(text, 1); text[end] == '"' && utf8.ValidString(text[:end]) {
			return text[:end+1]
		}
		return ""
	}
	end, fraction := 1, false
	for ; isDigit(text[end]) || text[end] == '.'; end++ {
		fraction = fraction || text[end] == '.'
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if text[0] == word[0] {
			return word
		}
	}
	if text[end]|0x20 == 'e' || end > maxExactDigits || fraction && text[end-1] == '0' ||
		strings.HasPrefix(text, "-0") || strings.HasPrefix(text, "0.000000") {
		return ""
	}
	return text[:end]
}
