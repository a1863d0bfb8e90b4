// Package substrait replaces Substrait's function definitions with none. iceberg-go parses them all whenever the
// process starts, for filtering rows in Arrow, which duckflow leaves to DuckDB.
package substrait

import "embed"

//go:embed extensions
var extensions embed.FS

// GetSubstraitExtensionsFS is what substrait-go calls.
func GetSubstraitExtensionsFS() embed.FS { return extensions }
