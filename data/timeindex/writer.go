package timeindex

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"duckflow/data/database"
	"duckflow/data/durable"
	"duckflow/data/files"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex/scope"
	"duckflow/data/value"
)

// Policy says what becomes of a table's files.
type Policy struct {
	Compact bool
	// Retention is how long rows are kept; zero is for ever.
	Retention time.Duration
}

// Writer adds rows to a table as Parquet files, a folder for each hour. Any goroutine may use it,
// and several writers, in any processes, may share a table.
type Writer struct {
	table  string
	dir    func() string
	policy Policy

	mu sync.Mutex
	// inStep is the store that is known to list the folder's files, or nil.
	inStep  any
	written map[string]int      // the files written to each hour since it was tidied
	dead    map[string][]string // the readers that each file waits for
}

var folderName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_ -]*$`) // A bound here would cost every start megabytes.

// NewWriter returns a writer to folder/table, or to folder/schema/table.
func NewWriter(folder string, table sqltext.Name, policy Policy) (*Writer, error) {
	if len(table) > 2 || slices.ContainsFunc(table, func(part string) bool { return !folderName.MatchString(part) || utf8.RuneCountInString(part) > 100 }) {
		return nil, fmt.Errorf("%q cannot name a time series: use letters, digits, spaces, _ and -, and at most one dot", keyOf(table))
	}
	// SQL ignores case, so every spelling must come to the same folder, whichever made it.
	dir := sync.OnceValue(func() string {
		dir := folder
		for _, part := range table {
			entries, _ := os.ReadDir(files.Canonical(dir))
			if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return sqltext.Fold(e.Name()) == sqltext.Fold(part) }); at >= 0 {
				part = entries[at].Name()
			}
			dir = filepath.Join(dir, part)
		}
		_ = durable.MkdirAll(files.Canonical(dir), 0o777) // so that links resolve; a failure shows when it is used
		return files.Canonical(dir)
	})
	return &Writer{table: keyOf(table), dir: dir, policy: policy, written: map[string]int{}, dead: map[string][]string{}}, nil
}

// Write stores batches of rows, each all or not at all, and returns an error or nil for each.
// Those stored are on disk and indexed when it returns. It may change the rows' values.
func (w *Writer) Write(ctx context.Context, session *database.Session, batches [][]Row) []error {
	failures := make([]error, len(batches))
	if err := w.write(ctx, session, batches, failures); err != nil {
		for i := range failures {
			if failures[i] == nil {
				failures[i] = storageError{err}
			}
		}
	}
	return failures
}

func (w *Writer) write(ctx context.Context, session *database.Session, batches [][]Row, failures []error) error {
	j, err := beginWriting(ctx, session)
	if err != nil {
		return err
	}
	defer j.end()
	known, unlock, err := w.lockInStep(ctx, j)
	if err != nil {
		return err
	}
	defer unlock()
	s := newSchema(known)
	var rows []fitted
	for i, batch := range batches {
		rows, failures[i] = s.fit(rows, batch)
	}
	hours := map[int64][]fitted{}
	for _, row := range rows {
		hour := time.Unix(0, row.time).Truncate(time.Hour).Unix()
		hours[hour] = append(hours[hour], row)
	}
	var c change
	for _, hour := range slices.Sorted(maps.Keys(hours)) {
		if err = w.writeHour(ctx, j, time.Unix(hour, 0), s, hours[hour], &c); err != nil {
			break
		}
	}
	if err == nil && c.add != nil {
		err = j.store.apply(ctx, w.table, c)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range c.add {
		if err == nil {
			w.written[filepath.Dir(f.path)]++
			continue
		}
		// The rows will be offered again. Redis may have taken the files and failed to say so.
		_, w.inStep = os.Remove(f.path), nil
	}
	return err
}

// identity is the same for all the jobs that use one index.
func identity(s store) any {
	if e, ok := s.(embeddedStore); ok {
		return e.embedded
	}
	return s
}

// lockInStep takes the write lock and returns the table's columns. If the index is new, or was
// emptied, it first gets the folder's files, or queries would see only the latest rows.
func (w *Writer) lockInStep(ctx context.Context, j *job) (columns []column, unlock func(), err error) {
	for tried := false; ; tried = true {
		if err := durable.MkdirAll(w.dir(), 0o777); err != nil {
			return nil, nil, err
		}
		if unlock, err = lock(ctx, w.dir(), writeLock); err != nil {
			return nil, nil, err
		}
		columns, err = j.store.columns(ctx, w.table)
		w.mu.Lock()
		inStep := w.inStep == identity(j.store)
		w.mu.Unlock()
		if err == nil && (tried || inStep && columns != nil) {
			return columns, unlock, nil
		}
		if unlock(); err != nil {
			return nil, nil, err
		}
		unlockTidy, err := lock(ctx, w.dir(), tidyLock)
		if err != nil {
			return nil, nil, err
		}
		_, err = w.reconcile(ctx, j, w.dir(), always, always.min)
		if unlockTidy(); err != nil {
			return nil, nil, err
		}
	}
}

const hourLayout = "date=2006-01-02/hour=15"

func (w *Writer) writeHour(ctx context.Context, j *job, hour time.Time, s *schema, rows []fitted, c *change) error {
	// A file has only the columns that its rows fill. cells is where each goes, after the time.
	cells := make([]int, len(s.columns))
	for _, row := range rows {
		for i, v := range row.values {
			if v.Kind != value.Null {
				cells[row.positions[i]] = 1
			}
		}
	}
	feed := &database.Feed{Lanes: []database.Lane{{Kind: value.Int}}}
	columns := []column{{Name: scope.TimeColumn, Type: s.timeType}}
	items := []string{map[string]string{
		nanosecondsType: "l0", preciseType: "make_timestamp_ns(l0)", instantType: "make_timestamptz(l0 // 1000)", "TIMESTAMP": "make_timestamp(l0 // 1000)",
	}[s.timeType] + ` AS "time"`}
	for at, column := range s.columns {
		if cells[at] > 0 {
			cells[at] = len(columns)
			lane := database.Lane{Column: cells[at], Kind: lanes[column.Type]}
			items = append(items, lane.Expression(cells[at])+"::"+column.Type+" AS "+sqltext.QuoteName(column.Name))
			feed.Lanes, columns = append(feed.Lanes, lane), append(columns, column)
		}
	}
	feed.Width = len(columns)
	feed.Cells, feed.Rows = make([]value.Value, len(rows)*feed.Width), make([]int32, len(rows))
	times := interval{rows[0].time, rows[0].time}
	for n, row := range rows {
		feed.Rows[n], feed.Cells[n*feed.Width], times = int32(n), value.OfInt(row.time), times.hull(interval{row.time, row.time})
		for i, v := range row.values {
			if v.Kind != value.Null {
				feed.Cells[n*feed.Width+cells[row.positions[i]]] = v
			}
		}
	}
	from, release := feed.Open()
	defer release()
	path, err := j.writeFile(ctx, filepath.Join(w.dir(), hour.UTC().Format(hourLayout)), 1, "SELECT "+strings.Join(items, ", ")+" FROM "+from, "")
	if err == nil {
		c.add, c.columns = append(c.add, file{path, times}), withColumns(c.columns, withPathColumns(columns, path))
	}
	return err
}

// writeFile saves a query's rows in a new file, which appears whole and on disk or not at all.
func (j *job) writeFile(ctx context.Context, dir string, level int, query, options string) (string, error) {
	if err := durable.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	id, err := uuid.NewV7() // which sorts by time, so rows of the same instant keep their order
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, fmt.Sprintf("%s.%d.parquet", id, level))
	err = files.WriteWhole(path, func(temporary string) error {
		_, err := j.session.Direct(ctx, "COPY ("+query+") TO "+sqltext.Quote(temporary)+" (FORMAT parquet, USE_TMP_FILE false"+options+")")
		return err
	})
	if err != nil {
		_ = os.Remove(path)
	}
	return path, err
}
