package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Name is a table's name after any catalog and schema.
type Name []string

// ParseName reads a name as typed into a dialog. Dots separate its parts
// unless they stand in double quotes; anything else is part of the name.
func ParseName(text string) (Name, error) { return ParseParts(text, 3) }

// ParseParts is [ParseName] for a name of at most so many parts.
func ParseParts(text string, most int) (Name, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("no table name is given")
	}
	var name Name
	for rest, more := text, true; more; {
		var part string
		if l := Lex(rest); l.Kind == QuotedName {
			part = l.Unquoted()
			if rest, more = strings.CutPrefix(strings.TrimSpace(rest[l.End():]), "."); !more && rest != "" {
				part = ""
			}
		} else {
			part, rest, more = strings.Cut(rest, ".")
			part = strings.TrimSpace(part)
		}
		if name = append(name, part); part == "" || len(name) > most {
			return nil, fmt.Errorf("%q is not a table name: write table, schema.table or catalog.schema.table, with double quotes around a part that holds a dot", text)
		}
	}
	return name, nil
}

// String returns the name quoted for SQL.
func (n Name) String() string { return strings.Join(quoteEach(n), ".") }

// NewTable returns what follows CREATE to make the table, which is temporary if its catalog is temp.
func (n Name) NewTable() string {
	if len(n) > 1 && Fold(n[0]) == "temp" {
		return "TEMP TABLE " + n[len(n)-1:].String()
	}
	return "TABLE " + n.String()
}

// QuoteName quotes one identifier.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteNames quotes identifiers and joins them with commas.
func QuoteNames(names []string) string { return strings.Join(quoteEach(names), ", ") }

func quoteEach(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = QuoteName(name)
	}
	return quoted
}

// Fold returns name as DuckDB compares identifiers: ASCII letters lose their case.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// IndexName returns the position of an identifier in names, or -1.
func IndexName(names []string, name string) int {
	name = Fold(name)
	return slices.IndexFunc(names, func(other string) bool { return len(other) == len(name) && Fold(other) == name })
}

// Name moves past a dotted name and returns it, or nil if none comes next.
func (l *Lexer) Name() Name { return l.names(".") }

// NameList moves past (a, b, …) and returns the names, or nil if that does not come next.
func (l *Lexer) NameList() []string {
	before := l.Token
	if l.Take("(") {
		if names := l.names(","); names != nil && l.Take(")") {
			return names
		}
	}
	l.Token = before
	return nil
}

func (l *Lexer) names(separator string) (names []string) {
	for l.IsName() {
		names = append(names, l.Unquoted())
		if l.Next(); !l.Take(separator) {
			return names
		}
	}
	return nil
}
