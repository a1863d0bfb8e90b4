package js

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxTimers bounds the timers that are pending at once in an engine.
const maxTimers = 1_000_000

// timers are kept by number across scripts, because flows put a timer in
// context or a message for another node to clear.
type timers struct {
	pending   map[int64]*timer
	last      int64
	prototype *goja.Object
	key       *goja.Symbol
}

type timer struct {
	id       int64
	script   *Script
	origin   *call
	callback goja.Callable
	args     []goja.Value
	delay    time.Duration
	repeats  bool
	next     node.Timer
}

func (s *Script) newSetTimeout() *goja.Object {
	set := s.kit.Function("setTimeout", func(c native.Call) goja.Value { return s.setTimer(c, false) })
	_ = set.SetSymbol(s.runtime.library.PromisifySymbol(), s.kit.Function("setTimeout", func(c native.Call) goja.Value {
		delay, result := c.Argument(0), c.Argument(1)
		return s.kit.New("Promise", s.kit.Function("", func(executor native.Call) goja.Value {
			return s.setTimer(native.Call{Arguments: []goja.Value{executor.Argument(0), delay, result}}, false)
		}))
	}))
	return set
}

func (s *Script) newSetInterval() *goja.Object {
	return s.kit.Function("setInterval", func(c native.Call) goja.Value { return s.setTimer(c, true) })
}

func (s *Script) newClearTimer() *goja.Object {
	return s.kit.Function("clearTimeout", func(c native.Call) goja.Value {
		id := c.Argument(0)
		if handle, ok := id.(*goja.Object); ok {
			id = message.Get(handle, "_id")
		}
		if t := s.runtime.timers.pending[id.ToInteger()]; t != nil {
			t.cancel()
		}
		return nil
	})
}

func (s *Script) setTimer(c native.Call, repeats bool) goja.Value {
	all := &s.runtime.timers
	callback, ok := goja.AssertFunction(c.Argument(0))
	if !ok {
		// Node-RED notices only when the time comes, and flows such as
		// setTimeout(node.send(msg), 1000) rely on carrying on.
		callback = func(goja.Value, ...goja.Value) (goja.Value, error) {
			return nil, errors.New("TypeError: the timer's callback is not a function")
		}
	}
	if len(all.pending) >= maxTimers {
		panic(s.kit.Error("RangeError", "", "more than %d timers are pending", maxTimers))
	}
	all.last++
	t := &timer{
		id: all.last, script: s, origin: s.currentCall(), callback: callback,
		args: slices.Clone(native.Rest(c, 2)), delay: delayOf(c.Argument(1)), repeats: repeats,
	}
	t.start()
	handle := s.runtime.vm.CreateObject(all.handlePrototype(s.kit))
	message.Set(handle, "_id", message.Int(t.id))
	native.Attach(s.kit, handle, all.key, t)
	return handle
}

// delayOf, like Node.js, takes whatever is out of range for a millisecond.
func delayOf(v goja.Value) time.Duration {
	if ms := v.ToFloat(); ms >= 1 && ms <= math.MaxInt32 {
		return time.Duration(ms) * time.Millisecond
	}
	return time.Millisecond
}

// currentCall is the call that what the script begins now belongs to.
func (s *Script) currentCall() *call {
	if c := s.runtime.current; c != nil && c.script == s {
		return c
	}
	return &s.idle
}

func (t *timer) start() {
	if t.script.closed {
		return
	}
	if t.repeats {
		t.next = t.script.host.Every(t.delay, t.fire)
	} else {
		t.next = t.script.host.After(t.delay, t.fire)
	}
	t.script.runtime.timers.pending[t.id] = t
}

func (t *timer) cancel() {
	if t.next != nil {
		t.next.Stop()
	}
	delete(t.script.runtime.timers.pending, t.id)
}

func (t *timer) fire() {
	if !t.repeats {
		t.cancel()
	}
	err := t.script.runtime.enter(t.origin, func() error {
		_, err := t.callback(t.script.sharedNode(), t.args...)
		return err
	})
	if failure, ok := errors.AsType[*Error](err); ok && failure.Stopped {
		// An interval would only run away again.
		t.cancel()
		t.origin.abort(err)
	} else if err != nil {
		t.script.report(err)
	}
}

func (all *timers) cancelAll(s *Script) {
	for _, t := range all.pending {
		if t.script == s {
			t.cancel()
		}
	}
}

// handlePrototype has the methods of Node.js's Timeout.
func (all *timers) handlePrototype(kit *native.Kit) *goja.Object {
	if all.prototype != nil {
		return all.prototype
	}
	all.prototype, all.key = kit.NewObject(), goja.NewSymbol("timer")
	kit.Class("Timeout", all.prototype, func(goja.ConstructorCall) *goja.Object { return nil })
	for name, act := range map[string]func(*timer){
		"ref":     func(*timer) {},
		"unref":   func(*timer) {},
		"close":   (*timer).cancel,
		"refresh": func(t *timer) { t.cancel(); t.start() },
	} {
		kit.Method(all.prototype, name, func(c native.Call) goja.Value {
			if t, ok := native.Attached[*timer](c.This, all.key); ok {
				act(t)
			}
			return c.This
		})
	}
	kit.Method(all.prototype, "hasRef", func(native.Call) goja.Value { return message.True })
	_ = all.prototype.SetSymbol(goja.SymToPrimitive, func(c native.Call) goja.Value { return native.Option(c.This, "_id") })
	return all.prototype
}
