package duckdb

import (
	"context"
	"fmt"
	"strings"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// reply is what a SQL node sends.
type reply uint8

const (
	noRows reply = iota
	allRows
	eachRow
)

type sqlMode struct {
	reply       reply
	fromMessage bool
	// alwaysBinds takes msg.params even if the SQL has no placeholder, to say so.
	alwaysBinds bool
}

var sqlModes = map[string]sqlMode{
	"":            {reply: noRows, fromMessage: true},
	"msg.sql":     {reply: noRows, fromMessage: true},
	"msg.sql-all": {reply: allRows, fromMessage: true},
	"exec":        {reply: noRows},
	"all":         {reply: allRows},
	"each":        {reply: eachRow},
	"prepared":    {reply: allRows, alwaysBinds: true},
}

// script is SQL with what a node must know of it before it runs.
type script struct {
	text         string
	empty        bool
	shortInsert  bool
	placeholders []string
}

func newScript(text string) script {
	first, _ := sqltext.Cut(text)
	s := script{text: text, empty: first == "", shortInsert: sqltext.IsShortInsert(text)}
	// PREPARE keeps its placeholders for a later EXECUTE.
	if sqltext.HasPlaceholder(text) && !sqltext.Mentions(text, "PREPARE") {
		s.placeholders = sqltext.Placeholders(text)
	}
	return s
}

type sqlNode struct {
	*Client
	mode   sqlMode
	script script
	count  *message.Columns
	remote *remoteQueue // nil unless the node has a source
}

func newSQL(h node.Host) (node.Node, error) {
	var settings struct {
		Mode string `json:"sqlquery"`
		SQL  string `json:"sql"`
	}
	client, err := NewClient(h, &settings)
	if err != nil {
		return nil, err
	}
	mode, known := sqlModes[settings.Mode]
	if !known {
		return nil, fmt.Errorf("sqlquery is %q, not msg.sql, msg.sql-all, exec, all, each or prepared", settings.Mode)
	}
	n := &sqlNode{Client: client, mode: mode, script: newScript(settings.SQL), count: message.NewColumns(countColumn)}
	source, err := sourceOf(h)
	if source != nil {
		n.remote = &remoteQueue{node: n, source: source}
	}
	return n, err
}

func (n *sqlNode) Receive(msg *message.Object) error { return n.Later(n.begin(msg)) }

func (n *sqlNode) begin(msg *message.Object) error {
	load, err := n.extensionOf(msg)
	if err != nil {
		return err
	}
	s := n.script
	if n.mode.fromMessage {
		text, err := sqlIn(msg, "sql")
		if err != nil {
			return err
		}
		s = newScript(text)
	}
	var params *sqltext.Params
	if n.mode.alwaysBinds || s.placeholders != nil {
		if params, err = cells.Params(n.Host.Realm(), message.Get(msg, "params"), s.placeholders); err != nil {
			return err
		}
	}
	switch {
	case s.empty:
		n.Host.Done(msg, nil)
	case n.remote != nil:
		n.remote.add(msg, s.text, params)
	case n.mode.reply == eachRow:
		n.each(msg, load, s.text, params, func(err error) { n.Host.Done(msg, n.Checked(err)) })
	case s.shortInsert && load == nil:
		n.insert(msg, s.text, params)
	case n.mode.reply == allRows:
		n.Ask(msg, load.before(func(ctx context.Context, session *database.Session) (*database.Result, error) {
			return session.Query(ctx, s.text, params)
		}))
	default:
		n.exec(msg, load, s.text, params)
	}
	return nil
}

// sqlIn returns the SQL in a property of msg.
func sqlIn(msg *message.Object, property string) (string, error) {
	v := message.Get(msg, property)
	if t, tagged := message.HostValue[*template](v); tagged {
		return t.inline()
	}
	if kind := message.KindOf(v); kind != message.KindString {
		return "", fmt.Errorf("msg.%s must be a string of SQL, not %s", property, kind)
	}
	return strings.TrimPrefix(cells.Text(v), "\ufeff"), nil
}

func (n *sqlNode) exec(msg *message.Object, load Work, text string, params *sqltext.Params) {
	run := load.before(func(ctx context.Context, session *database.Session) (*database.Result, error) {
		_, err := session.Stream(ctx, text, params, nil)
		return nil, err
	})
	n.Do(func(ctx context.Context, session *database.Session) error {
		_, err := run(ctx, session)
		return err
	}, func(err error) {
		if err == nil {
			message.Set(msg, "payload", message.Undefined)
		}
		n.Finish(msg, err)
	})
}

func (n *sqlNode) insert(msg *message.Object, text string, params *sqltext.Params) {
	n.Write(bulk.Job{Write: func(ctx context.Context, w *bulk.Writer, ref int) error {
		if params == nil {
			return w.Exec(ctx, ref, text)
		}
		return w.Bind(ctx, ref, text, *params)
	}}, func(outcome bulk.Outcome) {
		if outcome.Err == nil {
			message.Set(msg, "payload", n.payloadOf(outcome))
		}
		n.Finish(msg, outcome.Err)
	})
}

func (n *sqlNode) payloadOf(outcome bulk.Outcome) message.Value {
	realm := n.Host.Realm()
	if n.mode.reply == noRows {
		return message.Undefined
	}
	if outcome.Header == nil {
		return realm.NewArray([]message.Value{realm.NewRow(n.count, []message.Value{message.Int(outcome.Count)})})
	}
	rows, objects := cells.NewRows(realm, outcome.Header), make([]message.Value, len(outcome.Rows))
	for i, row := range outcome.Rows {
		objects[i] = rows.Object(row)
	}
	return realm.NewArray(objects)
}
