package vtable

import (
	"context"
	"regexp"
	"slices"
	"sort"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/sqltree"
)

// query is one SELECT that names tables, as far as its text tells. It never changes.
type query struct {
	tokens  sqltext.TokenList // of the whole statement
	refs    []reference
	stars   []sqltree.Node
	clauses []clause
	// columns are the column names that can mean this query's tables.
	columns [][]string
	// obstacle is something that would see a rowid that * leaves out.
	obstacle string
	// lone is true of a query of one table, and merges of one whose joins merge columns.
	lone, merges bool
	// limited is true if a LIMIT may end the scan early.
	limited bool
}

// reference is a table's name in a FROM.
type reference struct {
	name sqltext.Name
	// from and to bound the name's tokens.
	from, to int
	alias    string
	aliased  bool
	// filtered is true if a row that fails the WHERE has no effect on the result.
	filtered bool
}

// parse returns the queries in a statement.
func (e *Extension) parse(ctx context.Context, session *database.Session, sql string) ([]*query, error) {
	if queries, known := e.parses.get(sql); known {
		return queries, nil
	}
	p := parser{sql: sql, tokens: sqltext.ListTokens(sql)}
	for _, span := range embedded(sql, p.tokens) {
		// Blanks in place of the rest keep the locations.
		root, err := sqltree.Parse(ctx, session, strings.Repeat(" ", span[0].Start)+span.In(sql), true)
		if err != nil {
			return nil, err
		}
		p.visit(root, nil)
	}
	for i, q := range p.queries {
		if err := q.readWhere(ctx, session, sql, p.wheres[i]); err != nil {
			return nil, err
		}
	}
	e.parses.put(sql, p.queries, len(sql)+1000)
	return p.queries, nil
}

// embedded finds the outermost queries in a statement, since DuckDB gives no tree of any other kind.
func embedded(sql string, tokens sqltext.TokenList) (spans []sqltext.TokenList) {
	if sqltext.VerbOf(sql) == sqltext.Query {
		return append(spans, tokens)
	}
	for i := 0; i < len(tokens); i++ {
		before := tokens.At(i - 1)
		fromFirst := tokens[i].Is("FROM") && (before.IsAny("(", "AS", "TABLE", "EXPLAIN", "ANALYZE") || tokens[0].Is("INSERT"))
		if fromFirst || tokens[i].IsAny("SELECT", "WITH") {
			end := tokens.Until(i+1, func(at int) bool {
				return tokens[at].Is("RETURNING") || tokens[at].IsAny("ON", "WITH") && tokens.At(at+1).IsAny("CONFLICT", "DATA", "NO")
			})
			spans, i = append(spans, tokens[i:end]), end
		}
	}
	return spans
}

type parser struct {
	sql     string
	tokens  sqltext.TokenList
	queries []*query
	wheres  []sqltree.Node
}

// visit finds the queries under v, where ctes hide the tables of their names.
func (p *parser) visit(v any, ctes []string) {
	sqltree.Walk(v, func(node sqltree.Node) bool {
		if !strings.HasSuffix(node.Text("type"), "_NODE") {
			return true
		}
		inside := slices.Clone(ctes)
		if recursive := node.Text("cte_name"); recursive != "" {
			inside = append(inside, recursive)
		}
		definitions := node.Child("cte_map").List("map")
		for _, cte := range definitions {
			inside = append(inside, cte.Text("key"))
		}
		for i, cte := range definitions {
			own := len(inside) - len(definitions) + i
			p.visit(cte["value"], slices.Delete(slices.Clone(inside), own, own+1))
		}
		if node.Text("type") == "SELECT_NODE" {
			p.add(node, inside)
		}
		for key, child := range node {
			if key != "cte_map" {
				p.visit(child, inside)
			}
		}
		return false
	})
}

func (p *parser) add(node sqltree.Node, ctes []string) {
	from := node.Child("from_table")
	q := &query{tokens: p.tokens, lone: from.Text("type") == "BASE_TABLE"}
	if p.addTables(q, from, node["sample"] == nil, ctes); q.refs == nil {
		return
	}
	for _, modifier := range node.List("modifiers") {
		if modifier.Text("type") == "ORDER_MODIFIER" {
			break
		}
		q.limited = q.limited || modifier.Text("type") == "LIMIT_MODIFIER"
	}
	for key, child := range node {
		if key != "cte_map" {
			q.addColumns(child, key != "modifiers")
		}
	}
	p.queries, p.wheres = append(p.queries, q), append(p.wheres, node.Child("where_clause"))
}

func (p *parser) addTables(q *query, from sqltree.Node, filtered bool, ctes []string) {
	filtered = filtered && from["sample"] == nil && from["column_name_alias"] == nil
	switch from.Text("type") {
	case "JOIN":
		kind, how := from.Text("join_type"), from.Text("ref_type")
		for _, name := range from.Texts("using_columns") {
			q.merges, q.columns = true, append(q.columns, []string{name})
		}
		if how == "NATURAL" {
			q.merges, q.obstacle = true, "NATURAL JOIN"
		}
		filtered = filtered && how != "POSITIONAL"
		p.addTables(q, from.Child("left"), filtered && slices.Contains([]string{"INNER", "LEFT", "SEMI", "ANTI"}, kind), ctes)
		p.addTables(q, from.Child("right"), filtered && how != "ASOF" && (kind == "INNER" || kind == "RIGHT"), ctes)
	case "BASE_TABLE":
		name := slices.DeleteFunc(sqltext.Name{from.Text("catalog_name"), from.Text("schema_name"), from.Text("table_name")}, func(part string) bool { return part == "" })
		if len(name) == 0 || len(name) == 1 && sqltext.IndexName(ctes, name[0]) >= 0 || from["at_clause"] != nil {
			return
		}
		at := q.tokenAt(from.Location())
		if p.tokens.At(at + 1).Is(":") {
			at += 2 // alias: table
		}
		ref := reference{name: name, from: at, to: at + 2*len(name) - 1, alias: from.Text("alias"), filtered: filtered}
		if ref.aliased = ref.alias != ""; !ref.aliased {
			ref.alias = name[len(name)-1]
		}
		// No subquery can follow TABLE or DESCRIBE.
		if last := p.tokens.At(ref.to - 1); last.IsName() && last.Unquoted() == name[len(name)-1] && p.tokens.At(at-1).IsAny("FROM", "JOIN", ",", "(", ":") {
			q.refs = append(q.refs, ref)
		}
	}
}

// addColumns gathers the names and, if wanted, the stars in a part of the query.
func (q *query) addColumns(part any, stars bool) {
	sqltree.Walk(part, func(node sqltree.Node) bool {
		switch node.Text("type") {
		case "COLUMN_REF":
			q.columns = append(q.columns, node.Texts("column_names"))
		case "POSITIONAL_REFERENCE":
			q.obstacle = "a column's position"
		case "STAR":
			if node["expr"] != nil && !missesRowid(node.Child("expr").Child("value").Text("value")) {
				q.obstacle = "COLUMNS(…)"
			} else if node["expr"] == nil && stars {
				q.stars = append(q.stars, node)
			}
		case "SELECT_NODE":
			ownTables := node.Child("from_table").Text("type") != "EMPTY"
			sqltree.Walk(node, func(inner sqltree.Node) bool {
				if names := inner.Texts("column_names"); len(names) > 1 || len(names) == 1 && !ownTables {
					q.columns = append(q.columns, names)
				}
				return true
			})
			return false
		}
		return true
	})
}

func missesRowid(pattern string) bool {
	matches, err := regexp.MatchString(pattern, rowid)
	return err == nil && !matches
}

// tokenAt returns the position of the first token at or after an offset.
func (q *query) tokenAt(offset int) int {
	return sort.Search(len(q.tokens), func(i int) bool { return q.tokens[i].Start >= offset })
}
