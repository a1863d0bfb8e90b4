package js

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/memory"
)

// Limits is an engine service that bounds one unbroken run of JavaScript.
// A zero field takes its default.
type Limits struct {
	// Time is 10 s by default. A script's own timeout replaces it.
	Time time.Duration
	// HeapGrowth is never more than 1 GiB, or than half of Go's memory limit.
	HeapGrowth int
	// CallDepth is 10,000 by default, about what Node.js allows.
	CallDepth int
}

const (
	defaultTime      = 10 * time.Second
	maxHeapGrowth    = 1 << 30
	defaultCallDepth = 10_000
	watchTick        = 10 * time.Millisecond
	interruptGrace   = 500 * time.Millisecond
)

func (l Limits) orDefaults() Limits {
	return Limits{
		Time:       cmp.Or(l.Time, defaultTime),
		HeapGrowth: min(cmp.Or(l.HeapGrowth, maxHeapGrowth), maxHeapGrowth, memory.Limit(0).OrDefault().Share()),
		CallDepth:  cmp.Or(l.CallDepth, defaultCallDepth),
	}
}

// stopReason is why the watchdog stopped a script.
type stopReason struct{ code, text string }

func (r stopReason) String() string { return r.text }

const (
	codeTimeout     = "ERR_SCRIPT_EXECUTION_TIMEOUT"
	codeInterrupted = "ERR_SCRIPT_EXECUTION_INTERRUPTED"
	codeMemory      = "ERR_SCRIPT_OUT_OF_MEMORY"
)

func timedOut(limit time.Duration) stopReason {
	return stopReason{codeTimeout, fmt.Sprintf("Script execution timed out after %dms", limit.Milliseconds())}
}

// watchdog samples a counter that the loop advances, so a call costs two atomic
// additions. Its goroutine ends whenever a tick passes with no JavaScript.
type watchdog struct {
	vm *goja.Runtime
	// runs is odd while JavaScript runs, and differs for each run.
	runs       atomic.Uint64
	watching   atomic.Bool
	tripped    atomic.Bool
	ownLimit   atomic.Bool // the run has a timer of its own
	collecting atomic.Bool
	limits     Limits
	stops      int // the runs that ended by being stopped
	nesting    int
	timer      *time.Timer
	mu         sync.Mutex // orders an interrupt with the end of its run
	closed     chan struct{}
}

func newWatchdog(vm *goja.Runtime, limits Limits) *watchdog {
	vm.SetMaxCallStackSize(limits.CallDepth)
	return &watchdog{vm: vm, limits: limits, closed: make(chan struct{})}
}

func (w *watchdog) close() { close(w.closed) }

// begin starts a run; a limit of 0 means the default.
func (w *watchdog) begin(limit time.Duration) {
	w.nesting++
	run := w.advance()
	if limit > 0 {
		w.ownLimit.Store(true)
		w.timer = time.AfterFunc(limit, func() { w.stop(run, timedOut(limit)) })
	}
	if !w.watching.Load() && w.watching.CompareAndSwap(false, true) {
		go w.watch()
	}
}

// advance keeps the count odd when a run begins or ends within another.
func (w *watchdog) advance() uint64 { return w.runs.Add(uint64(min(w.nesting, 2))) }

func (w *watchdog) end() {
	w.advance()
	w.nesting--
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
		w.ownLimit.Store(false)
	}
	if w.tripped.Load() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stops++
		w.tripped.Store(false)
		w.vm.ClearInterrupt()
	}
}

// stop interrupts the given run if it is still going.
func (w *watchdog) stop(run uint64, reason stopReason) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tripped.Store(true)
	if w.runs.Load() == run {
		w.vm.Interrupt(reason)
	}
}

func (w *watchdog) interrupt() {
	if run := w.runs.Load(); run%2 == 1 {
		time.AfterFunc(interruptGrace, func() {
			w.stop(run, stopReason{codeInterrupted, "Script execution was interrupted"})
		})
	}
}

func (w *watchdog) watch() {
	ticker := time.NewTicker(watchTick)
	defer ticker.Stop()
	var (
		seen     uint64
		since    time.Time
		baseline int
	)
	for {
		select {
		case <-w.closed:
			return
		case <-ticker.C:
		}
		switch run := w.runs.Load(); {
		case run != seen:
			if seen = run; run%2 == 1 {
				since, baseline = time.Now(), memory.Used()
			}
		case run%2 == 1:
			baseline = min(baseline, memory.Used()) // it may have counted garbage
			w.check(run, time.Since(since), baseline)
		default:
			w.watching.Store(false)
			// A run that began just now saw this goroutine still watching.
			if w.runs.Load() == seen || !w.watching.CompareAndSwap(false, true) {
				return
			}
		}
	}
}

func (w *watchdog) check(run uint64, elapsed time.Duration, baseline int) {
	if elapsed >= w.limits.Time && !w.ownLimit.Load() {
		w.stop(run, timedOut(w.limits.Time))
		return
	}
	// Garbage is no reason to stop, but a script can outrun a collection, so
	// one starts early.
	switch limit, growth := w.limits.HeapGrowth, memory.Used()-baseline; {
	case growth > limit && memory.Live()-baseline > limit/4*3, growth > limit/2*3:
		w.stop(run, stopReason{codeMemory, fmt.Sprintf("Script execution took more than %d MB of memory", limit>>20)})
	case growth > limit/4*3 && w.collecting.CompareAndSwap(false, true):
		go func() {
			defer w.collecting.Store(false)
			runtime.GC()
		}()
	}
}
