package sqltext

import (
	"slices"
	"strings"
)

// Split returns the statements of a script, without the semicolons and
// comments between them.
func Split(script string) (statements []string) {
	for first, rest := Cut(script); first != ""; first, rest = Cut(rest) {
		statements = append(statements, first)
	}
	return statements
}

// Cut returns the first statement of a script, or "" if it has none, and the rest.
func Cut(script string) (first, rest string) {
	l := Lex(script)
	for l.Take(";") {
	}
	start, end := l.Start, l.Start
	for ; l.Kind != End && !l.Is(";"); l.Next() {
		end = l.End()
	}
	return script[start:end], script[l.End():]
}

// Verb is what a statement does, as far as a session must know.
type Verb uint8

// The verbs.
const (
	Other Verb = iota // may change the catalog or the settings
	Query             // can stand as a subquery
	Write             // changes or copies rows, and nothing else
	Begin
	Commit
	Rollback
	Checkpoint
)

// VerbOf classifies one statement.
func VerbOf(statement string) Verb {
	l := Lex(statement)
	switch {
	case l.IsAny("SELECT", "FROM", "VALUES", "TABLE", "(", "PIVOT", "UNPIVOT", "DESCRIBE", "SHOW", "SUMMARIZE"):
		return Query
	case l.IsAny("INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE"):
		return Write
	case l.Is("COPY") && !l.Take("COPY", "FROM", "DATABASE"):
		return Write
	case l.IsAny("BEGIN", "START"):
		return Begin
	case l.IsAny("COMMIT", "END"):
		return Commit
	case l.IsAny("ROLLBACK", "ABORT"):
		return Rollback
	case l.IsAny("CHECKPOINT", "FORCE"):
		return Checkpoint
	case l.Is("WITH"):
		for depth := 0; l.Kind != End; l.Next() {
			if depth += l.Nesting(); depth == 0 && l.IsAny("SELECT", "FROM") {
				break
			} else if depth == 0 && l.IsAny("INSERT", "UPDATE", "DELETE", "MERGE") {
				return Write
			}
		}
		return Query
	}
	return Other
}

// IsShortInsert reports whether script is one INSERT that reads no table.
func IsShortInsert(script string) bool {
	first, rest := Cut(script)
	second, _ := Cut(rest)
	return second == "" && Lex(first).Is("INSERT") && !Mentions(first, "SELECT", "FROM", "TABLE")
}

// Mentions reports whether sql holds one of the given words outside its strings.
func Mentions(sql string, words ...string) bool {
	if !slices.ContainsFunc(words, func(word string) bool { return spells(sql, word) }) {
		return false
	}
	for l := Lex(sql); l.Kind != End; l.Next() {
		if l.IsAny(words...) {
			return true
		}
	}
	return false
}

// spells looks for an ASCII word in any case, many times faster than lexing would.
func spells(sql, word string) bool {
	for _, first := range [...]byte{word[0], word[0] ^ 0x20} {
		for rest := sql; ; rest = rest[1:] {
			at := strings.IndexByte(rest, first)
			if at < 0 || len(rest)-at < len(word) {
				break
			}
			if rest = rest[at:]; strings.EqualFold(rest[:len(word)], word) {
				return true
			}
		}
	}
	return false
}

// Calls reports whether sql calls one of the given functions.
func Calls(sql string, functions ...string) bool {
	for l := Lex(sql); l.Kind != End; {
		named := l.IsAny(functions...)
		if l.Next(); named && l.Is("(") {
			return true
		}
	}
	return false
}

// Items returns the comma-separated parts of the first bracket in sql.
func Items(sql string) (items []string) {
	start, depth := 0, 0
	for l := Lex(sql); l.Kind != End; l.Next() {
		depth += l.Nesting()
		switch {
		case depth == 1 && l.Nesting() == 1:
			start = l.End()
		case depth == 1 && l.Is(","):
			items, start = append(items, sql[start:l.Start]), l.End()
		case depth == 0 && l.Nesting() == -1:
			return append(items, sql[start:l.Start])
		}
	}
	return items
}

// QueryWithin returns a query itself, the one that feeds an INSERT, a CREATE or a COPY, or "".
func QueryWithin(statement string) string {
	if VerbOf(statement) == Query {
		return statement
	}
	l := Lex(statement)
	copies := l.Take("COPY", "(")
	if !copies && !l.IsAny("INSERT", "CREATE") {
		return ""
	}
	start, end := -1, len(statement)
	for depth := 0; l.Kind != End; l.Next() {
		ahead := l
		if depth == 0 && start < 0 && l.IsAny("SELECT", "FROM", "WITH") {
			start = l.Start
		} else if depth == 0 && start < 0 && ahead.Take("AS", "(") {
			start = l.End()
		}
		if depth += l.Nesting(); depth < 0 || depth == 0 && (ahead.Take("ON", "CONFLICT") || l.Is("RETURNING")) {
			end = l.Start
			break
		}
	}
	if start < 0 || VerbOf(statement[start:end]) != Query {
		return ""
	}
	return statement[start:end]
}
