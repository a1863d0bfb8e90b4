package engine

import (
	"fmt"

	"duckflow/runtime/message"
)

// Back-pressure pauses sources, but a cycle is its own source and one call may
// send without end. These limits on a node's backlog bound both, as does the
// memory that it takes.
const (
	// cycleLimit holds in a cycle whose backlog has grown in growthLimit
	// generations. A large burst that merely passes through grows it once.
	cycleLimit  = 20_000
	growthLimit = 3
	// burstLimit holds in any cycle, and queueLimit everywhere.
	burstLimit = 400_000
	queueLimit = 5_000_000
)

// noteGrowth runs between generations.
func (e *Engine) noteGrowth() {
	p := &e.pressure
	for _, n := range p.congested {
		if n.backlog > n.peak {
			if n.peak == 0 {
				p.grown = append(p.grown, n)
			}
			n.peak = n.backlog
			n.growths++
		}
	}
	if len(p.congested) == 0 {
		for _, n := range p.grown {
			n.peak, n.growths = 0, 0
		}
		p.grown = nil
	}
}

// divert is the slow way to a node that is overloaded or leaving. It reports
// whether it has dealt with msg. from is nil for a message from outside.
func (e *Engine) divert(from, to *instance, msg *message.Object) bool {
	inCycle := func() bool { return from != nil && to.reaches(from) }
	bytes := to.scale.Bytes(to.backlog)
	switch {
	case to.backlog >= queueLimit:
		to.Refuse(fmt.Sprintf("messages are refused: %d are already queued for this node", queueLimit))
	case e.heap.Crowded(bytes):
		to.Refuse(fmt.Sprintf("messages are refused: memory is short, and about %d MiB are already queued for this node", bytes>>20))
	case to.leaving && (from == nil || !from.leaving):
		// The node's successor gets these, and its own drain need not wait for them.
		to.parked = append(to.parked, delivery{to, msg, e.receipt.retain()})
		to.queued.Add(1)
		e.load(to)
	case to.leaving && e.pressure.cuttingCycles && inCycle():
		to.Refuse("a message was still going round a cycle when its flow stopped")
		e.receipt.retain().abandon()
	case (to.backlog >= burstLimit || to.backlog >= cycleLimit && to.growths >= growthLimit || e.heap.Hogged(bytes)) && inCycle():
		to.Refuse("messages are refused: they multiply in a cycle through this node")
	default:
		return false
	}
	return true
}
