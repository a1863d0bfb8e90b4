// Package duckdb holds the nodes that run SQL, under the names that
// node-red-contrib-duckdb saves them by, and the [Client] that other data nodes build on.
package duckdb

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "duckdb", Config: true, New: newConfig},
		{Name: "duckdb-sql", New: newSQL},
		{Name: "duckdb func", New: newFunc},
		{Name: "duckdb insert", New: newInsert},
		{Name: "duckdb import", New: newImport},
		{Name: "duckdb export", New: newExport},
		{Name: "duckdb chart", New: newChart},
	}
}
