package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Client is a node's side of the database that its mydb field names. Embed it:
// its Start and Close show the node's status and cancel the node's work.
type Client struct {
	Host    node.Host
	db      *Database
	badge   badge
	cursors []*cursor
	ctx     context.Context
	cancel  context.CancelCauseFunc
}

// NewClient reads a node's settings into the given struct, and finds its database.
func NewClient(h node.Host, settings any) (*Client, error) {
	var common struct {
		Database string `json:"mydb"`
	}
	if err := errors.Join(h.Decode(&common), h.Decode(settings)); err != nil {
		return nil, err
	}
	if common.Database == "" {
		return nil, errors.New("no database is chosen")
	}
	db, err := node.ConfigNode[*Database](h, common.Database)
	if err != nil {
		return nil, fmt.Errorf("the database config node cannot be used: %w", err)
	}
	c := &Client{Host: h, db: db}
	c.badge.client = c
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	return c, nil
}

// Start implements [node.Starter].
func (c *Client) Start() {
	c.db.join(c)
	c.badge.show(c.db.failure)
}

// Close implements [node.Closer].
func (c *Client) Close(bool) {
	c.cancel(node.ErrStopped)
	c.db.clients = slices.DeleteFunc(c.db.clients, func(other *Client) bool { return other == c })
	if !c.db.queue.withdraw(c) {
		return
	}
	var err error
	c.tidy(func(s *database.Session) {
		if c.db.queue.wasOpenedBy(c) {
			err = s.Abandon()
		}
	}, func() {
		if err != nil {
			c.Host.Error(err, nil)
		}
	})
}

// Work is something to do with the session, off the loop. ctx ends when the node closes.
type Work func(ctx context.Context, session *database.Session) error

// Query is [Work] that gives rows.
type Query func(ctx context.Context, session *database.Session) (*database.Result, error)

// Do runs work when its turn comes, and then calls then on the loop.
func (c *Client) Do(work Work, then func(error)) {
	t := &task{}
	t.run = func(s *database.Session) { t.outcome.Err = work(c.ctx, s) }
	c.submit(t, func() { then(t.outcome.Err) })
}

// Write is Do for a short write, which is committed with those that wait beside it.
func (c *Client) Write(job bulk.Job, then func(bulk.Outcome)) {
	t := &task{write: job}
	c.submit(t, func() {
		c.badge.rows.Add(t.outcome.Count)
		then(t.outcome)
	})
}

func (c *Client) submit(t *task, then func()) {
	t.client, t.work = c, c.Host.Begin()
	t.then = func() {
		c.badge.end()
		then()
	}
	if c.badge.begin(); c.ctx.Err() != nil {
		t.outcome.Err = node.ErrStopped
		t.work.End(t.then)
		return
	}
	c.db.queue.push(t)
}

// tidy is Do for what must happen even though the node has closed.
func (c *Client) tidy(run func(*database.Session), then func()) {
	c.db.queue.push(&task{work: c.Host.Begin(), run: run, then: then})
}

// InMemory reports that the database will not outlive the flows.
func (c *Client) InMemory() bool { return strings.HasPrefix(c.db.Path, database.Memory) }

// CountRows adds to the rows that the node's status shows. Any goroutine may call it.
func (c *Client) CountRows(n int) { c.badge.rows.Add(int64(n)) }

// Finish sends msg on or, if err is not nil, fails it; either way the status shows it.
func (c *Client) Finish(msg *message.Object, err error) {
	if err == nil {
		c.Host.Send(msg)
	}
	c.Host.Done(msg, c.Checked(err))
}

// Checked shows err, or that all is well again, in the node's status, and returns it.
func (c *Client) Checked(err error) error {
	if err != nil || c.badge.red {
		c.badge.show(err)
	}
	return err
}

// Ask is Do for work whose rows become the payload of msg, which is then finished.
func (c *Client) Ask(msg *message.Object, query Query) {
	var result *database.Result
	c.Do(func(ctx context.Context, s *database.Session) (err error) {
		result, err = query(ctx, s)
		return err
	}, func(err error) {
		if err == nil {
			c.setPayload(msg, result)
		}
		c.Finish(msg, err)
	})
}

func (c *Client) setPayload(msg *message.Object, result *database.Result) {
	if result.Rows == 1 && slices.Equal(result.Names, countColumn) {
		c.CountRows(int(result.First().Int))
	} else {
		c.CountRows(result.Rows)
	}
	message.Set(msg, "payload", cells.Array(c.Host.Realm(), result))
}

var countColumn = []string{"Count"}

// extensionOf returns what loads msg.extension before other work; nil if there is none.
func (c *Client) extensionOf(msg *message.Object) (Work, error) {
	name := message.Get(msg, "extension")
	switch {
	case !name.ToBoolean():
		return nil, nil
	case !c.db.allowExtensions:
		return nil, fmt.Errorf(`msg.extension asks for %q, but the database's "Allow extensions" setting (allowExtensions) is off`, name.String())
	}
	load := "LOAD " + sqltext.Quote(cells.Text(name))
	return func(ctx context.Context, s *database.Session) error { return s.Exec(ctx, load) }, nil
}

// before runs w, unless it is nil, and then query.
func (w Work) before(query Query) Query {
	if w == nil {
		return query
	}
	return func(ctx context.Context, s *database.Session) (*database.Result, error) {
		if err := w(ctx, s); err != nil {
			return nil, err
		}
		return query(ctx, s)
	}
}

// Later is what Receive returns once it has begun its work, or failed to.
func (c *Client) Later(err error) error {
	if err != nil {
		c.badge.show(err)
	}
	return cmp.Or(err, node.ErrLater)
}
