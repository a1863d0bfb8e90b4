package vtable

import (
	"context"
	"encoding/json"
	"math"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// tree is a node of DuckDB's syntax tree, as json_serialize_sql gives it.
type tree map[string]any

// parseTree returns nil for anything but a well-formed query.
func parseTree(ctx context.Context, session *database.Session, sql string) (tree, error) {
	found, err := session.Direct(ctx, "SELECT json_serialize_sql("+sqltext.Quote(sql)+", skip_null := true, skip_empty := true)")
	if err != nil {
		return nil, err
	}
	var root tree
	decoder := json.NewDecoder(strings.NewReader(found.First().Text))
	decoder.UseNumber()
	if decoder.Decode(&root) == nil && len(root.list("statements")) == 1 {
		return root.list("statements")[0].child("node"), nil
	}
	return nil, nil
}

func (t tree) text(key string) string {
	text, _ := t[key].(string)
	return text
}

func (t tree) child(key string) tree {
	child, _ := t[key].(map[string]any)
	return child
}

func (t tree) list(key string) []tree {
	return itemsOf(t[key], func(item map[string]any) tree { return item })
}
func (t tree) texts(key string) []string {
	return itemsOf(t[key], func(item string) string { return item })
}

func itemsOf[From, To any](v any, convert func(From) To) (items []To) {
	list, _ := v.([]any)
	for _, item := range list {
		if wanted, ok := item.(From); ok {
			items = append(items, convert(wanted))
		}
	}
	return items
}

// location is where in the text a node is, or 0 if it is implied.
func (t tree) location() int {
	number, _ := t["query_location"].(json.Number)
	if n, err := number.Int64(); err == nil && n < math.MaxInt32 {
		return int(n)
	}
	return 0
}

// walk visits the nodes in v, and the children of those for which visit returns true.
func walk(v any, visit func(tree) bool) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			walk(item, visit)
		}
	case map[string]any:
		walk(tree(v), visit)
	case tree:
		if v != nil && visit(v) {
			for _, child := range v {
				walk(child, visit)
			}
		}
	}
}

// conjuncts returns the parts of an AND, or else the expression alone.
func (t tree) conjuncts() (parts []tree) {
	if t.text("type") != "CONJUNCTION_AND" {
		return []tree{t}
	}
	for _, child := range t.list("children") {
		parts = append(parts, child.conjuncts()...)
	}
	return parts
}
