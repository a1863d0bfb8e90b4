package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"
)

// leaveTimeout is how long the last messages and the goodbye may take.
const leaveTimeout = 2 * time.Second

// Requests take the upper half of the packet ids and messages the lower, so
// that a request never takes the id of a message that is to be sent again.
const firstRequestID = 0x8000

// Conn is one connection of a [Session].
type Conn struct {
	session   *Session
	socket    net.Conn
	reader    *bufio.Reader
	version   Version
	keepAlive time.Duration
	resumed   bool
	terms     terms
	aliases   map[uint16]string // the writer's own

	// The session's lock guards the rest.
	control     []byte // packets that go ahead of messages
	subscribing map[uint16]string
	lastRequest uint16
	dropped     int
	leaving     bool
	left        bool
	failure     error
}

// Serve reads and writes until the connection breaks. When ctx ends it sends
// what is queued, disconnects in good order and returns nil.
func (c *Conn) Serve(ctx context.Context) error {
	broken := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer close(broken)
		c.fail(c.read())
	})
	running.Go(func() {
		if err := c.write(); err != nil {
			c.fail(err)
		}
	})
	c.ping(ctx, broken)
	c.update(func() { c.leaving = true })
	select {
	case <-broken:
	case <-time.After(leaveTimeout):
		c.fail(context.DeadlineExceeded)
	}
	running.Wait()
	c.session.detach()
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(c.failure, io.EOF):
		return errors.New("the broker closed the connection")
	}
	return c.failure
}

// ping goes on while reading is paused, so the broker keeps the connection.
func (c *Conn) ping(ctx context.Context, broken <-chan struct{}) {
	due := time.Tick(c.keepAlive * 3 / 4)
	for {
		select {
		case <-due:
			c.update(func() { c.control = append(c.control, v5.PINGREQ<<4, 0) })
		case <-broken:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (c *Conn) fail(err error) {
	c.update(func() {
		if c.failure == nil {
			c.failure = err
		}
	})
	_ = c.socket.Close()
}

// update makes a change that the reader or the writer may be waiting for.
func (c *Conn) update(change func()) {
	s := c.session
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.canRead.Signal()
	s.canWrite.Signal()
}

func (c *Conn) queueAck(kind byte, id uint16) {
	c.control = appendAck(c.control, kind, id)
	c.session.canWrite.Signal()
}

// Subscribe asks for a subscription, or changes it. A refusal is a warning.
func (c *Conn) Subscribe(sub Subscription) error {
	return c.request(func(id uint16) io.WriterTo {
		c.subscribing[id] = sub.Topic
		if c.version != V5 {
			header := v3.FixedHeader{MessageType: v3.Subscribe, Qos: 1}
			return writerTo{&v3.SubscribePacket{FixedHeader: header, MessageID: id, Topics: []string{sub.Topic}, Qoss: []byte{sub.QoS}}}
		}
		p := &v5.Subscribe{PacketID: id, Subscriptions: []v5.SubOptions{sub.SubOptions}, Properties: &v5.Properties{}}
		if c.terms.subscriptionIDs {
			p.Properties.SubscriptionIdentifier = &sub.ID
		}
		return p
	})
}

// Unsubscribe ends a subscription.
func (c *Conn) Unsubscribe(filter string) error {
	return c.request(func(id uint16) io.WriterTo {
		if c.version != V5 {
			header := v3.FixedHeader{MessageType: v3.Unsubscribe, Qos: 1}
			return writerTo{&v3.UnsubscribePacket{FixedHeader: header, MessageID: id, Topics: []string{filter}}}
		}
		return &v5.Unsubscribe{PacketID: id, Topics: []string{filter}}
	})
}

func (c *Conn) request(build func(id uint16) io.WriterTo) (err error) {
	c.update(func() {
		c.lastRequest++
		var encoded []byte
		if encoded, err = encode(build(c.lastRequest | firstRequestID)); err == nil {
			c.control = append(c.control, encoded...)
		}
	})
	return err
}

// patientReader gives up on a broker that is silent for longer than pings
// allow. Time spent paused does not count.
type patientReader struct{ conn *Conn }

func (r patientReader) Read(b []byte) (int, error) {
	if c := r.conn; c.keepAlive > 0 {
		_ = c.socket.SetReadDeadline(time.Now().Add(c.keepAlive * 3 / 2))
	}
	return r.conn.socket.Read(b)
}
