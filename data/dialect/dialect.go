// Package dialect lists what duckflow adds to DuckDB's SQL.
package dialect

import (
	"duckflow/data/database"
	"duckflow/data/druid"
	"duckflow/data/parquet"
	"duckflow/data/timeindex"
	"duckflow/data/vtable"
)

// Extensions makes the extensions of a database that is being opened; it is
// the value for [database.Options.Dialect]. A statement passes through them in
// order, so those with a grammar of their own come before those that have DuckDB parse it.
func Extensions(options database.Options) []database.Extension {
	return []database.Extension{druid.Dialect{}, timeindex.New(options), vtable.New(options), parquet.Extension{}}
}
