package engine

import (
	"context"
	"slices"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type delivery struct {
	to  *instance
	msg *message.Object // nil stands for the node's next Soon call
}

type waiter struct {
	ctx   context.Context
	ready func() bool
	done  chan struct{}
}

// loop delivers one generation of messages, then serves everything else, so a
// cycle cannot starve completions, timers or control.
func (e *Engine) loop() {
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	for !e.quit {
		e.deliverGeneration()
		for range len(e.inbox) {
			(<-e.inbox)()
		}
		e.timers.fireDue()
		e.resumePaused()
		e.wakeWaiters()
		if len(e.queue) == 0 && !e.quit && !e.canResume() {
			e.sleep(alarm)
		}
	}
}

func (e *Engine) deliverGeneration() {
	generation := e.queue
	e.queue = e.spare[:0]
	for i, d := range generation {
		generation[i] = delivery{}
		e.unload(d.to)
		if d.msg == nil {
			d.to.runSoon()
			continue
		}
		d.to.receive(d.msg)
	}
	// One burst must not pin its memory for good.
	if e.spare = generation; cap(generation) > 16*highWater {
		e.spare = nil
	}
}

func (e *Engine) enqueue(to *instance, msg *message.Object) {
	e.queue = append(e.queue, delivery{to, msg})
	e.load(to)
}

func (e *Engine) sleep(alarm *time.Timer) {
	due, pending := e.timers.next()
	switch {
	case pending && !e.timers.virtual:
		alarm.Reset(time.Until(due))
	case pending && e.work == 0 && len(e.waiters) > 0:
		e.timers.virtualNow = due
		return
	default:
		alarm.Stop()
	}
	select {
	case f := <-e.inbox:
		f()
	case <-alarm.C:
	}
}

func (e *Engine) post(f func()) bool {
	select {
	case <-e.stopped:
		return false
	default:
	}
	select {
	case e.inbox <- f:
		return true
	case <-e.stopped:
		return false
	}
}

// waitUntil returns once ready, which runs on the loop after each turn, holds.
func (e *Engine) waitUntil(ctx context.Context, ready func() bool) error {
	w := waiter{ctx, ready, make(chan struct{})}
	e.post(func() { e.waiters = append(e.waiters, w) })
	return e.await(ctx, w.done)
}

func (e *Engine) wakeWaiters() {
	e.waiters = slices.DeleteFunc(e.waiters, func(w waiter) bool {
		if w.ready() {
			close(w.done)
			return true
		}
		return w.ctx.Err() != nil
	})
}

func (e *Engine) await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-e.stopped:
		return node.ErrStopped
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
