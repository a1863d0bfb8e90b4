// Package property evaluates Node-RED's typed properties: the pairs of a type
// (msg, flow, str, num, jsonata…) and a text that node dialogs save.
package property

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"duckflow/runtime/jsonata/moment"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Getter gives a property's value for msg, which may be nil. An object from
// msg or context is the original, not a copy.
type Getter func(msg *message.Object) (message.Value, error)

// Compile does once whatever does not depend on the message. An unknown type
// stands for its text.
func Compile(env node.Environment, kind, text string) (Getter, error) {
	switch kind {
	case "num":
		return constant(message.String(text).ToNumber()), nil
	case "bool":
		return constant(message.Bool(strings.EqualFold(text, "true"))), nil
	case "json":
		return fresh(func() (message.Value, error) { return env.Realm().ParseJSON(text) })
	case "re":
		return fresh(func() (message.Value, error) { return env.Realm().Construct("RegExp", message.String(text)) })
	case "env":
		return func(*message.Object) (message.Value, error) { return Env(env, text), nil }, nil
	case "msg":
		path, err := message.ParseMessagePath(text)
		if err != nil {
			return nil, err
		}
		return func(msg *message.Object) (message.Value, error) {
			if msg == nil {
				return message.Undefined, nil
			}
			return path.Get(msg)
		}, nil
	case "flow", "global":
		key, err := ParseContextKey(env, kind, text)
		if err != nil {
			return nil, err
		}
		return key.Get, nil
	case "bin":
		return buffer(env.Realm(), text)
	case "date":
		return date(env, text), nil
	case "jsonata":
		expression, err := CompileExpression(env, text)
		if err != nil {
			return nil, err
		}
		return func(msg *message.Object) (message.Value, error) {
			if msg == nil {
				return expression.Evaluate(message.Undefined)
			}
			return expression.Evaluate(msg)
		}, nil
	}
	return constant(message.String(text)), nil
}

func constant(v message.Value) Getter {
	return func(*message.Object) (message.Value, error) { return v, nil }
}

// fresh is for values that a message could change, so each gets its own.
func fresh(build func() (message.Value, error)) (Getter, error) {
	if _, err := build(); err != nil {
		return nil, err
	}
	return func(*message.Object) (message.Value, error) { return build() }, nil
}

// bufferError reports JSON that does not describe bytes.
type bufferError struct{}

func (bufferError) Error() string { return "a buffer must be given as a JSON array or string" }
func (bufferError) Code() string  { return "INVALID_BUFFER_DATA" }

func buffer(realm *message.Realm, text string) (Getter, error) {
	parsed, err := realm.ParseJSON(text)
	if err != nil {
		return nil, err
	}
	data, ok := message.ToBytes(parsed)
	if !ok {
		return nil, bufferError{}
	}
	return func(*message.Object) (message.Value, error) { return realm.NewBuffer(bytes.Clone(data)), nil }, nil
}

// date gives the time in milliseconds, as a Date, as ISO text or in a
// Moment.js format.
func date(env node.Environment, format string) Getter {
	var show func(time.Time) message.Value
	switch format {
	case "":
		show = func(t time.Time) message.Value { return message.Int(t.UnixMilli()) }
	case "object":
		show = func(t time.Time) message.Value { return env.Realm().NewDate(t.Truncate(time.Millisecond)) }
	case "iso":
		show = func(t time.Time) message.Value { return message.String(string(message.AppendISOTime(nil, t))) }
	default:
		write := moment.Formatter(format)
		show = func(t time.Time) message.Value { return message.String(write(t)) }
	}
	return func(*message.Object) (message.Value, error) { return show(env.Now()), nil }
}

var envReference = regexp.MustCompile(`\$\{[^}]+\}`)

// Env evaluates a property of type env: NAME or ${NAME} is the variable with
// its type, other text has each ${NAME} replaced, and what is not set is "".
func Env(env node.Environment, text string) message.Value {
	switch first := envReference.FindString(text); first {
	case "":
		return envOrEmpty(env, text)
	case text:
		return envOrEmpty(env, text[2:len(text)-1])
	}
	return message.String(envReference.ReplaceAllStringFunc(text, func(reference string) string {
		return envOrEmpty(env, reference[2:len(reference)-1]).String()
	}))
}

func envOrEmpty(env node.Environment, name string) message.Value {
	if v := env.Env(name); !message.IsUndefined(v) {
		return v
	}
	return message.String("")
}
