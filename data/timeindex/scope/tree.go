package scope

import (
	"encoding/json"

	"duckflow/data/sqltext"
	"duckflow/data/sqltree"
)

type node = sqltree.Node

// span finds the dotted name that n stands for in the statement, given its last part.
func (w *walker) span(n node, last string) (s Span, found bool) {
	offset := n.Location()
	if offset == 0 || offset >= len(w.query) {
		return s, false
	}
	l := sqltext.Lex(w.query[offset:])
	for l.IsName() {
		s, found = Span{w.offset + offset, w.offset + offset + l.End()}, same(l.Unquoted(), last)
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
