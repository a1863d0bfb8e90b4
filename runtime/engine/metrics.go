package engine

import (
	"sync/atomic"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	// Reading the clock costs as much as a simple node, so a node that is
	// quicker than quick is timed on one message in sampleRate.
	quick      = 20 * time.Microsecond
	sampleRate = 31

	refusalLogInterval = 10 * time.Second
)

// counters may be read on any goroutine.
type counters struct {
	queued, dequeued, handed atomic.Int64
	working                  atomic.Int64
	errors, refused          atomic.Int64
	busy                     atomic.Int64 // nanoseconds
	refusalLogged            atomic.Int64 // Unix nanoseconds

	untimed, weight int // these two belong to the loop
}

// Metrics are what one node has done since it started.
type Metrics struct {
	Node node.Info
	// Messages were received; Errors were reported, caught or not; Refused
	// is input that there was no room for.
	Messages, Errors, Refused int64
	// Queued is the messages that wait for the node, plus its work in progress.
	Queued int64
	// Time is spent on the loop in handling messages; it is estimated from a sample.
	Time time.Duration
}

// Metrics describes each running node. It does not need the loop.
func (e *Engine) Metrics() []Metrics {
	nodes := *e.published.Load()
	all := make([]Metrics, len(nodes))
	for i, n := range nodes {
		dequeued := n.dequeued.Load()
		all[i] = Metrics{
			Node:     n.info,
			Messages: dequeued + n.handed.Load(),
			Errors:   n.errors.Load(),
			Refused:  n.refused.Load(),
			Queued:   n.queued.Load() - dequeued + n.working.Load(),
			Time:     time.Duration(n.busy.Load()),
		}
	}
	return all
}

// Uncaught counts the errors that no catch node took, and the refusals.
func (e *Engine) Uncaught() int64 { return e.uncaught.Load() }

func (n *instance) receiveTimed(msg *message.Object) {
	if n.untimed > 0 {
		n.untimed--
		n.receive(msg)
		return
	}
	start := time.Now()
	n.receive(msg)
	spent := time.Since(start)
	n.busy.Add(int64(spent) * int64(n.weight+1))
	if spent < quick && n.dequeued.Load() > sampleRate {
		n.untimed = sampleRate - 1
	}
	n.weight = n.untimed
}

func (n *instance) Refuse(why string) {
	n.engine.uncaught.Add(1)
	total, now, last := n.refused.Add(1), time.Now().UnixNano(), n.refusalLogged.Load()
	if time.Duration(now-last).Abs() > refusalLogInterval && n.refusalLogged.CompareAndSwap(last, now) {
		n.Logger().Warn(why, "refused", total)
	}
}
