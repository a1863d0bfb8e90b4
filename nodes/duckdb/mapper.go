package duckdb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
)

// longestTurn ends a large batch early, so that it never looks like a runaway loop.
const longestTurn = 250 * time.Millisecond

// mapper calls proc for each row. The loop and feed's goroutine take turns with it.
type mapper struct {
	*run
	ctx     context.Context
	window  window
	slab    *slab
	handed  chan struct{} // the loop has done with window and slab
	rows    *cells.Rows
	records cells.Records
	row     int // counted from 1
}

func (r *run) newMapper(ctx context.Context) *mapper {
	return &mapper{run: r, ctx: ctx, handed: make(chan struct{}, 1)}
}

// feed lends the loop rows and a slab to fill, so that the loop itself never waits.
func (m *mapper) feed(windows <-chan *database.Result, free <-chan *slab, filled chan<- *slab) {
	for result := range windows {
		for m.window.add(result); !m.window.empty(); {
			select {
			case m.slab = <-free:
			case <-m.ctx.Done():
				return
			}
			if !m.node.Host.Post(m.turn) {
				return
			}
			select {
			case <-m.handed:
			case <-m.ctx.Done():
				return
			}
			failed := m.slab.failure != nil
			if filled <- m.slab; failed {
				return
			}
		}
	}
}

// turn handles one batch.
func (m *mapper) turn() {
	if m.ctx.Err() != nil {
		return
	}
	var awaited message.Value
	first, start := m.row, time.Now()
	err := m.node.script.Enter(func() error {
		for done := 0; done < m.node.batchSize && !m.window.empty() && !m.slab.full(); done++ {
			result, err := m.proc.Call(m.nextRow())
			if err != nil {
				return err
			}
			if js.IsThenable(result) {
				awaited = result
				break
			}
			if err := m.take(result, true); err != nil || done%16 == 15 && time.Since(start) > longestTurn {
				return err
			}
		}
		return nil
	})
	m.node.CountRows(m.row - first)
	if awaited == nil || err != nil {
		m.next(err)
		return
	}
	m.await(awaited)
}

// await gives up on a promise in time, since the database's other nodes wait for
// the run. It goes by the real clock: a virtual one stands still during a run.
func (m *mapper) await(promise message.Value) {
	var limit *time.Timer
	over := false
	settle := func(result message.Value, err error) {
		if limit != nil {
			limit.Stop()
		}
		if over || m.ctx.Err() != nil {
			return
		}
		if over = true; err == nil {
			err = m.node.script.Enter(func() error { return m.take(result, true) })
		}
		m.next(err)
	}
	if m.node.script.Await(promise, settle); !over {
		limit = time.AfterFunc(m.node.patience, func() {
			m.node.Host.Post(func() {
				settle(nil, m.blame(fmt.Errorf("its promise did not settle in %s (procTimeout); other nodes on this database wait for the run, so it cannot wait for them", m.node.patience)))
			})
		})
	}
}

func (m *mapper) nextRow() *message.Object {
	row := m.window.next()
	if m.row++; m.rows == nil {
		realm := m.node.Host.Realm()
		m.rows, m.records = cells.NewRows(realm, row.Header), cells.Records{Realm: realm, Source: row.Header}
	}
	return m.rows.Object(row)
}

func (m *mapper) next(err error) {
	if err != nil {
		m.slab.failure = fmt.Errorf("row %d: %w", m.row, err)
	}
	if err != nil || m.window.empty() || m.slab.full() {
		m.handed <- struct{}{}
	} else {
		m.node.Host.Soon(m.turn)
	}
}

// take adds what proc returned to the slab.
func (m *mapper) take(result message.Value, outermost bool) (err error) {
	s := m.slab
	it := item{row: m.row, from: int32(len(s.values))}
	switch kind := message.KindOf(result); {
	case kind == message.KindString:
		it.text = cells.Text(result)
	case kind == message.KindObject:
		if t, tagged := message.HostValue[*template](result); tagged {
			it.text, it.template, s.values = t.text, true, append(s.values, t.values...)
		} else if it.fields, err = m.record(result.(*message.Object)); err != nil {
			return m.blame(err)
		}
	case kind == message.KindArray && outermost:
		for _, element := range message.Items(result.(*message.Object)) {
			if err := m.take(element, false); err != nil {
				return err
			}
		}
		return nil
	case kind == message.KindUndefined || kind == message.KindNull || result == message.False:
		return nil
	default:
		return m.blame(fmt.Errorf("it must return SQL, an object, an array of those, or nothing, and not %s", kind))
	}
	it.to = int32(len(s.values))
	s.items, s.bytes = append(s.items, it), s.bytes+len(it.text)
	for i := it.from; i < it.to; i++ {
		s.bytes += s.values[i].Size()
	}
	return nil
}

func (m *mapper) record(o *message.Object) (*bulk.Fields, error) {
	if m.target == nil {
		return nil, errors.New("it returned an object, so msg.procTable must name the table to write it to")
	}
	fields, values, err := m.records.Append(m.slab.values, o)
	if err == nil {
		m.slab.values = values
	}
	return fields, err
}

func (m *mapper) blame(err error) error { return fmt.Errorf("msg.proc%s: %w", m.node.atLine(), err) }
