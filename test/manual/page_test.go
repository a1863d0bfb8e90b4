//go:build integration

package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../.."

type page struct {
	// path is relative to the repository.
	path string
	// prose is the text without its blocks.
	prose  string
	blocks []block
}

type block struct{ language, file, text string }

var fence = regexp.MustCompile("(?ms)^ *```(\\w*) ?([^\n]*)\n(.*?)^ *```$")

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func readPage(t *testing.T, path string) page {
	text := read(t, root, path)
	p := page{path: path, prose: fence.ReplaceAllString(text, "")}
	for _, match := range fence.FindAllStringSubmatch(text, -1) {
		p.blocks = append(p.blocks, block{match[1], match[2], match[3]})
	}
	require.NotContains(t, p.prose, "\n```", "%s has a block with no end", path)
	return p
}

// pages returns the README, and then the rest.
func pages(t *testing.T) []page {
	all := []page{readPage(t, "README.md")}
	paths, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		all = append(all, readPage(t, strings.TrimPrefix(path, root+"/")))
	}
	return all
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// lookUp finds the entry whose key is the page's path, a space and how the block starts.
func lookUp[T any](table map[string]T, p page, b block) (key string, entry T) {
	for key, entry := range table {
		if strings.HasPrefix(p.path+" "+b.text, key) {
			return key, entry
		}
	}
	return "", entry
}
