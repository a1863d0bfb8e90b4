package js

import (
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/message"
)

// Error is what a script threw, or why it was stopped. It unwraps to a
// [*message.Thrown], and to the error that a function in [Options.Globals]
// returned if that is what the script let pass.
type Error struct {
	// Line and Column count from 1 in the user's code; they are 0 if unknown.
	Line, Column int
	// Stopped is set when the script did not throw but ran into a limit.
	Stopped bool

	thrown message.Thrown
	cause  error
	// authored is set when the user's code chose the wording.
	authored bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.thrown.Text
	}
	return e.thrown.Text + " (" + e.position() + ")"
}

func (e *Error) position() string { return fmt.Sprintf("line %d, col %d", e.Line, e.Column) }

func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{&e.thrown}
	}
	return []error{&e.thrown, e.cause}
}

// Value is what was thrown.
func (e *Error) Value() message.Value { return e.thrown.Value }

// Verbatim leaves the position out of an error that the code itself worded,
// because flows compare such texts. The stack and the log still have the line.
func Verbatim(err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.authored && e.Line > 0 {
		return verbatim{e}
	}
	return err
}

type verbatim struct{ located *Error }

func (v verbatim) Error() string    { return v.located.thrown.Text }
func (v verbatim) Unwrap() error    { return v.located }
func (v verbatim) Position() string { return v.located.position() }

func panicError(cause any) error {
	if err, ok := cause.(error); ok {
		return err
	}
	return fmt.Errorf("internal error: %v", cause)
}

// hurryFor is how long a script gets little time after [Runtime.Interrupt].
const hurryFor = 2 * time.Second

// describe turns goja's errors into an [*Error], and leaves others as they are.
func (s *Script) describe(err error) error {
	switch failure := err.(type) { //nolint:errorlint // goja's own errors come bare; a wrapped one is described already
	case *goja.InterruptedError:
		reason, _ := failure.Value().(stopReason)
		switch reason.code {
		case codeInterrupted:
			s.hurryUntil = time.Now().Add(hurryFor)
		case codeMemory:
			s.runtime.whenOutside(s.runtime.releaseMemory)
		}
		return s.stopped("Error", reason, failure.Stack())
	case *goja.StackOverflowError:
		return s.stopped("RangeError", stopReason{text: "Maximum call stack size exceeded"}, failure.Stack())
	case *goja.Exception:
		return s.caught(failure.Value(), failure.Stack())
	}
	return err
}

// releaseMemory returns what a runaway took, or the next could take as much again.
func (r *Runtime) releaseMemory() {
	_, _ = r.vm.RunString("") // goja drops its stack only after a run that ends normally
	go debug.FreeOSMemory()
}

func (s *Script) stopped(class string, reason stopReason, stack []goja.StackFrame) *Error {
	e := &Error{Stopped: true, thrown: message.Thrown{Value: message.Undefined, Text: class + ": " + reason.text}}
	// While an outer run is still being interrupted, even this may fail.
	_ = s.runtime.try(func() error {
		e.thrown.Value = s.kit.Error(class, reason.code, "%s", reason.text)
		return nil
	})
	s.locate(e, stack)
	return e
}

// thrown describes the reason of a rejected promise.
func (s *Script) thrown(v goja.Value) *Error {
	// Throwing an Error again is the only way to the frames that it recorded.
	return s.caught(v, s.runtime.vm.Try(func() { panic(v) }).Stack())
}

// authoring matches code that makes or throws an error.
var authoring = regexp.MustCompile(`^(new|throw|super)\b`)

func (s *Script) caught(v goja.Value, stack []goja.StackFrame) *Error {
	e := &Error{thrown: message.Thrown{Value: v, Text: "the code threw a value that cannot be shown"}}
	_ = s.runtime.guarded(func() error {
		e.thrown.Text, e.cause = thrownText(v), s.kit.Cause(v)
		return nil
	})
	e.authored = message.KindOf(v) != message.KindError
	if code := s.locate(e, stack); e.Line > 0 && !e.authored {
		if top := stack[0]; top.SrcName() == "<native>" {
			e.authored = strings.HasSuffix(top.FuncName(), "Error")
		} else {
			e.authored = authoring.MatchString(code)
		}
	}
	return e
}

func thrownText(v goja.Value) string {
	switch message.KindOf(v) {
	case message.KindObject, message.KindArray:
		if !message.HasOwn(v.(*goja.Object), "stack") {
			if text, err := message.ToJSON(v); err == nil {
				return text
			}
		}
	case message.KindString:
		if v.String() == "" {
			return "the code threw an empty string"
		}
	}
	text, _ := message.RewordMatchTimeout(v.String())
	return text
}

// locate finds the innermost frame in the user's code, and returns the rest of
// its line.
func (s *Script) locate(e *Error, stack []goja.StackFrame) string {
	for _, frame := range stack {
		if u := s.unitNamed(frame.SrcName()); u != nil {
			e.Line, e.Column = userPosition(frame.Position())
			return u.textAt(e.Line, e.Column)
		}
	}
	return ""
}

func (s *Script) unitNamed(name string) *unit {
	for _, u := range [...]*unit{s.body, s.initialize, s.finalize} {
		if u != nil && u.name == name {
			return u
		}
	}
	return nil
}
