package mqtt

import (
	"math"
	"slices"

	"duckflow/nodes/link"
	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/node"
)

// turnSize is how many messages enter the flow in one turn of the loop.
const turnSize = 128

// inflow hands a broker's messages to the nodes that subscribe to them, and
// lets each be acknowledged once the flow is done with it.
type inflow struct {
	broker *broker
	taken  []*client.Incoming
	busy   bool // pump is running or due to
	pauses int

	due, failed []attempt
	backoff     link.Backoff
	retry       node.Timer
}

// arrival is a message above QoS 0 that is not yet done.
type arrival struct {
	*client.Incoming
	open int
}

// attempt is an arrival to be offered again to one node, or to its successor.
type attempt struct {
	*arrival
	nodeID string
}

func (f *inflow) pump() {
	if f.busy || f.pauses > 0 {
		return
	}
	if len(f.taken) == 0 {
		f.taken = f.broker.session.Take(turnSize)
	}
	if f.busy = len(f.taken)+len(f.due) > 0; !f.busy {
		return
	}
	for ; len(f.due) > 0; f.due = f.due[1:] {
		f.offerAgain(f.due[0])
	}
	for ; len(f.taken) > 0; f.taken = f.taken[1:] {
		matched := f.broker.filters.matching(f.taken[0])
		if h := congested(matched); h != nil {
			h.WhenClear(f.resume)
			return
		}
		f.offer(f.taken[0], matched)
	}
	f.due, f.taken = nil, nil
	f.broker.host.Soon(f.resume)
}

func (f *inflow) resume() {
	f.busy = false
	f.pump()
}

// wake is pump for callers that are in the middle of something.
func (f *inflow) wake() {
	if !f.busy {
		f.busy = true
		f.broker.host.Soon(f.resume)
	}
}

func congested(matched []*filter) node.Host {
	for _, f := range matched {
		for _, s := range f.subscriptions {
			if s.node.host.Congested() {
				return s.node.host
			}
		}
	}
	return nil
}

func (f *inflow) offer(m *client.Incoming, matched []*filter) {
	var a *arrival
	if m.QoS > 0 {
		a = &arrival{Incoming: m, open: 1}
		defer f.release(a)
		if len(matched) == 0 {
			f.broker.host.Refuse("no node subscribes to " + m.Topic)
		}
	}
	for _, filter := range matched {
		for _, s := range filter.subscriptions {
			if a == nil {
				s.node.emit(m, s.datatype)
			} else {
				f.track(a, s)
			}
		}
	}
}

func (f *inflow) offerAgain(again attempt) {
	defer f.release(again.arrival)
	for _, filter := range f.broker.filters.matching(again.Incoming) {
		for _, s := range filter.subscriptions {
			if s.node.id == again.nodeID {
				f.track(again.arrival, s)
				return
			}
		}
	}
}

func (f *inflow) track(a *arrival, s *subscription) {
	a.open++
	s.node.host.Track(func() { s.node.emit(a.Incoming, s.datatype) }, func(retry error) {
		if retry == nil {
			f.release(a)
			return
		}
		f.failed = append(f.failed, attempt{a, s.node.id})
		f.planRetry()
	})
}

func (f *inflow) release(a *arrival) {
	if a.open--; a.open > 0 {
		return
	}
	if f.retry == nil {
		f.backoff = link.Backoff{}
	}
	if f.broker.session.Done(a.Incoming) {
		f.wake()
	}
}

func (f *inflow) planRetry() {
	if f.retry != nil || f.pauses > 0 || len(f.failed) == 0 {
		return
	}
	f.retry = f.broker.host.After(f.backoff.Next(), func() {
		f.due, f.failed, f.retry = append(f.due, f.failed...), nil, nil
		f.pump()
	})
}

// pause holds messages back while a deploy replaces a subscriber or the broker.
func (f *inflow) pause() {
	if f.pauses++; f.pauses > 1 {
		return
	}
	if f.retry != nil {
		f.retry.Stop()
		f.retry = nil
	}
	b := f.broker
	if b.options.Clean {
		// The broker would not send these again.
		for _, m := range slices.Concat(f.taken, b.session.Take(math.MaxInt)) {
			f.offer(m, b.filters.matching(m))
		}
		f.taken = nil
	}
	b.session.Suspend(true)
}

func (f *inflow) unpause() {
	if f.pauses--; f.pauses == 0 {
		f.broker.session.Suspend(false)
		f.planRetry()
		f.wake()
	}
}

func (f *inflow) close() {
	if lost := len(f.due) + len(f.failed); lost > 0 && f.broker.options.Clean {
		f.broker.host.Logger().Warn("messages that awaited a retry are lost, because the session is clean", "messages", lost)
	}
}
