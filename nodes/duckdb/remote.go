package duckdb

import (
	"context"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// remoteQueue runs the queries of a SQL node that has a source, one at a time
// and in order. They leave the database free for other nodes.
type remoteQueue struct {
	node    *sqlNode
	source  Source
	waiting []*remoteQuery
}

// remoteQuery uses its cursor only to make and count messages.
type remoteQuery struct {
	cursor
	text   string
	params *sqltext.Params
	result *database.Result
}

func (q *remoteQueue) add(msg *message.Object, text string, params *sqltext.Params) {
	q.node.badge.begin()
	q.waiting = append(q.waiting, &remoteQuery{cursor: cursor{node: q.node.Client, msg: msg, work: q.node.Host.Begin(), total: -1}, text: text, params: params})
	if len(q.waiting) == 1 {
		go q.run(q.waiting[0])
	}
}

func (q *remoteQueue) run(query *remoteQuery) {
	ctx := q.node.ctx
	stream := func(take database.PageFunc) (*database.Header, error) {
		return q.source.Stream(ctx, query.text, query.params, take)
	}
	var err error
	switch q.node.mode.reply {
	case allRows:
		query.result, err = database.Collect(database.MemoryShare(), stream)
	case eachRow:
		err = query.sendEach(ctx, stream)
	default:
		_, err = stream(nil)
	}
	if err != nil && ctx.Err() != nil {
		err = node.ErrStopped
	}
	q.node.Host.Post(func() { q.finish(query, err) })
}

// sendEach keeps one row back, since the last must tell a join node the count.
func (query *remoteQuery) sendEach(ctx context.Context, stream func(database.PageFunc) (*database.Header, error)) error {
	var rows []database.Row
	send := func(keep int) error {
		for len(rows) > keep {
			turn := rows[:min(len(rows)-keep, rowsPerTurn)]
			rows = rows[len(turn):]
			err := query.node.Host.Admit(ctx, func() {
				if keep == 0 {
					query.total = query.sent + len(turn)
				}
				query.work.Continue(func() { query.sendRows(turn) })
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	_, err := stream(func(page *database.Page) error {
		for at := range page.Rows {
			rows = append(rows, database.Row{Page: page, At: at})
		}
		return send(1)
	})
	if err != nil {
		return err
	}
	return send(0)
}

func (query *remoteQuery) sendRows(rows []database.Row) {
	for _, row := range rows {
		query.node.Host.Send(query.messageFor(row))
		query.sent++
	}
	query.node.CountRows(len(rows))
}

func (q *remoteQueue) finish(query *remoteQuery, err error) {
	n := q.node
	q.waiting[0] = nil
	q.waiting = q.waiting[1:]
	n.badge.end()
	query.work.End(func() {
		switch {
		case err != nil || n.mode.reply == eachRow:
			n.Host.Done(query.msg, n.Checked(err))
			return
		case n.mode.reply == allRows:
			n.setPayload(query.msg, query.result)
		default:
			message.Set(query.msg, "payload", message.Undefined)
		}
		n.Finish(query.msg, nil)
	})
	if len(q.waiting) > 0 {
		go q.run(q.waiting[0])
	}
}
