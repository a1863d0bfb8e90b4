package engine

import (
	"errors"

	"duckflow/runtime/node"
)

// receipt counts what is still open of the messages that one Track sent. The
// nil receipt is that of every other message.
type receipt struct {
	open    int
	retry   error
	source  *instance
	settled func(error)
}

func (r *receipt) retain() *receipt {
	if r != nil {
		r.open++
	}
	return r
}

func (r *receipt) release() {
	if r != nil {
		if r.open--; r.open == 0 {
			r.settle()
		}
	}
}

func (r *receipt) settle() {
	r.source.under(nil, func() { r.settled(r.retry) })
}

// fail asks for a retry.
func (r *receipt) fail(err error) {
	if r != nil && r.retry == nil {
		r.retry = err
	}
}

func (r *receipt) noteError(err error) {
	if r != nil {
		if retryable, ok := errors.AsType[node.Retryable](err); ok && retryable.Retryable() {
			r.fail(err)
		}
	}
}

// abandon releases the receipt of something that will never be handled.
func (r *receipt) abandon() {
	r.fail(node.ErrStopped)
	r.release()
}

// under runs a callback of n's, if there is one, as part of r.
func (n *instance) under(r *receipt, f func()) {
	if f != nil {
		outer := n.engine.receipt
		n.engine.receipt = r
		n.guard(f)
		n.engine.receipt = outer
	}
}

func (n *instance) Track(send func(), settled func(error)) {
	r := &receipt{open: 1, source: n, settled: settled}
	n.under(r, send)
	r.release()
}

// hold is a receipt that a node keeps open.
type hold struct {
	owner   *instance
	receipt *receipt
}

// emptyHold is the hold on a message that has no receipt. It needs no allocation.
type emptyHold struct{ owner *instance }

func (h emptyHold) End(then func())   { h.owner.under(nil, then) }
func (h emptyHold) Continue(f func()) { h.owner.under(nil, f) }

func (n *instance) Hold() node.Work {
	if n.engine.receipt == nil {
		return emptyHold{n}
	}
	if n.holds == nil {
		n.holds = map[*hold]bool{}
	}
	h := &hold{n, n.engine.receipt.retain()}
	n.holds[h] = true
	return h
}

func (h *hold) Continue(f func()) { h.owner.under(h.receipt, f) }

func (h *hold) End(then func()) {
	h.Continue(then)
	r := h.receipt
	h.receipt = nil
	delete(h.owner.holds, h)
	r.release()
}

func (n *instance) abandonHolds() {
	for h := range n.holds {
		h.receipt.fail(node.ErrStopped)
		h.End(nil)
	}
}

// work is a hold that counts as backlog, and that a closing node is waited for to end.
type work struct {
	hold
	ended bool
}

func (n *instance) Begin() node.Work {
	n.working.Add(1)
	n.engine.work++
	n.engine.load(n)
	return &work{hold: hold{n, n.engine.receipt.retain()}}
}

func (w *work) End(then func()) {
	if w.ended {
		return
	}
	w.ended = true
	n := w.owner
	w.hold.End(then)
	n.working.Add(-1)
	n.engine.work--
	n.engine.unload(n)
}
