package message

import (
	"slices"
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

// bareRow prints o if it is a row like the last one, and so has no toJSON.
func (p *jsonPrinter) bareRow(o *Object) bool {
	row, ok := AsRow(o)
	if !ok || row.columns != p.bareColumns || o.Prototype() != p.bareProto || len(p.open) >= MaxDepth || slices.Contains(p.open, o) {
		return false
	}
	p.row(o, row)
	return true
}

func (p *jsonPrinter) row(o *Object, row *Row) {
	columns := row.columns
	start, labels := p.begin(o, '{'), columns.jsonLabels()
	for i := 0; i < len(labels); i++ {
		if p.Indent == "" && row.columns == columns {
			if p.out, i = row.appendScalars(p.out, start, i); i == len(labels) {
				break
			}
		}
		if !p.property(start, columns.names[i], row.listed(columns, i)) {
			return
		}
	}
	if p.end(start, '}'); p.tooLong(len(p.out)) {
		p.err = ErrTooLong
	}
}

// appendScalars writes the properties from number i on, up to one that is not a
// short scalar, whose number it returns. The object's first is at offset start.
func (r *Row) appendScalars(b []byte, start, i int) (_ []byte, next int) {
	for from, labels := len(b), r.columns.labels; i < len(labels) && len(b)-from < longText; i++ {
		before, label, done := len(b), labels[i], true
		if before == start {
			label = label[1:]
		}
		b = append(b, label...)
		if v := r.Stored(i); v != nil {
			b, done = appendScalar(b, v)
		} else if text := r.canonicalJSON(i); text != "" {
			b = append(b, text...)
		} else {
			b, done = appendScalar(b, r.Cell(i))
		}
		if !done {
			return b[:before], i
		}
	}
	return b, i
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
