package mqtt

import (
	"errors"
	"fmt"
	"slices"

	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxQueued bounds what one node has waiting for its broker. Sources that obey
// back-pressure pause long before.
const maxQueued = 100_000

// out is the mqtt out node.
type out struct {
	host   node.Host
	broker *broker
	// What the dialog set; a blank leaves the choice to the message.
	topic, retain message.Value
	qos           *byte
	properties    *message.Object

	queued   int
	stopping bool
}

// publication is a message on its way to the broker.
type publication struct {
	client.Outgoing
	node *out
	msg  *message.Object
	work node.Work
}

// undelivered is a failure that is not the message's fault.
type undelivered struct{ error }

func (undelivered) Retryable() bool { return true }

func newOut(h node.Host) (_ node.Node, err error) {
	var fields map[string]any
	if err := h.Decode(&fields); err != nil {
		return nil, err
	}
	saved, _ := message.AsObject(h.Realm().From(fields))
	n := &out{
		host: h, properties: longNames(h.Realm(), saved),
		topic: message.Get(saved, "topic"), retain: message.Get(saved, "retain"),
	}
	if qos := message.Get(saved, "qos"); qos.ToBoolean() {
		n.qos = new(level(qos, 0))
	}
	id, _ := fields["broker"].(string)
	if n.broker, err = brokerOf(h, id); err != nil {
		return nil, err
	}
	n.broker.join(h)
	return n, nil
}

func (n *out) Receive(msg *message.Object) error {
	if action := message.Get(msg, "action"); action.ToBoolean() {
		return n.broker.act(n.host, msg, action.String())
	}
	if !message.HasOwn(msg, "payload") {
		return nil
	}
	p := &publication{node: n, msg: msg}
	switch err := n.read(msg, &p.Message); {
	case errors.Is(err, errTopic):
		n.host.Logger().Warn(err.Error())
		return node.ErrLater
	case err != nil:
		return err
	case n.queued >= maxQueued:
		return undelivered{fmt.Errorf("%d messages already wait for the broker", maxQueued)}
	case n.broker.conn == nil && !n.broker.mayWait(p):
		return n.offline(p)
	}
	n.queued++
	p.Tag, p.work = p, n.host.Begin()
	n.broker.session.Publish(&p.Outgoing)
	return node.ErrLater
}

// read fills m from the node's settings and msg. Complete nodes see the outcome in msg.
func (n *out) read(msg *message.Object, m *client.Message) (err error) {
	setting := func(own message.Value, key string) message.Value {
		if own.ToBoolean() {
			return own
		}
		return message.Get(msg, key)
	}
	topic := setting(n.topic, "topic")
	m.Topic, _ = message.AsString(topic)
	if n.qos != nil {
		m.QoS = *n.qos
	} else {
		m.QoS = level(message.Get(msg, "qos"), 0)
	}
	m.Retain, _ = flag(setting(n.retain, "retain"))
	payload := message.Get(msg, "payload")
	if m.Payload, err = encodePayload(payload); err != nil {
		return err
	}
	if n.broker.options.Version == client.V5 {
		for key, v := range message.Entries(n.properties) {
			message.Set(msg, key, v)
		}
		if m.Properties, err = readProperties(msg); err != nil {
			return err
		}
		if !topic.ToBoolean() && m.Properties.ResponseTopic != "" {
			m.Topic = m.Properties.ResponseTopic
			message.Delete(msg, "responseTopic")
		}
	}
	if !validTopic(m.Topic) {
		return errTopic
	}
	if n.host.Watched() {
		message.Set(msg, "topic", message.String(m.Topic))
		message.Set(msg, "qos", message.Int(int(m.QoS)))
		message.Set(msg, "retain", message.Bool(m.Retain))
		if message.KindOf(payload) != message.KindBuffer {
			message.Set(msg, "payload", message.String(m.Payload))
		}
	}
	return nil
}

// offline returns what Receive does for a message that found no connection.
func (n *out) offline(p *publication) error {
	if p.QoS > 0 {
		return undelivered{client.ErrOffline}
	}
	n.host.Refuse(client.ErrOffline.Error())
	return node.ErrLater
}

func (p *publication) end(err error) {
	n := p.node
	p.work.End(func() {
		n.queued--
		if errors.Is(err, client.ErrOffline) {
			err = n.offline(p)
		}
		if !errors.Is(err, node.ErrLater) {
			n.host.Done(p.msg, err)
		}
	})
}

func (n *out) Stop() {
	if n.stopping = true; n.broker.conn == nil {
		n.broker.giveUpWaiting()
	}
}

func (n *out) Close(removed bool) {
	own := func(o *client.Outgoing) bool {
		p, ok := o.Tag.(*publication)
		return ok && p.node == n
	}
	session := n.broker.session
	for _, o := range slices.Concat(session.InFlight(), session.Withdraw(own)) {
		if own(o) {
			o.Tag.(*publication).end(client.ErrOffline)
		}
	}
	n.broker.leave(n.host, removed)
}

// mayWait reports whether a message is kept for the next connection.
func (b *broker) mayWait(p *publication) bool {
	return b.firstTry || b.stop != nil && !p.node.stopping && p.QoS > 0 && (p.Sent() || !b.options.Clean)
}

// giveUpWaiting fails the queued messages that are not kept for the next connection.
func (b *broker) giveUpWaiting() {
	b.finish(b.session.Withdraw(func(o *client.Outgoing) bool {
		p, ok := o.Tag.(*publication)
		return !ok || !b.mayWait(p)
	}))
}

func (b *broker) finish(batch []*client.Outgoing) {
	for _, o := range batch {
		if p, ok := o.Tag.(*publication); ok {
			p.end(o.Err)
		} else if !errors.Is(o.Err, client.ErrOffline) {
			b.report(o.Err)
		}
	}
}
