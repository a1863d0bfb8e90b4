package hold

import (
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Parts returns msg.parts if it is an object with all the given keys, or nil.
func Parts(msg *message.Object, keys ...string) *message.Object {
	parts, ok := message.Get(msg, "parts").(*message.Object)
	for _, key := range keys {
		ok = ok && message.HasOwn(parts, key)
	}
	if !ok {
		return nil
	}
	return parts
}

// Place writes a message's position in a sequence to msg.parts.
func Place(parts *message.Object, id message.Value, index, count int) {
	message.Set(parts, "id", id)
	message.Set(parts, "index", message.Int(index))
	message.Set(parts, "count", message.Int(count))
}

// Sequence is the messages that share a msg.parts.id, as they arrived.
type Sequence struct {
	Messages []*message.Object
	count    float64
}

// Full reports whether as many messages arrived as msg.parts.count announced.
func (s *Sequence) Full() bool { return float64(len(s.Messages)) == s.count }

// Sequences collects whole messages into their sequences.
type Sequences struct{ *Groups[Sequence] }

// NewSequences returns an empty set; evict reports each sequence that is given up.
func NewSequences(h node.Host, evict func(h node.Host, msgs []*message.Object, why error)) Sequences {
	return Sequences{NewGroups(h, func(s *Sequence, why error) { evict(h, s.Messages, why) })}
}

// Add keeps msg, and returns its group unless that had to be given up.
func (ss Sequences) Add(msg, parts *message.Object) *Group[Sequence] {
	id := message.Get(parts, "id").String()
	g := ss.Find(id)
	if g == nil {
		g = ss.Open(id)
	}
	s := &g.State
	s.Messages = append(s.Messages, msg)
	if count, ok := message.AsNumber(message.Get(parts, "count")); ok {
		s.count = count
	}
	if !ss.Resize(g, len(s.Messages), s.count, msg) {
		return nil
	}
	return g
}

// Collect keeps msg, and hands over its sequence once that is full.
func (ss Sequences) Collect(msg, parts *message.Object) []*message.Object {
	g := ss.Add(msg, parts)
	if g == nil || !g.State.Full() {
		return nil
	}
	ss.Remove(g)
	return g.State.Messages
}

// Release completes and forgets every message.
func (ss Sequences) Release(h node.Host) {
	for s := range ss.Drain() {
		Complete(h, s.Messages)
	}
}
