// Package lineage finds the tables and files that SQL reads and writes. It
// goes by the text alone, so the tables need not exist, and the SQL may be a
// fragment out of a program.
package lineage

import (
	"slices"
	"strings"

	"duckflow/data/sqltext"
)

// Place is a table or a file.
type Place struct {
	Table string `json:"table,omitempty"`
	File  string `json:"file,omitempty"`
}

// Touched lists each place once, in order of appearance.
type Touched struct {
	Reads  []Place `json:"reads,omitempty"`
	Writes []Place `json:"writes,omitempty"`
}

// Of returns what a script touches; nothing, for text that is not SQL.
func Of(script string) Touched {
	s := scanner{seen: map[use]bool{}}
	for _, statement := range sqltext.Split(script) {
		s.Lexer, s.common = sqltext.Lex(statement), map[string]bool{}
		if sqltext.VerbOf(statement) != sqltext.Other || s.IsAny("CREATE", "ALTER", "REPLACE") {
			s.scan()
		}
	}
	return s.Touched
}

type use struct {
	Place
	list *[]Place
}

type scanner struct {
	sqltext.Lexer
	Touched
	seen   map[use]bool
	common map[string]bool // the names that WITH has defined
}

func (s *scanner) add(list *[]Place, place Place) {
	if !s.seen[use{place, list}] {
		s.seen[use{place, list}] = true
		*list = append(*list, place)
	}
}

// level is what is known within one pair of brackets.
type level struct {
	inFrom   bool // a comma comes before another table
	function bool // FROM is part of a call, as in extract(year FROM t)
}

func (s *scanner) scan() {
	levels := []level{{}}
	var previous sqltext.Token
	deletes := s.IsAny("DELETE", "MERGE") // Only these name tables after USING.
	expectsTable := s.target()
	for s.Kind != sqltext.End {
		here, token := &levels[len(levels)-1], s.Token
		wanted := expectsTable
		expectsTable = false
		switch {
		case s.Nesting() > 0:
			levels = append(levels, level{inFrom: wanted, function: previous.IsAny("EXTRACT", "SUBSTRING", "TRIM", "OVERLAY")})
			expectsTable = wanted
		case s.Nesting() < 0:
			levels = levels[:max(len(levels)-1, 1)]
		case s.Is("FROM"):
			here.inFrom, expectsTable = !here.function, !here.function
		case s.Take("IS", "DISTINCT", "FROM") || s.Take("IS", "NOT", "DISTINCT", "FROM"):
		case s.IsAny("JOIN", "PIVOT", "UNPIVOT", "DESCRIBE", "SUMMARIZE"), s.Is(",") && here.inFrom, s.Is("LATERAL") && wanted:
			expectsTable = true
		case s.Is("USING") && len(levels) == 1:
			ahead := s.Lexer
			expectsTable = deletes && !ahead.Take("USING", "(")
		case s.IsAny("SELECT", "WITH", "VALUES", "WHERE", "GROUP", "ORDER", "HAVING", "QUALIFY", "WINDOW", "LIMIT", "SET", "RETURNING", "WHEN", "CONFLICT"):
			here.inFrom = false
		case wanted:
			s.source()
		case previous.Is(")") && len(levels) == 1 && s.Take("TO"):
			s.file(&s.Writes)
		case previous.IsAny("WITH", "RECURSIVE", ",") && s.definesCommon():
			s.common[sqltext.Fold(s.Unquoted())] = true
		case previous.Is(")") && len(levels) == 1 && s.IsAny("INSERT", "UPDATE", "DELETE", "MERGE"): // after WITH
			expectsTable = s.target()
		}
		if previous = token; s.Start == token.Start {
			s.Next()
		}
	}
}

// target moves past the start of a statement that writes, and reports whether a table to read comes next.
func (s *scanner) target() (expectsTable bool) {
	switch {
	case s.Take("CREATE"):
		s.Take("OR", "REPLACE")
		_ = s.Take("TEMP") || s.Take("TEMPORARY")
		if s.Take("TABLE") || s.Take("VIEW") {
			s.Take("IF", "NOT", "EXISTS")
			s.table(&s.Writes)
		}
	case s.Take("INSERT") || s.Take("REPLACE", "INTO") || s.Take("MERGE"):
		_ = s.Take("OR", "REPLACE") || s.Take("OR", "IGNORE")
		s.Take("INTO")
		s.table(&s.Writes)
	case s.Take("UPDATE") || s.Take("DELETE", "FROM") || s.Take("TRUNCATE", "TABLE") || s.Take("TRUNCATE") || s.Take("ALTER", "TABLE"):
		s.Take("IF", "EXISTS")
		s.table(&s.Writes)
	case s.Take("COPY"):
		s.copyTable()
	}
	return s.Take("TABLE")
}

// copyTable reads the rest of COPY table TO file, or of COPY table FROM file.
func (s *scanner) copyTable() {
	name := s.Name()
	if s.NameList(); name == nil {
		return
	}
	tables, files := &s.Reads, &s.Writes
	if s.Is("FROM") {
		tables, files = files, tables
	}
	s.Next()
	s.add(tables, tablePlace(name))
	s.file(files)
}

func (s *scanner) table(list *[]Place) {
	if name := s.Name(); name != nil {
		s.add(list, tablePlace(name))
	}
}

func tablePlace(name sqltext.Name) Place {
	if slices.ContainsFunc(name, func(part string) bool { return strings.Contains(part, ".") }) {
		return Place{Table: name.String()}
	}
	return Place{Table: strings.Join(name, ".")}
}

func (s *scanner) file(list *[]Place) {
	if s.Kind == sqltext.String && s.Unquoted() != "" {
		s.add(list, Place{File: s.Unquoted()})
	}
}

// source reads what follows FROM or JOIN: a table, a file, or a call.
func (s *scanner) source() {
	s.file(&s.Reads)
	switch name := s.Name(); {
	case name == nil:
	case s.Is("("):
		if function := sqltext.Fold(name[len(name)-1]); strings.HasPrefix(function, "read_") || strings.HasSuffix(function, "_scan") {
			s.fileArguments()
		}
	case len(name) > 1 || !s.common[sqltext.Fold(name[0])]:
		s.add(&s.Reads, tablePlace(name))
	}
}

// fileArguments looks ahead at a call's first argument: a file, or a list of them.
func (s *scanner) fileArguments() {
	call := s.Lexer
	s.Next()
	several := s.Take("[")
	for s.file(&s.Reads); several && s.Kind == sqltext.String; s.file(&s.Reads) {
		s.Next()
		s.Take(",")
	}
	s.Lexer = call
}

// definesCommon reports whether name (columns) AS ( comes next.
func (s *scanner) definesCommon() bool {
	ahead := s.Lexer
	ahead.Next()
	ahead.NameList()
	return s.IsName() && ahead.Take("AS") && ahead.IsAny("(", "MATERIALIZED", "NOT")
}
