package sequence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

func newBatch(h node.Host) (node.Node, error) {
	var config struct {
		Mode        string          `json:"mode"`
		Count       property.Number `json:"count"`
		Overlap     property.Number `json:"overlap"`
		HonourParts bool            `json:"honourParts"`
		Interval    property.Number `json:"interval"`
		AllowEmpty  bool            `json:"allowEmptySequence"`
		Topics      []struct {
			Topic string `json:"topic"`
		} `json:"topics"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	b := batcher{host: h, limit: hold.LimitOf(h), partKeys: message.NewColumns([]string{"id", "index", "count"})}
	switch cmp.Or(config.Mode, "count") {
	case "count":
		count, overlap := cmp.Or(config.Count.Float(), 1), config.Overlap.Float()
		if valid := overlap >= 0 && count > overlap; !valid {
			return nil, errors.New("the count must be a number greater than the overlap")
		}
		b.limit.Extend(count)
		return &countBatcher{b, count, int(overlap), config.HonourParts}, nil
	case "interval":
		n := &intervalBatcher{batcher: b, interval: config.Interval.Float() * 1000, allowEmpty: config.AllowEmpty}
		n.beat = hold.NewBeat(h, n.tick)
		return n, nil
	case "concat":
		n := &concatenator{batcher: b, byTopic: map[string]hold.Sequences{}}
		for _, saved := range config.Topics {
			if !slices.Contains(n.topics, saved.Topic) {
				n.topics = append(n.topics, saved.Topic)
				n.byTopic[saved.Topic] = hold.NewSequences(h, hold.Fail)
			}
		}
		return n, nil
	}
	return nil, fmt.Errorf("the batch mode %q is unknown", config.Mode)
}

// batcher is what the batch node's modes share.
type batcher struct {
	host     node.Host
	limit    hold.Limit
	partKeys *message.Columns
	pending  []*message.Object
}

func (b *batcher) keep(msg *message.Object) error {
	err := b.limit.Admit(len(b.pending), msg)
	if err == nil {
		b.pending = append(b.pending, msg)
	}
	return err
}

// send makes msgs, or copies of them, a sequence named after the first.
func (b *batcher) send(msgs []*message.Object, copies bool) {
	realm, id := b.host.Realm(), message.Get(msgs[0], "_msgid")
	for i, msg := range msgs {
		if copies {
			msg = realm.CloneMessage(msg)
		}
		if parts := hold.Parts(msg); parts != nil {
			hold.Place(parts, id, i, len(msgs))
		} else {
			message.Set(msg, "parts", realm.NewRow(b.partKeys, []message.Value{id, message.Int(i), message.Int(len(msgs))}))
		}
		b.host.Send(msg)
	}
}

// release completes and forgets all but the last few pending messages.
func (b *batcher) release(keep int) {
	gone := max(0, len(b.pending)-keep)
	hold.Complete(b.host, b.pending[:gone])
	b.pending = slices.Delete(b.pending, 0, gone)
}

func (b *batcher) Close(bool) { b.release(0) }

// countBatcher makes sequences of a fixed length, which may overlap.
type countBatcher struct {
	batcher
	count       float64
	overlap     int
	honourParts bool
}

func (n *countBatcher) Receive(msg *message.Object) error {
	if message.HasOwn(msg, "reset") {
		n.release(0)
		return nil
	}
	if err := n.keep(msg); err != nil {
		return err
	}
	if float64(len(n.pending)) >= n.count || n.honourParts && endsSequence(msg) {
		n.send(n.pending, n.overlap > 0)
		n.release(n.overlap)
	}
	return node.ErrLater
}

func endsSequence(msg *message.Object) bool {
	parts := hold.Parts(msg)
	return parts != nil && message.ToFloat(message.Get(parts, "index"))+1 == message.ToFloat(message.Get(parts, "count"))
}

// intervalBatcher makes a sequence of what arrives in each interval.
type intervalBatcher struct {
	batcher
	interval   float64
	allowEmpty bool
	beat       *hold.Beat
}

func (n *intervalBatcher) Start() {
	if n.beat.Await(false); n.interval > 0 {
		n.beat.Start(n.interval)
	}
}

func (n *intervalBatcher) Receive(msg *message.Object) error {
	if message.HasOwn(msg, "reset") {
		n.release(0)
		n.Start()
		return nil
	}
	n.beat.Await(true)
	return cmp.Or(n.keep(msg), node.ErrLater)
}

func (n *intervalBatcher) tick() {
	if n.beat.Await(false); len(n.pending) > 0 {
		n.send(n.pending, false)
		n.release(0)
	} else if n.allowEmpty {
		msg, parts := n.host.Realm().NewMessage(), n.host.Realm().NewObject()
		hold.Place(parts, message.String(message.NewID()), 0, 1)
		message.Set(msg, "payload", message.Null)
		message.Set(msg, "parts", parts)
		n.host.Send(msg)
	}
}

// concatenator makes one sequence of the oldest sequence of each topic.
type concatenator struct {
	batcher
	topics  []string
	byTopic map[string]hold.Sequences
}

func (n *concatenator) Receive(msg *message.Object) error {
	if message.HasOwn(msg, "reset") {
		n.Close(false)
		return nil
	}
	topic, isText := message.AsString(message.Get(msg, "topic"))
	sequences, listed := n.byTopic[topic]
	if !isText || !listed {
		return node.ErrLater
	}
	parts := hold.Parts(msg, "id", "index", "count")
	if parts == nil {
		return errors.New("no parts property in message")
	}
	sequences.Add(msg, parts)
	for !slices.ContainsFunc(n.topics, n.waitsFor) {
		var msgs []*message.Object
		for _, topic := range n.topics {
			oldest := n.byTopic[topic].Oldest()
			n.byTopic[topic].Remove(oldest)
			msgs = append(msgs, oldest.State.Messages...)
		}
		n.send(msgs, true)
		hold.Complete(n.host, msgs)
	}
	return node.ErrLater
}

func (n *concatenator) waitsFor(topic string) bool {
	oldest := n.byTopic[topic].Oldest()
	return oldest == nil || !oldest.State.Full()
}

func (n *concatenator) Close(bool) {
	for _, topic := range n.topics {
		n.byTopic[topic].Release(n.host)
	}
}
