package js

import (
	"errors"
	"strings"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/linkcall"
	"duckflow/runtime/message"
)

const defaultLinkTimeout = 5 * time.Second

// linkCall is node.linkcall(target, msg, options), which returns a promise.
func (s *Script) linkCall(c native.Call) goja.Value {
	promise, resolve, reject := s.runtime.vm.NewPromise()
	origin := s.currentCall()
	settle := func(reply *message.Object, err error) error {
		if err != nil {
			return reject(s.kit.ErrorValue(err))
		}
		return resolve(reply)
	}
	if err := s.callLink(c, func(reply *message.Object, err error) {
		if stopped := s.runtime.enter(origin, func() error { return settle(reply, err) }); stopped != nil {
			origin.abort(stopped)
		}
	}); err != nil {
		s.kit.Check(settle(nil, err))
	}
	return s.runtime.vm.ToValue(promise)
}

func (s *Script) callLink(c native.Call, answer func(*message.Object, error)) error {
	target, _ := message.AsString(c.Argument(0))
	if strings.TrimSpace(target) == "" {
		return errors.New("Error link call target parameter is not valid, expected a string")
	}
	msg, ok := c.Argument(1).(*goja.Object)
	if !ok {
		return errors.New("Error link call msg parameter is not valid, expected an object")
	}
	if s.links == nil {
		s.links = linkcall.NewCaller(s.host, nil)
	}
	id, err := s.links.Find(target, true)
	if err != nil {
		return err
	}
	if native.Option(c.Argument(2), "clone") != message.False {
		msg = s.kit.CloneMessage(msg)
	}
	timeout := defaultLinkTimeout
	if ms := native.Option(c.Argument(2), "timeout"); ms.ToBoolean() {
		timeout = delayOf(ms)
	}
	return s.links.Call(id, msg, timeout, answer)
}
