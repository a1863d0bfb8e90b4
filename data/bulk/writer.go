// Package bulk writes many rows with few statements. The table ends up as if
// each statement had run by itself, in order, and a statement that would have
// failed does run by itself, to fail with DuckDB's own error.
package bulk

import (
	"context"
	"errors"
	"slices"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// flushBytes is how much a writer gathers before it writes.
const flushBytes = 6 << 20

// Writer gathers writes for one session and stops at the first that fails.
// Each write has a ref, a number that grows, by which its [Failure] is known.
type Writer struct {
	session *database.Session
	parser  sqltext.Parser
	plans   map[*sqltext.Shape]*plan
	records recordCache

	pending []*batch
	size    int
	entries int
	spare   *batch

	prepared prepared
	scratch  []value.Value

	// outcomes, if not nil, takes what each ref's write returned.
	outcomes []Outcome
	// hopeful is for a caller who can roll back and try again with less: rows
	// are then checked only if they must be, and a doubtful one is an error.
	hopeful bool
}

// Outcome is what a write did.
type Outcome struct {
	Count int64
	// Header and Rows are what RETURNING gave; Header is nil without it. The
	// rows' pages may have more columns than Header.
	Header *database.Header
	Rows   []database.Row
	Err    error
}

// Failure is the error of a write: of the one with the ref First or, if that
// cannot be told, of one from First to Last.
type Failure struct {
	First, Last int
	// Item counts, from 0, the record at fault among those of a [Writer.Records]; -1 if unknown.
	Item int
	Err  error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// New returns a writer. Nothing else may write on the session until [Writer.Flush].
func New(session *database.Session) *Writer {
	return &Writer{session: session, plans: map[*sqltext.Shape]*plan{}}
}

// Exec takes any statements.
func (w *Writer) Exec(ctx context.Context, ref int, script string) error {
	for script != "" {
		shape, literals, rest := w.parser.Parse(script, w.scratch[:0])
		var err error
		if shape != nil && !slices.ContainsFunc(literals, isParam) {
			w.scratch = literals
			err = w.add(ctx, entry{ref: ref, text: script[:len(script)-len(rest)]}, shape, literals)
		} else {
			var statement string
			if statement, rest = sqltext.Cut(script); statement != "" {
				err = w.unshaped(ctx, ref, statement, nil)
			}
		}
		if script = rest; err != nil {
			return err
		}
	}
	return nil
}

func isParam(v value.Value) bool { return v.Kind == value.Param }

// unshaped runs a statement that cannot be gathered, after those that were.
func (w *Writer) unshaped(ctx context.Context, ref int, sql string, params *sqltext.Params) error {
	if err := w.makeWay(ctx); err != nil {
		return err
	}
	if w.hopeful && w.mayDrawNumbers(ctx, sql) {
		return errDoubtful
	}
	if sqltext.VerbOf(sql) != sqltext.Write {
		w.forgetTables()
	}
	return w.alone(ctx, ref, sql, params)
}

func (w *Writer) mayDrawNumbers(ctx context.Context, insert string) bool {
	name := sqltext.InsertTarget(insert)
	if name == nil || sqltext.Calls(insert, "nextval") {
		return true
	}
	table, _ := w.session.Table(ctx, name)
	return table != nil && slices.ContainsFunc(table.Columns, func(c database.Column) bool { return sqltext.Calls(c.Default, "nextval") })
}

func (w *Writer) forgetTables() {
	clear(w.plans)
	w.records = recordCache{}
}

func (w *Writer) alone(ctx context.Context, ref int, sql string, params *sqltext.Params) error {
	if w.outcomes == nil {
		_, err := w.session.Stream(ctx, sql, params, nil)
		return failure(ref, err)
	}
	result, err := w.session.Query(ctx, sql, params)
	if err != nil {
		return failure(ref, err)
	}
	if outcome := &w.outcomes[ref]; sqltext.Mentions(sql, "RETURNING") {
		outcome.Header, outcome.Rows = result.Header, slices.AppendSeq(outcome.Rows, result.All())
	} else {
		outcome.Count += result.First().Int
	}
	return nil
}

func failure(ref int, err error) error {
	if _, placed := errors.AsType[*Failure](err); err == nil || placed {
		return err
	}
	return &Failure{ref, ref, -1, err}
}

// refuse fails a write without running it, unless an earlier one fails first.
func (w *Writer) refuse(ctx context.Context, ref int, err error) error {
	if earlier := w.makeWay(ctx); earlier != nil {
		return earlier
	}
	return failure(ref, err)
}

// add gathers rows of one shape, which e will stand for.
func (w *Writer) add(ctx context.Context, e entry, shape *sqltext.Shape, cells []value.Value) error {
	p, err := w.planOf(ctx, shape)
	if err != nil {
		return w.refuse(ctx, e.ref, err)
	}
	return w.addPlanned(ctx, e, p, cells)
}

func (w *Writer) planOf(ctx context.Context, shape *sqltext.Shape) (*plan, error) {
	if len(w.pending) > 0 && w.pending[0].shape == shape {
		return w.pending[0].plan, nil
	}
	if p := w.plans[shape]; p != nil {
		return p, nil
	}
	table, err := w.session.Table(ctx, shape.Table)
	if err != nil {
		return nil, err
	}
	if len(w.plans) > 1024 {
		clear(w.plans)
	}
	w.plans[shape] = newPlan(shape, table)
	return w.plans[shape], nil
}

func (w *Writer) addPlanned(ctx context.Context, e entry, p *plan, cells []value.Value) error {
	if flat := e.text != "" || p.adapt(cells); !flat || !p.gathers {
		return w.unshaped(ctx, e.ref, e.statement(p.shape, cells), nil)
	}
	b, err := w.batchFor(ctx, p)
	if err != nil {
		return err
	}
	e.order = w.entries
	w.entries++
	if w.size += b.add(e, cells); w.size >= flushBytes {
		return w.makeWay(ctx)
	}
	return nil
}

// batchFor returns the batch to add to. Batches wait side by side only if the
// order between them cannot matter.
func (w *Writer) batchFor(ctx context.Context, p *plan) (*batch, error) {
	for _, b := range w.pending {
		if b.plan == p {
			return b, nil
		}
	}
	if slices.ContainsFunc(w.pending, func(b *batch) bool { return b.entangledWith(p) }) {
		if err := w.makeWay(ctx); err != nil {
			return nil, err
		}
	}
	b := &batch{plan: p}
	if w.spare != nil {
		b.cells, b.entries, w.spare = w.spare.cells[:0], w.spare.entries[:0], nil
	}
	w.pending = append(w.pending, b)
	return b, nil
}
