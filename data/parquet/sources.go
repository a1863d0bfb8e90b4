// Package parquet merges Parquet files so that a second run neither doubles
// nor loses rows: for the merge node, and for a COPY that a user writes.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// source is a file that rows were taken from.
type source struct {
	// Path is canonical, and stored relative to the output so that a folder can move.
	Path string    `json:"path"`
	Size int64     `json:"size"`
	Time time.Time `json:"time"`
	// Absorbed means that the output is the home of these rows: another file at Path is new data.
	Absorbed bool `json:"absorbed,omitempty"`

	spelled string // as it was matched
}

func statSource(path string) (source, error) {
	sources, err := statSources([]string{path})
	if err != nil {
		return source{}, err
	}
	return sources[0], nil
}

func statSources(paths []string) ([]source, error) {
	sources, folders := make([]source, len(paths)), files.Folders{}
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		sources[i] = source{Path: folders.Canonical(path), Size: info.Size(), Time: info.ModTime().UTC(), spelled: path}
	}
	return sources, nil
}

func sizeOf(sources []source) (size int64) {
	for _, s := range sources {
		size += s.Size
	}
	return size
}

// version tells one state of a file from another.
type version struct {
	path        string
	size, nanos int64
}

func (s source) version() version { return version{s.Path, s.Size, s.Time.UnixNano()} }

func versionsOf(sources []source) map[version]bool {
	versions := make(map[version]bool, len(sources))
	for _, s := range sources {
		versions[s.version()] = true
	}
	return versions
}

// check reports whether a file is at the source's path, and whether it is as it was.
func (s source) check() (exists, same bool) {
	info, err := os.Stat(s.Path)
	if err != nil {
		return false, false
	}
	return true, info.Size() == s.Size && info.ModTime().Equal(s.Time)
}

// describe names the first of some sources, and counts the rest.
func describe(sources []source) string {
	if len(sources) == 1 {
		return sources[0].Path
	}
	return fmt.Sprintf("%s and %d more", sources[0].Path, len(sources)-1)
}

// Match is [files.Glob] for Parquet: a folder means the Parquet files anywhere under it.
func Match(ctx context.Context, session *database.Session, patterns ...string) ([]string, error) {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		patterns[i] = UnderFolder(pattern)
	}
	return files.Glob(ctx, session, patterns...)
}

// UnderFolder turns a folder into the pattern that DuckDB takes it for, and leaves any other path alone.
func UnderFolder(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(files.Literal(path), "**", "*.parquet")
	}
	return path
}

// isGlob reports whether a path stands for other files than itself.
func isGlob(path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return files.IsPattern(path)
}

// List returns the SQL for a list of files that a reader takes literally.
func List(paths []string) string {
	literal := make([]string, len(paths))
	for i, path := range paths {
		literal[i] = files.Literal(path)
	}
	return sqltext.QuoteList(literal)
}

func spellings(sources []source) []string {
	paths := make([]string, len(sources))
	for i, s := range sources {
		paths[i] = s.spelled
	}
	return paths
}

func noFiles(patterns []string) error {
	if len(patterns) == 0 {
		return errors.New("no file is given")
	}
	return fmt.Errorf("no file matches %s", strings.Join(patterns, ", "))
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
