package jsonata

import (
	"errors"
	"fmt"
	"strconv"

	"duckflow/runtime/jsonata/picture"
	"duckflow/runtime/message"
)

// Error is a mistake in an expression or in the data it was given.
type Error struct{ code, text string }

func (e *Error) Error() string { return e.text }

// Code is JSONata's code for the error, such as T2001.
func (e *Error) Code() string { return e.code }

// failure carries an error up through the closures by panic, which keeps an
// error check out of every step of an evaluation. It never leaves the package.
type failure struct{ err error }

func fail(code, format string, args ...any) failure {
	return failure{&Error{code, fmt.Sprintf(format, args...)}}
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		panic(cause)
	}
}

// must fails the evaluation if err is not nil.
func must[T any](v T, err error) T {
	if err == nil {
		return v
	}
	if bad, ok := errors.AsType[*picture.Error](err); ok {
		err = &Error{bad.Code, bad.Text}
	}
	panic(failure{err})
}

// describe names a value in an error without printing a large one whole.
func describe(v value) string {
	switch typeOf(v) {
	case tMissing:
		return "nothing"
	case tString:
		return quote(v.String())
	case tArray:
		return "an array"
	case tFunction:
		return "a function"
	case tBigInt:
		return "a BigInt"
	case tObject:
		if kind := message.KindOf(v); kind == message.KindBuffer || kind == message.KindDate {
			return "a " + kind.String()
		}
		return "an object"
	}
	return v.String()
}

func quote(s string) string {
	const longest = 60
	if end := byteOffset(s, longest); end < len(s) {
		s = s[:end] + "…"
	}
	return strconv.Quote(s)
}
