package druid

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// translator turns Druid's SQL into DuckDB's, opening the inputs that it names.
type translator struct {
	ctx     context.Context
	session *database.Session
	params  *sqltext.Params
	opened  []*rows
	depth   int
}

func (t *translator) release() {
	for _, r := range t.opened {
		r.release()
	}
}

// named gives every parameter a name, so that a translation may repeat it or leave it out.
func named(sql string, params *sqltext.Params) (string, *sqltext.Params, error) {
	if params == nil {
		return sql, nil, nil
	}
	count := 0
	sql, values, err := params.InOrder(sql, func() string {
		count++
		return fmt.Sprintf("$p%d ", count)
	})
	renamed := &sqltext.Params{Values: values, Names: []string{}}
	for i := range values {
		renamed.Names = append(renamed.Names, fmt.Sprintf("p%d", i+1))
	}
	return sql, renamed, err
}

func (t *translator) translate(sql string) (string, error) {
	defer func() { t.depth-- }()
	if t.depth++; t.depth > maxDepth {
		return "", errors.New("the statement is nested too deeply")
	}
	var out strings.Builder
	done := 0
	for l := sqltext.Lex(sql); l.Kind != sqltext.End; {
		start := l.Start
		replacement, err := t.replace(&l, sql)
		if err != nil {
			return "", err
		}
		if replacement == "" {
			l.Next()
			continue
		}
		out.WriteString(sql[done:start] + replacement + " ")
		if done = l.Start; out.Len() > len(sql)+16*maxSQL {
			return "", errors.New("the statement is nested too deeply")
		}
	}
	return out.String() + sql[done:], nil
}

// replace moves past what comes next and returns its translation, or returns "" if it needs none.
func (t *translator) replace(l *sqltext.Lexer, sql string) (string, error) {
	name, after := strings.ToUpper(l.Text), *l
	switch after.Next(); {
	case l.Is("/") && !after.Is("/") && !strings.HasSuffix(sql[:l.Start], "/"):
		l.Next()
		return "//", nil // Whole numbers divide to a whole number.
	case l.Take("TABLE", "(", "EXTERN"):
		return t.extern(l, sql)
	case l.Kind != sqltext.Word || !after.Is("(") || sqlFunctions[name] == nil:
		return "", nil
	}
	*l = after
	args, err := arguments(l, sql)
	if err != nil {
		return "", err
	}
	written, err := t.call(name, args)
	if err != nil && t.depth == 1 {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return written, err
}

// arguments moves past a bracket, and returns its parts.
func arguments(l *sqltext.Lexer, sql string) ([]string, error) {
	start := l.Start
	for depth := 0; l.Kind != sqltext.End && l.Kind != sqltext.Unclosed && (depth > 0 || l.Is("(")); {
		depth += l.Nesting()
		if l.Next(); depth == 0 {
			return sqltext.Items(sql[start:l.Start]), nil
		}
	}
	return nil, errors.New("a bracket or a quote is not closed")
}

// constant reads a string, a number, NULL or a parameter.
func (t *translator) constant(arg string) *string {
	l := sqltext.Lex(arg)
	text := ""
	if l.Take("-") {
		text = "-"
	}
	_ = l.Take("TIMESTAMP")
	switch {
	case l.Kind == sqltext.String || l.Kind == sqltext.Number:
		text += l.Unquoted()
	case l.Kind == sqltext.Placeholder && t.params != nil:
		v, found := t.params.Find(l.Text[1:])
		if text += v.String(); !found {
			return nil
		}
	case !l.Is("NULL"):
		return nil
	}
	if l.Next(); l.Kind != sqltext.End {
		return nil
	}
	return &text
}
