package iceberg

import (
	"context"
	"errors"
	"fmt"
	"time"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/data/iceberg"
	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	firstRetry   = 2 * time.Second
	longestRetry = 5 * time.Minute
)

// forwarder is an out node that takes rows from messages. It stores them in the database, where they are safe while
// the lake is out of reach, and sends them on in batches.
type forwarder struct {
	*client
	target   iceberg.Target
	outbox   iceberg.Outbox
	inbox    *bulk.Target
	records  cells.Records
	interval time.Duration
	maxRows  int

	// waiting counts the rows stored since the last claim.
	waiting int
	// held are their messages, if the database is in memory and so no safe place.
	held     []heldMessage
	timer    node.Timer
	flushing bool
	stopped  bool
	retry    time.Duration // 0 unless the last try failed
}

type heldMessage struct {
	msg  *message.Object
	work node.Work
}

func newForwarder(c *client, target iceberg.Target, s outSettings) (_ node.Node, err error) {
	if target.Table, err = c.tableName(c.Host.Realm().NewObject()); err != nil {
		return nil, fmt.Errorf("messages are gathered into batches, so they cannot each choose the table: %w", err)
	}
	if !(s.Seconds >= 0 && s.Seconds < 1e9) || s.Rows < 1 {
		return nil, errors.New("batchSeconds must be a number from 0, and batchRows from 1")
	}
	id := c.Host.Info().ID
	inbox := sqltext.Name{"duckflow_iceberg_" + id}
	f := &forwarder{
		client: c, target: target, records: cells.Records{Realm: c.Host.Realm()}, maxRows: s.Rows,
		outbox: iceberg.Outbox{Source: inbox, Owner: id, Messages: true, Volatile: c.InMemory()},
		inbox:  &bulk.Target{Table: inbox, Create: true, AddColumns: true},
	}
	if !c.InMemory() && !c.Host.Manual() {
		f.interval = time.Duration(s.Seconds * float64(time.Second))
	}
	return f, nil
}

// Start sends what the last run left.
func (f *forwarder) Start() {
	f.client.Start()
	f.flush()
}

// Stop leaves stored rows to the next start, so that a shutdown waits for no timer.
func (f *forwarder) Stop() {
	f.stopped = true
	f.cancelTimer()
}

func (f *forwarder) cancelTimer() {
	if f.timer != nil {
		f.timer.Stop()
		f.timer = nil
	}
}

func (f *forwarder) Receive(msg *message.Object) error {
	return f.Later(f.Insert(msg, f.inbox, &f.records, func(rows int, err error) {
		switch {
		case err != nil:
			f.Finish(msg, err)
			return
		case f.outbox.Volatile:
			f.held = append(f.held, heldMessage{msg, f.Host.Begin()})
		default: // not Finish, which would clear the status of a batch that is failing
			f.Host.Send(msg)
			f.Host.Done(msg, nil)
		}
		f.waiting += rows
		f.schedule()
	}))
}

func (f *forwarder) schedule() {
	switch {
	case f.flushing || f.retry > 0 || f.waiting == 0 && f.held == nil:
	case f.interval == 0:
		f.flush()
	case f.stopped:
	case f.waiting >= f.maxRows:
		f.flush()
	case f.timer == nil:
		f.timer = f.Host.After(f.interval, f.flush)
	}
}

// flush works under a receipt of its own, so that the message that happened to start it does not wait for it.
func (f *forwarder) flush() {
	f.cancelTimer()
	f.flushing = true
	f.Host.Track(f.claim, func(error) {})
}

func (f *forwarder) claim() {
	var claimed *iceberg.Claimed
	f.Do(func(ctx context.Context, s *database.Session) (err error) {
		claimed, err = f.outbox.Claim(ctx, s)
		return err
	}, func(err error) {
		var held []heldMessage
		if claimed != nil && claimed.Resumed {
			f.waiting = max(f.waiting, f.maxRows) // Others may have gathered behind it.
		} else {
			held, f.held, f.waiting = f.held, nil, 0
		}
		if err != nil || claimed == nil {
			f.flushed(held, err)
			return
		}
		var done iceberg.Appended
		f.background(func(ctx context.Context) (err error) {
			if done, err = f.catalog.Send(ctx, f.turn, f.target, f.outbox, claimed); err != nil && f.outbox.Volatile {
				_ = f.turn(f.outbox.Drop) // Its messages fail, and may be sent again.
			}
			return err
		}, func(err error) {
			if done.Rejected != nil {
				f.Host.Error(done.Rejected, f.Host.Realm().NewMessage())
			}
			f.flushed(held, err)
		})
	})
}

// lakeError lets a source offer its message again.
type lakeError struct{ error }

func (lakeError) Retryable() bool { return true }

func (f *forwarder) flushed(held []heldMessage, err error) {
	f.flushing = false
	if err = f.Checked(err); err != nil && !errors.Is(err, node.ErrStopped) {
		err = lakeError{err}
	}
	for _, h := range held {
		h.work.End(func() { f.Finish(h.msg, err) })
	}
	if err == nil || f.outbox.Volatile && (held != nil || f.held != nil || f.ctx.Err() != nil) {
		f.retry = 0
		if f.ctx.Err() == nil || f.held != nil {
			f.schedule()
		}
		return
	}
	if f.ctx.Err() != nil {
		return
	}
	if f.Host.Error(err, f.Host.Realm().NewMessage()); !f.outbox.Volatile && !f.stopped {
		f.retry = min(max(2*f.retry, firstRetry), longestRetry)
		f.timer = f.Host.Every(f.retry, f.flush) // Unlike After, this lets `run --once` end.
	}
}
