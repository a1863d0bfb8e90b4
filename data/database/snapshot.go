package database

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"duckflow/data/sqltext"
)

const (
	firstWindow = 512
	maxWindow   = 64 << 10
	// windowBytes is what a window aims to hold, whatever the width of its rows.
	windowBytes = 3 * mebibyte
	ordinal     = `"duckflow ordinal"`
)

// Snapshot is a query's result, kept inside DuckDB, where it can spill, and
// read in windows. The session is free for other statements between them.
type Snapshot struct {
	*Header
	Rows int

	session *Session
	table   string
	held    *Result // instead of a table, for a statement that is not a query or that lists tables
	read    int
	window  int
}

// snapshots names a session's snapshot tables, and holds those still to drop.
type snapshots struct {
	made   int
	litter []string
}

// Snapshot runs statements and keeps the result of the last.
func (s *Session) Snapshot(ctx context.Context, script string, params *sqltext.Params) (*Snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	query, params, err := s.allButLast(ctx, script, params)
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Header: &Header{}, held: &Result{Header: &Header{}}}
	if query == "" {
		return snapshot, nil
	}
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	_, err = s.extend(ctx, c.extensions, query, params, func(ctx context.Context, query string, params *sqltext.Params) (*Header, error) {
		kept, err := s.keep(ctx, query, params)
		if err == nil {
			snapshot = kept
		}
		return nil, err
	})
	if err != nil {
		snapshot.drop()
		return nil, err
	}
	return snapshot, nil
}

// keep makes the snapshot of one statement in DuckDB's own SQL.
func (s *Session) keep(ctx context.Context, query string, params *sqltext.Params) (*Snapshot, error) {
	if sqltext.VerbOf(query) != sqltext.Query || listsTables(query) {
		held, err := s.collect(func(take PageFunc) (*Header, error) { return s.plain(ctx, query, params, take) })
		if err != nil {
			return nil, err
		}
		return &Snapshot{Header: held.Header, Rows: held.Rows, held: held}, nil
	}
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	s.snapshots.made++
	snapshot := &Snapshot{session: s, table: fmt.Sprintf(`temp.main."duckflow snapshot %d"`, s.snapshots.made), window: firstWindow}
	// rowid would not do: inside a transaction it does not start at 0.
	create := fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT *, row_number() OVER () AS %s FROM (\n%s\n)", snapshot.table, ordinal, query)
	count, err := s.collect(func(take PageFunc) (*Header, error) { return c.run(ctx, create, params, take) })
	if err != nil {
		return nil, withoutFirstLine(err)
	}
	snapshot.Rows = int(count.First().Int)
	return snapshot, nil
}

// listsTables reports whether a query could find its own snapshot, which is made before its rows are read.
func listsTables(query string) bool {
	l := sqltext.Lex(query)
	return l.Is("SHOW") || sqltext.Mentions(query, "information_schema", "pg_catalog", "duckdb_tables", "duckdb_columns", "sqlite_master")
}

var lineReference = regexp.MustCompile(`(?m)^LINE \d+:`)

// withoutFirstLine makes an error count lines as the user's query does.
func withoutFirstLine(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Message = lineReference.ReplaceAllStringFunc(failure.Message, func(reference string) string {
			n, _ := strconv.Atoi(strings.Trim(reference, "LINE :"))
			return fmt.Sprintf("LINE %d:", n-1)
		})
	}
	return err
}

// Done reports whether every row has been read.
func (snap *Snapshot) Done() bool { return snap.read == snap.Rows }

var errWindowFull = errors.New("the window is full")

// Next returns the next window of rows, and sets Header even if there are none.
func (snap *Snapshot) Next(ctx context.Context) (*Result, error) {
	if snap.held != nil {
		snap.read = snap.Rows
		return snap.held, nil
	}
	s := snap.session
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	wanted := min(snap.window, snap.Rows-snap.read)
	// The bounds let DuckDB skip to the window, which OFFSET alone would not.
	query := fmt.Sprintf("FROM %s WHERE %s BETWEEN %d AND %d", snap.table, ordinal, snap.read+1, snap.read+wanted)
	window, ordered, err := snap.fetch(ctx, c, query)
	if !ordered {
		window, _, err = snap.fetch(ctx, c, query+" ORDER BY "+ordinal)
	}
	if err == nil && window.Rows < wanted {
		err = errors.New("rows are missing from it")
	}
	switch {
	case ctx.Err() != nil:
		return nil, cancelled(ctx)
	case errors.Is(err, errUnreadableType):
		return nil, err
	case err != nil && !errors.Is(err, errWindowFull):
		return nil, fmt.Errorf("the query's snapshot was lost after %d of %d rows: %w", snap.read, snap.Rows, err)
	}
	snap.read += window.Rows
	snap.window = min(max(windowBytes/max(window.size/max(window.Rows, 1), 1), 1), maxWindow)
	return window, nil
}

// fetch reads a window, and reports whether it came in order, as it does
// unless preserve_insertion_order is off.
func (snap *Snapshot) fetch(ctx context.Context, c *connection, query string) (window *Result, ordered bool, err error) {
	window, ordered = &Result{}, true
	describe := func(stored *Header) {
		if snap.Header == nil && stored != nil {
			last := len(stored.Names) - 1
			snap.Header = &Header{Names: stored.Names[:last:last], Types: stored.Types[:last]}
		}
	}
	stored, err := c.run(ctx, query, nil, func(page *Page) error {
		describe(page.Header)
		last := len(page.Names) - 1
		for row := range page.Rows {
			ordered = ordered && at[int64](&page.vectors[last], row) == int64(snap.read+window.Rows+row+1)
		}
		page.Header, page.vectors[last] = snap.Header, vector{}
		if window.add(page); window.size > 2*windowBytes {
			return errWindowFull
		}
		return nil
	})
	describe(stored)
	window.Header = snap.Header
	return window, ordered, err
}

// Close drops the snapshot.
func (snap *Snapshot) Close() {
	if s := snap.session; s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		snap.drop()
	}
}

func (snap *Snapshot) drop() {
	s := snap.session
	if s == nil {
		return
	}
	if c := s.conn.Load(); c != nil {
		s.snapshots.litter = append(s.snapshots.litter, snap.table)
		s.sweep(c)
	}
}

// sweep drops closed snapshots. One dropped in a transaction comes back with a
// rollback, so it is dropped again afterwards.
func (s *Session) sweep(c *connection) {
	litter := s.snapshots.litter
	if s.transaction.open {
		litter = litter[len(litter)-1:]
	} else {
		s.snapshots.litter = nil
	}
	for _, table := range litter {
		_, _ = c.run(context.Background(), "DROP TABLE IF EXISTS "+table, nil, nil)
	}
}
