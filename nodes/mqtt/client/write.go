package client

import (
	"errors"
	"fmt"

	v5 "github.com/eclipse/paho.golang/packets"
)

// batchBytes is roughly the most that one write of small messages carries.
const batchBytes = 128 << 10

// write sends all that is ready with one call, until it has said goodbye. The
// broker then closes the socket: closing it here with input unread would reset
// the connection and lose the goodbye.
func (c *Conn) write() error {
	var b []byte
	for {
		var finished []*Outgoing
		if b, finished = c.nextBatch(b[:0]); len(b) == 0 && len(finished) == 0 {
			return nil
		}
		_, err := c.socket.Write(b)
		for _, out := range finished {
			if err != nil && out.Err == nil && out.QoS == 0 {
				out.Err = ErrOffline
			}
		}
		if len(finished) > 0 {
			c.session.events.Finished(finished)
		}
		if err != nil {
			return err
		}
		if cap(b) > 4*batchBytes {
			b = nil
		}
	}
}

// nextBatch waits for packets to send. It also returns the messages that no
// answer will finish.
func (c *Conn) nextBatch(b []byte) (_ []byte, finished []*Outgoing) {
	s := c.session
	s.mu.Lock()
	defer s.mu.Unlock()
	for c.failure == nil && !c.left {
		b, c.control = append(b, c.control...), c.control[:0]
		for len(s.unsent) > 0 && len(b) < batchBytes && c.hasRoomFor(s.unsent[0]) {
			out := shift(&s.unsent)
			if b, out.Err = c.appendOutgoing(b, out); s.inFlight[out.id] != out {
				finished = append(finished, out)
			}
		}
		if c.leaving && len(s.unsent)+len(s.inFlight) == 0 {
			b, c.left = append(b, v5.DISCONNECT<<4, 0), true
		}
		if s.needsAcks() {
			s.canRead.Signal()
		}
		if len(b)+len(finished) > 0 {
			break
		}
		s.canWrite.Wait()
	}
	return b, finished
}

func (c *Conn) hasRoomFor(out *Outgoing) bool {
	s := c.session
	return out.QoS == 0 || len(s.inFlight) < c.terms.window && (out.QoS == 1 || s.inFlightQoS2 < c.terms.windowQoS2)
}

// appendOutgoing frames a message and, above QoS 0, puts it in flight.
func (c *Conn) appendOutgoing(b []byte, out *Outgoing) (_ []byte, err error) {
	s := c.session
	dup := out.Sent()
	if out.QoS > 0 && !dup {
		out.id = s.freeID()
	}
	switch {
	case out.released && !c.resumed:
		return b, nil
	case out.released:
		b = appendAck(b, v5.PUBREL, out.id)
	case out.QoS > c.terms.maxQoS:
		return b, fmt.Errorf("the broker supports no QoS above %d", c.terms.maxQoS)
	case out.Retain && !c.terms.retain:
		return b, errors.New("the broker does not retain messages")
	default:
		m, alias := c.abbreviate(out.Message)
		if b, err = appendPublish(b, &m, out.id, dup, c.version, c.terms.maxPacket); err != nil {
			return b, err
		}
		if alias != 0 {
			c.aliases[alias] = out.Topic
		}
	}
	if out.QoS > 0 {
		s.lastOrder++
		s.inFlight[out.id], out.order = out, s.lastOrder
		s.inFlightQoS2 += int(out.QoS / 2)
	}
	return b, nil
}

// abbreviate leaves out a topic that the broker knows by its alias, and an
// alias that the broker does not allow.
func (c *Conn) abbreviate(m Message) (_ Message, alias uint16) {
	if m.Properties == nil || m.Properties.TopicAlias == nil {
		return m, 0
	}
	if alias = *m.Properties.TopicAlias; alias > c.terms.maxAlias {
		without := *m.Properties
		without.TopicAlias, m.Properties = nil, &without
		return m, 0
	}
	if c.aliases[alias] == m.Topic {
		m.Topic = ""
	}
	return m, alias
}

func (s *Session) freeID() uint16 {
	for {
		if s.lastID = s.lastID%(firstRequestID-1) + 1; s.inFlight[s.lastID] == nil {
			return s.lastID
		}
	}
}
