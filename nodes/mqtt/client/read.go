package client

import (
	"fmt"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
)

// firstRefusal is the lowest reason code that means failure.
const firstRefusal = 0x80

// A fast stream of small QoS 0 messages is left to gather between reads: waking
// for each costs more, here and at the broker, than handling it. Messages that
// come singly or are to be acknowledged never wait.
const (
	gatherTime  = time.Millisecond
	streamCount = 3 // messages in one read, at least
	streamBytes = 32 << 10
)

// news is what the packets of one read gave rise to.
type news struct {
	finished []*Outgoing
	warnings []string
	// The packets and their size, and whether one side waits for the other.
	count, bytes int
	urgent       bool
}

// read handles packets until the connection ends, and reports once for all
// that one read of the socket brought.
func (c *Conn) read() error {
	s := c.session
	for {
		var n news
		var err error
		for more := true; more; more = err == nil && packetBuffered(c.reader) {
			var p packet
			if p, err = readPacket(c.reader); err == nil {
				s.mu.Lock()
				err = c.handle(p, &n)
				n.urgent = n.urgent || p.kind != v5.PUBLISH || p.flags&qosFlags != 0 || len(s.inFlight) > 0
				s.mu.Unlock()
				n.count, n.bytes = n.count+1, n.bytes+p.size
			}
		}
		c.report(n)
		if err != nil {
			return err
		}
		if !n.urgent && n.count >= streamCount && n.bytes < streamBytes {
			wakeAt(c.socket, streamBytes)
			time.Sleep(gatherTime)
			wakeAt(c.socket, 1)
		}
		c.awaitRoom()
	}
}

func (c *Conn) report(n news) {
	s := c.session
	s.mu.Lock()
	arrived := s.announce()
	if c.dropped > 0 && (s.inboxWeight < inboxCap/2 || c.leaving) {
		n.warnings = append(n.warnings, fmt.Sprintf("%d QoS 0 messages were dropped", c.dropped))
		c.dropped = 0
	}
	s.mu.Unlock()
	if len(n.finished) > 0 {
		s.events.Finished(n.finished)
	}
	if arrived {
		s.events.Arrived()
	}
	for _, text := range n.warnings {
		s.events.Warn(text)
	}
}

func (c *Conn) awaitRoom() {
	s := c.session
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.inboxWeight >= inboxLimit && !s.needsAcks() && !c.leaving && c.failure == nil {
		s.canRead.Wait()
	}
}

func (c *Conn) handle(p packet, n *news) error {
	switch p.kind {
	case v5.PUBLISH:
		return c.receive(p, n)
	case v5.PINGRESP, v5.UNSUBACK:
		return nil
	case v5.DISCONNECT:
		goodbye := v5.Disconnect{Properties: &v5.Properties{}}
		_ = p.unpack(&goodbye)
		return fmt.Errorf("the broker disconnected: %s", reason(goodbye.ReasonCode, goodbye.Reason(), goodbye.Properties))
	}
	if len(p.body) < 2 {
		return errMalformed
	}
	switch id := uint16At(p.body); p.kind {
	case v5.PUBACK, v5.PUBREC, v5.PUBCOMP:
		c.advance(id, p, n)
	case v5.PUBREL:
		delete(c.session.awaitedRelease, id)
		c.queueAck(v5.PUBCOMP, id)
	case v5.SUBACK:
		// Each request names one filter, so its code is the last byte.
		if code := p.body[len(p.body)-1]; code >= firstRefusal {
			described := (&v5.Suback{Reasons: []byte{code}}).Reason(0)
			n.warnings = append(n.warnings, fmt.Sprintf("the broker refused the subscription to %s: %s", c.subscribing[id], reason(code, described, nil)))
		}
		delete(c.subscribing, id)
	default:
		return errMalformed
	}
	return nil
}

func (c *Conn) receive(p packet, n *news) error {
	s := c.session
	in, err := parsePublish(p, c.version)
	if err != nil || c.leaving {
		return err
	}
	if in.QoS == 0 && s.inboxWeight >= inboxCap && s.needsAcks() {
		if c.dropped++; c.dropped == 1 {
			n.warnings = append(n.warnings, fmt.Sprintf("dropping QoS 0 messages: %d MiB of them wait for the broker to acknowledge ours", inboxCap>>20))
		}
		return nil
	}
	if in.conn = c; in.QoS == 2 {
		// A repeat is done already, but is acknowledged only after the original.
		in.done = in.dup && s.awaitedRelease[in.id]
		s.awaitedRelease[in.id] = true
	}
	s.inbox = append(s.inbox, in)
	s.inboxWeight += in.weight()
	return nil
}

// advance moves one of our messages on by the broker's answer.
func (c *Conn) advance(id uint16, p packet, n *news) {
	s := c.session
	out := s.inFlight[id]
	refused := p.kind != v5.PUBCOMP && len(p.body) > 2 && p.body[2] >= firstRefusal
	if p.kind == v5.PUBREC && !refused {
		if out != nil {
			out.released = true
		}
		c.queueAck(v5.PUBREL, id)
		return
	}
	if out == nil {
		return
	}
	if refused {
		answer := v5.Puback{Properties: &v5.Properties{}}
		_ = p.unpack(&answer)
		out.Err = fmt.Errorf("the broker refused the message: %s", reason(answer.ReasonCode, answer.Reason(), answer.Properties))
	}
	if delete(s.inFlight, id); out.QoS == 2 {
		s.inFlightQoS2--
	}
	n.finished = append(n.finished, out)
	s.canWrite.Signal()
}
