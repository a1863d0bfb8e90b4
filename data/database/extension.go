package database

import (
	"context"
	"io"
	"slices"

	"duckflow/data/sqltext"
)

// Extension adds to DuckDB's SQL. Each open database has its own, which all
// its sessions share, so it must be safe for concurrent use. One that is an
// [io.Closer] is closed with the database, and must not use it then.
type Extension interface {
	// Claim sees every statement, so it decides from the text alone, and fast.
	Claim(sql string) Claim
	// Run carries out a statement that was claimed. It rewrites one by calling
	// [Statement.Continue], and can hold something until that returns. If it
	// does not call Continue, the statement has no result.
	Run(ctx context.Context, statement *Statement) error
}

// Claim is an extension's interest in a statement.
type Claim uint8

// The claims.
const (
	Declined Claim = iota
	Standard       // it may be the extension's, and is in DuckDB's grammar
	Foreign        // it is the extension's, and DuckDB could not parse it
)

// Statement is one statement of the user's, in an extension's hands.
type Statement struct {
	SQL string
	// Params is nil if none are given.
	Params *sqltext.Params
	// Session runs the statement, and is free for the extension to use. Its
	// Query offers SQL to every extension, including this one.
	Session *Session

	later  []Extension
	finish finishFunc
	header *Header
}

// finishFunc runs a statement that is now plain DuckDB SQL.
type finishFunc func(ctx context.Context, sql string, params *sqltext.Params) (*Header, error)

// Continue offers one statement to the later extensions and then runs it. Its
// rows are the user's result, and have all been read when Continue returns.
func (st *Statement) Continue(ctx context.Context, sql string, params *sqltext.Params) (err error) {
	st.Session.mu.Lock()
	defer st.Session.mu.Unlock()
	st.header, err = st.Session.extend(ctx, st.later, sql, params, st.finish)
	return err
}

// Query runs one statement of any kind as DuckDB's own SQL, for the extension's eyes only.
func (st *Statement) Query(ctx context.Context, sql string, params *sqltext.Params) (*Result, error) {
	s := st.Session
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.collect(func(take PageFunc) (*Header, error) { return s.plain(ctx, sql, params, take) })
}

// ExtensionOf connects a session, and returns its database's extension of type T, or T's zero.
func ExtensionOf[T Extension](ctx context.Context, s *Session) (found T, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := s.connection(ctx)
	if err != nil {
		return found, err
	}
	for _, extension := range c.extensions {
		if wanted, ok := extension.(T); ok {
			return wanted, nil
		}
	}
	return found, nil
}

// extend gives a statement to the first extension that claims it, or else to finish.
func (s *Session) extend(ctx context.Context, extensions []Extension, sql string, params *sqltext.Params, finish finishFunc) (*Header, error) {
	for i, extension := range extensions {
		if extension.Claim(sql) != Declined {
			statement := &Statement{SQL: sql, Params: params, Session: s, later: extensions[i+1:], finish: finish, header: &Header{}}
			s.mu.Unlock()
			defer s.mu.Lock()
			err := extension.Run(ctx, statement)
			return statement.header, err
		}
	}
	return finish(ctx, sql, params)
}

// checkScript is checkSyntax for all but the statements that have a grammar of their own.
func (c *connection) checkScript(script string, statements []string) error {
	foreign := func(sql string) bool {
		return slices.ContainsFunc(c.extensions, func(e Extension) bool { return e.Claim(sql) == Foreign })
	}
	if err := c.checkSyntax(script); err == nil || !slices.ContainsFunc(statements, foreign) {
		return err
	}
	for _, sql := range statements {
		if err := c.checkSyntax(sql); err != nil && !foreign(sql) {
			return err
		}
	}
	return nil
}

func closeExtensions(extensions []Extension) {
	for _, extension := range extensions {
		if closer, ok := extension.(io.Closer); ok {
			_ = closer.Close()
		}
	}
}
