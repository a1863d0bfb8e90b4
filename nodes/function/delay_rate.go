package function

import (
	"time"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// statusDelay keeps a busy queue from showing every change of its length.
const statusDelay = 500 * time.Millisecond

// pace is what the delay node's rate modes share.
type pace struct {
	host node.Host
	// interval is the milliseconds between messages; msg.rate may change it
	// from the configured one.
	interval, configured float64
	adjustable           bool
	secondOutput         bool
	statusDue            bool
}

func newPace(h node.Host, config delayConfig) pace {
	interval := config.window() / config.Rate.Float()
	return pace{host: h, interval: interval, configured: interval, adjustable: config.AllowRate, secondOutput: config.Outputs == 2}
}

// adjust takes msg.rate, and reports whether that changed the interval.
func (p *pace) adjust(msg *message.Object) bool {
	before := p.interval
	if p.adjustable {
		p.interval = numberOr(msg, "rate", before)
	}
	return p.adjustable && p.interval != before
}

func (p *pace) drop(msg *message.Object) {
	if p.secondOutput {
		p.host.SendTo(1, msg)
	}
}

func (p *pace) showLengthSoon(queue interface{ Len() int }) {
	if !p.statusDue {
		p.statusDue = true
		hold.Once(p.host, statusDelay, func() {
			p.statusDue = false
			p.host.Status(countStatus("dot", queue.Len()))
		})
	}
}

// rateQueue passes one message an interval and queues the rest.
type rateQueue struct {
	pace
	limit hold.Limit
	beat  *hold.Beat
	queue hold.Queue[queued]
}

// queued is a copy to send, and the original if a complete node will want it.
type queued struct{ copied, original *message.Object }

func newRateQueue(h node.Host, config delayConfig) *rateQueue {
	n := &rateQueue{pace: newPace(h, config), limit: hold.LimitOf(h)}
	n.beat = hold.NewBeat(h, func() {
		if n.queue.Len() == 0 {
			n.beat.Stop()
		} else {
			n.release(n.queue.Pop())
		}
		n.beat.Await(n.queue.Len() > 0)
		n.showLengthSoon(&n.queue)
	})
	return n
}

func (n *rateQueue) Receive(msg *message.Object) error {
	flush, reset := message.HasOwn(msg, "flush"), message.HasOwn(msg, "reset")
	if err := n.limit.Admit(n.queue.Len(), msg); err != nil && !flush && !reset {
		return err
	}
	copied := n.host.Realm().CloneMessage(msg)
	if flush {
		message.Delete(copied, "flush")
	}
	if hasContent(copied) {
		n.accept(msg, copied, flush, reset)
	}
	if flush {
		n.flush(flushCount(msg, n.queue.Len()))
		n.host.Done(msg, nil)
	}
	if reset {
		if !flush {
			n.beat.Stop()
		}
		n.queue, n.interval = hold.Queue[queued]{}, n.configured
		n.host.Status(countStatus("ring", 0))
		n.host.Done(msg, nil)
	}
	n.beat.Await(n.queue.Len() > 0)
	return node.ErrLater
}

// hasContent reports whether msg has more than its id.
func hasContent(msg *message.Object) bool {
	return message.HasOwn(msg, "payload") || len(message.Keys(msg)) > 1
}

func (n *rateQueue) accept(msg, copied *message.Object, flush, reset bool) {
	idle, entry := !n.beat.Running(), queued{copied: copied}
	if n.host.Watched() {
		entry.original = msg
	}
	if changed := n.adjust(msg); changed || idle {
		n.beat.Start(n.interval)
	}
	switch {
	case idle && !reset:
		n.host.Send(copied)
	case idle && !flush:
	case message.Get(msg, "toFront") == message.True:
		n.queue.PushFront(entry)
	default:
		n.queue.Push(entry)
	}
	if n.showLengthSoon(&n.queue); idle {
		n.host.Done(msg, nil)
	}
}

func (n *rateQueue) flush(count int) {
	for range count {
		entry := n.queue.Pop()
		if message.Delete(entry.copied, "reset"); hasContent(entry.copied) {
			n.release(entry)
		}
	}
	if count == 0 && n.queue.Len() == 0 {
		n.beat.Stop()
	} else {
		n.beat.Start(n.interval)
	}
	n.host.Status(countStatus("dot", n.queue.Len()))
}

func (n *rateQueue) release(entry queued) {
	n.host.Send(entry.copied)
	n.complete(entry)
}

func (n *rateQueue) complete(entry queued) {
	if entry.original != nil {
		n.host.Done(entry.original, nil)
	}
}

func (n *rateQueue) Close(bool) {
	for n.queue.Len() > 0 {
		n.complete(n.queue.Pop())
	}
	n.host.Status(node.Status{})
}

// rateDropper passes one message an interval and drops the rest.
type rateDropper struct {
	pace
	lastSent time.Time
}

func (n *rateDropper) Receive(msg *message.Object) error {
	if message.HasOwn(msg, "reset") {
		if !message.HasOwn(msg, "flush") {
			n.lastSent = time.Time{}
		}
		n.interval = n.configured
		n.host.Status(countStatus("ring", 0))
		return nil
	}
	n.adjust(msg)
	if now := n.host.Now(); n.lastSent.IsZero() || float64(now.Sub(n.lastSent)) >= n.interval*float64(time.Millisecond) {
		n.lastSent = now
		n.host.Send(msg)
	} else {
		n.drop(msg)
	}
	return nil
}

func (n *rateDropper) Close(bool) { n.host.Status(node.Status{}) }

// burstLimiter passes up to size messages in any window and drops the rest.
type burstLimiter struct {
	pace
	size     float64
	window   time.Duration
	expiries hold.Queue[time.Time]
	reopen   node.Timer
}

func (n *burstLimiter) Start() { n.host.Status(node.Status{Fill: "green", Shape: "ring"}) }

func (n *burstLimiter) Receive(msg *message.Object) error {
	if message.HasOwn(msg, "reset") {
		hold.Stop(n.reopen)
		n.expiries = hold.Queue[time.Time]{}
		n.Start()
		return nil
	}
	now := n.host.Now()
	for n.expiries.Len() > 0 && !n.expiries.Front().After(now) {
		n.expiries.Pop()
	}
	if n.full() {
		n.drop(msg)
		n.host.Status(node.Status{Fill: "red", Shape: "dot"})
		return nil
	}
	if n.expiries.Push(now.Add(n.window)); n.full() {
		n.reopen = hold.Once(n.host, n.expiries.Front().Sub(now), n.Start)
	}
	n.host.Send(msg)
	return nil
}

func (n *burstLimiter) full() bool { return float64(n.expiries.Len()) >= n.size }

func (n *burstLimiter) Close(bool) { n.host.Status(node.Status{}) }
