package js

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"
)

// Limits is an engine service that bounds one unbroken run of JavaScript.
// A zero field takes its default.
type Limits struct {
	// Time is 10 s by default. A script's own timeout replaces it.
	Time time.Duration
	// HeapGrowth is never more than 1 GiB, or than half of Go's memory limit.
	HeapGrowth int64
	// CallDepth is 10,000 by default, about what Node.js allows.
	CallDepth int
}

const (
	defaultTime      = 10 * time.Second
	maxHeapGrowth    = 1 << 30
	defaultCallDepth = 10_000
	watchTick        = 25 * time.Millisecond
	interruptGrace   = 100 * time.Millisecond
)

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
	limits     atomic.Pointer[Limits]
	nesting    int
	timer      *time.Timer
	mu         sync.Mutex // orders an interrupt with the end of its run
	closed     chan struct{}
}

func newWatchdog(vm *goja.Runtime) *watchdog {
	w := &watchdog{vm: vm, closed: make(chan struct{})}
	w.setLimits(Limits{})
	return w
}

func (w *watchdog) setLimits(limits Limits) {
	w.limits.Store(&limits)
	w.vm.SetMaxCallStackSize(cmp.Or(limits.CallDepth, defaultCallDepth))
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
		baseline int64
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
				since, baseline = time.Now(), heapBytes()
			}
		case run%2 == 1:
			baseline = min(baseline, heapBytes()) // it may have counted garbage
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

func (w *watchdog) check(run uint64, elapsed time.Duration, baseline int64) {
	limits := w.limits.Load()
	if limit := cmp.Or(limits.Time, defaultTime); elapsed >= limit && !w.ownLimit.Load() {
		w.stop(run, timedOut(limit))
		return
	}
	limit := min(cmp.Or(limits.HeapGrowth, maxHeapGrowth), maxHeapGrowth, debug.SetMemoryLimit(-1)/2)
	if heapBytes()-baseline <= limit {
		return
	}
	// Garbage is no reason to stop, but a script can outrun a collection.
	if readMetric("/gc/heap/live:bytes")-baseline > limit || heapBytes()-baseline > 2*limit {
		w.stop(run, stopReason{codeMemory, fmt.Sprintf("Script execution took more than %d MB of memory", limit>>20)})
	} else if w.collecting.CompareAndSwap(false, true) {
		go func() {
			defer w.collecting.Store(false)
			runtime.GC()
		}()
	}
}

func heapBytes() int64 { return readMetric("/memory/classes/heap/objects:bytes") }

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
