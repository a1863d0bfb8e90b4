// Package link is what the nodes that talk to other machines share: keeping a
// connection up, bringing its input onto the loop, TLS and proxies.
package link

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"duckflow/runtime/node"
)

const (
	firstDelay = 250 * time.Millisecond
	lastDelay  = 15 * time.Second
	// A connection that lasts this long starts the back-off afresh; a peer that
	// accepts and hangs up at once must not be hammered.
	steady = 5 * time.Second
)

// Phase is how far a connection has come.
type Phase uint8

// The phases.
const (
	Connecting Phase = iota
	Connected
	Disconnected
)

// State is a connection's phase and, when it is Disconnected, the cause, if any.
type State struct {
	Phase Phase
	Err   error
}

// Status is the badge for s. Its text is the catalogue key that Node-RED's
// status nodes see and its editor translates.
func (s State) Status() node.Status {
	return [...]node.Status{
		Connecting:   {Fill: "yellow", Shape: "ring", Text: "node-red:common.status.connecting"},
		Connected:    {Fill: "green", Shape: "dot", Text: "node-red:common.status.connected"},
		Disconnected: {Fill: "red", Shape: "ring", Text: "node-red:common.status.disconnected"},
	}[s.Phase]
}

// Backoff spaces out attempts. The zero value is ready for use.
type Backoff struct{ delay time.Duration }

// Next returns the time to wait, which doubles from about 250 ms to 15 s. It is
// partly random, so that clients that lost one server do not return together.
func (b *Backoff) Next() time.Duration {
	b.delay = min(max(2*b.delay, firstDelay), lastDelay)
	return b.delay - rand.N(b.delay/4)
}

// Wait sleeps for Next, and reports false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context) bool {
	select {
	case <-time.After(b.Next()):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Session makes one connection, calls up once it is usable, and returns when it
// has ended, which it must soon after ctx does.
type Session func(ctx context.Context, up func()) error

// Keep runs session again and again, with back-off, until ctx ends. It calls
// show, on the same goroutine, with each state; see [OnLoop]. A failure is
// logged unless it repeats the last one.
func Keep(ctx context.Context, log *slog.Logger, show func(State), session Session) {
	var backoff Backoff
	var logged string
	for {
		show(State{Phase: Connecting})
		var since time.Time
		err := session(ctx, func() {
			if since = time.Now(); logged != "" {
				log.Info("connected again")
			}
			logged = ""
			show(State{Phase: Connected})
		})
		if ctx.Err() != nil {
			return
		}
		if err != nil && err.Error() != logged {
			logged = err.Error()
			log.Warn("not connected; trying again", "cause", logged)
		}
		show(State{Disconnected, err})
		if !since.IsZero() && time.Since(since) >= steady {
			backoff = Backoff{}
		}
		if !backoff.Wait(ctx) {
			return
		}
	}
}

// OnLoop makes a function for other goroutines that calls f on the loop, unless
// ctx has ended by then.
func OnLoop[T any](ctx context.Context, h node.Host, f func(T)) func(T) {
	return func(v T) {
		h.Post(func() {
			if ctx.Err() == nil {
				f(v)
			}
		})
	}
}
