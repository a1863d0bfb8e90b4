// Package files moves tables into and out of CSV, JSON and Parquet files.
package files

import (
	"context"
	"fmt"
	"os"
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

// Source is files to read as one table.
type Source struct {
	// Paths are files or globs.
	Paths []string
	// Format is for files whose extension does not tell.
	Format  Format
	Options ReadOptions
	// Preview, if positive, is how many rows the caller will look at. Only the
	// start of a large file is then read, and types come from that alone.
	Preview int
}

// Relation is a source's rows, typed as an import would type them.
type Relation struct {
	// SQL is a SELECT, which may read temporary files until Close.
	SQL       string
	temporary []string
}

// Close removes the relation's temporary files.
func (r *Relation) Close() {
	for _, path := range r.temporary {
		_ = os.Remove(path)
	}
}

// Relation works out how the files are to be read.
func (s Source) Relation(ctx context.Context, session *database.Session) (*Relation, error) {
	paths, err := Glob(ctx, session, s.Paths...)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", strings.Join(s.Paths, ", "))
	}
	format := s.Format
	switch extension := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(paths[0]), "."))); extension {
	case CSV, JSON, Parquet:
		format = extension
	}
	return &Relation{SQL: fmt.Sprintf("SELECT * FROM read_%s(%s, union_by_name = %t)", format, sqltext.QuoteList(paths), len(paths) > 1)}, nil
}

// Import reads files into a table.
type Import struct {
	Source
	Table    sqltext.Name
	IfExists IfExists
}

// Run returns DuckDB's count of the rows.
func (im Import) Run(ctx context.Context, session *database.Session) (*database.Result, error) {
	relation, err := im.Relation(ctx, session)
	if err != nil {
		return nil, err
	}
	defer relation.Close()
	query := relation.SQL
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
