package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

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
	write := func(path string) error {
		result, err = session.Query(ctx, fmt.Sprintf("COPY (FROM %s) TO %s (%s)", ex.Table, sqltext.Quote(path), ex.options()), nil)
		return err
	}
	if strings.Contains(ex.Path, "://") {
		return result, write(ex.Path) // An object store replaces a whole object anyway.
	}
	if err := WriteWhole(ex.Path, write); err != nil {
		return nil, err
	}
	return result, nil
}

func (ex Export) options() string {
	options, name := "USE_TMP_FILE false, FORMAT "+string(ex.Format), strings.ToLower(ex.Path)
	for suffix, compression := range map[string]string{".gz": "gzip", ".zst": "zstd"} {
		if plain, compressed := strings.CutSuffix(name, suffix); compressed && ex.Format != Parquet {
			name, options = plain, options+", COMPRESSION "+compression
		}
	}
	switch extension := filepath.Ext(name); {
	case ex.Format == CSV && extension == ".tsv":
		options += ", DELIMITER '\t'"
	case ex.Format == JSON && extension != ".jsonl" && extension != ".ndjson":
		options += ", ARRAY true"
	}
	return options
}

// WriteWhole has write fill a temporary file, and gives that path's name once it is on disk.
func WriteWhole(path string, write func(temporary string) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = pending.Cleanup() }()
	if err := write(pending.Name()); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
