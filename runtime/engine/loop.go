package engine

import (
	"context"
	"slices"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const slowGeneration = time.Second

type delivery struct {
	to      *instance
	msg     *message.Object // nil stands for the node's next Soon call
	receipt *receipt
}

type waiter struct {
	ctx   context.Context
	ready func() bool
	done  chan struct{}
}

// loop delivers one generation of messages, then serves everything else, so a
// cycle cannot starve completions, timers or control. A slow generation is
// broken off for a caller that has waited long.
func (e *Engine) loop() {
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	for !e.quit {
		e.deliverGeneration()
		e.noteGrowth()
		for range len(e.inbox) {
			(<-e.inbox)()
		}
		e.timers.fireDue(e.scripts)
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
		e.receipt = d.receipt
		if e.scripts.Watch(func() { d.to.deliver(d.msg) }) {
			d.to.runaways++
		} else if d.to.runaways > 0 && !d.to.givenUp() {
			d.to.runaways = 0
		}
		d.receipt.release()
		if e.awaited.Load() {
			e.awaited.Store(false)
			e.queue, e.receipt = append(generation[i+1:], e.queue...), nil
			e.spare = nil
			return
		}
	}
	e.receipt = nil
	// One burst must not pin its memory for good.
	if e.spare = generation; cap(generation) > 16*highWater {
		e.spare = nil
	}
}

func (n *instance) deliver(msg *message.Object) {
	if msg == nil {
		n.runSoon()
		return
	}
	n.dequeued.Add(1)
	if n.closed || n.givenUp() {
		n.Refuse("a message was still queued when its node stopped")
		n.engine.receipt.fail(node.ErrStopped)
		return
	}
	n.receiveTimed(msg)
}

// givenUp reports a leaving node whose backlog would only run away too.
func (n *instance) givenUp() bool { return n.leaving && n.runaways >= 2 }

// route queues msg unless its way is guarded.
func (e *Engine) route(from, to *instance, msg *message.Object) {
	if to.backlog < to.guarded || !e.divert(from, to, msg) {
		e.enqueue(to, msg)
	}
}

func (e *Engine) enqueue(to *instance, msg *message.Object) {
	if msg != nil {
		if to.backlog > 0 && to.scale.Due() {
			e.weigh(to, msg)
		}
		to.queued.Add(1)
	}
	e.queue = append(message.Doubled(e.queue, 1), delivery{to, msg, e.receipt.retain()})
	e.load(to)
}

func (n *instance) Soon(f func()) {
	n.soon = append(n.soon, f)
	n.engine.enqueue(n, nil)
}

func (n *instance) runSoon() {
	f := n.soon[0]
	if n.soon[0] = nil; len(n.soon) == 1 {
		n.soon = n.soon[:0]
	} else {
		n.soon = n.soon[1:]
	}
	if n.closed {
		n.engine.receipt.fail(node.ErrStopped)
	} else {
		n.guard(f)
	}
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

func (e *Engine) post(f func()) bool { return e.postUnless(context.Background(), f) == nil }

// postUnless gives f to the loop, unless ctx ends while the inbox is full.
func (e *Engine) postUnless(ctx context.Context, f func()) error {
	select {
	case <-e.stopped:
		return node.ErrStopped
	default:
	}
	select {
	case e.inbox <- f:
		return nil
	default:
	}
	select {
	case e.inbox <- f:
		return nil
	case <-e.stopped:
		return node.ErrStopped
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitSoon is await for a caller that a backlog of slow messages must not hold up.
func (e *Engine) awaitSoon(ctx context.Context, done <-chan struct{}) error {
	defer time.AfterFunc(slowGeneration, func() { e.awaited.Store(true) }).Stop()
	return e.await(ctx, done)
}

// waitUntil returns once ready, which runs on the loop after each turn, holds.
func (e *Engine) waitUntil(ctx context.Context, ready func() bool) error {
	w := waiter{ctx, ready, make(chan struct{})}
	if err := e.postUnless(ctx, func() { e.waiters = append(e.waiters, w) }); err != nil {
		return err
	}
	return e.await(ctx, w.done)
}

func (e *Engine) wakeWaiters() {
	e.waiters = slices.DeleteFunc(e.waiters, func(w waiter) bool {
		if w.ctx.Err() != nil {
			return true
		}
		ready := w.ready()
		if ready {
			close(w.done)
		}
		return ready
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
