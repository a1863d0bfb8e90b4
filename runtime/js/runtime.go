// Package js runs users' JavaScript on the engine's one goja runtime.
//
// A [Script] is one node's code in the function node's sandbox: node, context,
// flow, global, env, RED, util, console and timers, and a global object of its
// own. Everything here but [Runtime.Interrupt] is for the engine's loop.
//
//	script, err := js.NewScript(host, js.Options{Code: code}) // in the node's New
//	script.Run(msg, func(result message.Value, err error) { … })
//	script.Close() // in the node's Close
//
// To call a function that the code made many times, get a [Func] once and make
// each batch of calls inside [Script.Enter]:
//
//	proc, ok := script.Func(message.Get(msg, "proc"))
//	err := script.Enter(func() error {
//		for _, row := range rows {
//			result, err := proc.Call(row)
//			…
//			if js.IsThenable(result) {
//				script.Await(result, func(v message.Value, err error) { … })
//				return nil // promises make progress only once Enter has returned
//			}
//		}
//	})
//
// Whatever the code throws, and whatever stops it, is an [*Error] that names
// the user's line. A watchdog stops code that passes the [Limits].
package js

import (
	"cmp"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/globals"
	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Runtime is the JavaScript side of an engine; nodes get it with node.Shared.
type Runtime struct {
	kit        *native.Kit
	vm         *goja.Runtime
	library    *globals.Library
	watchdog   *watchdog
	owner      *goja.Symbol // leads from a global object to its script
	timers     timers
	contexts   map[string]*contextObject
	patches    map[patchKey]*patch
	hasScripts bool
	globals    map[string]bool   // see globalNames
	ahead      chan func() error // see compileAhead
	rejected   map[*goja.Promise]rejection

	current   *call
	beforeJob *call
	depth     int
	settled   []func() // callbacks that wait for JavaScript to stop running
	// trampoline calls its argument from inside the interpreter.
	trampoline goja.Callable
}

// New prepares realm for users' code. now is the engine's clock.
func New(realm *message.Realm, now func() time.Time, limits Limits) *Runtime {
	vm := realm.VM()
	limits = limits.orDefaults()
	r := &Runtime{
		kit:      native.NewKit(realm),
		vm:       vm,
		watchdog: newWatchdog(vm, limits),
		owner:    goja.NewSymbol("script"),
		timers:   timers{pending: map[int64]*timer{}},
		patches:  map[patchKey]*patch{},
		rejected: map[*goja.Promise]rejection{},
		contexts: map[string]*contextObject{},
	}
	vm.SetTimeSource(now)
	vm.SetAsyncContextTracker(tracker{r})
	vm.SetPromiseRejectionTracker(r.trackRejection)
	r.library = globals.Install(r.kit, now, limits.HeapGrowth)
	r.installSandbox()
	r.installRowHelpers()
	r.installPatchDefinitions()
	r.installAsyncGenerators()
	return r
}

// Interrupt stops the JavaScript that is running, unless it ends by itself
// within half a second, so a redeploy may always call it. For the next
// seconds that script gets little time, so that its backlog fails quickly too.
// Any goroutine may call it.
func (r *Runtime) Interrupt() { r.watchdog.interrupt() }

// Watch calls f, which must not panic, under the watchdog. It is for any node's
// handling of a message, which may hold getters and toJSON methods. It
// reports whether anything in f had to be stopped.
func (r *Runtime) Watch(f func()) (stopped bool) {
	before := r.watchdog.stops
	if r.hasScripts {
		r.watchdog.begin(0)
		f()
		r.watchdog.end()
	} else {
		f()
	}
	return r.watchdog.stops != before
}

// Close releases the runtime.
func (r *Runtime) Close() {
	r.watchdog.close()
	if r.ahead != nil {
		close(r.ahead)
		r.ahead = nil
	}
}

// enter runs f in c's scope, under the watchdog, and describes its failure.
func (r *Runtime) enter(c *call, f func() error) error {
	outer := r.current
	r.switchTo(c)
	if r.depth++; r.depth == 1 {
		r.watchdog.begin(c.script.timeLimit())
	}
	err := r.try(f)
	// After an interrupt this is the owner of the promise job that was running.
	culprit := r.current
	if r.depth--; r.depth == 0 {
		r.watchdog.end()
	}
	r.switchTo(outer)
	if err != nil {
		if culprit == nil {
			culprit = c
		}
		if err = culprit.script.describe(err); culprit != c {
			culprit.abort(err)
		}
	}
	for r.depth == 0 && len(r.settled) > 0 {
		next := r.settled[0]
		r.settled[0], r.settled = nil, r.settled[1:]
		next()
	}
	return err
}

// try turns an exception or a panic that crosses f's Go code into an error.
func (r *Runtime) try(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError(cause)
		}
	}()
	if exception := r.vm.Try(func() { err = f() }); exception != nil {
		return exception
	}
	return err
}

// holdingJobs calls f from inside the interpreter, so that promise jobs wait
// until it has returned.
func (r *Runtime) holdingJobs(f func() error) (err error) {
	if r.trampoline == nil {
		r.trampoline, _ = goja.AssertFunction(r.kit.Must(r.vm.RunString("f => { f() }")))
	}
	_, failure := r.trampoline(message.Undefined, r.vm.ToValue(func(native.Call) goja.Value {
		err = f()
		return nil
	}))
	return cmp.Or(err, failure)
}

// whenOutside calls f once no JavaScript is running.
func (r *Runtime) whenOutside(f func()) {
	if r.depth == 0 {
		f()
	} else {
		r.settled = append(r.settled, f)
	}
}

func (r *Runtime) switchTo(c *call) {
	if r.current != nil {
		r.current.script.sweepPatches()
	}
	if r.current = c; c == nil {
		r.vm.SetGlobalObject(r.kit.Global)
		return
	}
	r.vm.SetGlobalObject(c.script.global)
}

// tracker resumes each promise job in the scope that asked for it.
type tracker struct{ *Runtime }

func (t tracker) Grab() any { return t.current }

func (t tracker) Resumed(grabbed any) {
	c, _ := grabbed.(*call)
	t.beforeJob = t.current
	t.switchTo(c)
}

func (t tracker) Exited() { t.switchTo(t.beforeJob) }

// trackRejection reports a rejection that nothing has handled by the next turn
// of the loop.
func (r *Runtime) trackRejection(p *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		if report, pending := r.rejected[p]; pending {
			report.Stop()
			delete(r.rejected, p)
		}
		return
	}
	if r.current == nil || r.current.script.closed {
		return
	}
	s := r.current.script
	r.rejected[p] = rejection{s, s.host.After(0, func() {
		delete(r.rejected, p)
		s.report(s.thrown(p.Result()))
	})}
}

type rejection struct {
	script *Script
	node.Timer
}

// guarded is try under the watchdog, for Go code that may run a user's getter
// or toString outside any call.
func (r *Runtime) guarded(f func() error) error {
	if r.depth++; r.depth == 1 {
		r.watchdog.begin(0)
		defer r.watchdog.end()
	}
	defer func() { r.depth-- }()
	return r.try(f)
}
