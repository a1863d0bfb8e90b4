package database

import (
	"context"
	"errors"

	"duckflow/data/sqltext"
)

// transaction follows DuckDB's state, which its C API does not tell.
type transaction struct {
	open           bool
	changedCatalog bool
	writes         int
	// managed marks a transaction that Atomically began. The user's own BEGIN
	// and COMMIT then only count, in nested.
	managed     bool
	nested      int
	afterCommit string
}

// InTransaction reports whether a transaction is open.
func (s *Session) InTransaction() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.transaction.open
}

// Abandon rolls back an open transaction, and returns [ErrLeftOpen] if there was one.
func (s *Session) Abandon() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.transaction.open {
		return nil
	}
	return errors.Join(ErrLeftOpen, s.end(s.conn.Load(), "ROLLBACK"))
}

// Atomically makes what work does on the session all or nothing. DuckDB has no
// savepoints, so inside an open transaction a failure aborts all of that.
func (s *Session) Atomically(ctx context.Context, work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := s.connection(ctx)
	if err != nil {
		return err
	}
	ours := !s.transaction.open
	if ours {
		if err := s.control(ctx, c, sqltext.Begin, "BEGIN"); err != nil {
			return err
		}
		s.transaction.managed = true
	}
	writes := s.transaction.writes
	func() {
		s.mu.Unlock()
		defer s.mu.Lock()
		err = work()
	}()
	switch t := s.transaction; {
	case !t.open:
	case err != nil && ours:
		_ = s.end(c, "ROLLBACK")
	case err != nil && t.writes != writes:
		_, _ = c.run(context.Background(), "SELECT error('aborted')", nil, nil)
	case err == nil && ours && t.nested > 0:
		s.transaction.managed = false // The user's BEGIN waits for the user's COMMIT.
	case err == nil && ours:
		if err = s.end(c, "COMMIT"); err == nil && t.afterCommit != "" {
			_, err = c.run(ctx, t.afterCommit, nil, nil)
		}
	}
	return err
}

func (s *Session) control(ctx context.Context, c *connection, verb sqltext.Verb, sql string) error {
	t := &s.transaction
	if t.open && verb != sqltext.Begin {
		if err := c.checkSyntax(sql); err != nil {
			return err
		}
	}
	switch {
	case t.managed && verb == sqltext.Begin:
		t.nested++
	case t.managed && verb == sqltext.Rollback:
		return errors.New("ROLLBACK undoes the whole run")
	case t.managed && t.nested == 0:
		return errors.New("COMMIT has no BEGIN before it; the run commits by itself when it ends")
	case t.managed:
		t.nested--
	case t.open && verb == sqltext.Commit:
		// DuckDB lets an aborted transaction commit, and stores nothing.
		if _, err := c.run(context.WithoutCancel(ctx), "SELECT 1", nil, nil); err != nil {
			return errors.Join(ErrAborted, s.end(c, "ROLLBACK"))
		}
		return s.end(c, sql)
	case t.open && verb == sqltext.Rollback:
		return s.end(c, sql)
	default:
		// Not cancelled, or we could not know whether it had begun.
		_, err := c.run(context.WithoutCancel(ctx), sql, nil, nil)
		t.open = t.open || err == nil
		return err
	}
	return nil
}

// end runs COMMIT or ROLLBACK; even if that fails, the transaction is over.
func (s *Session) end(c *connection, sql string) error {
	_, err := c.run(context.Background(), sql, nil, nil)
	if s.transaction.changedCatalog {
		s.instance.catalog.Add(1)
	}
	s.transaction = transaction{}
	s.sweep(c)
	return err
}
