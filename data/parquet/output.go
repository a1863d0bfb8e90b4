package parquet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

const (
	// sourcesKey is where in a file's metadata its sources are.
	sourcesKey = "duckflow.sources"
	// maxAbsorbed is how many deleted sources a file goes on listing.
	maxAbsorbed  = 10_000
	lockInterval = 20 * time.Millisecond
)

// output is a file that is about to be replaced, and what it says of its sources.
type output struct {
	session *database.Session
	path    string // canonical
	// partial is the folder of unfinished files.
	partial string
	close   func()
	// exists is true if it is Parquet, and recorded if it also lists its sources.
	exists, recorded bool
	sources          []source
}

// openOutput waits until no other merge, in any process, is writing the file.
func openOutput(ctx context.Context, session *database.Session, path string) (*output, error) {
	out := &output{session: session, path: files.Canonical(path)}
	partial, release, err := files.PartialDir(filepath.Dir(out.path))
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	lock := flock.New(filepath.Join(partial, filepath.Base(out.path)+".lock"))
	out.partial, out.close = partial, func() {
		_ = lock.Close()
		release()
	}
	// Some network file systems have no locks, which is no reason to write nothing.
	_, _ = lock.TryLockContext(ctx, lockInterval)
	if err := cmp.Or(context.Cause(ctx), out.read(ctx)); err != nil {
		out.close()
		return nil, fmt.Errorf("cannot tell what %s holds, so it is not replaced: %w", out.path, err)
	}
	return out, nil
}

// IsFile reports whether a Parquet file is at path.
func IsFile(path string) (bool, error) {
	if files.IsStream(path) {
		return false, nil
	}
	file, err := os.Open(path)
	if isMissing(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return string(start) == magic, err
}

func (out *output) read(ctx context.Context) (err error) {
	if out.exists, err = IsFile(out.path); !out.exists {
		return err
	}
	found, err := out.session.Direct(ctx, fmt.Sprintf("SELECT value FROM parquet_kv_metadata(%s) WHERE key = '%s'", List([]string{out.path}), sourcesKey))
	if err != nil || found.Rows == 0 {
		return err
	}
	out.recorded = true
	err = json.Unmarshal([]byte(found.First().Text), &out.sources)
	for i := range out.sources {
		out.sources[i].Path = filepath.Join(filepath.Dir(out.path), out.sources[i].Path)
	}
	return err
}

// record returns sources as the SQL value to store under sourcesKey.
func (out *output) record(sources []source) string {
	// DuckDB stores a BLOB as it is, and reads a string's escapes.
	return "encode(" + sqltext.Quote(out.recordText(sources)) + ")"
}

func (out *output) recordText(sources []source) string {
	stored := slices.Clone(sources)
	for i := range stored {
		stored[i].Path, _ = filepath.Rel(filepath.Dir(out.path), stored[i].Path)
	}
	text, _ := json.Marshal(stored)
	return string(text)
}

// carried returns the record of a new output that has this one's rows and those of added.
func (out *output) carried(added []source) []source {
	sources := slices.Clone(out.sources)
	if self, err := statSource(out.path); err == nil && !out.recorded {
		self.Absorbed = true
		sources = append(sources, self)
	}
	reused := map[string]bool{}
	for _, s := range added {
		reused[s.Path] = true
	}
	excess := len(sources) - maxAbsorbed
	kept := sources[:0]
	for _, s := range sources {
		s.Absorbed = s.Absorbed || reused[s.Path]
		if excess > 0 && s.Absorbed {
			if _, same := s.check(); !same {
				excess--
				continue
			}
		}
		kept = append(kept, s)
	}
	return append(kept, added...)
}

// audit finds the recorded sources whose rows are now only in the output, and
// those that may or may not be: rewritten, or seemingly moved to one of inputs.
func (out *output) audit(inputs []source) (vanished, changed []source) {
	type looks struct {
		name string
		size int64
	}
	recorded, newcomers := versionsOf(out.sources), map[looks]bool{}
	for _, input := range inputs {
		if !recorded[input.version()] {
			newcomers[looks{filepath.Base(input.Path), input.Size}] = true
		}
	}
	for _, s := range out.sources {
		switch exists, same := s.check(); {
		case same:
		case !s.Absorbed && (exists || newcomers[looks{filepath.Base(s.Path), s.Size}]):
			changed = append(changed, s)
		default:
			vanished = append(vanished, s)
		}
	}
	return vanished, changed
}

// doubt says why the output may have rows that no input has, or "" if it cannot.
func (out *output) doubt(changed []source) string {
	switch {
	case out.exists && !out.recorded:
		return "it does not say which files it was made from"
	case changed != nil:
		return "it was made from " + describe(changed) + ", since changed or moved"
	}
	return ""
}

func (out *output) refusal(why string) error {
	return fmt.Errorf("%s is not replaced, since rows that are only there would be lost: %s. "+
		"To keep them, name it among the inputs; to start afresh, delete it", out.path, why)
}

// replace has write fill a temporary file, which becomes the output unless an
// input changed meanwhile or, given a doubt, it lacks rows that the output has.
func (out *output) replace(ctx context.Context, inputs []source, doubt string, write func(temporary string) error) error {
	return files.WriteWhole(out.path, func(temporary string) error {
		if err := write(temporary); err != nil {
			return err
		}
		for _, input := range inputs {
			if _, same := input.check(); !same {
				return fmt.Errorf("%s changed while it was read, so %s is left as it was", input.spelled, out.path)
			}
		}
		if doubt == "" {
			return nil
		}
		if lost, err := out.hasRowsNotIn(ctx, temporary); err != nil || !lost {
			return err
		}
		return out.refusal(doubt)
	})
}

func (out *output) hasRowsNotIn(ctx context.Context, other string) (bool, error) {
	columns, err := columnsOf(ctx, out.session, out.scan())
	if err != nil {
		return false, err
	}
	lost, err := out.session.Direct(ctx, fmt.Sprintf(
		`SELECT 1 FROM read_parquet(%s, union_by_name = true, hive_partitioning = false, filename = 'duckflow file')
		GROUP BY hash(%s) HAVING sum(if("duckflow file" = %s, 1, -1)) > 0 LIMIT 1`,
		List([]string{out.path, other}), sqltext.QuoteNames(columns), sqltext.Quote(out.path)))
	return err == nil && lost.Rows > 0, err
}

// scan is the query of the output's rows as they are stored.
func (out *output) scan() string {
	return fmt.Sprintf("SELECT * FROM read_parquet(%s, hive_partitioning = false)", List([]string{out.path}))
}

func columnsOf(ctx context.Context, session *database.Session, query string) (names []string, err error) {
	described, err := session.Direct(ctx, "DESCRIBE "+query)
	if err != nil {
		return nil, err
	}
	for row := range described.All() {
		names = append(names, row.Cell(0).Text)
	}
	return names, nil
}

// selection is what some paths and patterns mean to one output.
type selection struct {
	// inputs never include the output.
	inputs []source
	// named is true if the output is given literally, and matched if a pattern takes it in.
	named, matched bool
}

func (out *output) choose(ctx context.Context, patterns []string) (chosen selection, err error) {
	for _, pattern := range patterns {
		chosen.named = chosen.named || !isGlob(pattern) && files.Canonical(pattern) == out.path
	}
	paths, err := Match(ctx, out.session, patterns...)
	if err != nil {
		return chosen, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(filepath.Dir(path)) == filepath.Base(out.partial) })
	all, err := statSources(paths)
	chosen.inputs = slices.DeleteFunc(all, func(s source) bool { return s.Path == out.path })
	chosen.matched = len(chosen.inputs) < len(paths)
	return chosen, err
}

// unrecorded returns the inputs whose rows the output does not have yet.
func (out *output) unrecorded(inputs []source) []source {
	recorded := versionsOf(out.sources)
	return slices.DeleteFunc(slices.Clone(inputs), func(s source) bool { return recorded[s.version()] })
}
