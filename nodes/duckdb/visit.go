package duckdb

import (
	"context"
	"errors"
	"sync"

	"duckflow/data/database"
)

// Visit is a guest session for the editor. It is closed with its config node,
// so it never keeps a file locked, or an old database alive, after a deploy.
type Visit struct {
	*database.Session
	db *Database
}

type visits struct {
	mu    sync.Mutex
	open  map[*Visit]bool
	ended bool
}

// Visit connects a guest session. It opens the database if no node has.
func (db *Database) Visit(ctx context.Context) (*Visit, error) {
	v, err := db.VisitIfOpen(ctx)
	if errors.Is(err, database.ErrClosed) {
		if err = db.queue.session.Connect(db.ctx); err == nil {
			return db.VisitIfOpen(ctx)
		}
	}
	return v, err
}

// VisitIfOpen is Visit, but returns [database.ErrClosed] rather than open the database.
func (db *Database) VisitIfOpen(ctx context.Context) (*Visit, error) {
	v := &Visit{db.Guest(), db}
	if !db.visits.add(v) {
		return nil, database.ErrClosed
	}
	if err := v.Connect(ctx); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

var errRedeployed = errors.New("the database was closed by a deploy or a stop")

// During returns a context that also ends when the config node closes. Use it for every statement.
func (v *Visit) During(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(v.db.ctx, func() { cancel(errRedeployed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// IsTo reports whether the visit is to this config node, and not one that a deploy replaced.
func (v *Visit) IsTo(db *Database) bool { return v.db == db }

// Close rolls back what the visit left open.
func (v *Visit) Close() {
	_ = v.Session.Close()
	v.db.visits.mu.Lock()
	defer v.db.visits.mu.Unlock()
	delete(v.db.visits.open, v)
}

func (all *visits) add(v *Visit) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[*Visit]bool{}
	}
	if !all.ended {
		all.open[v] = true
	}
	return !all.ended
}

func (all *visits) end() {
	all.mu.Lock()
	open := all.open
	all.open, all.ended = nil, true
	all.mu.Unlock()
	for v := range open {
		v.Close()
	}
}
