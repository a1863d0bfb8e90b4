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
// order, so those with a grammar of their own come first.
func Extensions(options database.Options) []database.Extension {
	extensions := []database.Extension{timeindex.New(options), druid.Dialect{}}
	return append(extensions, vtable.New(options), parquet.Extension{})
}
