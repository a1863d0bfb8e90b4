package serial

import (
	"math"
	"time"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// requester is the serial request node.
type requester struct{ *user }

// request is a message that waits for its turn on the port, and then for a reply.
type request struct {
	command
	owner *user
	msg   *message.Object
	work  node.Work

	sent  bool
	timer node.Timer
}

func newRequester(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	return requester{u}, err
}

func (n requester) Receive(msg *message.Object) error {
	p := n.port
	c, err := p.commandFor(msg)
	switch {
	case err != nil:
		return err
	case message.IsUndefined(message.Get(msg, "payload")):
		return n.perform(c, msg)
	}
	c.flush = message.Get(msg, "flush").StrictEquals(message.True)
	n.host.Status(node.Status{Fill: "yellow", Shape: "dot", Text: "waiting"})
	p.requests = append(p.requests, &request{command: c, owner: n.user, msg: msg, work: n.host.Begin()})
	p.askNext()
	return node.ErrLater
}

// asked returns the request that the next frame answers, if any.
func (p *port) asked() *request {
	if len(p.requests) > 0 && p.requests[0].sent {
		return p.requests[0]
	}
	return nil
}

func (p *port) askNext() {
	if p.device == nil || len(p.requests) == 0 || p.requests[0].sent {
		return
	}
	r := p.requests[0]
	// What has already come in is no reply to this request.
	p.inbox.Flush()
	r.sent = true
	if count, ok := link.Whole(message.Get(r.msg, "count"), 1, maxFrame); ok {
		p.split.setLength(count)
	}
	if r.flush {
		p.split.discard()
	}
	p.queue(&job{r.command, r.owner, func(err error) {
		switch {
		case p.asked() != r:
		case err != nil:
			r.fail(err)
			p.nextRequest()
		default:
			r.await()
		}
	}})
}

func (r *request) await() {
	p := r.owner.port
	ms, ok := link.Whole(message.Get(r.msg, "timeout"), 1, math.MaxInt32)
	if !ok {
		ms = p.settings.Timeout
	}
	r.timer = r.owner.host.After(time.Duration(ms)*time.Millisecond, func() {
		// The reply may have come while the loop was busy.
		if p.inbox.Flush(); p.asked() != r {
			return
		}
		partial, coming := p.split.leftover()
		if coming {
			r.await()
			return
		}
		msg := r.reply()
		message.Set(msg, "port", message.String(p.settings.Line.Path))
		if partial != "" {
			message.Set(msg, "payload", p.payload(partial))
		}
		message.Set(msg, "status", message.String("ERR_TIMEOUT"))
		r.answer(msg, node.Status{Fill: "red", Shape: "ring", Text: "timeout"})
	})
}

// reply returns the request's message with its payload moved aside.
func (r *request) reply() *message.Object {
	msg := r.owner.host.Realm().NewObject()
	message.Assign(msg, r.msg)
	message.Set(msg, "request_payload", message.Get(r.msg, "payload"))
	message.Set(msg, "request_msgid", message.Get(r.msg, "_msgid"))
	message.Delete(msg, "payload")
	return msg
}

func (r *request) answer(msg *message.Object, status node.Status) {
	h := r.owner.host
	r.end(func() {
		h.Status(status)
		h.Send(msg)
		h.Done(r.msg, nil)
	})
	r.owner.port.nextRequest()
}

func (r *request) fail(err error) { r.end(func() { r.owner.host.Done(r.msg, err) }) }

func (r *request) end(then func()) {
	if r.timer != nil {
		r.timer.Stop()
	}
	r.work.End(then)
}

// nextRequest lets the frames that came with the last reply pass before it asks.
func (p *port) nextRequest() {
	p.requests[0] = nil
	if p.requests = p.requests[1:]; len(p.requests) > 0 {
		p.requests[0].owner.host.Soon(p.askNext)
	}
}
