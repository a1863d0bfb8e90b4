package workbench

import (
	"context"
	"errors"
	"fmt"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

const (
	// windowRows is the most of a query's rows that are kept.
	windowRows = 10_000
	window     = `temp.main."duckflow result"`
)

// result is what a console's last statement gave. A query runs only as far as
// a window of its rows, and runs again when others are wanted.
type result struct {
	session *database.Session
	// held is the whole result of a statement that is no query.
	held  *database.Result
	query string
	// The window has kept rows, from row number first on.
	first, kept int
	total       *int // nil until it is known
	header      *database.Header
}

func newResult(ctx context.Context, session *database.Session, script string) (r *result, err error) {
	r = &result{session: session}
	if _, err := session.Direct(ctx, "DROP TABLE IF EXISTS "+window); err != nil {
		return nil, err
	}
	r.held, err = session.Subquery(ctx, script, func(from string) error { return r.keep(ctx, from, 0) })
	if err != nil {
		return nil, err
	}
	if statements := sqltext.Split(script); r.held == nil {
		r.query = statements[len(statements)-1]
	} else {
		r.total = &r.held.Rows
	}
	return r, nil
}

func (r *result) keep(ctx context.Context, from string, first int) error {
	// One row more tells whether they are the last.
	count, err := r.session.Direct(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s AS FROM %s LIMIT %d OFFSET %d", window, from, windowRows+1, first))
	if err != nil {
		return err
	}
	if r.first, r.kept = first, int(count.First().Int); r.kept <= windowRows && (r.kept > 0 || first == 0) {
		r.total = new(first + r.kept)
	}
	return nil
}

func (r *result) isWhole() bool { return r.first == 0 && r.kept <= windowRows }

var errNoQuery = errors.New("only the result of a query can be charted or downloaded")

// all gives use a FROM item with every row.
func (r *result) all(ctx context.Context, use func(from string) error) error {
	switch {
	case r.header == nil:
		return errNoQuery
	case r.isWhole():
		return use(window)
	}
	_, err := r.session.Subquery(ctx, r.query, use)
	return err
}

// from returns a page's worth of rows, or fewer at the end.
func (r *result) from(ctx context.Context, offset int) (*database.Result, error) {
	if !r.isWhole() && (offset < r.first || offset-r.first > r.kept-pageRows && r.kept > windowRows) {
		if err := r.all(ctx, func(from string) error { return r.keep(ctx, from, max(offset-windowRows/2, 0)) }); err != nil {
			return nil, err
		}
	}
	rows, err := r.session.Direct(ctx, fmt.Sprintf("FROM %s LIMIT %d OFFSET %d", window, pageRows, offset-r.first))
	if err == nil {
		r.header = rows.Header
	}
	return rows, err
}

func (r *result) count(ctx context.Context) error {
	if r.total != nil {
		return nil
	}
	return r.all(ctx, func(from string) error {
		count, err := r.session.Direct(ctx, "SELECT count(*) FROM "+from)
		if err == nil {
			r.total = new(int(count.First().Int))
		}
		return err
	})
}
