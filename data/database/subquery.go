package database

import (
	"context"

	"duckflow/data/sqltext"
)

// Subquery runs a script, but gives its last statement to use, as a FROM item in
// DuckDB's own SQL that is good until use returns. If that statement cannot
// be one, it runs too, and its result is returned instead.
func (s *Session) Subquery(ctx context.Context, script string, use func(from string) error) (held *Result, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, _, err := s.allButLast(ctx, script, nil)
	if held = (&Result{Header: &Header{}}); err != nil || last == "" {
		return held, err
	}
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	_, err = s.extend(ctx, c.extensions, last, nil, func(ctx context.Context, sql string, params *sqltext.Params) (_ *Header, err error) {
		if sqltext.VerbOf(sql) != sqltext.Query || listsTables(sql) {
			held, err = s.collect(func(take PageFunc) (*Header, error) { return s.plain(ctx, sql, params, take) })
			return nil, err
		}
		held = nil
		s.mu.Unlock()
		defer s.mu.Lock()
		return nil, withoutFirstLine(use("(\n" + sql + "\n)"))
	})
	return held, err
}
