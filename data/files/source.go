// Package files moves tables into and out of CSV, JSON and Parquet files.
//
// DuckDB reads CSV cells as text, and parsers and SQL from here give them
// their types. For a large file those come from the first rows and check
// all others as they pass. If one is unlike them, or the file is untidy, every
// row is looked at first.
package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/scratch"
	"duckflow/data/sqltext"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	JSON    Format = "json"
	Parquet Format = "parquet"
)

// sampleRows is how many rows a guess is made from.
const sampleRows = 10_000

// Source is files to read as one table, with their columns matched by name.
type Source struct {
	// Paths are files or globs.
	Paths []string
	// Format is for files whose extension does not tell.
	Format  Format
	Options ReadOptions
	// Preview, if positive, is how many rows the caller will look at. Only the
	// start of a large file is then read, and types come from that alone.
	Preview int
	// MayGuess lets a large file's first rows stand for all. Within a transaction, a wrong guess would abort it.
	MayGuess bool
}

// Relation is a source's rows, typed as an import would type them.
type Relation struct {
	// SQL is a SELECT, which can be run until Close.
	SQL string
	// Guessed means that SQL fails on a row unlike the first ones; see [IsAboutRows].
	Guessed bool
	scratch string
	held    []func()
}

// Close removes the relation's temporary files and parsers.
func (r *Relation) Close() {
	for _, release := range r.held {
		release()
	}
	r.held = nil
}

func (r *Relation) createTemporary() (*os.File, error) {
	if r.scratch == "" {
		dir, remove, err := scratch.Dir("")
		if err != nil {
			return nil, err
		}
		r.scratch, r.held = dir, append(r.held, remove)
	}
	return os.CreateTemp(r.scratch, "")
}

// parse returns SQL that applies a parser to a cell.
func (r *Relation) parse(p database.Parser, cell string) string {
	call, release := p.Open(cell)
	r.held = append(r.held, release)
	return call
}

// Relation works out how the files are to be read, which takes a pass over CSV and JSON.
func (s Source) Relation(ctx context.Context, session *database.Session) (*Relation, error) {
	return s.relationFor(ctx, session, nil)
}

// relationFor is for rows that are added to a table with the target's columns.
func (s Source) relationFor(ctx context.Context, session *database.Session, target []column) (*Relation, error) {
	r := &reading{session: session, target: target, mayGuess: s.MayGuess}
	switch err := r.plan(ctx, s); {
	case s.MayGuess && (errors.Is(err, errUnsure) || r.Guessed && IsAboutRows(err)):
		s.MayGuess = false
		return s.relationFor(ctx, session, target)
	case err != nil:
		return nil, err
	}
	return r.Relation, nil
}

// reading is one attempt to work out a relation.
type reading struct {
	*Relation
	session *database.Session
	// target is the table that the rows are added to, if any.
	target   []column
	mayGuess bool

	options  ReadOptions
	preview  int
	declared map[string]string
}

// limit returns how many rows of a file to look at, or -1 for all.
func (r *reading) limit(sample int) int {
	switch {
	case r.preview > 0:
		return max(r.preview, sample)
	case r.mayGuess:
		return sample
	}
	return -1
}

// plan fills in the relation, which the caller closes unless this fails.
func (r *reading) plan(ctx context.Context, s Source) (err error) {
	r.Relation, r.options, r.preview = &Relation{}, s.Options, s.Preview
	if err := s.Options.Check(); err != nil {
		return err
	}
	if len(s.Paths) == 0 {
		return errors.New("no file is given")
	}
	paths, err := Glob(ctx, r.session, s.Paths...)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return fmt.Errorf("no file matches %s", strings.Join(s.Paths, ", "))
	}
	if err := r.resolveDeclared(ctx); err != nil {
		return err
	}
	if r.SQL, err = r.rows(ctx, paths, s.Format); err == nil {
		r.SQL, err = r.castToWanted(ctx, r.SQL)
	}
	if err != nil {
		r.Close()
	}
	return err
}

func formatOf(path string, fallback Format) Format {
	switch extension, _ := kindOf(path); extension {
	case ".csv", ".tsv":
		return CSV
	case ".json", ".jsonl", ".ndjson":
		return JSON
	case ".parquet":
		return Parquet
	}
	return fallback
}

func (r *reading) rows(ctx context.Context, paths []string, fallback Format) (string, error) {
	format := formatOf(paths[0], fallback)
	for _, path := range paths {
		if other := formatOf(path, fallback); other != format {
			return "", fmt.Errorf("%s is %s but %s is %s; import each format by itself", paths[0], format, path, other)
		}
	}
	if format == Parquet {
		for i, path := range paths {
			paths[i] = Literal(path)
		}
		return fmt.Sprintf("SELECT * FROM read_parquet(%s, union_by_name = %t)", sqltext.QuoteList(paths), len(paths) > 1), nil
	}
	// A second attempt would find a pipe empty, and fetch a URL again.
	r.mayGuess = r.mayGuess && !slices.ContainsFunc(paths, func(path string) bool { return IsRemote(path) || IsStream(path) })
	files := make([]textFile, len(paths))
	for i, path := range paths {
		f := &files[i]
		f.name, f.path = path, path
		f.encoding, _ = r.options.encoding()
		var err error
		if _, f.compression = kindOf(path); IsRemote(path) {
			err = r.fetch(ctx, f)
		} else if IsStream(path) {
			err = f.rewrite(r.Relation, copyText)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	switch format {
	case CSV:
		return r.csv(ctx, files)
	case JSON:
		return r.json(ctx, files)
	}
	return "", fmt.Errorf("the name of %s does not tell whether it is CSV, JSON or Parquet", paths[0])
}

// fetch has DuckDB copy a URL to a temporary file.
func (r *reading) fetch(ctx context.Context, f *textFile) error {
	local, err := r.createTemporary()
	if err != nil {
		return err
	}
	f.path = local.Name()
	return errors.Join(copyBytes(ctx, r.session, f.name, f.path), local.Close())
}

// copyBytes has DuckDB copy a file to or from a URL.
func copyBytes(ctx context.Context, session *database.Session, from, to string) error {
	_, err := session.Direct(ctx, fmt.Sprintf("COPY (SELECT content FROM read_blob(%s)) TO %s (FORMAT blob, COMPRESSION none, USE_TMP_FILE false)", sqltext.Quote(Literal(from)), sqltext.Quote(to)))
	return err
}
