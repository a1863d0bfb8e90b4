package engine

import (
	"container/heap"
	"time"

	"duckflow/runtime/js"
	"duckflow/runtime/node"
)

// timers is the engine's clock and a heap of pending calls, soonest first.
type timers struct {
	heap       []*timer
	serial     uint64
	awaited    int // one-shot timers, which keep the flow from being idle
	virtual    bool
	virtualNow time.Time
}

type timer struct {
	owner  *instance
	call   func()
	due    time.Time
	period time.Duration
	serial uint64 // orders timers that fall due together
	index  int
}

func newTimers(virtual bool, epoch time.Time) timers {
	if epoch.IsZero() {
		epoch = time.Now().Truncate(time.Millisecond)
	}
	return timers{virtual: virtual, virtualNow: epoch}
}

func (t *timers) now() time.Time {
	if t.virtual {
		return t.virtualNow
	}
	return time.Now()
}

func (t *timers) next() (time.Time, bool) {
	if len(t.heap) == 0 {
		return time.Time{}, false
	}
	return t.heap[0].due, true
}

// fireDue makes the calls that were due when it started.
func (t *timers) fireDue(scripts *js.Runtime) {
	if len(t.heap) == 0 {
		return
	}
	now, newest := t.now(), t.serial
	for len(t.heap) > 0 && !t.heap[0].due.After(now) && t.heap[0].serial <= newest {
		due := heap.Pop(t).(*timer)
		if due.period > 0 {
			// Keep the rhythm, but skip the beats that were missed.
			if due.due = due.due.Add(due.period); !due.due.After(now) {
				due.due = now.Add(due.period)
			}
			heap.Push(t, due)
		}
		scripts.Watch(func() { due.owner.guard(due.call) })
	}
}

// awaitedByLeavers reports whether a leaving node has a one-shot timer that
// falls due before limit.
func (t *timers) awaitedByLeavers(limit time.Time) bool {
	for _, pending := range t.heap {
		if pending.period == 0 && pending.owner.leaving && pending.due.Before(limit) {
			return true
		}
	}
	return false
}

func (t *timers) stopThoseOfClosedNodes() {
	for _, pending := range append([]*timer(nil), t.heap...) {
		if pending.owner.closed {
			pending.Stop()
		}
	}
}

func (t *timers) Len() int { return len(t.heap) }

func (t *timers) Less(i, j int) bool {
	a, b := t.heap[i], t.heap[j]
	return a.due.Before(b.due) || a.due.Equal(b.due) && a.serial < b.serial
}

func (t *timers) Swap(i, j int) {
	t.heap[i], t.heap[j] = t.heap[j], t.heap[i]
	t.heap[i].index, t.heap[j].index = i, j
}

func (t *timers) Push(x any) {
	added := x.(*timer)
	t.serial++
	added.serial, added.index = t.serial, len(t.heap)
	t.heap = append(t.heap, added)
	if added.period == 0 {
		t.awaited++
	}
}

func (t *timers) Pop() any {
	last := len(t.heap) - 1
	removed := t.heap[last]
	t.heap[last], t.heap = nil, t.heap[:last]
	if removed.index = -1; removed.period == 0 {
		t.awaited--
	}
	return removed
}

func (t *timer) Stop() {
	if t.index >= 0 {
		heap.Remove(&t.owner.engine.timers, t.index)
	}
}

func (n *instance) After(d time.Duration, f func()) node.Timer { return n.schedule(d, 0, f) }

func (n *instance) Every(d time.Duration, f func()) node.Timer {
	d = max(d, time.Millisecond)
	return n.schedule(d, d, f)
}

func (n *instance) schedule(d, period time.Duration, f func()) *timer {
	t := &timer{owner: n, call: f, due: n.Now().Add(max(d, 0)), period: period, index: -1}
	if !n.closed {
		heap.Push(&n.engine.timers, t)
	}
	return t
}

func (n *instance) Now() time.Time { return n.engine.timers.now() }
