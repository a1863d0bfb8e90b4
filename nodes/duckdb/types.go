// Package duckdb holds the nodes that read and write DuckDB.
package duckdb

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{}
}
