package js

import (
	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// call is one run of a unit, and the timers and promise jobs that follow from it.
type call struct {
	script *Script
	msg    *message.Object
	id     message.Value // msg._msgid when the run began
	done   func(message.Value, error)
	args   [2]goja.Value
	// receipt keeps the message's source from acknowledging it while the code waits.
	receipt node.Work
	inOrder bool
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
		if c.inOrder {
			pending = true
			return s.runtime.holdingJobs(func() error { return c.follow(s.kit.Must(produce())) })
		}
		if result, err = produce(); err == nil && IsThenable(result) {
			pending = true
			err = c.follow(result)
		}
		return err
	})
	if err != nil {
		c.abort(err)
	} else if !pending {
		c.finish(result, nil)
	}
}

// IsThenable reports whether `await v` would wait.
func IsThenable(v message.Value) bool {
	o, ok := v.(*goja.Object)
	if !ok {
		return false
	}
	if row, isRow := message.AsRow(o); isRow && !row.Has("then") {
		return false
	}
	_, ok = goja.AssertFunction(o.Get("then"))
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
			if c.inOrder {
				finish(v)
			} else {
				s.runtime.whenOutside(func() { finish(v) })
			}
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
	// Inside a call, goja keeps its stack from one Func.Call to the next.
	return s.runtime.enter(&s.idle, func() error { return s.runtime.holdingJobs(f) })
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
