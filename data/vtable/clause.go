package vtable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/sqltree"
)

// tableAlias is what a condition calls its table, whatever the query did.
const tableAlias = `"duckflow table"`

// clause is a part of a WHERE that every row must pass, with no subquery, window or lambda.
type clause struct {
	// sql has named placeholders.
	sql       string
	columns   []columnUse
	functions []string
}

type columnUse struct {
	names []string
	// first is the token of names[0], within the clause.
	first sqltext.Token
}

// readWhere cuts the WHERE at its ANDs. It works on the text, since DuckDB does not
// print a tree back faithfully (1e0 becomes a DECIMAL), and lets the tree confirm the cuts.
func (q *query) readWhere(ctx context.Context, session *database.Session, sql string, where sqltree.Node) error {
	if where == nil {
		return nil
	}
	first := len(q.tokens)
	sqltree.Walk(where, func(node sqltree.Node) bool {
		if at := node.Location(); at > 0 {
			first = min(first, q.tokenAt(at))
		}
		return true
	})
	for first >= 0 && !q.tokens.At(first).Is("WHERE") {
		first--
	}
	sql = sqltext.NamePlaceholders(sql)
	parts := cutAtAnds(sqltext.ListTokens(sql), first+1)
	if parts == nil {
		return nil
	}
	if where.Text("type") != "CONJUNCTION_AND" {
		parts = []sqltext.TokenList{slices.Concat(parts...)}
	}
	probe, starts := "SELECT ", make([]int, len(parts))
	for i, part := range parts {
		starts[i] = len(probe) + 1
		probe += "(" + part.In(sql) + "),"
	}
	parsed, err := sqltree.Parse(ctx, session, probe, true)
	expressions := parsed.List("select_list")
	var again []sqltree.Node
	for _, expression := range expressions {
		again = append(again, conjuncts(expression)...)
	}
	if len(expressions) != len(parts) || !slices.EqualFunc(again, conjuncts(where), func(a, b sqltree.Node) bool { return sameTree(map[string]any(a), map[string]any(b)) }) {
		return err
	}
	for i, expression := range expressions {
		if c, plain := newClause(parts[i].In(sql), starts[i], expression); plain {
			q.clauses = append(q.clauses, c)
		}
	}
	return nil
}

// conjuncts returns the parts of an AND, or else the expression alone.
func conjuncts(expression sqltree.Node) (parts []sqltree.Node) {
	if expression.Text("type") != "CONJUNCTION_AND" {
		return []sqltree.Node{expression}
	}
	for _, child := range expression.List("children") {
		parts = append(parts, conjuncts(child)...)
	}
	return parts
}

// cutAtAnds returns nil if a part is empty.
func cutAtAnds(tokens sqltext.TokenList, start int) (parts []sqltext.TokenList) {
	for {
		cases, betweens := 0, 0
		end := tokens.Until(start, func(at int) bool {
			switch token := tokens[at]; {
			case tokens.At(at - 1).Is("."):
			case token.Is("CASE"):
				cases++
			case token.Is("END"):
				cases--
			case cases > 0:
			case token.Is("BETWEEN"):
				betweens++
			case token.Is("AND") && betweens > 0:
				betweens--
			default:
				return token.IsAny("AND", "GROUP", "HAVING", "WINDOW", "QUALIFY", "USING", "ORDER", "LIMIT", "OFFSET", "FETCH",
					"UNION", "INTERSECT", "EXCEPT", "ON", "RETURNING")
			}
			return false
		})
		if end == start {
			return nil
		}
		if parts = append(parts, tokens[start:end]); !tokens.At(end).Is("AND") {
			return parts
		}
		start = end + 1
	}
}

// sameTree ignores locations, and the names that placeholders were given.
func sameTree(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, _ := b.([]any)
		return slices.EqualFunc(a, b, sameTree)
	case map[string]any:
		b, _ := b.(map[string]any)
		for key := range a {
			if key != "query_location" && key != "identifier" && !sameTree(a[key], b[key]) {
				return false
			}
		}
		return len(a) == len(b)
	}
	return a == b
}

// newClause takes a tree whose locations are ahead of sql's by shift.
func newClause(sql string, shift int, expression sqltree.Node) (c clause, plain bool) {
	c.sql, plain = sql, true
	sqltree.Walk(expression, func(node sqltree.Node) bool {
		switch node.Text("class") {
		case "", "CONSTANT", "PARAMETER", "COMPARISON", "CONJUNCTION", "OPERATOR", "BETWEEN", "CASE", "CAST", "COLLATE":
			// A type that the user defined can be defined anew.
			plain = plain && node.Text("id") != "UNBOUND" && node.Text("id") != "USER"
		case "COLUMN_REF":
			at := node.Location() - shift
			if plain = plain && 0 <= at && at < len(sql); plain {
				first := sqltext.Lex(sql[at:]).Token
				first.Start += at
				c.columns = append(c.columns, columnUse{node.Texts("column_names"), first})
			}
		case "FUNCTION":
			// x.f() is f(x), and its x is no column in the tree.
			plain = plain && node["catalog"] == nil && (node["schema"] == nil || node.Text("schema") == "main" && !sqltext.Mentions(sql, "main"))
			if node["is_operator"] != true {
				c.functions = append(c.functions, node.Text("function_name"))
			}
		default:
			plain = false
		}
		return plain
	})
	return c, plain && c.columns != nil
}

// on returns the clause in terms of [tableAlias], or "" if it may depend on more than that table's own columns.
func (c clause) on(q *query, ref reference, l *layout) string {
	var splices []sqltext.Splice
	for _, use := range c.columns {
		qualified := len(use.names) > 1 && sqltext.Fold(use.names[0]) == sqltext.Fold(ref.alias)
		switch {
		case use.first.Unquoted() != use.names[0]:
			return ""
		case qualified && l.has(use.names[1]):
			splices = append(splices, sqltext.TokenList{use.first}.Become(tableAlias))
		case qualified || !l.has(use.names[0]) || q.merges || len(use.names) > 1 && !q.lone:
			return ""
		}
	}
	return sqltext.ApplySplices(c.sql, splices)
}

// conditions returns the clauses whose matches in one table can be remembered.
func (s *scope) conditions(ctx context.Context, q *query, ref reference, l *layout, params *sqltext.Params) (conditions []condition, err error) {
	for _, c := range q.clauses {
		sql := c.on(q, ref, l)
		if sql == "" {
			continue
		}
		if pure, err := s.arePure(ctx, c.functions); err != nil {
			return nil, err
		} else if !pure {
			continue
		}
		meaning, err := s.meaning(ctx)
		if err != nil {
			return nil, err
		}
		if key, bound := keyOf(sql, params.Named()); bound {
			conditions = append(conditions, condition{sql, digest(strings.Join([]string{meaning, l.source, l.shape, key}, "\x00"))})
		}
	}
	return conditions, nil
}

// keyOf spells a condition with its values, and alike whether or not it names the table.
func keyOf(sql string, params *sqltext.Params) (key string, bound bool) {
	var splices []sqltext.Splice
	tokens := sqltext.ListTokens(sql)
	for i, token := range tokens {
		switch {
		case token.Text == tableAlias:
			splices = append(splices, tokens[i:i+2].Become(""))
		case token.Kind != sqltext.Placeholder:
		case params == nil:
			return "", false
		default:
			v, found := params.Find(token.Text[1:])
			if !found {
				return "", false
			}
			splices = append(splices, tokens[i:i+1].Become(fmt.Sprintf("$%d(%s)", v.Kind, sqltext.AppendLiteral(nil, v))))
		}
	}
	return sqltext.ApplySplices(sql, splices), true
}
