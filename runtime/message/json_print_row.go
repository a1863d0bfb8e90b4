package message

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// similarRow prints o if it is a row like the last one, and so has no toJSON.
func (p *jsonPrinter) similarRow(o *Object) bool {
	row, ok := AsRow(o)
	if !ok || row.columns != p.lastColumns || o.Prototype() != p.lastRow.Prototype() || len(p.open) >= MaxDepth || slices.Contains(p.open, o) {
		return false
	}
	p.row(o, row)
	return true
}

// labelsOf returns keys as they are printed, or nil for the first row, which may be the only one.
func (p *jsonPrinter) labelsOf(columns *Columns) []string {
	if p.lastRow == nil || columns.private {
		return nil
	}
	labels, known := p.labels[columns]
	if !known && len(p.labels) < maxShapes {
		for _, name := range columns.names {
			label := jsonPrinter{JSONFormat: p.JSONFormat}
			label.key(name)
			labels = append(labels, string(label.out))
		}
		if p.labels == nil {
			p.labels = map[*Columns][]string{}
		}
		p.labels[columns] = labels
	}
	return labels
}

func (p *jsonPrinter) row(o *Object, row *Row) {
	columns := row.columns
	labels := p.labelsOf(columns)
	if columns != p.lastColumns && !Has(o, "toJSON") {
		p.lastRow, p.lastColumns = o, columns
	}
	start := p.begin(o, '{')
	for i, key := range columns.names {
		before := len(p.out)
		if p.separate(start); labels != nil {
			p.out = append(p.out, labels[i]...)
		} else {
			p.key(key)
		}
		var v Value
		if row.columns != columns { // a toJSON method has changed the row
			v = Get(o, key)
		} else if text := row.canonicalJSON(i); text != "" {
			p.out = append(p.out, text...)
			continue
		} else {
			v = row.Cell(i)
		}
		if !p.member(before, key, v) {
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
