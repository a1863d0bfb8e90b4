package host

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// record is an event or a question: its name, and then its arguments.
type record []message.Value

func (r record) at(i int) message.Value {
	if i < len(r) {
		return r[i]
	}
	return message.Undefined
}

func (r record) number(i int) int  { return int(r.at(i).ToInteger()) }
func (r record) text(i int) string { return r.at(i).String() }

func (r record) object(i int) *message.Object {
	o, _ := r.at(i).(*message.Object)
	return o
}

// handle deals with a batch of events, and reports whether the child should be held back.
func (c *child) handle(batch []byte) bool {
	var event record
	for c.decoder.in = batch; len(c.decoder.in) > 0; {
		event = c.decoder.record(event[:0])
		switch name := event.text(0); name {
		case "ask":
			c.answer(event[1:])
		case "set":
			c.host.setContext(event)
		case "log":
			c.log(event.number(1), event.number(2), event.text(3))
		case "release":
			delete(c.decoder.lent, uint32(event.number(1)))
		case "started":
			c.started(event.text(1))
		case "credentials":
			c.host.keepCredentials(event.text(1), event.text(2))
		case "comms":
			if c.host.Publish != nil {
				c.host.Publish(event.text(1), []byte(event.text(2)), event.at(3).ToBoolean())
			}
		default:
			if p := c.host.byKey[event.number(1)]; p != nil && p.child == c {
				p.handle(name, event)
			}
		}
	}
	// While the child has our messages, its answers may be what clears the backlog.
	sender := c.sender
	if c.sender = nil; sender == nil || c.awaited > 0 || !sender.node.Congested() {
		return false
	}
	select {
	case <-c.resume:
	default:
	}
	sender.node.WhenClear(func() { signal(c.resume) })
	return true
}

func (c *child) started(text string) {
	var described description
	_ = json.Unmarshal([]byte(text), &described) // A malformed declaration counts as none.
	c.described.Store(&described)
	for _, p := range c.starts[0].nodes {
		end(&p.starting)
	}
	close(c.starts[0].done)
	c.starts = c.starts[1:]
}

// handle takes an event of the node: its name, the node's key, and for most the input that it is about.
func (p *proxy) handle(name string, event record) {
	switch serial := event.number(2); name {
	case "send":
		if msg, ok := message.AsObject(event.at(4)); ok {
			p.within(serial, func() { p.node.SendTo(event.number(3), msg) })
		}
		if p.child.sender == nil && p.node.Congested() {
			p.child.sender = p
		}
	case "done":
		if msg := event.object(3); msg != nil {
			p.within(serial, func() { p.node.Done(msg, nil) })
		}
		p.finish(serial)
	case "error":
		p.within(serial, func() { p.node.Error(&message.Thrown{Text: event.text(3), Value: event.at(4)}, event.object(5)) })
		p.finish(serial)
	case "slow":
		p.release(serial)
	case "status":
		p.within(0, func() { p.node.Status(node.StatusOf(event.at(2))) })
	case "failed":
		p.failure = errors.New(event.text(2))
		p.node.Error(p.failure, nil)
		p.within(0, func() { p.node.Status(node.Status{Fill: "red", Shape: "ring", Text: "not started"}) })
	case "closed":
		p.closed()
	}
}

// Node-RED's log levels.
const (
	levelError = 20
	levelWarn  = 30
	levelInfo  = 40
)

func (c *child) log(key, level int, text string) {
	p, logger, ours := c.host.byKey[key], c.host.Log, slog.LevelDebug
	switch {
	case level <= levelError && p != nil:
		p.node.Error(errors.New(text), nil)
		return
	case level <= levelError:
		ours = slog.LevelError
	case level <= levelWarn:
		ours = slog.LevelWarn
	case level <= levelInfo:
		ours = slog.LevelInfo
	}
	if p != nil {
		logger = p.node.Logger()
	}
	logger.Log(context.Background(), ours, text)
}
