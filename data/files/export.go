package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"duckflow/data/database"
	"duckflow/data/scratch"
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
	write := func(path string) error {
		result, err = ex.write(ctx, session, path)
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

// RunInPlace is Run for a new file that need not outlast a crash.
func (ex Export) RunInPlace(ctx context.Context, session *database.Session) error {
	_, err := ex.write(ctx, session, ex.Path)
	return database.WithoutSQL(err)
}

func (ex Export) write(ctx context.Context, session *database.Session, path string) (_ *database.Result, err error) {
	extension, compression := kindOf(ex.Path)
	query, options := "FROM "+ex.Table.String(), "FORMAT "+string(ex.Format)
	switch ex.Format {
	case CSV:
		rows, err := ex.csv(ctx, session, path)
		if err != nil {
			return nil, err
		}
		return session.Direct(ctx, fmt.Sprintf(`SELECT %d::BIGINT AS "Count"`, rows))
	case Parquet:
		if query, err = ex.parquet(ctx, session); err != nil {
			return nil, err
		}
	case JSON:
		options += fmt.Sprintf(", ARRAY %t, COMPRESSION %s", extension != ".jsonl" && extension != ".ndjson", compression)
	}
	return session.Query(ctx, fmt.Sprintf("COPY (%s) TO %s (USE_TMP_FILE false, %s)", query, sqltext.Quote(path), options), nil)
}

func (ex Export) csv(ctx context.Context, session *database.Session, path string) (rows int, err error) {
	if IsRemote(path) {
		return ex.upload(ctx, session, path)
	}
	if err := ex.Options.Check(); err != nil {
		return 0, err
	}
	// This fails where the database's settings keep it from the path.
	if _, err := session.Direct(ctx, "FROM glob("+sqltext.Quote(Literal(path))+")"); err != nil {
		return 0, err
	}
	columns, err := describe(ctx, session, "FROM "+ex.Table.String())
	if err != nil {
		return 0, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	var out io.WriteCloser = file
	extension, compression := kindOf(ex.Path)
	switch compression {
	case "gzip":
		out = gzip.NewWriter(file)
	case "zstd":
		out, _ = zstd.NewWriter(file) // Only an option can fail.
	}
	rows, err = newSheetWriter(columns, ex.Options, extension).write(ctx, session, ex.Table, out)
	if compression != "none" {
		err = cmp.Or(err, out.Close())
	}
	return rows, cmp.Or(err, file.Close())
}

// upload has DuckDB copy a CSV file to a URL.
func (ex Export) upload(ctx context.Context, session *database.Session, url string) (rows int, err error) {
	dir, remove, err := scratch.Dir("")
	if err != nil {
		return 0, err
	}
	defer remove()
	local := filepath.Join(dir, "export")
	if rows, err = ex.csv(ctx, session, local); err != nil {
		return 0, err
	}
	return rows, copyBytes(ctx, session, local, url)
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
