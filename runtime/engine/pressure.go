package engine

import (
	"context"
	"slices"

	"duckflow/runtime/memory"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// A node is congested from when its backlog, queued messages plus work in
// progress, reaches its high-water mark until it falls to half of that. The
// mark is highWater, or as many large messages as fill highWaterBytes.
const (
	highWater      = 2048
	leastHighWater = 4
	highWaterBytes = 64 << 20
)

// pressure pauses the sources that are wired upstream of a backlog.
type pressure struct {
	congested []*instance
	paused    []pausedSource
	grown     []*instance // those whose peak is set
	routes    int         // changes whenever the ways between nodes do

	cuttingCycles bool // among the nodes that are leaving
}

// load is one node's part of the pressure.
type load struct {
	backlog   int
	highWater int
	scale     memory.Scale
	guarded   int // the backlog from which a message may be diverted
	congested bool
	pauses    int

	peak, growths int // of the backlog, since the engine was last clear
	parked        []delivery

	forwards   []*instance
	downstream map[*instance]bool
	routesSeen int
}

type pausedSource struct {
	source  *instance
	resume  func()
	receipt *receipt
}

func (e *Engine) load(n *instance) {
	if n.backlog++; n.backlog >= n.highWater && !n.congested {
		n.congested = true
		e.pressure.congested = append(e.pressure.congested, n)
	}
}

// weigh fits n's marks to the size of the messages that wait for it.
func (e *Engine) weigh(n *instance, msg *message.Object) {
	n.scale.Weigh(e.realm, msg, n.backlog)
	n.highWater = min(max(n.scale.Count(min(e.heap.Trifle(), highWaterBytes)), leastHighWater), highWater)
	if !n.leaving {
		n.guarded = min(n.scale.Count(e.heap.Trifle()), cycleLimit)
	}
}

func (e *Engine) unload(n *instance) {
	if n.backlog--; n.congested && n.backlog <= n.highWater/2 {
		n.congested = false
		e.pressure.congested = slices.DeleteFunc(e.pressure.congested, func(c *instance) bool { return c == n })
	}
}

func (n *instance) Congested() bool {
	if n.closed {
		return false
	}
	for _, c := range n.engine.pressure.congested {
		// Parked messages go only once the leaving nodes have finished.
		if n.leaving && c.backlog-len(c.parked) <= c.highWater/2 {
			continue
		}
		// A paused source in a cycle with n clears its backlog only by
		// sending, so the two would wait for each other.
		if n.reaches(c) && c != n && (c.pauses == 0 || !c.reaches(n)) {
			return true
		}
	}
	return false
}

// reaches reports whether messages from n can arrive at target.
func (n *instance) reaches(target *instance) bool {
	if routes := n.engine.pressure.routes; n.routesSeen != routes {
		n.downstream, n.routesSeen = map[*instance]bool{}, routes
		for pending := []*instance{n}; len(pending) > 0; pending = pending[1:] {
			for _, next := range slices.Concat(append(slices.Clip(pending[0].wires), pending[0].forwards)...) {
				if !n.downstream[next] {
					n.downstream[next] = true
					pending = append(pending, next)
				}
			}
		}
	}
	return n.downstream[target]
}

// learnRoute records that n passes messages to a node it has no wire to.
func (n *instance) learnRoute(to *instance) {
	if to != n && !slices.Contains(n.forwards, to) {
		n.forwards = append(n.forwards, to)
		n.engine.pressure.routes++
	}
}

func (n *instance) WhenClear(f func()) {
	n.pauses++
	n.engine.pressure.paused = append(n.engine.pressure.paused, pausedSource{n, f, n.engine.receipt.retain()})
}

func (e *Engine) canResume() bool {
	return slices.ContainsFunc(e.pressure.paused, func(p pausedSource) bool { return !p.source.Congested() })
}

func (e *Engine) resumePaused() {
	paused := e.pressure.paused
	e.pressure.paused = nil
	for _, p := range paused {
		if p.source.Congested() {
			e.pressure.paused = append(e.pressure.paused, p)
			continue
		}
		p.source.pauses--
		p.source.under(p.receipt, p.resume)
		p.receipt.release()
	}
}

func (n *instance) Admit(ctx context.Context, f func()) error {
	done := make(chan struct{})
	var refused error
	run := func() {
		defer close(done)
		if refused = ctx.Err(); n.closed {
			refused = node.ErrStopped
		} else if refused == nil {
			f()
		}
	}
	n.Post(func() {
		if n.Congested() {
			n.WhenClear(run)
		} else {
			run()
		}
	})
	if err := n.engine.await(ctx, done); err != nil {
		return err
	}
	return refused
}

func (n *instance) Post(f func()) bool {
	return n.engine.post(func() { n.guard(f) })
}
