package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"duckflow/data/database"
	"duckflow/data/iceberg"
	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type outSettings struct {
	Source      string  `json:"source"`
	Table       string  `json:"table"`
	TableType   string  `json:"tableType"`
	SQL         string  `json:"sql"`
	Create      bool    `json:"create"`
	PartitionBy string  `json:"partitionBy"`
	AddColumns  bool    `json:"addColumns"`
	Seconds     float64 `json:"batchSeconds"`
	Rows        int     `json:"batchRows"`
}

// outNode appends a table or a query for each message.
type outNode struct {
	*client
	settings outSettings
	target   iceberg.Target
	from     duckdb.Setting
}

func newOut(h node.Host) (node.Node, error) {
	s := outSettings{Source: "payload", Seconds: 60, Rows: 100_000}
	client, err := newClient(h, &s)
	if err != nil {
		return nil, err
	}
	n := &outNode{client: client, settings: s, target: iceberg.Target{Create: s.Create, AddColumns: s.AddColumns}}
	var partitionErr error
	n.target.Partitioning, partitionErr = iceberg.ParsePartitioning(s.PartitionBy)
	n.from, err = duckdb.NewSetting(h, s.TableType, s.Table, "table")
	if err = errors.Join(err, partitionErr, oneOf("source", s.Source, "payload", "table", "move", "query")); err != nil {
		return nil, err
	}
	if s.Source == "payload" {
		return newForwarder(client, n.target, s)
	}
	return n, nil
}

func (n *outNode) Receive(msg *message.Object) error { return n.Later(n.begin(msg)) }

func (n *outNode) begin(msg *message.Object) (err error) {
	target := n.target
	if target.Table, err = n.tableName(msg); err != nil {
		return err
	}
	work, err := n.workFor(msg, target)
	if err != nil {
		return err
	}
	n.enqueue(func(end func()) {
		var done iceberg.Appended
		n.background(func(ctx context.Context) (err error) {
			done, err = work(ctx)
			return err
		}, func(err error) {
			if err == nil {
				n.CountRows(int(done.Rows))
				payload := n.summary(done.Rows, done.Files, done.Snapshot)
				message.Set(payload, "duplicate", message.Bool(done.Duplicate))
				message.Set(msg, "payload", payload)
			}
			n.Finish(msg, err)
			end()
		})
	})
	return nil
}

func (n *outNode) workFor(msg *message.Object, target iceberg.Target) (_ func(context.Context) (iceberg.Appended, error), err error) {
	batch := iceberg.Batch{Query: n.settings.SQL}
	if n.settings.Source != "query" {
		table, err := n.from.Table(msg)
		if err != nil {
			return nil, err
		}
		if batch.Query = "FROM " + table.String(); n.settings.Source == "move" {
			outbox := iceberg.Outbox{Source: table, Owner: n.Host.Info().ID, Volatile: n.InMemory()}
			return func(ctx context.Context) (iceberg.Appended, error) { return n.move(ctx, target, outbox) }, nil
		}
	} else if sqltext.HasPlaceholder(batch.Query) {
		if batch.Params, err = cells.Params(n.Host.Realm(), message.Get(msg, "params"), sqltext.Placeholders(batch.Query)); err != nil {
			return nil, err
		}
	}
	if batch.ID, err = textOf(message.Get(msg, "batchId")); err != nil {
		return nil, fmt.Errorf("msg.batchId: %w", err)
	}
	return func(ctx context.Context) (iceberg.Appended, error) {
		return n.catalog.Append(ctx, n.turn, target, batch)
	}, nil
}

// move sends what an earlier try left, and then the table's rows.
func (n *outNode) move(ctx context.Context, target iceberg.Target, outbox iceberg.Outbox) (total iceberg.Appended, err error) {
	for {
		var claimed *iceberg.Claimed
		if err := n.turn(func(ctx context.Context, s *database.Session) (err error) {
			claimed, err = outbox.Claim(ctx, s)
			return err
		}); err != nil || claimed == nil {
			return total, err
		}
		done, err := n.catalog.Send(ctx, n.turn, target, outbox, claimed)
		total.Rows, total.Files, total.Snapshot = total.Rows+done.Rows, total.Files+done.Files, cmp.Or(done.Snapshot, total.Snapshot)
		if err != nil || !claimed.Resumed {
			return total, err
		}
	}
}
