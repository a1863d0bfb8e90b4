package js

import (
	"fmt"
	"maps"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/linkcall"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Options say what a [Script] runs.
type Options struct {
	// Code is the body of a function of msg. Initialize and Finalize are the
	// function node's On Start and On Stop.
	Code, Initialize, Finalize string
	Libs                       []Lib
	// Outputs is node.outputCount.
	Outputs int
	// Timeout, if not 0, replaces the watchdog's time limit.
	Timeout time.Duration
	// Globals are extra functions. args is valid only during the call, a nil
	// result is undefined, and an error is thrown.
	Globals map[string]func(args []message.Value) (message.Value, error)
	// Rewrite may change Code's statements before they are compiled. A node's
	// index is 1 more than its offset in the program's File.Source().
	Rewrite func(*Program)
}

// Lib is a module that the code wants under a name, as the dialog saves it.
type Lib struct {
	Var    string `json:"var"`
	Module string `json:"module"`
}

func (o *Options) allCode() string { return o.Code + "\n" + o.Initialize + "\n" + o.Finalize }

// Script is one node's code and its scope.
type Script struct {
	runtime *Runtime
	kit     *native.Kit
	host    node.Host
	options Options
	global  *goja.Object
	// The built-in prototypes that the code may add to.
	ownPrototypes, sharedPrototypes []*goja.Object

	body, initialize, finalize *unit

	node        *goja.Object // shared by the calls that need none of their own
	running     *call        // the call that the shared node object speaks for
	idle        call         // stands for no message
	links       *linkcall.Caller
	onClose     []goja.Value
	showsStatus bool
	hurryUntil  time.Time
	closing     bool
	closed      bool
}

// call is one run of a unit, and the timers and promise jobs that follow from it.
type call struct {
	script *Script
	msg    *message.Object
	id     message.Value // msg._msgid when the run began
	done   func(message.Value, error)
	args   [2]goja.Value
	// receipt keeps the message's source from acknowledging it while the code waits.
	receipt node.Work
}

// NewScript compiles code for a node.
func NewScript(h node.Host, options Options) (*Script, error) {
	r := node.Shared[*Runtime](h, nil)
	s := &Script{runtime: r, kit: r.kit, host: h, options: options, global: r.vm.CreateObject(r.kit.Global)}
	s.idle.script = s
	r.watchdog.setLimits(node.Shared[Limits](h, nil))
	native.Attach(r.kit, s.global, r.owner, s)
	native.Hide(s.global, "globalThis", s.global)
	for name, f := range options.Globals {
		r.kit.Method(s.global, name, func(c native.Call) goja.Value { return r.kit.Must(f(c.Arguments)) })
	}
	err := s.checkLibs()
	if err == nil {
		s.body, err = s.compile("", options.Code, options.Rewrite)
	}
	if err == nil {
		s.initialize, err = s.compile(" setup", options.Initialize, nil)
	}
	if err == nil {
		s.finalize, err = s.compile(" cleanup", options.Finalize, nil)
	}
	if err != nil {
		return nil, err
	}
	s.claimPatches()
	r.hasScripts = true
	return s, nil
}

func (s *Script) checkLibs() error {
	for _, lib := range s.options.Libs {
		if lib.Var != "" && lib.Module != "" {
			return fmt.Errorf("the module %q cannot be loaded: the code does not run in Node.js, so it has no npm or Node.js modules", lib.Module)
		}
	}
	return nil
}

// CallsDone reports whether the code completes its messages with node.done().
func (s *Script) CallsDone() bool { return s.body != nil && s.body.callsDone }

// Start runs the Initialize code and calls done as [Script.Run] does.
func (s *Script) Start(done func(message.Value, error)) {
	s.run(s.initialize, &call{script: s, done: done})
}

// Run runs the code on msg. It calls done once, with what the code returned or
// why it failed: before Run returns or, if that takes a promise, later. done is
// never called if the promise does not settle before the script closes.
func (s *Script) Run(msg *message.Object, done func(result message.Value, err error)) {
	s.run(s.body, &call{script: s, msg: msg, done: done})
}

func (s *Script) run(u *unit, c *call) {
	if u == nil {
		c.finish(message.Undefined, nil)
		return
	}
	s.resolve(c, func() (goja.Value, error) {
		if c.args[0] = message.Undefined; c.msg != nil {
			c.args[0], c.id = c.msg, message.Get(c.msg, "_msgid")
		}
		c.args[1] = s.nodeFor(u, c)
		s.running = c
		return u.run(message.Undefined, c.args[:]...)
	})
	s.running = nil
	if c.done != nil && c.msg != nil && !s.closed {
		c.receipt = s.host.Hold()
	}
}

// Await calls done with what a promise settles to, or at once with any other
// value. Inside [Script.Enter], a promise settles only after that has returned.
func (s *Script) Await(v message.Value, done func(message.Value, error)) {
	s.resolve(&call{script: s, done: done}, func() (goja.Value, error) { return v, nil })
}

// resolve finishes c with what produce gives, once that has settled.
func (s *Script) resolve(c *call, produce func() (goja.Value, error)) {
	var result goja.Value
	pending := false
	err := s.runtime.enter(c, func() (err error) {
		if result, err = produce(); err == nil && IsThenable(result) {
			pending = true
			err = c.follow(result)
		}
		return err
	})
	if err != nil {
		c.finish(message.Undefined, err)
	} else if !pending {
		c.finish(result, nil)
	}
}

// IsThenable reports whether `await v` would wait.
func IsThenable(v message.Value) bool {
	o, ok := v.(*goja.Object)
	if ok {
		_, ok = goja.AssertFunction(o.Get("then"))
	}
	return ok
}

func (c *call) follow(thenable goja.Value) error {
	s := c.script
	promise, err := s.kit.Invoke(s.kit.Builtin("Promise"), "resolve", thenable)
	if err != nil {
		return err
	}
	handler := func(finish func(goja.Value)) goja.Value {
		return s.runtime.vm.ToValue(func(settled native.Call) goja.Value {
			v := settled.Argument(0)
			s.runtime.whenOutside(func() { finish(v) })
			return message.Undefined
		})
	}
	_, err = s.kit.Invoke(promise.ToObject(s.runtime.vm), "then",
		handler(func(v goja.Value) { c.finish(v, nil) }),
		handler(func(v goja.Value) { c.finish(message.Undefined, s.thrown(v)) }))
	return err
}

func (c *call) finish(result message.Value, err error) {
	done, receipt := c.done, c.receipt
	c.done, c.receipt = nil, nil
	switch {
	case done == nil || c.script.closed:
	case receipt == nil:
		done(result, err)
	default:
		receipt.End(func() { done(result, err) })
	}
}

// abort reports that code belonging to c was stopped.
func (c *call) abort(err error) {
	switch {
	case c.done != nil:
		c.finish(message.Undefined, err)
	case c.msg != nil:
		c.script.host.Error(err, c.msg)
	default:
		c.script.report(err)
	}
}

// report offers catch nodes an error that belongs to no message.
func (s *Script) report(err error) { s.host.Error(Verbatim(err), s.kit.NewObject()) }

// Enter runs f in the script's scope, as one run for the watchdog. An exception
// that crosses f, say from a getter, becomes its error.
func (s *Script) Enter(f func() error) error {
	r := s.runtime
	return r.enter(&s.idle, func() (err error) {
		if r.trampoline == nil {
			r.trampoline, _ = goja.AssertFunction(r.kit.Must(r.vm.RunString("f => { f() }")))
		}
		// Inside a call, goja keeps its stack from one Func.Call to the next.
		_, failure := r.trampoline(message.Undefined, r.vm.ToValue(func(native.Call) goja.Value {
			err = f()
			return nil
		}))
		if err == nil {
			return failure
		}
		return err
	})
}

// Func is a JavaScript function to be called from Go many times.
type Func struct {
	script *Script
	call   goja.Callable
	args   []goja.Value
}

// Func reports false if v is not a function.
func (s *Script) Func(v message.Value) (*Func, bool) {
	call, ok := goja.AssertFunction(v)
	if !ok {
		return nil, false
	}
	return &Func{script: s, call: call}, true
}

// Call calls the function. It costs least inside [Script.Enter].
func (f *Func) Call(args ...message.Value) (message.Value, error) {
	f.args = append(f.args[:0], args...)
	if f.script.runtime.depth == 0 {
		return f.enterAndCall()
	}
	result, err := f.call(message.Undefined, f.args...)
	if err != nil {
		return message.Undefined, f.script.describe(err)
	}
	return result, nil
}

func (f *Func) enterAndCall() (result message.Value, err error) {
	err = f.script.runtime.enter(&f.script.idle, func() (err error) {
		result, err = f.call(message.Undefined, f.args...)
		return err
	})
	return result, err
}

// hurriedLimit is a script's time limit just after [Runtime.Interrupt].
const hurriedLimit = 10 * time.Millisecond

func (s *Script) timeLimit() time.Duration {
	if !s.hurryUntil.IsZero() {
		if time.Now().Before(s.hurryUntil) {
			return hurriedLimit
		}
		s.hurryUntil = time.Time{}
	}
	return s.options.Timeout
}

// Close runs the Finalize code and cancels the script's timers.
func (s *Script) Close(removed bool) {
	logFailure := func(_ message.Value, err error) {
		if err != nil {
			s.host.Error(err, nil)
		}
	}
	s.closing = true
	s.run(s.finalize, &call{script: s, done: logFailure})
	for _, listener := range s.onClose {
		s.resolve(&call{script: s, done: logFailure}, func() (goja.Value, error) { return s.callCloseListener(listener, removed), nil })
	}
	s.closed = true
	s.releasePatches()
	s.runtime.timers.cancelAll(s)
	if s.links != nil {
		s.links.Close()
	}
	maps.DeleteFunc(s.runtime.rejected, func(_ *goja.Promise, r rejection) bool { return r.script == s })
	if s.showsStatus {
		s.host.Status(node.Status{})
	}
}
