package iceberg

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"duckflow/data/database"
	"duckflow/data/iceberg"
	"duckflow/nodes/duckdb"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// client is what both nodes have: a database, a catalog, and jobs that run one after another.
type client struct {
	*duckdb.Client
	catalog *iceberg.Catalog
	table   duckdb.Setting

	ctx    context.Context
	cancel context.CancelCauseFunc
	// jobs has the running job first.
	jobs []func()
}

func newClient(h node.Host, settings any) (*client, error) {
	var common struct {
		Catalog   string `json:"catalog"`
		Table     string `json:"icebergTable"`
		TableType string `json:"icebergTableType"`
	}
	database, err := duckdb.NewClient(h, settings)
	if err = errors.Join(err, h.Decode(&common)); err != nil {
		return nil, err
	}
	if common.Catalog == "" {
		return nil, errors.New("no catalog is chosen")
	}
	catalog, err := node.ConfigNode[Catalog](h, common.Catalog)
	if err != nil {
		return nil, fmt.Errorf("the catalog config node cannot be used: %w", err)
	}
	c := &client{Client: database, catalog: catalog.Catalog}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.table, err = duckdb.NewSetting(h, common.TableType, common.Table, "icebergTable")
	return c, err
}

// Close implements [node.Closer].
func (c *client) Close(removed bool) {
	c.cancel(node.ErrStopped)
	c.Client.Close(removed)
}

func (c *client) tableName(msg *message.Object) (iceberg.Name, error) {
	text, err := c.table.Text(msg)
	if err != nil {
		return nil, fmt.Errorf("no Iceberg table is named: %w", err)
	}
	return iceberg.ParseName(text)
}

// enqueue starts a job once the earlier ones have called their end.
func (c *client) enqueue(job func(end func())) {
	work := c.Host.Begin()
	end := func() {
		work.End(nil)
		if c.jobs[0], c.jobs = nil, c.jobs[1:]; len(c.jobs) > 0 {
			c.jobs[0]()
		}
	}
	if c.jobs = append(c.jobs, func() { work.Continue(func() { job(end) }) }); len(c.jobs) == 1 {
		c.jobs[0]()
	}
}

// background runs work on a goroutine of its own, so that waiting for the lake holds up neither the loop nor the database.
func (c *client) background(work func(context.Context) error, then func(error)) {
	pending := c.Host.Begin()
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			} else if err != nil && c.ctx.Err() != nil {
				err = node.ErrStopped
			}
			c.Host.Post(func() { pending.End(func() { then(err) }) })
		}()
		if err = c.ctx.Err(); err == nil {
			err = work(c.ctx)
		}
	}()
}

// turn is an [iceberg.Turn], for background work.
func (c *client) turn(work func(context.Context, *database.Session) error) error {
	done := make(chan error, 1)
	if !c.Host.Post(func() { c.Do(work, func(err error) { done <- err }) }) {
		return node.ErrStopped
	}
	return <-done
}

// summary is the payload that tells of a load or an append. A snapshot's id is too long for a number.
func (c *client) summary(rows int64, files int, snapshot *int64) *message.Object {
	o := c.Host.Realm().NewObject()
	message.Set(o, "rows", message.Int(int(rows)))
	message.Set(o, "files", message.Int(files))
	if message.Set(o, "snapshotId", message.Null); snapshot != nil {
		message.Set(o, "snapshotId", message.String(strconv.FormatInt(*snapshot, 10)))
	}
	return o
}

func oneOf[T ~string](field string, value T, choices ...T) error {
	for _, choice := range choices {
		if value == choice {
			return nil
		}
	}
	return fmt.Errorf("%s is %q, not one of %q", field, value, choices)
}
