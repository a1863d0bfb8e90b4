package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/iceberg"
	"duckflow/data/isotime"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type inSettings struct {
	Read      string         `json:"read"`
	AsOf      string         `json:"snapshotTime"`
	AsOfType  string         `json:"snapshotTimeType"`
	OnChange  string         `json:"onChange"`
	Filter    string         `json:"icebergFilter"`
	Columns   string         `json:"columns"`
	Output    string         `json:"output"`
	Table     string         `json:"table"`
	TableType string         `json:"tableType"`
	IfExists  files.IfExists `json:"ifExists"`
}

// inNode reads an Iceberg table for each message.
type inNode struct {
	*client
	settings inSettings
	asOf     property.Getter
	into     duckdb.Setting
}

func newIn(h node.Host) (node.Node, error) {
	s := inSettings{Read: "current", OnChange: "fail", Output: "table", IfExists: files.Fail}
	client, err := newClient(h, &s)
	if err != nil {
		return nil, err
	}
	if s.Read == "incremental" && s.OnChange == "reload" && s.Output != "table" {
		return nil, errors.New("only a table can be reloaded; for messages, onChange must be fail or skip")
	}
	if strings.TrimSpace(s.AsOf) == "" {
		s.AsOfType, s.AsOf = "msg", "snapshotTime"
	}
	n := &inNode{client: client, settings: s}
	var asOfErr error
	n.asOf, asOfErr = property.Compile(h, s.AsOfType, s.AsOf)
	n.into, err = duckdb.NewSetting(h, s.TableType, s.Table, "table")
	_, filterErr := iceberg.ParseFilter([]byte(s.Filter), h.Now())
	return n, errors.Join(err, asOfErr, filterErr,
		oneOf("read", s.Read, "current", "asOf", "incremental"), oneOf("onChange", s.OnChange, "fail", "skip", "reload"),
		oneOf("output", s.Output, "table", "rows", "each"), oneOf("ifExists", s.IfExists, files.Fail, files.Append, files.Replace))
}

func (n *inNode) Receive(msg *message.Object) error {
	scan, err := n.scanFor(msg)
	if err == nil && n.settings.Output == "table" {
		err = n.load(msg, scan)
	} else if err == nil {
		n.enqueue(func(end func()) { n.send(msg, scan, end) })
	}
	return n.Later(err)
}

func (n *inNode) scanFor(msg *message.Object) (scan iceberg.Scan, err error) {
	if scan.Table, err = n.tableName(msg); err != nil {
		return scan, err
	}
	for column := range strings.SplitSeq(n.settings.Columns, ",") {
		if column = strings.TrimSpace(column); column != "" {
			scan.Columns = append(scan.Columns, column)
		}
	}
	filter := n.settings.Filter
	if strings.TrimSpace(filter) == "" {
		if filter, err = textOf(message.Get(msg, "icebergFilter")); err != nil {
			return scan, fmt.Errorf("msg.icebergFilter: %w", err)
		}
	}
	if scan.Filter, err = iceberg.ParseFilter([]byte(filter), n.Host.Now()); err == nil && n.settings.Read == "asOf" {
		if scan.AsOf, err = n.timeFor(msg); err != nil {
			err = fmt.Errorf("snapshotTime: %w", err)
		}
	}
	scan.SkipChanges = n.settings.OnChange == "skip"
	return scan, err
}

// textOf returns a string as it is, and any other value as JSON.
func textOf(v message.Value) (string, error) {
	switch {
	case message.IsNullish(v):
		return "", nil
	case message.KindOf(v) == message.KindString:
		return cells.Text(v), nil
	}
	return message.ToJSON(v)
}

func (n *inNode) timeFor(msg *message.Object) (time.Time, error) {
	v, err := n.asOf(msg)
	if err != nil {
		return time.Time{}, err
	}
	text, err := textOf(v)
	at, parseErr := isotime.ParseInstantOrMillis(strings.Trim(text, `"`))
	return at, cmp.Or(err, parseErr)
}

// reader is whose position is kept, or "" if none is.
func (n *inNode) reader() string {
	if n.settings.Read != "incremental" {
		return ""
	}
	return n.Host.Info().ID
}

func (n *inNode) load(msg *message.Object, scan iceberg.Scan) error {
	into, err := n.into.Table(msg)
	if err != nil {
		return err
	}
	load := iceberg.Load{Scan: scan, Into: into, IfExists: n.settings.IfExists, Reader: n.reader(), Reload: n.settings.OnChange == "reload"}
	n.enqueue(func(end func()) {
		var loaded iceberg.Loaded
		n.background(func(ctx context.Context) (err error) {
			loaded, err = n.catalog.Load(ctx, n.turn, load)
			return err
		}, func(err error) {
			if err == nil {
				n.CountRows(int(loaded.Rows))
				message.Set(msg, "payload", n.summary(loaded.Rows, loaded.Files, loaded.Position.Snapshot))
			}
			n.Finish(msg, err)
			end()
		})
	})
	return nil
}

// send moves an incremental reader's position only once the flow has dealt with the rows.
func (n *inNode) send(msg *message.Object, scan iceberg.Scan, end func()) {
	var plan *iceberg.Plan
	var relation string
	release, reader := func() {}, n.reader()
	mark := iceberg.NewBookmark(reader, scan.Table, nil)
	finish := func(err error) {
		release()
		n.Host.Done(msg, n.Checked(err))
		end()
	}
	n.background(func(ctx context.Context) (err error) {
		if reader != "" {
			if err := n.turn(mark.Read); err != nil {
				return err
			}
			scan.After = mark.Position
		}
		if plan, err = n.catalog.Plan(ctx, scan); err != nil {
			return err
		}
		sql, held, err := plan.Relation(ctx)
		if err == nil {
			relation, release = sql, held
		}
		return err
	}, func(err error) {
		switch {
		case err != nil:
			finish(err)
		case reader == "":
			n.emit(msg, relation, finish)
		default:
			n.Host.Track(func() { n.emit(msg, relation, func(failure error) { err = failure }) }, func(retry error) {
				if err = cmp.Or(err, retry); err != nil {
					finish(err)
					return
				}
				n.Do(func(ctx context.Context, s *database.Session) error { return mark.Advance(ctx, s, plan) }, finish)
			})
		}
	})
}

func (n *inNode) emit(msg *message.Object, relation string, then func(error)) {
	if n.settings.Output == "each" {
		n.Each(msg, "FROM "+relation, then)
		return
	}
	var result *database.Result
	n.Do(func(ctx context.Context, s *database.Session) (err error) {
		result, err = s.Query(ctx, "FROM "+relation, nil)
		return err
	}, func(err error) {
		if err == nil {
			n.CountRows(result.Rows)
			message.Set(msg, "payload", cells.Array(n.Host.Realm(), result))
			n.Host.Send(msg)
		}
		then(err)
	})
}
