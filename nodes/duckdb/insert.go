package duckdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/bulk"
	"duckflow/data/value"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// insertNode writes msg.payload to a table by column name.
type insertNode struct {
	*Client
	table   Setting
	target  *bulk.Target // the latest, which a writer may still be reading
	records cells.Records
}

func newInsert(h node.Host) (node.Node, error) {
	var settings struct {
		Table      string `json:"table"`
		TableType  string `json:"tableType"`
		Create     bool   `json:"create"`
		AddColumns bool   `json:"addColumns"`
		Upsert     bool   `json:"upsert"`
		Keys       string `json:"keys"`
	}
	client, err := NewClient(h, &settings)
	if err != nil {
		return nil, err
	}
	n := &insertNode{Client: client, records: cells.Records{Realm: h.Realm()}}
	n.target = &bulk.Target{Create: settings.Create, AddColumns: settings.AddColumns, Upsert: settings.Upsert}
	for key := range strings.SplitSeq(settings.Keys, ",") {
		if key = strings.TrimSpace(key); key != "" {
			n.target.Keys = append(n.target.Keys, key)
		}
	}
	n.table, err = NewSetting(h, settings.TableType, settings.Table, "table")
	return n, err
}

func (n *insertNode) Receive(msg *message.Object) error { return n.Later(n.begin(msg)) }

func (n *insertNode) begin(msg *message.Object) error {
	name, err := n.table.Table(msg)
	if err != nil {
		return err
	}
	if !slices.Equal(name, n.target.Table) {
		renamed := *n.target
		renamed.Table, n.target = name, &renamed
	}
	return n.Insert(msg, n.target, &n.records, func(_ int, err error) { n.Finish(msg, err) })
}

// Insert writes the object or objects in msg.payload to a table and, unless it returns an error, calls then with
// their number.
func (c *Client) Insert(msg *message.Object, target *bulk.Target, records *cells.Records, then func(rows int, err error)) (err error) {
	payload := message.Get(msg, "payload")
	objects := []message.Value{payload}
	array, several := message.AsArray(payload)
	if several {
		objects = message.Items(array)
	}
	where := func(i int) string {
		if several {
			return fmt.Sprintf("msg.payload[%d]", i)
		}
		return "msg.payload"
	}
	fields := make([]*bulk.Fields, len(objects))
	var values []value.Value
	for i, item := range objects {
		o, ok := message.AsObject(item)
		if !ok {
			return fmt.Errorf("%s must be an object with a property for each column, not %s", where(i), message.KindOf(item))
		}
		if fields[i], values, err = records.Append(values, o); err != nil {
			return fmt.Errorf("%s: %w", where(i), err)
		}
		if i == 0 {
			values = slices.Grow(values, len(values)*(len(objects)-1))
		}
	}
	c.Write(bulk.Job{Several: len(fields) > 1, Write: func(ctx context.Context, w *bulk.Writer, ref int) error {
		return w.Records(ctx, ref, target, fields, values)
	}}, func(outcome bulk.Outcome) {
		err := outcome.Err
		if failed, ok := errors.AsType[*bulk.Failure](err); ok && several && failed.Item >= 0 {
			err = fmt.Errorf("%s: %w", where(failed.Item), err)
		}
		then(len(fields), err)
	})
	return nil
}
