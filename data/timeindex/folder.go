package timeindex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"duckflow/data/files"
	"duckflow/data/s3cache"
	"duckflow/data/timeindex/scope"
)

// The locks in a table's folder, which hold between nodes and between processes.
const (
	// writeLock is held while new rows are on disk but not yet indexed, and while the two are compared.
	writeLock = ".write.lock"
	// tidyLock is held, and taken first, by whoever replaces or deletes files or compares them with the index.
	tidyLock = ".tidy.lock"
)

// inLayout matches the files that are compacted and expired: date=…/hour=…/UUID.LEVEL.parquet.
var inLayout = regexp.MustCompile(`/date=\d{4}-\d\d-\d\d/hour=\d\d/[0-9a-f-]{36}\.(\d{1,4})\.parquet$`)

func lock(ctx context.Context, dir, name string) (unlock func(), err error) {
	l := flock.New(filepath.Join(dir, name), flock.SetPermissions(0o666))
	if _, err := l.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, storageError{err}
	}
	return func() { _ = l.Close() }, nil
}

// isData leaves out what writers hide, as Spark does in _temporary. name is relative to the table's folder.
func isData(name string) bool {
	hidden := func(part string) bool {
		return strings.HasPrefix(part, ".") || part == "_temporary" || part == "_delta_log"
	}
	return strings.EqualFold(path.Ext(name), ".parquet") && !slices.ContainsFunc(strings.Split(name, "/"), hidden)
}

// walk returns the Parquet files under dir. With sweep it deletes those that a crash left unfinished.
func walk(dir string, sweep bool) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch whole := filepath.Join(dir, name); {
		case err != nil:
			return fmt.Errorf("%s: %w", whole, cmp.Or(errors.Unwrap(err), err))
		case entry.IsDir() && entry.Name() == files.PartialName:
			if !sweep {
				return fs.SkipDir
			}
			if _, release, err := files.PartialDir(filepath.Dir(whole)); err == nil {
				release()
			}
			return fs.SkipDir
		case entry.IsDir():
		case isData(name):
			paths = append(paths, whole)
		}
		return nil
	})
	return paths, err
}

// survey is a folder compared with its index. The folder is the truth: a file counts
// from when it has its name until a file beside it says that it replaces it.
type survey struct {
	live    map[string]interval
	dead    []string // on disk, but replaced or expired
	footers map[string]*footer
	change  change
	unfit   []error
}

// survey reads the footers in each folder that the index is wrong about or, with reread, in all.
// Files in GigAPI's layout that end before expiry are dead.
func (j *job) survey(ctx context.Context, table, dir string, paths []string, found *listing, reread bool, expiry int64) (*survey, error) {
	indexed := map[string]interval{}
	if found == nil {
		found = &listing{}
	}
	for _, f := range found.files {
		indexed[f.path] = f.times
	}
	doubtful := map[string]bool{}
	for _, p := range paths {
		if _, listed := indexed[p]; !listed {
			doubtful[path.Dir(p)] = true
		}
	}
	footers, err := j.readFooters(ctx, slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !reread && !doubtful[path.Dir(p)] }))
	if err != nil {
		return nil, err
	}
	s := &survey{live: map[string]interval{}, footers: footers}
	replaced := map[string]bool{}
	for p, f := range footers {
		for _, name := range f.replaces {
			replaced[strings.TrimSuffix(p, path.Base(p))+name] = true
		}
	}
	columns, names := found.columns, map[string]bool{}
	for _, p := range paths {
		times, listed := indexed[p]
		f := footers[p]
		if f != nil && !replaced[p] {
			if err := cmp.Or(f.unfit(), checkTimeTypes(typesOf(withColumns(columns, f.columns), scope.TimeColumn))); err != nil {
				// One that is listed stays so: a query that needs it must fail, not miss its rows.
				if s.unfit, f = append(s.unfit, fmt.Errorf("cannot index %s as %s: %w", p, table, err)), nil; !listed {
					continue
				}
			} else if reread || !listed {
				times = f.times
			}
		}
		if replaced[p] || times.max < expiry && inLayout.MatchString(p) {
			s.dead = append(s.dead, p)
			continue
		}
		if s.live[p], names[path.Base(p)] = times, true; f != nil && (!listed || times != indexed[p] || reread) {
			s.change.add, columns = append(s.change.add, file{p, times}), withColumns(columns, f.columns)
		}
	}
	for _, p := range slices.Concat(slices.Collect(maps.Keys(indexed)), slices.Collect(maps.Keys(found.foreign))) {
		// The same UUID elsewhere is this file, before its folder was moved or copied.
		if _, live := s.live[p]; !live && (strings.HasPrefix(p, dir+"/") || names[path.Base(p)] && inLayout.MatchString(p)) {
			s.change.remove = append(s.change.remove, p)
		}
	}
	s.change.columns = columns
	return s, nil
}

// problems joins the first few reasons why files were left out.
func (s *survey) problems() error {
	const shown = 5
	if len(s.unfit) > shown {
		return errors.Join(append(s.unfit[:shown:shown], fmt.Errorf("nor %d more files", len(s.unfit)-shown))...)
	}
	return errors.Join(s.unfit...)
}

// index makes a table's index list the files that are now in a folder, and counts them.
func (j *job) index(ctx context.Context, table, dir string) (count int, err error) {
	var paths []string
	if s3cache.IsURL(dir) {
		dir = strings.TrimRight(dir, "/")
		paths, err = j.listObjects(ctx, dir)
	} else {
		if strings.TrimSpace(dir) == "" {
			return 0, errors.New("no folder is given")
		}
		dir = files.Canonical(dir)
		for _, name := range []string{tidyLock, writeLock} {
			if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
				continue // No node writes here, and the folder is not ours to add to.
			}
			unlock, err := lock(ctx, dir, name)
			if err != nil {
				return 0, err
			}
			defer unlock()
		}
		paths, err = walk(dir, false)
	}
	if err != nil {
		return 0, err
	}
	found, err := j.store.list(ctx, table, always)
	if err != nil {
		return 0, err
	}
	s, err := j.survey(ctx, table, dir, paths, found, true, always.min)
	switch {
	case err != nil:
		return 0, err
	case s.unfit != nil:
		return 0, s.problems()
	case paths == nil && s.change.remove == nil:
		return 0, fmt.Errorf("there is no .parquet file under %s", dir)
	}
	return len(s.live), j.store.apply(ctx, table, s.change)
}

func (j *job) listObjects(ctx context.Context, dir string) ([]string, error) {
	cache, store, err := j.bucketOf(dir + "/")
	if err != nil {
		return nil, err
	}
	urls, err := cache.Walk(ctx, store, dir+"/")
	if urls = slices.DeleteFunc(urls, func(url string) bool { return !isData(strings.TrimPrefix(url, dir+"/")) }); len(urls) == 0 {
		return nil, err
	}
	return urls, err
}
