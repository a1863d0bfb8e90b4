package duckdb

import (
	"context"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// rowsPerTurn is how many rows are sent before the loop serves other nodes.
const rowsPerTurn = 256

// cursor sends the rows of one message's query. It holds the session only
// while it reads a window, never while it waits for the nodes downstream.
type cursor struct {
	node *Client
	msg  *message.Object
	work node.Work
	then func(error)

	// snapshot belongs to the session's goroutine while reading is set.
	snapshot *database.Snapshot
	reading  bool
	sending  bool
	failure  error

	window      window
	rows        *cells.Rows
	model       *message.Object // what each message is a copy of
	parts       *message.Columns
	id, outer   message.Value
	sent, total int
}

// Each sends a copy of msg for each row of a query, and then calls then, which must finish msg.
func (c *Client) Each(msg *message.Object, query string, then func(error)) {
	c.each(msg, nil, query, nil, then)
}

// each takes its snapshot in turn with other work, but sends its rows after those of earlier messages.
func (c *Client) each(msg *message.Object, load Work, text string, params *sqltext.Params, then func(error)) {
	rows := &cursor{node: c, msg: msg, work: c.Host.Begin(), then: then, total: -1}
	c.cursors = append(c.cursors, rows)
	c.badge.begin()
	rows.read(load.before(func(ctx context.Context, session *database.Session) (_ *database.Result, err error) {
		if rows.snapshot, err = session.Snapshot(ctx, text, params); err != nil {
			return nil, err
		}
		return rows.next(ctx, session)
	}))
}

func (c *cursor) next(ctx context.Context, _ *database.Session) (*database.Result, error) {
	result := &database.Result{}
	var err error
	if !c.snapshot.Done() {
		result, err = c.snapshot.Next(ctx)
	}
	if err == nil && c.snapshot.Done() {
		c.snapshot.Close()
	}
	return result, err
}

func (c *cursor) read(query Query) {
	var result *database.Result
	c.reading = true
	c.node.Do(func(ctx context.Context, session *database.Session) (err error) {
		result, err = query(ctx, session)
		return err
	}, func(err error) {
		if c.reading, c.failure = false, err; err == nil {
			c.total = c.snapshot.Rows
			c.window.add(result)
		}
		c.resume()
	})
}

func (c *cursor) resume() {
	if !c.sending && len(c.node.cursors) > 0 && c.node.cursors[0] == c {
		c.sending = true
		c.work.Continue(func() { c.node.Host.WhenClear(c.send) })
	}
}

func (c *cursor) send() {
	c.sending = false
	if c.node.ctx.Err() != nil && c.sent != c.total {
		c.failure, c.window = node.ErrStopped, window{}
	}
	sentBefore := c.sent
	for !c.window.empty() && c.sent < sentBefore+rowsPerTurn {
		c.node.Host.Send(c.messageFor(c.window.next()))
		c.sent++
	}
	c.node.CountRows(c.sent - sentBefore)
	if !c.reading && c.failure == nil && len(c.window.pages) <= 4 && !c.snapshot.Done() {
		c.read(c.next)
	}
	if !c.window.empty() {
		c.resume()
	} else if !c.reading {
		c.finish()
	}
}

func (c *cursor) messageFor(row database.Row) *message.Object {
	realm := c.node.Host.Realm()
	if c.model == nil {
		c.prepare(row.Header)
	}
	parts := []message.Value{c.id, message.String("array"), message.Int(c.total), message.Int(1), message.Int(c.sent)}
	if c.total < 0 {
		parts[2] = message.Undefined
	}
	if c.outer != nil {
		parts = append(parts, realm.Clone(c.outer))
	}
	msg := realm.CloneMessage(c.model)
	message.Set(msg, "payload", c.rows.Object(row))
	message.Set(msg, "parts", realm.NewRow(c.parts, parts))
	return msg
}

// prepare gives the messages the parts that a split node would, so that a join undoes it.
func (c *cursor) prepare(header *database.Header) {
	realm := c.node.Host.Realm()
	c.node.badge.expect(c.total)
	c.rows, c.model, c.id = cells.NewRows(realm, header), realm.ShallowCopy(c.msg), message.String(message.NewID())
	names := []string{"id", "type", "count", "len", "index"}
	if message.HasOwn(c.msg, "parts") {
		c.outer, names = message.Get(c.msg, "parts"), append(names, "parts")
	}
	c.parts = message.NewColumns(names)
	for _, key := range [...]string{"_msgid", "payload", "parts"} {
		message.Set(c.model, key, message.Undefined)
	}
}

func (c *cursor) finish() {
	n := c.node
	if c.snapshot != nil && !c.snapshot.Done() {
		n.tidy(func(*database.Session) { c.snapshot.Close() }, nil)
	}
	n.cursors[0] = nil
	n.cursors = n.cursors[1:]
	n.badge.end()
	c.work.End(func() { c.then(c.failure) })
	if len(n.cursors) > 0 && !n.cursors[0].reading {
		n.cursors[0].resume()
	}
}
