package jsonata

import "time"

// The limits of an evaluation.
const (
	DefaultTimeout = 10 * time.Second
	// DefaultMaxDepth counts nested expressions across calls, and nested data.
	DefaultMaxDepth = 50_000

	maxNesting   = 1_000
	maxItems     = 10_000_000
	maxTextBytes = 128 << 20

	// stepsPerCheck is the work done between looks at the clock.
	stepsPerCheck = 256
)

// guard stops an evaluation that runs away.
type guard struct {
	depth, steps int
	started      time.Time
	stopped      bool
}

// spend accounts for work, in steps of about one value each.
func (r *run) spend(steps int) {
	if r.steps += steps; r.steps > stepsPerCheck {
		r.check()
	}
}

func (r *run) spendOnText(bytes int) { r.spend(bytes >> 4) }

func (r *run) check() {
	r.steps = 0
	now := time.Now()
	if r.started.IsZero() {
		r.started = now
	}
	if now.Sub(r.started) > r.Timeout {
		panic(r.timedOut())
	}
	if r.Stopped != nil {
		if err := r.Stopped(); err != nil {
			r.stopped = true
			panic(failure{err})
		}
	}
}

func (r *run) timedOut() failure {
	return fail("D1012", "the expression ran for longer than its limit of %s", r.Timeout)
}

// enter goes a level deeper; leave undoes it.
func (r *run) enter() {
	if r.depth++; r.depth >= r.MaxDepth {
		panic(fail("D1011", "calls or data are nested deeper than the limit of %d levels", r.MaxDepth))
	}
	r.spend(1)
}

func (r *run) leave() { r.depth-- }

func checkItems(n int) {
	if n > maxItems {
		panic(fail("D2015", "an array would be longer than the limit of %d items", maxItems))
	}
}

func checkText(bytes int) {
	if bytes > maxTextBytes {
		panic(fail("D2015", "a string would be longer than the limit of %d MiB", maxTextBytes>>20))
	}
}
