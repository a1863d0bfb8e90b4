package parquet

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// wholeCopy runs a COPY to one file of any format so that the file appears whole, and on disk, or not at all.
// DuckDB writes a new file in place, and syncs none.
func (s statement) wholeCopy(ctx context.Context, c copyTo, target string, splices []sqltext.Splice) error {
	options := []string{"USE_TMP_FILE false"}
	for _, option := range c.options {
		options = append(options, option.In(s.sql))
	}
	return files.WriteWhole(files.Canonical(target), func(temporary string) error {
		named := temporary + unmatchedEnding(target)
		if err := os.Rename(temporary, named); err != nil {
			return err
		}
		err := s.run(ctx, append(splices, c.tail.Become(" "+sqltext.Quote(named)+" ("+strings.Join(options, ", ")+")")))
		if undone := os.Rename(named, temporary); err == nil {
			return undone
		}
		return err
	})
}

// unmatchedEnding returns the ending from which DuckDB takes a target's format and compression. It reads the
// format in any letter case, so one capital keeps a glob such as **/*.parquet from the unfinished file.
func unmatchedEnding(target string) string {
	format, compression := filepath.Ext(target), ""
	if format == ".gz" || format == ".zst" {
		format, compression = filepath.Ext(strings.TrimSuffix(target, format)), format
	}
	capital := min(len(format), 2)
	return strings.ToUpper(format[:capital]) + strings.ToLower(format[capital:]) + compression
}
