package function

import (
	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// topicQueue keeps the latest message of each topic, and each interval sends
// that of the next topic or those of all.
type topicQueue struct {
	pace
	limit  hold.Limit
	beat   *hold.Beat
	order  hold.Queue[topicKey]
	latest map[topicKey]*message.Object
}

// topicKey is equal for topics that are ===.
type topicKey struct {
	kind   message.Kind
	text   string
	object *message.Object
}

func keyOfTopic(v message.Value) topicKey {
	if o, ok := v.(*message.Object); ok {
		return topicKey{object: o}
	}
	return topicKey{kind: message.KindOf(v), text: v.String()}
}

func newTopicQueue(h node.Host, config delayConfig) *topicQueue {
	n := &topicQueue{pace: newPace(h, config), limit: hold.LimitOf(h), latest: map[topicKey]*message.Object{}}
	n.beat = hold.NewBeat(h, func() {
		count := n.order.Len()
		if config.Mode == "queue" {
			count = min(count, 1)
		}
		for range count {
			n.release(n.take())
		}
		n.beat.Await(n.order.Len() > 0)
		n.showLengthSoon(&n.order)
	})
	return n
}

func (n *topicQueue) Start() { n.beat.Start(n.interval) }

func (n *topicQueue) Receive(msg *message.Object) error {
	flush, reset := message.HasOwn(msg, "flush"), message.HasOwn(msg, "reset")
	if n.adjust(msg) {
		n.Start()
	}
	if !message.HasOwn(msg, "topic") {
		message.Set(msg, "topic", message.String("_none_"))
	}
	topic := keyOfTopic(message.Get(msg, "topic"))
	if replaced := n.latest[topic]; replaced != nil {
		n.drop(replaced)
		n.host.Done(replaced, nil)
	} else if err := n.limit.Admit(n.order.Len(), msg); err != nil && !flush && !reset {
		return err
	} else {
		n.order.Push(topic)
		n.showLengthSoon(&n.order)
	}
	n.latest[topic] = msg
	if flush {
		n.flush(flushCount(msg, n.order.Len()))
		n.host.Done(msg, nil)
	}
	if message.HasOwn(msg, "reset") { // a flush that releases msg takes its reset away
		n.discard()
		if n.interval != n.configured {
			n.interval = n.configured
			n.Start()
		}
		n.host.Status(node.Status{Text: "reset"})
		n.host.Done(msg, nil)
	}
	n.beat.Await(n.order.Len() > 0)
	return node.ErrLater
}

func (n *topicQueue) flush(count int) {
	for range count {
		msg := n.take()
		message.Delete(msg, "flush")
		message.Delete(msg, "reset")
		if len(message.Keys(msg)) > 2 { // more than an id and a topic
			n.release(msg)
		}
	}
	n.host.Status(node.Status{})
}

func (n *topicQueue) take() *message.Object {
	topic := n.order.Pop()
	defer delete(n.latest, topic)
	return n.latest[topic]
}

func (n *topicQueue) release(msg *message.Object) {
	n.host.Send(msg)
	n.host.Done(msg, nil)
}

func (n *topicQueue) discard() {
	for n.order.Len() > 0 {
		n.host.Done(n.take(), nil)
	}
}

func (n *topicQueue) Close(bool) {
	n.discard()
	n.host.Status(node.Status{})
}
