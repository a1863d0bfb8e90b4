package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Export writes a table to a file, which appears whole or not at all.
type Export struct {
	Table   sqltext.Name
	Path    string
	Format  Format
	Options WriteOptions
}

// Run returns DuckDB's count of the rows.
func (ex Export) Run(ctx context.Context, session *database.Session) (result *database.Result, err error) {
	if ex.Path == "" {
		return nil, errors.New("no file is given")
	}
	extension, compression := kindOf(ex.Path)
	query, options := "FROM "+ex.Table.String(), "FORMAT "+string(ex.Format)
	switch ex.Format {
	case CSV:
		if query, options, err = ex.csv(ctx, session, extension); err != nil {
			return nil, database.WithoutSQL(err)
		}
		options += ", COMPRESSION " + compression
	case Parquet:
		if query, err = ex.parquet(ctx, session); err != nil {
			return nil, database.WithoutSQL(err)
		}
	case JSON:
		options += fmt.Sprintf(", ARRAY %t, COMPRESSION %s", extension != ".jsonl" && extension != ".ndjson", compression)
	}
	write := func(path string) error {
		result, err = session.Query(ctx, fmt.Sprintf("COPY (%s) TO %s (USE_TMP_FILE false, %s)", query, sqltext.Quote(path), options), nil)
		return database.WithoutSQL(err)
	}
	if IsRemote(ex.Path) {
		err = write(ex.Path) // An object store replaces a whole object anyway.
	} else {
		err = WriteWhole(ex.Path, write)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// parquet returns the table with its 128-bit integers as decimals: DuckDB would write them as doubles.
func (ex Export) parquet(ctx context.Context, session *database.Session) (string, error) {
	columns, err := describe(ctx, session, "FROM "+ex.Table.String())
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = sqltext.QuoteName(c.name)
		if exact := replaceTypes(c.typeName, "DECIMAL(38,0)", "HUGEINT", "UHUGEINT"); exact != c.typeName {
			items[i] = fmt.Sprintf("CAST(%s AS %s) AS %[1]s", items[i], exact)
		}
	}
	return fmt.Sprintf("SELECT %s FROM %s", strings.Join(items, ", "), ex.Table), err
}
