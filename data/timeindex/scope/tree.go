package scope

import (
	"encoding/json"
	"maps"
	"slices"

	"duckflow/data/sqltext"
)

// node is an object in the tree that json_serialize_sql gives. A nil one has no fields.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) items(key string) []any {
	items, _ := n[key].([]any)
	return items
}

func (n node) list(key string) (children []node) {
	for _, item := range n.items(key) {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

func (n node) texts(key string) (texts []string) {
	for _, item := range n.items(key) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// children returns the objects just below n, but for those in the given fields.
func (n node) children(except ...string) (children []node) {
	var add func(any)
	add = func(v any) {
		switch v := v.(type) {
		case map[string]any:
			children = append(children, v)
		case []any:
			for _, item := range v {
				add(item)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(n)) {
		if !slices.Contains(except, key) {
			add(n[key])
		}
	}
	return children
}

func (n node) contains(match func(node) bool) bool {
	return match(n) || slices.ContainsFunc(n.children(), func(child node) bool { return child.contains(match) })
}

// span finds the dotted name that n stands for in the statement, given its last part.
func (w *walker) span(n node, last string) (s Span, found bool) {
	location, _ := n["query_location"].(json.Number)
	offset, err := location.Int64()
	if err != nil || int(offset) >= len(w.query) {
		return s, false
	}
	l := sqltext.Lex(w.query[offset:])
	for l.IsName() {
		s, found = Span{w.offset + int(offset), w.offset + int(offset) + l.End()}, same(l.Unquoted(), last)
		if l.Next(); !l.Take(".") {
			break
		}
	}
	return s, found
}

func same(a, b string) bool { return sqltext.Fold(a) == sqltext.Fold(b) }

// selectOf returns the tree of SELECT e.
func selectOf(e node) string {
	text, _ := json.Marshal(node{"statements": []node{{"node": node{ // It came from JSON.
		"type": "SELECT_NODE", "cte_map": node{}, "select_list": []node{e},
		"from_table": node{"type": "EMPTY"}, "aggregate_handling": "STANDARD_HANDLING",
	}}}})
	return string(text)
}
