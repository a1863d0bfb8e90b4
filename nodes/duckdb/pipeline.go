package duckdb

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/data/value"
)

// Windows read ahead and slabs in flight let proc go on while DuckDB, which
// does one thing at a time for a session, compresses a row group.
const (
	windowsAhead = 4
	slabCount    = 12
	slabItems    = 4096
	slabBytes    = 1 << 20
)

// slab is what proc returned for some rows, in a form that may leave the loop.
type slab struct {
	items  []item
	values []value.Value
	bytes  int
	// failure is why proc stopped after these items.
	failure error
}

// item is one thing to write: SQL, a template's SQL and values, or a record's fields and values.
type item struct {
	row      int
	text     string
	fields   *bulk.Fields
	from, to int32 // its values
	template bool
}

func (s *slab) full() bool { return len(s.items) >= slabItems || s.bytes >= slabBytes }

// transform reads on one goroutine, runs proc on the loop, and writes on this one.
func (r *run) transform(ctx context.Context, session *database.Session) error {
	var snapshot *database.Snapshot
	var header *database.Header
	var err error
	if r.node.source == nil {
		if snapshot, err = session.Snapshot(ctx, r.query, nil); err != nil {
			return fmt.Errorf("msg.procQuery: %w", err)
		}
		defer snapshot.Close()
		r.node.badge.expect(snapshot.Rows)
	}

	// An interrupt would abort the transaction, so stop only ends the waits.
	running, stop := context.WithCancel(ctx)
	var group errgroup.Group
	windows, free, filled := make(chan *database.Result, windowsAhead), make(chan *slab, slabCount), make(chan *slab, slabCount)
	group.Go(func() (err error) {
		defer close(windows)
		if snapshot == nil {
			header, err = readSource(running, r.node.source, r.query, windows)
			return err
		}
		err = read(ctx, running.Done(), snapshot, windows)
		header = snapshot.Header
		return err
	})
	group.Go(func() error {
		defer close(filled)
		r.newMapper(running).feed(windows, free, filled)
		return nil
	})
	w := bulk.New(session)
	err = r.write(ctx, w, filled, free)
	stop()
	if readErr := group.Wait(); err == nil && readErr != nil {
		return fmt.Errorf("msg.procQuery: %w", readErr)
	}
	if err == nil && ctx.Err() != nil {
		return fmt.Errorf("the run was cancelled: %w", context.Cause(ctx))
	}
	if err == nil {
		err = w.Flush(ctx)
	}
	if err == nil && r.target != nil {
		err = bulk.StandIn(ctx, session, r.target.Table, header)
	}
	return err
}

func read(ctx context.Context, stop <-chan struct{}, snapshot *database.Snapshot, windows chan<- *database.Result) error {
	for snapshot.Header == nil || !snapshot.Done() {
		window, err := snapshot.Next(ctx)
		if err != nil {
			return err
		}
		select {
		case windows <- window:
		case <-stop:
			return nil
		}
	}
	return nil
}

func (r *run) write(ctx context.Context, w *bulk.Writer, filled <-chan *slab, free chan<- *slab) error {
	for range slabCount {
		free <- &slab{}
	}
	for s := range filled {
		for _, it := range s.items {
			var err error
			switch values := s.values[it.from:it.to]; {
			case it.fields != nil:
				err = w.Record(ctx, it.row, r.target, it.fields, values)
			case it.template:
				err = w.Fill(ctx, it.row, it.text, values)
			default:
				err = w.Exec(ctx, it.row, it.text)
			}
			if err != nil {
				return err
			}
		}
		if s.failure != nil {
			// An earlier row's SQL may be the first thing to fail.
			if err := w.Flush(ctx); err != nil {
				return err
			}
			return s.failure
		}
		*s = slab{items: s.items[:0], values: s.values[:0]}
		free <- s
	}
	return nil
}
