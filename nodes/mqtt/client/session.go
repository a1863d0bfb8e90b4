package client

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
)

const (
	// Reading pauses while the messages not yet taken weigh inboxLimit. If it
	// has to go on, see needsAcks, QoS 0 messages are dropped past inboxCap.
	inboxLimit = 1 << 20
	inboxCap   = 64 << 20
	// unackedLimit bounds the messages that were taken and are not yet
	// acknowledged, for brokers that set no bound themselves.
	unackedLimit = 16 << 20
)

// ErrOffline is the error of a message that found no connection.
var ErrOffline = errors.New("not connected to the broker")

// Events are called on a connection's goroutines.
type Events struct {
	// Arrived says that Take has messages. It is not called again until Take
	// has returned none.
	Arrived func()
	// Finished hands back messages that were published or have failed.
	Finished func([]*Outgoing)
	// Warn reports a fault that does not end the connection.
	Warn func(text string)
}

// Session is what outlasts a connection: the messages on their way in and out.
// Its methods never wait for the network, and any goroutine may call them.
type Session struct {
	events Events

	mu             sync.Mutex
	canRead        sync.Cond
	canWrite       sync.Cond
	conn           *Conn
	inbox          []*Incoming
	inboxWeight    int
	announced      bool
	suspended      bool
	unacked        []*Incoming
	unackedWeight  int
	awaitedRelease map[uint16]bool // ids of QoS 2 messages received

	unsent       []*Outgoing
	inFlight     map[uint16]*Outgoing
	inFlightQoS2 int
	lastOrder    uint64
	lastID       uint16
}

// NewSession returns a session with no connection.
func NewSession(events Events) *Session {
	s := &Session{events: events, awaitedRelease: map[uint16]bool{}, inFlight: map[uint16]*Outgoing{}}
	s.canRead.L, s.canWrite.L = &s.mu, &s.mu
	return s
}

// Take returns up to limit messages in arrival order. Each one above QoS 0
// must be given to Done.
func (s *Session) Take(limit int) []*Incoming {
	s.mu.Lock()
	defer s.mu.Unlock()
	var taken []*Incoming
	for len(s.inbox) > 0 && len(taken) < limit && s.unackedWeight < unackedLimit {
		in := shift(&s.inbox)
		s.inboxWeight -= in.weight()
		if in.QoS > 0 {
			s.unacked = append(s.unacked, in)
			s.unackedWeight += in.weight()
		}
		if in.done {
			s.acknowledge()
		} else {
			taken = append(taken, in)
		}
	}
	s.announced = len(taken) > 0
	s.canRead.Signal()
	return taken
}

// Done acknowledges a message as soon as all before it are done. It reports
// whether that lets Take give more.
func (s *Session) Done(in *Incoming) (more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in.done = true
	s.acknowledge()
	return s.announce()
}

func (s *Session) acknowledge() {
	for len(s.unacked) > 0 && s.unacked[0].done {
		in := shift(&s.unacked)
		s.unackedWeight -= in.weight()
		// An id means nothing on a later connection, where the broker sends the message again.
		if in.conn == s.conn {
			in.conn.queueAck(ackKind(in.QoS), in.id)
		}
	}
}

func (s *Session) announce() bool {
	if s.announced || len(s.inbox) == 0 || s.unackedWeight >= unackedLimit {
		return false
	}
	s.announced = true
	return true
}

// Suspend says whether the caller has stopped taking messages until its own
// are published.
func (s *Session) Suspend(suspended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspended = suspended
	s.canRead.Signal()
}

// needsAcks reports whether taking messages may be waiting for acknowledgements
// that lie behind more messages in the socket, so that a pause would never end.
func (s *Session) needsAcks() bool {
	return len(s.inFlight) > 0 && (len(s.unsent) > 0 || s.suspended || s.unackedWeight >= unackedLimit)
}

// Publish queues a message, with or without a connection.
func (s *Session) Publish(out *Outgoing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsent = append(s.unsent, out)
	s.canWrite.Signal()
	if len(s.inFlight) > 0 {
		s.canRead.Signal()
	}
}

// Withdraw takes back the queued messages that pick chooses, failed with [ErrOffline].
func (s *Session) Withdraw(pick func(*Outgoing) bool) (withdrawn []*Outgoing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsent = slices.DeleteFunc(s.unsent, func(out *Outgoing) bool {
		if !pick(out) {
			return false
		}
		out.Err = ErrOffline
		withdrawn = append(withdrawn, out)
		return true
	})
	return withdrawn
}

// InFlight returns the messages that await the broker's answer, oldest first.
func (s *Session) InFlight() []*Outgoing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inFlightInOrder()
}

func (s *Session) inFlightInOrder() []*Outgoing {
	return slices.SortedFunc(maps.Values(s.inFlight), func(a, b *Outgoing) int { return cmp.Compare(a.order, b.order) })
}

// Sent reports whether the message has been on a connection before.
func (out *Outgoing) Sent() bool { return out.id != 0 }

func (s *Session) attach(c *Conn, resumed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn = c; !resumed {
		clear(s.awaitedRelease)
	}
}

// detach queues what was in flight to be sent again, first and in its order.
func (s *Session) detach() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsent = append(s.inFlightInOrder(), s.unsent...)
	clear(s.inFlight)
	s.conn, s.inFlightQoS2 = nil, 0
}

func shift[T any](queue *[]*T) *T {
	first := (*queue)[0]
	(*queue)[0] = nil
	*queue = (*queue)[1:]
	return first
}
