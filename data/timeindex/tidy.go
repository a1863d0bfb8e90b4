package timeindex

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"duckflow/data/database"
	"duckflow/data/durable"
)

// Due reports whether an hour has so many new files that [Writer.Compact] should run.
func (w *Writer) Due() bool { return w.crowded() != nil }

func (w *Writer) crowded() (dirs []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for dir, count := range w.written {
		if count >= fanIn && w.policy.Compact {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Open brings the index in step with the folder, as after a crash.
func (w *Writer) Open(ctx context.Context, session *database.Session) error {
	return w.tidying(ctx, session, func(j *job) error {
		_, err := w.reconcile(ctx, j, w.dir(), always, always.min)
		return err
	})
}

// Compact merges files in the hours that have many new ones.
func (w *Writer) Compact(ctx context.Context, session *database.Session) error {
	return w.tidying(ctx, session, func(j *job) error {
		for _, dir := range w.crowded() {
			w.mu.Lock()
			delete(w.written, dir)
			w.mu.Unlock()
			hour, _ := hourOf(dir)
			s, err := w.reconcile(ctx, j, dir, interval{nanoseconds(hour), nanoseconds(hour.Add(time.Hour)) - 1}, always.min)
			if err == nil {
				err = w.compact(ctx, j, s.live, slices.Sorted(maps.Keys(s.live)), false)
			}
			if err != nil {
				return err
			}
		}
		return w.bury(ctx, j)
	})
}

// Tidy brings the index in step with the folder, expires old files and merges small ones. Call it every few minutes.
func (w *Writer) Tidy(ctx context.Context, session *database.Session, now time.Time) error {
	return w.tidying(ctx, session, func(j *job) error {
		expiry := always.min
		if w.policy.Retention > 0 {
			expiry = nanoseconds(now.Add(-w.policy.Retention))
		}
		s, err := w.reconcile(ctx, j, w.dir(), always, expiry)
		if err != nil {
			return err
		}
		w.mu.Lock()
		busy := w.written
		w.written = map[string]int{}
		w.mu.Unlock()
		hours := map[string][]string{}
		for path := range s.live {
			hours[filepath.Dir(path)] = append(hours[filepath.Dir(path)], path)
		}
		// Expired files go first, since the disk may be too full to merge.
		failure := w.bury(ctx, j)
		for dir, paths := range hours {
			if hour, ok := hourOf(dir); ok && w.policy.Compact && len(paths) > 1 && ctx.Err() == nil {
				slices.Sort(paths)
				if err := w.compact(ctx, j, s.live, paths, busy[dir] == 0 && now.Sub(hour) > time.Hour+settling); failure == nil {
					failure = err
				}
			}
		}
		return errors.Join(s.problems(), failure)
	})
}

func hourOf(dir string) (time.Time, bool) {
	hour, err := time.Parse(hourLayout, filepath.Base(filepath.Dir(dir))+"/"+filepath.Base(dir))
	return hour, err == nil
}

func (w *Writer) tidying(ctx context.Context, session *database.Session, work func(*job) error) error {
	j, err := beginWriting(ctx, session)
	if err != nil {
		return err
	}
	defer j.end()
	if err := durable.MkdirAll(w.dir(), 0o777); err != nil {
		return err
	}
	unlock, err := lock(ctx, w.dir(), tidyLock)
	if err != nil {
		return err
	}
	defer unlock()
	return work(j)
}

// reconcile makes the index agree with dir, whose files all lie within times. It needs the tidy lock.
func (w *Writer) reconcile(ctx context.Context, j *job, dir string, times interval, expiry int64) (*survey, error) {
	unlock, err := lock(ctx, w.dir(), writeLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	paths, err := walk(dir, true)
	if err != nil {
		return nil, err
	}
	found, err := j.store.list(ctx, w.table, times)
	if err != nil {
		return nil, err
	}
	if found == nil && dir != w.dir() {
		return &survey{}, nil // Indexing one hour would make it seem the whole table.
	}
	s, err := j.survey(ctx, w.table, dir, paths, found, false, expiry)
	if err != nil {
		return nil, err
	}
	if s.change.add != nil || s.change.remove != nil {
		if err := j.store.apply(ctx, w.table, s.change); err != nil {
			return nil, err
		}
	}
	w.mu.Lock()
	if dir == w.dir() {
		w.inStep = identity(j.store)
	}
	// A survey with no expiry brings back an expired file that still waited for its readers.
	maps.DeleteFunc(w.dead, func(path string, _ []string) bool { _, live := s.live[path]; return live })
	w.mu.Unlock()
	return s, w.condemn(ctx, j, s.dead)
}

// condemn notes who may still be reading files that have left the index. Later readers cannot be.
func (w *Writer) condemn(ctx context.Context, j *job, paths []string) error {
	if paths == nil {
		return nil
	}
	readers, err := j.store.readers(ctx, w.table)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range paths {
		if _, waiting := w.dead[path]; !waiting {
			w.dead[path] = readers
		}
	}
	return nil
}

// bury deletes the dead files whose readers have finished. It needs the tidy lock.
func (w *Writer) bury(ctx context.Context, j *job) error {
	w.mu.Lock()
	dead := maps.Clone(w.dead)
	w.mu.Unlock()
	if len(dead) == 0 {
		return nil
	}
	readers, err := j.store.readers(ctx, w.table)
	if err != nil {
		return err
	}
	unlock, err := lock(ctx, w.dir(), writeLock) // A write may be about to use an empty folder.
	if err != nil {
		return err
	}
	defer unlock()
	for path, awaited := range dead {
		if slices.ContainsFunc(awaited, func(reader string) bool { return slices.Contains(readers, reader) }) {
			continue
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		if hour := filepath.Dir(path); os.Remove(hour) == nil { // only if it is empty
			_ = os.Remove(filepath.Dir(hour))
		}
		w.mu.Lock()
		delete(w.dead, path)
		w.mu.Unlock()
	}
	return nil
}
