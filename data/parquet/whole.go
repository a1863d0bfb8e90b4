package parquet

import (
	"context"
	"path/filepath"
	"slices"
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

// folderCopy describes a COPY that fills a folder, unless only DuckDB can tell what its files will be named.
func (c copyTo) folderCopy(target string) (folder files.FolderCopy, ok bool) {
	format := "csv"
	if given := c.option("FORMAT"); given != nil {
		format = sqltext.Fold(given.At(1).Unquoted())
	} else if c.writesParquet(target) {
		format = "parquet"
	} else if extension := sqltext.Fold(filepath.Ext(target)); extension != "" && extension != ".csv" {
		return folder, false
	}
	folder = files.FolderCopy{Path: target, Extension: format, Overwrite: c.isOn("OVERWRITE"), Add: c.isOn("APPEND") || c.isOn("OVERWRITE_OR_IGNORE")}
	if given := c.option("FILE_EXTENSION"); given != nil {
		if folder.Extension = given.At(1).Unquoted(); len(given) != 2 {
			return folder, false
		}
	}
	divides := c.isOn("PER_THREAD_OUTPUT") || c.option("PARTITION_BY", "FILE_SIZE_BYTES", "ROW_GROUPS_PER_FILE") != nil
	return folder, divides && folder.Extension != "" && slices.Contains([]string{"csv", "json", "parquet"}, format)
}

// isOn reports whether a switch is given bare, or as true.
func (c copyTo) isOn(name string) bool {
	option := c.option(name)
	return len(option) == 1 || len(option) == 2 && (option[1].Unquoted() == "1" || strings.EqualFold(option[1].Unquoted(), "true"))
}

func (s statement) wholeFolder(ctx context.Context, c copyTo, folder files.FolderCopy, splices []sqltext.Splice) error {
	c.options = slices.DeleteFunc(c.options, func(option sqltext.TokenList) bool { return option[0].Is("FILE_EXTENSION") })
	return folder.Run(func(path, extension string) error {
		return s.run(ctx, append(splices, s.redirect(c, path, "FILE_EXTENSION "+sqltext.Quote(extension))))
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
