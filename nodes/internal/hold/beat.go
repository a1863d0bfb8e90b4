package hold

import (
	"math"
	"time"

	"duckflow/runtime/node"
)

const longestWait = 100 * 365 * 24 * time.Hour

// Millis converts a wait. As for setTimeout, anything that is not a finite
// number of at least 1 is one millisecond.
func Millis(ms float64) time.Duration {
	if math.IsNaN(ms) || math.IsInf(ms, 0) || ms < 1 {
		return time.Millisecond
	}
	return time.Duration(min(ms*float64(time.Millisecond), float64(longestWait)))
}

// Stop stops a timer that may be nil.
func Stop(timer node.Timer) {
	if timer != nil {
		timer.Stop()
	}
}

// Once calls f after d, like Host.After, but does not keep `run --once` alive.
func Once(h node.Host, d time.Duration, f func()) (timer node.Timer) {
	timer = h.Every(d, func() {
		timer.Stop()
		f()
	})
	return timer
}

// Beat calls a function at a steady rate. It keeps `run --once` alive only
// while its node has messages waiting for it.
type Beat struct {
	host    node.Host
	tick    func()
	period  time.Duration
	due     time.Time
	timer   node.Timer
	awaited bool
}

// NewBeat returns a beat that is not running.
func NewBeat(h node.Host, tick func()) *Beat { return &Beat{host: h, tick: tick} }

// Start starts the beat afresh, with a period in milliseconds.
func (b *Beat) Start(ms float64) {
	b.period = Millis(ms)
	b.due = b.host.Now().Add(b.period)
	b.arm()
}

// Stop stops the beat.
func (b *Beat) Stop() {
	Stop(b.timer)
	b.timer = nil
}

// Running reports whether the beat has been started and not stopped.
func (b *Beat) Running() bool { return b.timer != nil }

// Await says whether messages are waiting for the beat.
func (b *Beat) Await(waiting bool) {
	if waiting != b.awaited {
		if b.awaited = waiting; b.Running() {
			b.arm()
		}
	}
}

func (b *Beat) arm() {
	b.Stop()
	if wait := b.due.Sub(b.host.Now()); b.awaited {
		b.timer = b.host.After(wait, b.fire)
	} else {
		b.timer = b.host.Every(wait, b.fire)
	}
}

func (b *Beat) fire() {
	// Keep the rhythm, but never make up for missed beats with a burst.
	now := b.host.Now()
	if b.due = b.due.Add(b.period); !b.due.After(now) {
		b.due = now.Add(b.period)
	}
	b.arm()
	b.tick()
}
