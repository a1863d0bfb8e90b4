// Package scope finds the tables that a statement reads, and what it asks of each one's time column.
package scope

import (
	"context"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/sqltree"
)

// TimeColumn is the column that files are chosen by.
const TimeColumn = "time"

// Span is a piece of a statement, in bytes.
type Span struct{ Start, End int }

// Table is one mention of a table.
type Table struct {
	Name    sqltext.Name
	Written Span
	// Aliased is true if an alias follows, or none may.
	Aliased bool
	Time    *Condition
}

// Plan depends on a statement's text alone, and never changes.
type Plan struct {
	Tables []Table
	// Operands has the SQL of each expression that a table's time is compared with. None names a column.
	Operands map[int]string
}

// Read plans the queries in a statement of any kind. What does not parse is left for DuckDB to report.
func Read(ctx context.Context, session *database.Session, statement string) (*Plan, error) {
	if table, found := wholeTable(statement); found {
		return &Plan{Tables: []Table{table}}, nil
	}
	w := &walker{}
	var ctes *cte // of an INSERT, say, whose own tree DuckDB does not give
	lead := sqltext.Lex(statement).Token
	var previous, name sqltext.Token
	for l, depth, done := sqltext.Lex(statement), 0, 0; l.Kind != sqltext.End; l.Next() {
		if l.Start < done {
			continue
		}
		starts := l.IsAny("SELECT", "WITH", "TABLE") || l.Start == lead.Start || l.Is("(") && depth == 0 && previous.IsAny("AS", "EXPLAIN", "ANALYZE") ||
			l.Is("FROM") && (previous.Is("(") || depth == 0 && lead.IsAny("INSERT", "CREATE", "EXPLAIN"))
		if starts {
			w.query, w.offset = statement[l.Start:endOfQuery(l)], l.Start
			tree, err := sqltree.Parse(ctx, session, w.query, false)
			if err != nil {
				return nil, err
			}
			if tree != nil {
				w.visit(tree, ctes, nil)
				done = w.offset + len(w.query)
				continue
			}
		}
		if depth == 0 && l.IsName() && previous.IsAny("WITH", "RECURSIVE", ",") {
			name = l.Token
		}
		if depth == 0 && l.IsAny(",", "INSERT", "UPDATE", "DELETE", "MERGE", "SELECT", "FROM", "PIVOT") && previous.Is(")") && name.IsName() {
			ctes, name = &cte{name: name.Unquoted(), outer: ctes}, sqltext.Token{}
		}
		previous, depth = l.Token, depth+l.Nesting()
	}
	return w.plan(ctx, session)
}

// wholeTable finds the table of a statement that takes a name or a query in brackets, as COPY t TO does.
func wholeTable(statement string) (table Table, found bool) {
	l := sqltext.Lex(statement)
	if !l.IsAny("COPY", "DESCRIBE", "SHOW", "SUMMARIZE") {
		return table, false
	}
	l.Next()
	start := l.Start
	name := l.Name()
	return Table{Name: name, Written: Span{start, l.Start}, Aliased: true}, name != nil && (l.Kind == sqltext.End || l.Is("TO"))
}

func endOfQuery(l sqltext.Lexer) int {
	for depth := 0; l.Kind != sqltext.End; l.Next() {
		if ahead := l; depth == 0 && (l.Nesting() < 0 || l.Is("RETURNING") || ahead.Take("ON", "CONFLICT")) {
			break
		}
		depth += l.Nesting()
	}
	return l.Start
}

func (w *walker) plan(ctx context.Context, session *database.Session) (*Plan, error) {
	plan := &Plan{Operands: map[int]string{}}
	var wanted []int
	var trees []string
	seen := map[Span]int{}
	for _, table := range w.tables {
		// The parser copies some expressions, such as the subject of a CASE.
		if at, again := seen[table.Written]; again {
			plan.Tables[at].Time = nil
			continue
		}
		seen[table.Written], plan.Tables = len(plan.Tables), append(plan.Tables, table)
		table.Time.Comparisons(func(c *Condition) {
			if _, listed := plan.Operands[c.Operand]; !listed {
				plan.Operands[c.Operand], wanted, trees = "", append(wanted, c.Operand), append(trees, selectOf(w.operands[c.Operand]))
			}
		})
	}
	if wanted == nil {
		return plan, nil
	}
	printed, err := session.Direct(ctx, "SELECT list_transform("+sqltext.QuoteList(trees)+", lambda tree: json_deserialize_sql(tree))")
	if err != nil {
		return nil, err
	}
	for i, query := range printed.First().Items {
		plan.Operands[wanted[i]] = strings.TrimPrefix(query.Text, "SELECT ")
	}
	return plan, nil
}
