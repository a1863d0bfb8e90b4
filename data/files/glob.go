package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// maxPatterns bounds what braces expand to, which grows as a product.
const maxPatterns = 10_000

// Glob returns the files that paths and patterns name, in the patterns' order
// and each once, however it is spelled or linked. It matches as DuckDB does,
// and also takes {a,b}. A pattern may match nothing, but a plain path must
// exist. A name that exists as written is never a pattern.
func Glob(ctx context.Context, session *database.Session, patterns ...string) ([]string, error) {
	var paths []string
	seen, folders := map[string]bool{}, Folders{}
	for _, pattern := range patterns {
		matches, err := match(ctx, session, pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range matches {
			if key := folders.Canonical(path); !seen[key] {
				seen[key], paths = true, append(paths, path)
			}
		}
	}
	return paths, nil
}

func match(ctx context.Context, session *database.Session, pattern string) (paths []string, err error) {
	info, statErr := os.Stat(pattern)
	switch {
	case statErr == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder: name its files, as in %s", pattern, filepath.Join(pattern, "*"))
	case statErr == nil, IsRemote(pattern) && !IsPattern(pattern):
		return []string{pattern}, nil
	}
	expanded, err := ExpandBraces(pattern)
	if err != nil {
		return nil, err
	}
	found, err := session.Direct(ctx, "FROM glob("+sqltext.QuoteList(expanded)+")")
	if err != nil {
		return nil, err
	}
	for row := range found.All() {
		paths = append(paths, row.Cell(0).Text)
	}
	if paths == nil && !IsPattern(pattern) {
		return nil, fmt.Errorf("cannot read %s: %w", pattern, errors.Unwrap(statErr))
	}
	return paths, nil
}

// IsRemote reports whether path is a URL.
func IsRemote(path string) bool { return strings.Contains(path, "://") }

// IsPattern reports whether path has a wildcard or a {a,b}.
func IsPattern(path string) bool {
	_, choices, _ := firstBraces(path)
	return choices != nil || strings.ContainsAny(path, "*?[")
}

// Literal spells a file's path so that DuckDB's readers do not take it for a pattern.
func Literal(path string) string {
	if IsRemote(path) || !IsPattern(path) {
		return path
	}
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]").Replace(path)
}

// Canonical gives every spelling of a file, which need not exist yet, one name.
func Canonical(path string) string {
	if IsRemote(path) {
		return path
	}
	return database.Canonical(path)
}

// Folders remembers the canonical names of folders, for a list of many files in few.
type Folders map[string]string

// Canonical is the package's [Canonical].
func (f Folders) Canonical(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return Canonical(path)
	}
	dir, name := filepath.Split(path)
	if f[dir] == "" {
		f[dir] = Canonical(dir)
	}
	return filepath.Join(f[dir], name)
}

// ExpandBraces turns {a,b}x into ax and bx. Braces may nest; those with no comma are text.
func ExpandBraces(pattern string) (expanded []string, err error) {
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		before, choices, after := firstBraces(next)
		if choices == nil {
			expanded = append(expanded, next)
		}
		if len(expanded)+len(pending)+len(choices) > maxPatterns {
			return nil, fmt.Errorf("the braces in %.200s make more than %d patterns", pattern, maxPatterns)
		}
		for _, choice := range slices.Backward(choices) {
			pending = append(pending, before+choice+after)
		}
	}
	return expanded, nil
}

// firstBraces splits at the first group of choices to close, which holds no other.
func firstBraces(pattern string) (before string, choices []string, after string) {
	open := -1
	for at, c := range pattern {
		switch {
		case c == '{' && !strings.HasPrefix(pattern[max(at-1, 0):], "[{]"):
			open = at
		case c == '}' && open >= 0 && strings.Contains(pattern[open:at], ","):
			return pattern[:open], strings.Split(pattern[open+1:at], ","), pattern[at+1:]
		case c == '}':
			open = -1
		}
	}
	return pattern, nil, ""
}
