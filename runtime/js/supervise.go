package js

import (
	"errors"

	"github.com/dop251/goja"
)

// Supervise runs Go code that evaluates something a user wrote under the same
// watchdog as JavaScript. The code must ask [Runtime.Stopped] now and then.
func (r *Runtime) Supervise(f func() error) error {
	err := r.guarded(f)
	if interrupted, ok := errors.AsType[*goja.InterruptedError](err); ok {
		if reason, ok := interrupted.Value().(stopReason); ok {
			return supervisedError{reason}
		}
	}
	return err
}

// Stopped returns an error once the watchdog wants the supervised code to end.
func (r *Runtime) Stopped() error {
	if !r.watchdog.tripped.Load() {
		return nil
	}
	// The interpreter holds the reason, and gives it to whatever runs next.
	_, err := r.vm.RunString("0")
	return err
}

type supervisedError struct{ reason stopReason }

func (e supervisedError) Error() string { return e.reason.text }
func (e supervisedError) Code() string  { return e.reason.code }
