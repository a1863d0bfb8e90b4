package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	// deployDrain is how long a deploy waits for the old nodes to finish.
	deployDrain = 5 * time.Second
	// closeTimeout is how long closing nodes get to cancel and roll back.
	closeTimeout = 15 * time.Second
	// interruptInterval is how often a drain that has lost patience looks for runaway code.
	interruptInterval = 100 * time.Millisecond
)

// patience is how long a drain puts up with what may never end.
type patience struct {
	timers time.Duration // a flow may always have one pending
	cycles time.Duration
	script time.Duration // JavaScript that holds the loop
}

var (
	deployPatience = patience{timers: 200 * time.Millisecond, cycles: time.Second, script: 500 * time.Millisecond}
	stopPatience   = patience{timers: 2 * time.Second, cycles: 3 * time.Second, script: 5 * time.Second}
)

// Stop stops the sources, lets what is in flight finish until ctx ends, and
// closes every node. It returns ctx's error if the flow did not drain.
func (e *Engine) Stop(ctx context.Context) error {
	e.deploying.Lock()
	defer e.deploying.Unlock()
	err := e.retire(ctx, stopPatience, func() []*instance { return e.order })
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	return errors.Join(err, e.Do(closing, func(*message.Realm) {
		for _, n := range e.order {
			for _, d := range n.parked {
				d.receipt.fail(node.ErrStopped)
			}
		}
		e.replaceNodes(nil)
		e.scopes = nil
	}))
}

// retire stops, drains and closes the nodes that choose picks on the loop.
func (e *Engine) retire(ctx context.Context, wait patience, choose func() []*instance) error {
	defer e.interruptUntil(ctx, wait.script)()
	var leaving []*instance
	var timerLimit, cycleLimit time.Time
	e.post(func() {
		leaving = choose()
		timerLimit, cycleLimit = e.timers.now().Add(wait.timers), time.Now().Add(wait.cycles)
		for _, n := range leaving {
			n.leaving, n.guarded = true, 0
		}
		for _, n := range leaving {
			if stopper, ok := n.impl.(node.Stopper); ok {
				n.guard(stopper.Stop)
			}
		}
	})
	undrained := e.waitUntil(ctx, func() bool {
		e.pressure.cuttingCycles = time.Now().After(cycleLimit)
		return !slices.ContainsFunc(leaving, (*instance).inFlight) && !e.timers.awaitedByLeavers(timerLimit)
	})
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	for _, configs := range []bool{false, true} {
		var closed []*instance
		e.post(func() {
			for _, n := range leaving {
				if t, _ := e.typeOf(n.saved); t.Config == configs {
					closed = append(closed, n)
					n.close()
				}
			}
			e.timers.stopThoseOfClosedNodes()
		})
		err := e.waitUntil(closing, func() bool {
			return !slices.ContainsFunc(closed, func(n *instance) bool { return n.working.Load() > 0 })
		})
		// A node that has cancelled its work may have ended its holds too.
		e.post(func() {
			for _, n := range closed {
				n.abandonHolds()
			}
		})
		undrained = errors.Join(undrained, err)
	}
	return undrained
}

func (n *instance) inFlight() bool { return n.backlog > len(n.parked) || n.pauses > 0 }

func (n *instance) close() {
	n.closing = true
	if closer, ok := n.impl.(node.Closer); ok {
		n.guard(func() { closer.Close(n.removed) })
	}
	n.closed = true
	if n.hasStatus && (n.removed || n.failure != nil) {
		n.engine.options.Observer.Status(n.info, node.Status{})
	}
}

// interruptUntil interrupts, from the given time on and until stop is called,
// any JavaScript or slow generation that holds the loop. Short runs are left alone.
func (e *Engine) interruptUntil(ctx context.Context, after time.Duration) (stop func()) {
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		select {
		case <-time.After(after):
		case <-ctx.Done():
		case <-watching.Done():
		}
		for watching.Err() == nil {
			e.scripts.Interrupt()
			e.awaited.Store(true)
			select {
			case <-time.After(interruptInterval):
			case <-watching.Done():
			}
		}
	}()
	return func() { cancel(); <-done }
}
