package duckdb

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// funcNode runs code that describes a transform, and then the transform.
type funcNode struct {
	*Client
	script    *js.Script
	procLine  int
	batchSize int
	perBatch  bool
	patience  time.Duration // with one promise of proc's
	source    Source        // of procQuery; nil for the database
}

// defaultTimeout is in seconds.
const defaultTimeout = 60

func newFunc(h node.Host) (node.Node, error) {
	const defaultBatchSize = 100
	settings := struct {
		Code      string   `json:"duckdbfunc"`
		BatchSize int      `json:"duckdbfuncbatchsize"`
		Outputs   int      `json:"outputs"`
		Libs      []js.Lib `json:"libs"`
		Commit    string   `json:"commit"`
		Timeout   float64  `json:"procTimeout"`
	}{BatchSize: defaultBatchSize, Outputs: 1}
	client, err := NewClient(h, &settings)
	if err != nil {
		return nil, err
	}
	if settings.BatchSize < 1 {
		settings.BatchSize = defaultBatchSize
	}
	if settings.Timeout <= 0 {
		settings.Timeout = defaultTimeout
	}
	if settings.Commit != "" && settings.Commit != "run" && settings.Commit != "batch" {
		return nil, fmt.Errorf("commit is %q, not run or batch", settings.Commit)
	}
	n := &funcNode{Client: client, batchSize: settings.BatchSize, perBatch: settings.Commit == "batch"}
	n.patience = time.Duration(min(settings.Timeout, math.MaxInt32) * float64(time.Second))
	if n.source, err = sourceOf(h); err != nil {
		return nil, err
	}
	n.script, n.procLine, err = compileFunc(h, js.Options{Code: settings.Code, Libs: settings.Libs, Outputs: settings.Outputs})
	return n, err
}

// compileFunc adds what the code of a func node can use. procLine is 0 if unknown.
func compileFunc(h node.Host, options js.Options) (script *js.Script, procLine int, err error) {
	idiom := &literals{realm: h.Realm()}
	options.Globals = map[string]func([]message.Value) (message.Value, error){
		"sql": sqlTag(h.Realm()), literalsOf: idiom.of, literalsOfValues: idiom.ofValues,
	}
	options.Rewrite = func(program *js.Program) { procLine = rewriteProc(program) }
	script, err = js.NewScript(h, options)
	return script, procLine, err
}

func (n *funcNode) Receive(msg *message.Object) error {
	n.script.Run(msg, func(_ message.Value, err error) {
		var r *run
		if err == nil {
			r, err = n.newRun(msg)
		}
		if err != nil {
			n.Finish(msg, err)
			return
		}
		n.Do(r.execute, func(err error) { n.finish(msg, r, err) })
	})
	return node.ErrLater
}

func (n *funcNode) finish(msg *message.Object, r *run, err error) {
	if err == nil {
		if r.result != nil {
			message.Set(msg, "payload", cells.Array(n.Host.Realm(), r.result))
		}
		for _, key := range [...]string{"beforeProc", "procQuery", "proc", "afterProc"} {
			message.Set(msg, key, message.Null)
		}
		if message.HasOwn(msg, "procTable") {
			message.Set(msg, "procTable", message.Null) // or the next func node would write there too
		}
	}
	n.Finish(msg, err)
}

func (n *funcNode) Close(removed bool) {
	n.Client.Close(removed)
	n.script.Close(removed)
}

// run is one message's transform.
type run struct {
	node                 *funcNode
	before, query, after string
	proc                 *js.Func
	target               *bulk.Target
	result               *database.Result // of after
}

func (n *funcNode) newRun(msg *message.Object) (*run, error) {
	r := &run{node: n}
	var table string
	for key, into := range map[string]*string{"beforeProc": &r.before, "procQuery": &r.query, "afterProc": &r.after, "procTable": &table} {
		if !message.Get(msg, key).ToBoolean() {
			continue
		}
		text, err := sqlIn(msg, key)
		if err != nil {
			return nil, err
		}
		if !newScript(text).empty || key == "procTable" {
			*into = text
		}
	}
	if table != "" {
		name, err := sqltext.ParseName(table)
		if err != nil {
			return nil, fmt.Errorf("msg.procTable: %w", err)
		}
		r.target = &bulk.Target{Table: name, Create: true, GrowCreated: true}
	}
	if r.query == "" {
		return r, nil
	}
	proc := message.Get(msg, "proc")
	if kind := message.KindOf(proc); kind != message.KindFunction {
		return nil, fmt.Errorf("msg.procQuery is set, so msg.proc must be a function, not %s", kind)
	}
	if strings.Contains(proc.String(), "this") { // A bound function is slower to call.
		var err error
		if proc, err = n.Host.Realm().Invoke(proc.(*message.Object), "bind", msg); err != nil {
			return nil, err
		}
	}
	r.proc, _ = n.script.Func(proc)
	return r, nil
}

func (r *run) execute(ctx context.Context, session *database.Session) error {
	if r.node.perBatch {
		return r.steps(ctx, session)
	}
	ours := !session.InTransaction()
	err := session.Atomically(ctx, func() error { return r.steps(ctx, session) })
	if ours && database.NeedsSmallerTransactions(err) {
		return fmt.Errorf(`%w`+"\n"+`The run is rolled back. If it cannot be one transaction, set the node's Commit to "each batch" ("commit": "batch").`, err)
	}
	return err
}

func (r *run) steps(ctx context.Context, session *database.Session) (err error) {
	if err := session.Exec(ctx, r.before); err != nil {
		return fmt.Errorf("msg.beforeProc: %w", err)
	}
	if r.query != "" {
		if err := r.transform(ctx, session); err != nil {
			return r.located(err)
		}
	}
	if r.after != "" {
		if r.result, err = session.Query(ctx, r.after, nil); err != nil {
			return fmt.Errorf("msg.afterProc: %w", err)
		}
	}
	return nil
}

// located says which row, and which line of code, a write came from.
func (r *run) located(err error) error {
	failed, ok := errors.AsType[*bulk.Failure](err)
	if !ok {
		return err
	}
	rows := fmt.Sprintf("row %d", failed.First)
	if failed.Last != failed.First {
		rows = fmt.Sprintf("one of rows %d to %d", failed.First, failed.Last)
	}
	return fmt.Errorf("%s: what msg.proc returned%s failed: %w", rows, r.node.atLine(), err)
}

func (n *funcNode) atLine() string {
	if n.procLine == 0 {
		return ""
	}
	return fmt.Sprintf(" (line %d)", n.procLine)
}
