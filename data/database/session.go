package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/sqltext"
)

// Session is one connection, with its settings, temporary tables and
// transaction. It connects on first use, and again after a failure to open or
// a fatal error. Goroutines may share it; their statements take turns.
type Session struct {
	instance  *instance
	options   Options
	guest     bool
	maxResult int
	conn      atomic.Pointer[connection]

	mu          sync.Mutex
	closed      bool
	transaction transaction
	tables      tableCache
	snapshots   snapshots
}

// Session returns a session that is not yet connected.
func (p *Pool) Session(options Options) *Session {
	if options.Path == "" {
		options.Path = Memory
	}
	return &Session{instance: p.instance(options.Path), options: options, maxResult: MemoryShare()}
}

// Guest returns another session on the same database, which works only while
// the database is open for others. Close it promptly, since it too holds it open.
func (s *Session) Guest() *Session {
	return &Session{instance: s.instance, guest: true, maxResult: s.maxResult}
}

// Connect opens the database now, to report early why it cannot be.
func (s *Session) Connect(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.connection(ctx)
	return err
}

func (s *Session) connection(ctx context.Context) (*connection, error) {
	if c := s.conn.Load(); c != nil && !s.instance.broken.Load() && c.peek(func(duck.Connection) {}) {
		return c, nil
	}
	lost := s.transaction.open
	if s.disconnect(); s.closed {
		return nil, ErrClosed
	}
	if lost {
		return nil, &Error{Type: duck.ErrorTypeFatal, Message: "the database had to be reopened, so the open transaction is rolled back"}
	}
	options := &s.options
	if s.guest {
		options = nil
	}
	c, err := s.instance.connect(options)
	if err != nil {
		return nil, err
	}
	s.conn.Store(c)
	if _, err = c.run(ctx, s.options.settings(), nil, nil); err == nil {
		if _, err = s.script(ctx, s.options.Startup, nil, nil); err != nil {
			err = fmt.Errorf("start-up SQL: %w", err)
		}
	}
	if err != nil {
		s.disconnect()
		return nil, err
	}
	return c, nil
}

func (s *Session) disconnect() {
	if c := s.conn.Swap(nil); c != nil {
		c.release()
	}
	s.transaction, s.tables, s.snapshots.litter = transaction{}, tableCache{}, nil
}

// Close ends the session. It returns [ErrLeftOpen] if that rolled back a transaction.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.transaction.open
	s.closed = true
	if s.disconnect(); open {
		return ErrLeftOpen
	}
	return nil
}

// Progress returns the share of the running statement that is done, or a
// negative number. It does not wait for the statement.
func (s *Session) Progress() float64 {
	percent := -1.0
	if c := s.conn.Load(); c != nil {
		c.peek(func(handle duck.Connection) {
			progress := duck.QueryProgress(handle)
			percent, _, _ = duck.QueryProgressTypeMembers(&progress)
		})
	}
	return percent / 100
}

// Exec runs statements and discards their results.
func (s *Session) Exec(ctx context.Context, script string) error {
	_, err := s.Stream(ctx, script, nil, nil)
	return err
}

// Query runs statements and returns the whole result of the last. params may be nil.
func (s *Session) Query(ctx context.Context, script string, params *sqltext.Params) (*Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.collect(func(take PageFunc) (*Header, error) { return s.script(ctx, script, params, take) })
}

// PageFunc takes a result's pages in order. It must not use the session.
type PageFunc func(*Page) error

// Stream is [Session.Query] for a result of any size.
func (s *Session) Stream(ctx context.Context, script string, params *sqltext.Params, take PageFunc) (*Header, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.script(ctx, script, params, take)
}

func (s *Session) collect(run func(PageFunc) (*Header, error)) (*Result, error) {
	return Collect(s.maxResult, run)
}

func (s *Session) script(ctx context.Context, script string, params *sqltext.Params, take PageFunc) (*Header, error) {
	last, params, err := s.allButLast(ctx, script, params)
	if err != nil || last == "" {
		return &Header{}, err
	}
	return s.statement(ctx, last, params, take)
}

// allButLast runs a script's other statements, and returns the last with its parameters.
func (s *Session) allButLast(ctx context.Context, script string, params *sqltext.Params) (string, *sqltext.Params, error) {
	if strings.IndexByte(script, 0) >= 0 {
		return "", nil, errors.New("the SQL holds a NUL character; write it as chr(0)")
	}
	statements := sqltext.Split(script)
	if len(statements) < 2 {
		return strings.Join(statements, ""), params, nil
	}
	c, err := s.connection(ctx)
	if err != nil {
		return "", nil, err
	}
	// As in DuckDB itself, a syntax error anywhere means that nothing runs.
	if err := c.checkScript(script, statements); err != nil {
		return "", nil, err
	}
	if params != nil && !slices.ContainsFunc(statements, sqltext.HasPlaceholder) {
		if err := params.Check(nil); err != nil {
			return "", nil, err
		}
	}
	paramsOf := func(statement string) *sqltext.Params {
		if params != nil && sqltext.HasPlaceholder(statement) {
			return params
		}
		return nil
	}
	last := statements[len(statements)-1]
	for _, statement := range statements[:len(statements)-1] {
		if _, err := s.statement(ctx, statement, paramsOf(statement), nil); err != nil {
			return "", nil, err
		}
	}
	return last, paramsOf(last), nil
}

// statement runs one of the user's statements.
func (s *Session) statement(ctx context.Context, sql string, params *sqltext.Params, take PageFunc) (*Header, error) {
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	return s.extend(ctx, c.extensions, sql, params, func(ctx context.Context, sql string, params *sqltext.Params) (*Header, error) {
		return s.plain(ctx, sql, params, take)
	})
}

// plain runs one statement in DuckDB's own SQL.
func (s *Session) plain(ctx context.Context, sql string, params *sqltext.Params, take PageFunc) (*Header, error) {
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	verb := sqltext.VerbOf(sql)
	switch verb {
	case sqltext.Begin, sqltext.Commit, sqltext.Rollback:
		return &Header{}, s.control(ctx, c, verb, sql)
	case sqltext.Checkpoint:
		if s.transaction.managed {
			s.transaction.afterCommit = sql
			return &Header{}, nil
		}
	case sqltext.Other:
		defer s.instance.catalog.Add(1)
		s.transaction.changedCatalog = s.transaction.open
	}
	header, err := c.run(ctx, sql, params, take)
	if err == nil && verb != sqltext.Query {
		s.transaction.writes++
	}
	return header, err
}

// Direct runs one statement that duckflow wrote, which only reads or writes
// rows.
func (s *Session) Direct(ctx context.Context, sql string) (*Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result, err := s.internal(ctx, sql)
	if err == nil && sqltext.VerbOf(sql) == sqltext.Write {
		s.transaction.writes++
	}
	return result, err
}

func (s *Session) internal(ctx context.Context, sql string) (*Result, error) {
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	return s.collect(func(take PageFunc) (*Header, error) { return c.run(ctx, sql, nil, take) })
}
