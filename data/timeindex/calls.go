package timeindex

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex/scope"
	"duckflow/data/value"
)

// call is a use of one of the extension's functions.
type call struct {
	scope.Span
	function  string
	arguments []string
	// selected is true if the call is a whole item of a select list, with no alias.
	selected bool
}

func callsIn(sql string) (calls []call) {
	var previous sqltext.Token
	var selecting []bool // for each open bracket, whether it is in a select list
	inList := false
	for l := sqltext.Lex(sql); l.Kind != sqltext.End; {
		token := l.Token
		l.Next()
		switch {
		case token.IsAny(functions...) && l.Is("(") && mayCall(previous, token, inList):
			c := call{function: sqltext.Fold(token.Text), arguments: sqltext.Items(sql[l.Start:])}
			for depth := 0; l.Kind != sqltext.End && c.End == 0; l.Next() {
				if depth += l.Nesting(); depth == 0 {
					c.Span = scope.Span{Start: token.Start, End: l.End()}
				}
			}
			c.selected = inList && previous.IsAny("SELECT", ",") && (l.Kind == sqltext.End || l.IsAny(",", "FROM", ")"))
			if c.End > 0 {
				calls = append(calls, c)
			}
		case token.Nesting() > 0:
			selecting, inList = append(selecting, inList), false
		case token.Nesting() < 0 && len(selecting) > 0:
			selecting, inList = selecting[:len(selecting)-1], selecting[len(selecting)-1]
		case token.IsAny("SELECT", "FROM", "WHERE", "GROUP", "ORDER"):
			inList = token.Is("SELECT")
		}
		previous = token
	}
	return calls
}

// mayCall tells a call from, say, CREATE TABLE gigapi (…).
func mayCall(previous, name sqltext.Token, inList bool) bool {
	if name.Is(dryRunFunction) {
		return !previous.Is(".")
	}
	return !inList && previous.IsAny("FROM", "JOIN", ",", "(", "USING", "CALL", "PIVOT", "UNPIVOT")
}

// edit replaces a span of a statement.
type edit struct {
	scope.Span
	text string
}

func edited(sql string, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		out.WriteString(sql[done:e.Start])
		out.WriteString(e.text)
		done = e.End
	}
	return out.String() + sql[done:]
}

// numbered writes each ? as $n, so that a piece of the statement means the same by itself.
func numbered(sql string) string {
	highest := 0
	return withPlaceholders(sql, func(name string) string {
		if name == "" {
			name = strconv.Itoa(highest + 1)
		}
		if n, err := strconv.Atoi(name); err == nil {
			highest = max(highest, n)
		}
		return name
	})
}

func withPlaceholders(sql string, rename func(string) string) string {
	var edits []edit
	for l := sqltext.Lex(sql); l.Kind != sqltext.End; l.Next() {
		if l.Kind == sqltext.Placeholder {
			edits = append(edits, edit{scope.Span{Start: l.Start, End: l.End()}, "$" + rename(l.Text[1:])})
		}
	}
	return edited(sql, edits)
}

// byName turns positional parameters into named ones, of which a statement may use only some.
func byName(sql string, params *sqltext.Params) (string, *sqltext.Params) {
	if params == nil || params.Names != nil {
		return sql, params
	}
	named := &sqltext.Params{Values: params.Values, Names: []string{}}
	for i := range params.Values {
		named.Names = append(named.Names, "p"+strconv.Itoa(i+1))
	}
	return withPlaceholders(numbered(sql), func(name string) string { return "p" + name }), named
}

// constants evaluates expressions that name no column, as text.
func constants(ctx context.Context, statement *database.Statement, params *sqltext.Params, expressions []string) (texts []string, err error) {
	for _, expression := range expressions {
		l := sqltext.Lex(expression)
		first := l.Token
		if l.Next(); first.Kind == sqltext.String && l.Kind == sqltext.End {
			texts = append(texts, first.Unquoted())
			continue
		}
		sql, named := byName("SELECT ("+expression+"\n)::VARCHAR", params)
		result, err := statement.Query(ctx, sql, named)
		if err != nil {
			return nil, err
		}
		if result.First().Kind == value.Null {
			return nil, fmt.Errorf("%s is NULL", strings.TrimSpace(expression))
		}
		texts = append(texts, result.First().Text)
	}
	return texts, nil
}

// expansion is a statement without the extension's syntax.
type expansion struct {
	sql    string
	params *sqltext.Params
	// indexed are the parts of sql in which a name may mean an indexed table.
	indexed []scope.Span
}

func (j *job) expand(ctx context.Context, statement *database.Statement) (*expansion, error) {
	sql := numbered(statement.SQL)
	l := sqltext.Lex(sql)
	prefixed := l.Take("GIGAPI")
	if sql = sql[l.Start:]; sql == "" {
		return nil, fmt.Errorf("GIGAPI must be followed by a query")
	}
	if l := sqltext.Lex(sql); l.Is("CALL") && callsIn(sql) != nil {
		sql = "FROM" + sql[l.End():]
	}
	e, done, unbound := &expansion{params: statement.Params}, 0, false
	for _, c := range callsIn(sql) {
		text, err := j.evaluate(ctx, statement, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.function, err)
		}
		e.sql += sql[done:c.Start]
		if c.function == queryFunction {
			e.indexed = append(e.indexed, scope.Span{Start: len(e.sql), End: len(e.sql) + len(text)})
		}
		if c.function == dryRunFunction && c.selected {
			text += " AS " + sqltext.QuoteName(sql[c.Start:c.End])
		}
		e.sql, done, unbound = e.sql+text, c.End, unbound || sqltext.HasPlaceholder(sql[c.Start:c.End])
	}
	if e.sql += sql[done:]; prefixed {
		e.indexed = []scope.Span{{End: len(e.sql)}}
	}
	if unbound { // Renaming makes the text longer, so the spans move.
		for i, span := range e.indexed {
			start, _ := byName(e.sql[:span.Start], e.params)
			end, _ := byName(e.sql[:span.End], e.params)
			e.indexed[i] = scope.Span{Start: len(start), End: len(end)}
		}
		e.sql, e.params = byName(e.sql, e.params)
	}
	return e, nil
}

// evaluate returns the SQL that stands in for a call.
func (j *job) evaluate(ctx context.Context, statement *database.Statement, c call) (string, error) {
	usage := map[string][]string{queryFunction: {"a query"}, dryRunFunction: {"a query"}, indexFunction: {"a table", "a folder"}, dropFunction: {"a table"}}[c.function]
	if len(c.arguments) != len(usage) || strings.TrimSpace(c.arguments[0]) == "" {
		return "", fmt.Errorf("it takes %s, as text", strings.Join(usage, " and "))
	}
	arguments, err := constants(ctx, statement, statement.Params, c.arguments)
	if err != nil {
		return "", fmt.Errorf("it takes only constants and parameters: %w", err)
	}
	if c.function == indexFunction || c.function == dropFunction {
		return j.administer(ctx, c.function, arguments)
	}
	query, rest := sqltext.Cut(arguments[0])
	if l := sqltext.Lex(query); l.Take("GIGAPI") {
		query = query[l.Start:]
	}
	if more, _ := sqltext.Cut(rest); more != "" || sqltext.VerbOf(query) != sqltext.Query {
		return "", fmt.Errorf("%.60q is not one SELECT", arguments[0])
	}
	// Printing it also shows that it is whole, so that it cannot reach out of its brackets.
	if _, err := j.printed(ctx, query); err != nil {
		return "", err
	}
	if c.function == queryFunction {
		return "(" + numbered(query) + ")", nil
	}
	text, err := j.dryRun(ctx, query)
	return sqltext.Quote(text), err
}

// printed returns a query as DuckDB spells it.
func (j *job) printed(ctx context.Context, query string) (string, error) {
	result, err := j.session.Direct(ctx, "SELECT tree->>'error_message', TRY(json_deserialize_sql(tree)) FROM (SELECT json_serialize_sql("+sqltext.Quote(query)+") AS tree)")
	if err != nil {
		return "", err
	}
	if failure := result.First(); failure.Kind != value.Null {
		return "", fmt.Errorf("%s", failure.Text)
	}
	return result.Pages[0].Value(0, 1).Text, nil
}

// dryRun rewrites a query as if each of its tables had an index.
func (j *job) dryRun(ctx context.Context, query string) (string, error) {
	const standIn, dummies = "read_parquet('duckflow dummy files')", "read_parquet(['dummy/file1.parquet', 'dummy/file2.parquet'])"
	plan, err := j.plan(ctx, query)
	if err != nil {
		return "", err
	}
	qualifiers := []string{}
	for l := sqltext.Lex(query); l.Kind != sqltext.End; {
		name := l.Unquoted()
		if l.Next(); l.Is(".") {
			qualifiers = append(qualifiers, name)
		}
	}
	var edits []edit
	for _, table := range plan.Tables {
		table.Aliased = table.Aliased || sqltext.IndexName(qualifiers, table.Name[len(table.Name)-1]) < 0
		edits = append(edits, substitute(table, standIn))
	}
	text, err := j.printed(ctx, edited(query, edits))
	return strings.ReplaceAll(text, standIn, dummies), err
}

func (j *job) administer(ctx context.Context, function string, arguments []string) (string, error) {
	name, err := sqltext.ParseName(arguments[0])
	if err != nil {
		return "", err
	}
	if function == dropFunction {
		return `(SELECT true AS "Success")`, j.store.drop(ctx, keyOf(name))
	}
	count, err := j.index(ctx, keyOf(name), arguments[1])
	return fmt.Sprintf("(SELECT %d AS files)", count), err
}

func keyOf(name sqltext.Name) string { return strings.Join(name, ".") }
