package bulk

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// fewRows is the most that are quicker to run one by one than to check and feed.
const fewRows = 2

var errDoubtful = errors.New("a row may fail")

// loner is an entry that runs by itself.
type loner struct {
	batch *batch
	at    int
}

func (l loner) entry() entry { return l.batch.entries[l.at] }

// A rollback does not give back a sequence's numbers, so a hopeful writer draws
// them only in its last flush, and only once every row in that is checked.
func sequenced(batches []*batch) bool {
	return slices.ContainsFunc(batches, func(b *batch) bool { return b.sequences > 0 })
}

// makeWay is a flush with more to come.
func (w *Writer) makeWay(ctx context.Context) error {
	if w.hopeful && sequenced(w.pending) {
		return errDoubtful
	}
	return w.Flush(ctx)
}

// Flush writes what has been gathered.
func (w *Writer) Flush(ctx context.Context) error {
	batches := w.pending
	if len(batches) == 0 {
		return nil
	}
	w.pending, w.size = nil, 0
	var loners []loner
	for _, b := range batches {
		found, err := w.findLoners(ctx, b, w.hopeful && sequenced(batches))
		if err != nil {
			return &Failure{batches[0].entries[0].ref, b.entries[len(b.entries)-1].ref, -1, err}
		}
		loners = append(loners, found...)
	}
	slices.SortFunc(loners, func(a, b loner) int { return cmp.Compare(a.entry().order, b.entry().order) })
	for _, l := range loners {
		if err := w.writeBefore(ctx, batches, l.entry().order); err != nil {
			return err
		}
		if err := w.writeSingly(ctx, l.batch, l.at+1); err != nil {
			return err
		}
	}
	w.spare = batches[0]
	return w.writeBefore(ctx, batches, w.entries)
}

func (w *Writer) findLoners(ctx context.Context, b *batch, mustCheck bool) (loners []loner, err error) {
	var doubtful []bool
	if b.survey(); (b.rows() > fewRows || mustCheck) && b.expressible() {
		if w.hopeful && b.action == sqltext.Insert && !mustCheck {
			return nil, nil
		}
		if doubtful, err = b.check(ctx, w.session); err != nil && !database.NeverRan(err) {
			return nil, err
		}
	}
	if w.hopeful && slices.Contains(doubtful, true) || mustCheck && doubtful == nil {
		return nil, errDoubtful
	}
	for at, e := range b.entries {
		if doubtful == nil || slices.Contains(doubtful[e.from:e.to], true) {
			loners = append(loners, loner{b, at})
		}
	}
	return loners, nil
}

// writeBefore writes, from each batch, the entries that came before a given one.
func (w *Writer) writeBefore(ctx context.Context, batches []*batch, order int) error {
	for _, b := range batches {
		end, _ := slices.BinarySearchFunc(b.entries, order, func(e entry, order int) int { return cmp.Compare(e.order, order) })
		entries := b.entries[b.written:end]
		if len(entries) == 0 {
			continue
		}
		err := w.write(ctx, b, entries)
		if database.NeverRan(err) {
			if err := w.writeSingly(ctx, b, end); err != nil {
				return err
			}
		} else if err != nil {
			return &Failure{entries[0].ref, entries[len(entries)-1].ref, -1, err}
		}
		b.written = end
	}
	return nil
}

func (w *Writer) writeSingly(ctx context.Context, b *batch, end int) error {
	for ; b.written < end; b.written++ {
		e := b.entries[b.written]
		if err := w.alone(ctx, e.ref, b.statementOf(e), nil); err != nil {
			return withItem(err, e.item)
		}
	}
	return nil
}

func withItem(err error, item int32) error {
	if failed, ok := errors.AsType[*Failure](err); ok {
		failed.Item = int(item)
	}
	return err
}
