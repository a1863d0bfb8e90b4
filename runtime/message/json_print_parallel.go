package message

import (
	"runtime"
	"sync"

	"duckflow/runtime/message/internal/direct"
)

// leastShare is the fewest items that are worth another core.
const leastShare = 2048

// inParallel prints an array's items from number first on, as far as they are
// scalars, or rows of scalars like the last one printed, and returns the number of
// the next. Those run no JavaScript and make no object, so any goroutine may
// read them while the loop waits.
func (p *jsonPrinter) inParallel(array *Object, first int) (next int) {
	dense := direct.ArrayOf(array)
	if dense == nil || p.Indent != "" || len(p.open) >= MaxDepth {
		return first
	}
	left := dense.Len() - first
	shares := min(runtime.GOMAXPROCS(0), left/leastShare)
	if shares < 2 {
		return first
	}
	boundary := func(share int) int { return first + left*share/shares }
	list := flatList{dense, p.bareColumns, p.bareProto, MaxText() / shares}
	texts, ends := make([][]byte, shares), make([]int, shares)
	var others sync.WaitGroup
	for share := 1; share < shares; share++ {
		others.Go(func() {
			texts[share], ends[share] = list.appendItems(nil, boundary(share), boundary(share+1), boundary(share+1))
		})
	}
	out, next := list.appendItems(p.out, first, boundary(1), dense.Len())
	others.Wait()
	for share := 1; share < shares && next == boundary(share); share++ {
		out, next = append(out, texts[share]...), ends[share]
	}
	p.out = out
	return next
}

type flatList struct {
	items   *direct.Array
	columns *Columns
	proto   *Object
	longest int // share, in bytes
}

// appendItems writes items from up to to, each after a comma, and returns the
// number of the first that it leaves. It makes room for those up to planned.
func (l flatList) appendItems(b []byte, from, to, planned int) (_ []byte, next int) {
	start := len(b)
	for i := from; i < to; i++ {
		before, done := len(b), false
		b = append(b, ',')
		switch v := l.items.At(i).(type) {
		case nil:
		case *Object:
			row, ok := AsRow(v)
			if ok && row.columns == l.columns && v.Prototype() == l.proto && !row.makesObjects() {
				var printed int
				b, printed = row.appendScalars(append(b, '{'), before+2, 0)
				b, done = append(b, '}'), printed == len(row.Keys())
			}
		default:
			b, done = appendScalar(b, v)
		}
		if !done || len(b)-start > l.longest {
			return b[:before], i
		}
		b = Reserve(b, start, i+1-from, planned-from)
	}
	return b, to
}

// makesObjects reports whether a cell that is still in the table may be an object.
func (r *Row) makesObjects() bool {
	if r.table != nil {
		for i := range r.Keys() {
			if r.Stored(i) == nil && r.table.MayBeObject(r.SourceColumn(i)) {
				return true
			}
		}
	}
	return false
}
