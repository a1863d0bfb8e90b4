// Package linkcall matches calls to link in nodes with their returns, for the link
// call node and for a function's node.linkcall.
package linkcall

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxCalls is how many calls one node may be waiting for.
const maxCalls = 1_000_000

// ErrTimeout is the outcome of a call that was not answered in time.
var ErrTimeout = errors.New("timeout")

// directory lists an engine's link in nodes and callers.
type directory struct {
	byID    map[string]node.Info
	byName  map[string][]node.Info
	callers map[string]*Caller
}

func directoryOf(h node.Host) *directory {
	return node.Shared(h, func() *directory {
		return &directory{map[string]node.Info{}, map[string][]node.Info{}, map[string]*Caller{}}
	})
}

// Publish lets a node be called, until withdraw is.
func Publish(h node.Host) (withdraw func()) {
	d, info := directoryOf(h), h.Info()
	name := info.Label()
	d.byID[info.ID], d.byName[name] = info, append(d.byName[name], info)
	return func() {
		delete(d.byID, info.ID)
		d.byName[name] = slices.DeleteFunc(d.byName[name], func(other node.Info) bool { return other == info })
		if len(d.byName[name]) == 0 {
			delete(d.byName, name)
		}
	}
}

// Caller makes one node's calls.
type Caller struct {
	host      node.Host
	directory *directory
	waiting   map[string]call
	late      func(*message.Object)
	id        message.Value
	frameKeys *message.Columns
}

type call struct {
	timer   node.Timer
	receipt node.Work
	answer  func(*message.Object, error)
}

// NewCaller returns a caller for h, which the node must close. late, if not
// nil, gets the replies that no call is waiting for.
func NewCaller(h node.Host, late func(*message.Object)) *Caller {
	c := &Caller{host: h, directory: directoryOf(h), waiting: map[string]call{}, late: late}
	c.id, c.frameKeys = message.String(h.Info().ID), message.NewColumns([]string{"id", "node"})
	c.directory.callers[h.Info().ID] = c
	return c
}

// Close stops taking replies.
func (c *Caller) Close() { delete(c.directory.callers, c.host.Info().ID) }

// Find returns the id of the link in node that target names. With byName it
// may be a name: one in the caller's own flow, or else on any tab.
func (c *Caller) Find(target string, byName bool) (string, error) {
	if _, ok := c.directory.byID[target]; ok {
		return target, nil
	}
	var near, onTabs []string
	for _, info := range c.directory.byName[target] {
		if info.Flow == c.host.Info().Flow {
			near = append(near, info.ID)
		}
		if info.Alias == "" {
			onTabs = append(onTabs, info.ID)
		}
	}
	switch {
	case !byName:
	case len(near) == 1:
		return near[0], nil
	case len(onTabs) == 1:
		return onTabs[0], nil
	case len(onTabs) > 1:
		return "", fmt.Errorf("Error: Multiple link-in nodes named '%s' found", target)
	}
	return "", fmt.Errorf("Error: target link-in node '%s' not found", target)
}

// Call gives msg to the link in node with the given id. Unless it returns an
// error, answer is later called once, with the reply or [ErrTimeout].
func (c *Caller) Call(id string, msg *message.Object, timeout time.Duration, answer func(reply *message.Object, err error)) error {
	if len(c.waiting) >= maxCalls {
		return fmt.Errorf("more than %d link calls are waiting for a return", maxCalls)
	}
	realm, callID := c.host.Realm(), message.NewID()+message.NewID()[:12]
	frame := realm.NewRow(c.frameKeys, []message.Value{message.String(callID), c.id})
	if stack, ok := message.AsArray(message.Get(msg, "_linkSource")); ok {
		message.SetAt(stack, message.Len(stack), frame)
	} else {
		message.Set(msg, "_linkSource", realm.AdoptArray([]message.Value{frame}))
	}
	timer := c.host.After(timeout, func() { c.finish(callID, nil, ErrTimeout) })
	c.waiting[callID] = call{timer, c.host.Hold(), answer}
	c.host.Hand(id, msg)
	return nil
}

func (c *Caller) finish(callID string, reply *message.Object, err error) bool {
	waiting, ok := c.waiting[callID]
	if ok {
		delete(c.waiting, callID)
		waiting.timer.Stop()
		waiting.receipt.End(func() { waiting.answer(reply, err) })
	}
	return ok
}

// Return gives msg back to the node that called last, and reports whether there is one.
func Return(h node.Host, msg *message.Object) bool {
	stack, ok := message.AsArray(message.Get(msg, "_linkSource"))
	if !ok || message.Len(stack) == 0 {
		return false
	}
	last := message.Len(stack) - 1
	frame, ok := message.AsObject(message.At(stack, last))
	message.RemoveAt(stack, last)
	if !ok {
		return false
	}
	c := directoryOf(h).callers[message.Get(frame, "node").String()]
	if c == nil {
		return false
	}
	if last == 0 {
		message.Delete(msg, "_linkSource")
	}
	if !c.finish(message.Get(frame, "id").String(), msg, nil) && c.late != nil {
		c.late(msg)
	}
	return true
}
