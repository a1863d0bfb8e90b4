package tester

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"duckflow/data/scratch"
)

// maxCopyBytes keeps a test in a large folder from copying it again and again.
const maxCopyBytes = 256 << 20

// walk visits what is under root by relative path, leaving out hidden folders,
// node_modules and what cannot be listed.
func walk(root string, visit func(path string, entry fs.DirEntry) error) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == ".":
			return err
		case err != nil, entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return visit(path, entry)
	})
}

// inFolder runs f with dir, or else a throwaway copy of it, as the process's
// working directory.
func inFolder(dir string, inPlace bool, f func()) error {
	before, err := os.Getwd()
	if err != nil {
		return err
	}
	if !inPlace {
		copied, remove, err := scratch.Dir("")
		if err != nil {
			return err
		}
		defer remove()
		if err := copyFolder(dir, copied); err != nil {
			return err
		}
		dir = copied
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	f()
	return os.Chdir(before)
}

func copyFolder(from, to string) error {
	var size int64
	return walk(from, func(path string, entry fs.DirEntry) error {
		source, target := filepath.Join(from, path), filepath.Join(to, path)
		if entry.IsDir() {
			if sameFile(source, to) { // the test file is in the temporary directory itself
				return fs.SkipDir
			}
			return os.Mkdir(target, 0o755)
		}
		info, err := os.Stat(source)
		if err != nil || !info.Mode().IsRegular() {
			return nil
		}
		if size += info.Size(); size > maxCopyBytes {
			return fmt.Errorf("%s holds more than %d MiB, too much to copy for each test; move the test or use --in-place", from, maxCopyBytes>>20)
		}
		data, err := os.ReadFile(source)
		if errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return err
		}
		return os.WriteFile(target, data, info.Mode().Perm()|0o200)
	})
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
