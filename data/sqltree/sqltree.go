// Package sqltree reads DuckDB's syntax tree of a query.
package sqltree

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Node is an object in the tree that json_serialize_sql gives. A nil one has no fields.
type Node map[string]any

// Parse returns nil for anything but one well-formed query. A sparse tree has no null or empty fields,
// and DuckDB cannot print it back.
func Parse(ctx context.Context, session *database.Session, query string, sparse bool) (Node, error) {
	found, err := session.Direct(ctx, fmt.Sprintf("SELECT json_serialize_sql(%s, skip_null := %t, skip_empty := %[2]t)", sqltext.Quote(query), sparse))
	if err != nil {
		return nil, err
	}
	var root Node
	// DuckDB writes a constant such as 1e999 as a word that JSON lacks.
	text := strings.NewReplacer(`"value":Infinity`, `"value":1e999`, `"value":-Infinity`, `"value":-1e999`).Replace(found.First().Text)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("cannot read the query's structure: %w", err)
	}
	if statements := root.List("statements"); len(statements) == 1 {
		return statements[0].Child("node"), nil
	}
	return nil, nil
}

// Text returns a field that is a string.
func (n Node) Text(key string) string {
	text, _ := n[key].(string)
	return text
}

// Child returns a field that is an object.
func (n Node) Child(key string) Node {
	child, _ := n[key].(map[string]any)
	return child
}

// Items returns a field that is an array.
func (n Node) Items(key string) []any {
	items, _ := n[key].([]any)
	return items
}

// List returns the objects in an array.
func (n Node) List(key string) (children []Node) {
	for _, item := range n.Items(key) {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

// Texts returns the strings in an array.
func (n Node) Texts(key string) (texts []string) {
	for _, item := range n.Items(key) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// Location is where in the text a node is, or 0 if it is implied.
func (n Node) Location() int {
	number, _ := n["query_location"].(json.Number)
	if at, err := number.Int64(); err == nil && at < math.MaxInt32 {
		return int(at)
	}
	return 0
}

// Children returns the objects just below n, but for those in the given fields.
func (n Node) Children(except ...string) (children []Node) {
	for _, key := range slices.Sorted(maps.Keys(n)) {
		if !slices.Contains(except, key) {
			Walk(n[key], func(child Node) bool {
				children = append(children, child)
				return false
			})
		}
	}
	return children
}

// Contains reports whether n or any node below it matches.
func (n Node) Contains(match func(Node) bool) (found bool) {
	Walk(n, func(below Node) bool {
		found = found || match(below)
		return !found
	})
	return found
}

// Walk visits the nodes in v, and the children of those for which visit returns true.
func Walk(v any, visit func(Node) bool) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			Walk(item, visit)
		}
	case map[string]any:
		Walk(Node(v), visit)
	case Node:
		if v != nil && visit(v) {
			for _, child := range v {
				Walk(child, visit)
			}
		}
	}
}
