// Package syserr words the operating system's errors as Node.js does, because
// flows test them for codes such as ENOENT.
package syserr

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"duckflow/runtime/message"
)

// Error is a failed system call.
type Error struct {
	call, path string
	errno      syscall.Errno
}

// Describe returns err as an [Error] about path, or unchanged if it is not the system's.
func Describe(err error, path string) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return err
	}
	call := "open"
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		call = failed.Op
	}
	return &Error{call, path, errno}
}

func (e *Error) Error() string {
	return fmt.Sprintf("Error: %s: %s, %s '%s'", e.Code(), e.errno.Error(), e.call, e.path)
}

func (e *Error) Unwrap() error { return e.errno }

// Code is the error's POSIX name.
func (e *Error) Code() string { return name(e.errno) }

// Number is the error's number as Node.js gives it, which is negative.
func (e *Error) Number() int { return -int(e.errno) }

// Retryable reports whether the fault is the storage's, such as a full disk,
// so that the same write may succeed later.
func (e *Error) Retryable() bool {
	return slices.Contains([]string{"ENOSPC", "EDQUOT", "EIO", "EROFS", "EMFILE", "ENFILE", "ESTALE"}, e.Code())
}

// Value returns err as a JavaScript Error with the properties that Node.js sets.
func Value(realm *message.Realm, err error) *message.Object {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return realm.NewError(err.Error())
	}
	o := realm.NewError(e.Error()[len("Error: "):])
	message.Set(o, "errno", message.Int(e.Number()))
	message.Set(o, "code", message.String(e.Code()))
	message.Set(o, "syscall", message.String(e.call))
	message.Set(o, "path", message.String(e.path))
	return o
}
