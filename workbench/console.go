package workbench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb"
)

// A console holds a session and some rows, so an idle one is closed, and so is the oldest of too many.
const (
	consoleIdle = 30 * time.Minute
	maxConsoles = 16
)

// console is one browser tab's session on one database, and its latest result.
type console struct {
	visit *duckdb.Visit
	ctx   context.Context // ends when the console closes
	stop  context.CancelCauseFunc
	idle  *time.Timer
	used  time.Time

	mu     sync.Mutex
	result *result
}

type consoleKey struct{ database, console string }

func keyOf(r *http.Request) consoleKey {
	return consoleKey{r.PathValue("database"), r.PathValue("console")}
}

type consoles struct {
	mu    sync.Mutex
	byKey map[consoleKey]*console
}

var errExpired = errors.New("the result is no longer held: run the query again")

// find returns a console or, if there is none and create is set, a new one.
func (all *consoles) find(ctx context.Context, key consoleKey, db *duckdb.Database, create bool) (*console, error) {
	all.mu.Lock()
	c := all.byKey[key]
	if c != nil && c.visit.IsTo(db) {
		defer all.mu.Unlock()
		c.used = time.Now()
		c.idle.Reset(consoleIdle)
		return c, nil
	}
	all.mu.Unlock()
	if !create {
		return nil, errExpired
	}
	visit, err := db.Visit(ctx)
	if err != nil {
		return nil, err
	}
	c = &console{visit: visit, used: time.Now()}
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	all.mu.Lock()
	defer all.mu.Unlock()
	all.drop(key)
	if len(all.byKey) >= maxConsoles {
		all.drop(all.oldest())
	}
	all.byKey[key], c.idle = c, time.AfterFunc(consoleIdle, func() { all.close(key) })
	return c, nil
}

func (all *consoles) oldest() (oldest consoleKey) {
	for key, c := range all.byKey {
		if before := all.byKey[oldest]; before == nil || c.used.Before(before.used) {
			oldest = key
		}
	}
	return oldest
}

func (all *consoles) close(key consoleKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.drop(key)
}

func (all *consoles) drop(key consoleKey) {
	if c := all.byKey[key]; c != nil {
		delete(all.byKey, key)
		c.idle.Stop()
		c.stop(errors.New("the console was closed"))
		go c.visit.Close()
	}
}

func (w *Workbench) closeConsole(_ http.ResponseWriter, r *http.Request) (any, error) {
	w.consoles.close(keyOf(r))
	return struct{}{}, nil
}

// inConsole gives work the console to itself. Its context ends if the browser
// gives up on the request, which is how a query is cancelled.
func (w *Workbench) inConsole(work func(context.Context, *console, http.ResponseWriter, *http.Request) (any, error)) endpoint {
	return func(out http.ResponseWriter, r *http.Request) (any, error) {
		db, err := w.database(r.PathValue("database"))
		if err != nil {
			return nil, err
		}
		runs := r.Method == http.MethodPost
		c, err := w.consoles.find(r.Context(), keyOf(r), db, runs)
		if err != nil {
			return nil, err
		}
		ctx, cancel := c.visit.During(r.Context())
		defer cancel()
		defer context.AfterFunc(c.ctx, cancel)()
		c.mu.Lock()
		defer c.mu.Unlock()
		if !runs && c.result == nil {
			return nil, errExpired
		}
		return work(ctx, c, out, r)
	}
}

func runSQL(ctx context.Context, c *console, _ http.ResponseWriter, r *http.Request) (any, error) {
	var body struct{ SQL, Table string }
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	if body.Table != "" {
		name, err := sqltext.ParseName(body.Table)
		if err != nil {
			return nil, err
		}
		body.SQL = "FROM " + name.String()
	}
	start, session := time.Now(), c.visit.Session
	found, err := newResult(ctx, session, body.SQL)
	// Left open, it would make the flows' writes conflict, and keep the log from being checkpointed.
	if left := session.Abandon(); err == nil && left != nil {
		err = fmt.Errorf("%w: put BEGIN and COMMIT in one run", left)
	}
	if c.result = nil; err != nil {
		return nil, err
	}
	c.result = found
	first, err := found.page(ctx, 0)
	first.Milliseconds = time.Since(start).Milliseconds()
	return first, err
}
