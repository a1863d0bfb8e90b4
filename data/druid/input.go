package druid

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/scratch"
)

// input is an inputSource with its inputFormat.
type input struct {
	// Either table or list is set.
	table  relation
	list   listing
	format format
}

// A relation gives a FROM item, and a listing files. Either lasts until release.
type (
	relation func(context.Context) (from string, release func(), err error)
	listing  func() (paths []string, release func(), err error)
)

func readInput(source, format *object) *input {
	in := &input{}
	if !source.present {
		source.fail("", "is missing")
		format.ignoreRest()
		return in
	}
	switch source.kind("", "iceberg", "local", "inline") {
	case "iceberg":
		in.table, in.format = readIceberg(source), readFormat(format, "parquet")
		if in.format.kind != "parquet" && in.format.kind != "" {
			format.fail("type", "must be parquet for an Iceberg table")
		}
		return in
	case "local":
		in.list = readLocal(source)
	case "inline":
		data := source.required("data")
		in.list = func() ([]string, func(), error) { return spool(data) }
	}
	in.format = readFormat(format, "")
	return in
}

func readLocal(o *object) listing {
	dir, filter, listed := o.text("baseDir", ""), o.text("filter", ""), o.texts("files")
	if dir == "" && listed == nil {
		o.fail("", "needs baseDir or files")
	} else if dir != "" && filter == "" {
		o.fail("filter", `is missing; "*" takes every file in baseDir`)
	}
	return func() ([]string, func(), error) {
		found, err := walk(dir, filter)
		if err == nil {
			found, err = readable(slices.Concat(listed, found))
		}
		return found, func() {}, err
	}
}

// walk finds the files at any depth whose names match a filter, in which only * and ? are special.
func walk(dir, filter string) (paths []string, err error) {
	if dir == "" {
		return nil, nil
	}
	pattern := strings.ReplaceAll(filter, "[", "[[]")
	// The separator makes WalkDir follow a baseDir that is a link.
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		matches, err := filepath.Match(pattern, entry.Name())
		if matches {
			paths = append(paths, path)
		}
		return err
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("no file under %s has a name that matches %s", dir, filter)
	}
	return paths, err
}

// readable keeps each file once, and leaves out empty ones as Druid does.
func readable(paths []string) (kept []string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch extension := strings.ToLower(filepath.Ext(path)); {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder; give it as baseDir", path)
		case slices.Contains([]string{".bz2", ".xz", ".zip", ".sz", ".lz4"}, extension):
			return nil, fmt.Errorf("%s: %s compression is not supported, only .gz and .zst", path, extension)
		}
		if key := files.Canonical(path); info.Size() > 0 && !seen[key] {
			seen[key], kept = true, append(kept, path)
		}
	}
	if kept == nil {
		return nil, errors.New("every input file is empty")
	}
	return kept, nil
}

// spool writes inline data out, since DuckDB's readers take only files.
func spool(data string) (paths []string, remove func(), err error) {
	dir, remove, err := scratch.Dir("")
	if err != nil {
		return nil, nil, err
	}
	path := filepath.Join(dir, "inline")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		remove()
		return nil, nil, err
	}
	return []string{path}, remove, nil
}

// open finds the input's columns. A lenient reader gives an empty row for a line that is not JSON.
func (in *input) open(ctx context.Context, session *database.Session, lenient, mayGuess bool) (_ *rows, err error) {
	r := &rows{session: session, format: in.format, lenient: lenient, mayGuess: mayGuess}
	if in.table != nil {
		r.from, r.release, err = in.table(ctx)
	} else {
		r.paths, r.release, err = in.list()
	}
	if err != nil {
		return nil, err
	}
	if err := r.describe(ctx); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}
