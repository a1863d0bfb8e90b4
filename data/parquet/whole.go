package parquet

import (
	"context"
	"strings"

	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// wholeCopy runs a COPY to one file of any format so that the file appears whole, and on disk, or not at all.
// DuckDB writes a new file in place, and syncs none.
func (s statement) wholeCopy(ctx context.Context, c copyTo, target string, splices []sqltext.Splice) error {
	return files.CopyWhole(target, func(temporary string) error {
		return s.run(ctx, append(splices, s.redirect(c, temporary, "USE_TMP_FILE false")))
	})
}

// redirect gives a COPY another target and one more option.
func (s statement) redirect(c copyTo, target, option string) sqltext.Splice {
	options := []string{option}
	for _, option := range c.options {
		options = append(options, option.In(s.sql))
	}
	return c.tail.Become(" " + sqltext.Quote(target) + " (" + strings.Join(options, ", ") + ")")
}
