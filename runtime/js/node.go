package js

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const levelTrace = slog.LevelDebug - 4

// nodeFor returns the code's `node`. Its send and done belong to one message,
// but most code is through with them when it returns and can share one object.
func (s *Script) nodeFor(u *unit, c *call) goja.Value {
	if !u.usesNode {
		return message.Undefined
	}
	if !u.keepsNode {
		return s.sharedNode()
	}
	own := s.runtime.vm.CreateObject(s.sharedNode())
	message.Set(own, "send", s.runtime.vm.ToValue(c.send))
	message.Set(own, "done", s.runtime.vm.ToValue(c.complete))
	return own
}

func (s *Script) sharedNode() *goja.Object {
	if s.node == nil {
		s.node = s.newNode()
	}
	return s.node
}

func (s *Script) newNode() *goja.Object {
	o, info := s.kit.NewObject(), s.host.Info()
	message.Set(o, "id", message.String(info.ID))
	message.Set(o, "name", message.String(info.Name))
	message.Set(o, "path", message.String(info.Path))
	message.Set(o, "outputCount", message.Int(s.options.Outputs))
	s.kit.Member(o, "log", s.logAt(slog.LevelInfo))
	s.kit.Member(o, "error", func(c native.Call) goja.Value {
		msg, _ := c.Argument(1).(*goja.Object)
		s.host.Error(s.reported(c.Argument(0), msg != nil), msg)
		return nil
	})
	s.kit.Member(o, "warn", s.logAt(slog.LevelWarn))
	s.kit.Member(o, "debug", s.logAt(slog.LevelDebug))
	s.kit.Member(o, "trace", s.logAt(levelTrace))
	s.kit.Member(o, "on", s.on)
	s.kit.Member(o, "status", s.status)
	s.kit.Member(o, "send", func(c native.Call) goja.Value { return s.running.send(c) })
	s.kit.Member(o, "done", func(c native.Call) goja.Value { return s.running.complete(c) })
	s.kit.Member(o, "linkcall", s.linkCall)
	return o
}

func (s *Script) logAt(level slog.Level) native.Func {
	return func(c native.Call) goja.Value {
		if logger := s.host.Logger(); logger.Enabled(context.Background(), level) {
			logger.Log(context.Background(), level, s.logText(c.Argument(0)))
		}
		return nil
	}
}

func (s *Script) logText(v goja.Value) string {
	if message.KindOf(v) == message.KindError {
		return v.String()
	}
	return s.runtime.library.Format([]goja.Value{v})
}

// reported is the error for what the code gave node.error or node.done. A catch
// node gets its toString, and the log something more readable.
func (s *Script) reported(v goja.Value, catchable bool) error {
	switch {
	case !v.ToBoolean() && v != message.False:
		return &message.Thrown{Value: message.String("")}
	case catchable:
		return &message.Thrown{Value: v, Text: v.String()}
	}
	return &message.Thrown{Value: v, Text: s.logText(v)}
}

func (s *Script) on(c native.Call) goja.Value {
	switch c.Argument(0).String() {
	case "input":
		panic(s.kit.NewError("Cannot add listener to 'input' event within Function"))
	case "close":
		s.onClose = append(s.onClose, c.Argument(1))
	}
	return nil
}

// callCloseListener passes what the listener's length asks for, as Node-RED does.
func (s *Script) callCloseListener(listener goja.Value, removed bool) goja.Value {
	args := []goja.Value{message.Bool(removed), s.kit.Function("done", func(native.Call) goja.Value { return nil })}
	wanted := min(int(native.Option(listener, "length").ToInteger()), len(args))
	return s.kit.Apply(listener, s.sharedNode(), args[len(args)-max(wanted, 0):]...)
}

func (s *Script) status(c native.Call) goja.Value {
	s.showsStatus = true
	shown, ok := c.Argument(0).(*goja.Object)
	if !ok {
		if shown = s.kit.NewObject(); !message.IsNullish(c.Argument(0)) {
			message.Set(shown, "text", message.String(c.Argument(0).String()))
		}
	}
	s.host.Status(node.StatusOf(shown))
	return nil
}

func (c *call) complete(args native.Call) goja.Value {
	var err error
	if failure := args.Argument(0); failure.ToBoolean() {
		err = c.script.reported(failure, true)
	}
	if c.msg != nil {
		c.script.host.Done(c.msg, err)
	} else if err != nil {
		c.script.host.Error(err, nil)
	}
	return nil
}

func (c *call) send(args native.Call) goja.Value {
	s, id := c.script, c.id
	if s.closing {
		s.host.Error(errors.New("Cannot send from close function"), nil)
		return nil
	}
	if id == nil {
		id = message.String(message.NewID())
	}
	v, clone := args.Argument(0), args.Argument(1) != message.False
	if c.receipt == nil {
		s.send(v, id, clone)
		return nil
	}
	// The engine would take what cloning throws for the node's own failure.
	var err error
	c.receipt.Continue(func() { err = s.runtime.try(func() error { s.send(v, id, clone); return nil }) })
	s.kit.Check(err)
	return nil
}

// Send sends what the code returned for msg, by the function node's rules: a
// message, or an array with a message or an array of them for each output.
func (s *Script) Send(msg *message.Object, result message.Value) error {
	if message.IsNullish(result) {
		return nil
	}
	// Cloning may run getters.
	return s.describe(s.runtime.guarded(func() error {
		if result == message.Value(msg) {
			s.host.Send(msg)
		} else {
			s.send(result, message.Get(msg, "_msgid"), false)
		}
		return nil
	}))
}

func (s *Script) send(v, id goja.Value, cloneFirst bool) {
	prepare := func(candidate goja.Value) *message.Object {
		msg := s.asMessage(candidate)
		if msg != nil {
			if cloneFirst {
				msg, cloneFirst = s.kit.CloneMessage(msg), false
			}
			message.Set(msg, "_msgid", id)
		}
		return msg
	}
	perOutput, isArray := message.AsArray(v)
	if !isArray {
		if v.ToBoolean() {
			if msg := prepare(v); msg != nil {
				s.host.Send(msg)
			}
		}
		return
	}
	outputs := make([][]*message.Object, message.Len(perOutput))
	for i := range outputs {
		entry := message.At(perOutput, i)
		if several, ok := message.AsArray(entry); ok {
			outputs[i] = make([]*message.Object, message.Len(several))
			for j := range outputs[i] {
				outputs[i][j] = prepare(message.At(several, j))
			}
		} else if entry.ToBoolean() {
			outputs[i] = []*message.Object{prepare(entry)}
		}
	}
	s.host.SendAll(outputs)
}

// asMessage logs and drops what cannot be a message.
func (s *Script) asMessage(v goja.Value) *message.Object {
	var kind string
	switch k := message.KindOf(v); {
	case k <= message.KindNull:
		return nil
	case k == message.KindArray:
		kind = "Array"
	case k < message.KindObject || k == message.KindBuffer || k == message.KindFunction:
		kind = k.String()
	default:
		return v.(*goja.Object)
	}
	s.host.Error(fmt.Errorf("Function tried to send a message of type %s", kind), nil)
	return nil
}
