package timeindex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"duckflow/data/sqltext"
)

const (
	// fanIn files of one level are merged into one of the next, so a row is rewritten only a few times.
	fanIn = 16
	// An hour is merged into one file once nothing has been added to it for this long after its end.
	settling = time.Minute
	// A merge reads at most mostBytes and mostFiles, and no file of more than half those bytes.
	mostBytes = 64 << 20
	mostFiles = 256
)

// part is a file that may be merged.
type part struct {
	file
	level int
	size  int64
}

// compact merges some of one hour's files or, once it has settled, all that are small.
func (w *Writer) compact(ctx context.Context, j *job, live map[string]interval, paths []string, settled bool) error {
	var parts []part
	for _, path := range paths {
		if match := inLayout.FindStringSubmatch(path); match != nil {
			level, _ := strconv.Atoi(match[1])
			if info, err := os.Stat(path); err == nil {
				parts = append(parts, part{file{path, live[path]}, level, info.Size()})
			}
		}
	}
	for {
		var group []part
		if group, parts = nextGroup(parts, settled); group == nil {
			return nil
		}
		merged, err := w.merge(ctx, j, group)
		if err != nil {
			return fmt.Errorf("cannot compact %s: %w", filepath.Dir(group[0].path), err)
		}
		if err := w.bury(ctx, j); err != nil {
			return err
		}
		parts = append(parts, merged)
	}
}

// nextGroup chooses the files to merge, or none.
func nextGroup(parts []part, settled bool) (group, rest []part) {
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.size > mostBytes/2 })
	counts := map[int]int{}
	for _, p := range parts {
		counts[p.level]++
	}
	at := slices.IndexFunc(parts, func(p part) bool { return settled || counts[p.level] >= fanIn })
	if at < 0 || len(parts) < 2 {
		return nil, nil
	}
	var size int64
	for _, p := range parts {
		if (settled || p.level == parts[at].level) && size+p.size <= mostBytes && len(group) < mostFiles {
			group, size = append(group, p), size+p.size
		} else {
			rest = append(rest, p)
		}
	}
	return group, rest
}

// merge commits by naming the new file, which says what it replaces; the index and the deletions can be redone from that.
func (w *Writer) merge(ctx context.Context, j *job, group []part) (merged part, err error) {
	dir := filepath.Dir(group[0].path)
	merged.times = group[0].times
	var paths, names []string
	for _, p := range group {
		paths, names = append(paths, p.path), append(names, filepath.Base(p.path))
		merged.times, merged.level = merged.times.hull(p.times), max(merged.level, min(p.level+1, 9999))
	}
	// The files that these replaced, and that are still there, must stay dead when these are gone.
	w.mu.Lock()
	for path := range w.dead {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	w.mu.Unlock()
	replaces, _ := json.Marshal(names)
	options := fmt.Sprintf(", COMPRESSION zstd, KV_METADATA {%s: %s}", sqltext.Quote(replacesKey), sqltext.Quote(string(replaces)))
	if merged.path, err = j.writeFile(ctx, dir, merged.level, "FROM "+reading(paths)+` ORDER BY "time", file_index, file_row_number`, options); err != nil {
		return merged, err
	}
	info, err := os.Stat(merged.path)
	if err != nil {
		return merged, err
	}
	merged.size = info.Size()
	if err := w.swap(ctx, j, change{add: []file{merged.file}, remove: paths}); err != nil {
		return merged, err
	}
	return merged, w.condemn(ctx, j, paths)
}

// swap changes the index, unless it was emptied meanwhile and awaits the whole folder.
func (w *Writer) swap(ctx context.Context, j *job, c change) error {
	columns, err := j.store.columns(ctx, w.table)
	if err != nil {
		return err
	}
	if columns == nil {
		return errors.New("the index was dropped meanwhile")
	}
	return j.store.apply(ctx, w.table, c)
}
