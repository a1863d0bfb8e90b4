// Package files moves tables into and out of CSV, JSON and Parquet files.
package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	JSON    Format = "json"
	Parquet Format = "parquet"
)

// IfExists says what an import does to a table that is already there.
type IfExists string

// The choices.
const (
	Fail    IfExists = "fail"
	Append  IfExists = "append"
	Replace IfExists = "replace"
)

// Import reads files into a table.
type Import struct {
	Table sqltext.Name
	// Paths are files or globs.
	Paths []string
	// Format is for files whose extension does not tell.
	Format   Format
	IfExists IfExists
}

// Run returns DuckDB's count of the rows.
func (im Import) Run(ctx context.Context, session *database.Session) (*database.Result, error) {
	if len(im.Paths) == 0 {
		return nil, errors.New("no file is given")
	}
	format := im.Format
	switch extension := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(im.Paths[0]), "."))); extension {
	case CSV, JSON, Parquet:
		format = extension
	}
	query := fmt.Sprintf("SELECT * FROM read_%s(%s, union_by_name = %t)", format, sqltext.QuoteList(im.Paths), len(im.Paths) > 1 || strings.ContainsAny(im.Paths[0], "*?["))
	statement := fmt.Sprintf("CREATE TABLE %s AS %s", im.Table, query)
	switch im.IfExists {
	case Replace:
		statement = fmt.Sprintf("CREATE OR REPLACE TABLE %s AS %s", im.Table, query)
	case Append:
		if table, err := session.Table(ctx, im.Table); err != nil {
			return nil, err
		} else if table != nil {
			statement = fmt.Sprintf("INSERT INTO %s BY NAME %s", im.Table, query)
		}
	}
	return session.Query(ctx, statement, nil)
}
