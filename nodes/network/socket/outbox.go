package socket

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	maxQueued = 64 << 20
	// parcelCost stands for the message that a parcel keeps alive.
	parcelCost = 512
	// Each backlogUnit of bytes counts as one message of backlog, so that large
	// messages pause their sources well before maxQueued.
	backlogUnit = 8 << 10
	maxBatch    = 512
)

var (
	// ErrNotConnected fails a message for a connection that is down.
	ErrNotConnected = errors.New("not connected")
	// ErrQueueFull fails a message for a peer that is too far behind.
	ErrQueueFull = fmt.Errorf("the peer is too slow: the limit of %d MiB is waiting to be sent", maxQueued>>20)
)

// Parcel is the bytes of one message, on their way to one peer or several.
type Parcel struct {
	Data []byte
	Text bool // of a websocket message
	Last bool // the connection closes after it
	// Host and Port are where a datagram goes.
	Host string
	Port uint16

	sender *Sender
	msg    *message.Object
	work   node.Work
	weight []node.Work
	place  int // among the sender's pending
	copies int // still in outboxes
}

// Sender completes a node's messages once they are written. Until then they
// are its backlog, which pauses the sources upstream.
type Sender struct {
	host    node.Host
	pending []*Parcel
}

// NewSender returns the sender of h's node.
func NewSender(h node.Host) *Sender { return &Sender{host: h} }

// Send queues p and returns what Receive should. The message is done when the
// first peer has it, so that a slow peer does not set the pace for the others.
func (s *Sender) Send(msg *message.Object, p *Parcel, to ...*Outbox) (err error) {
	for _, outbox := range to {
		err = outbox.Add(p)
	}
	if p.copies == 0 {
		return err
	}
	p.sender, p.msg, p.work = s, msg, s.host.Begin()
	for range len(p.Data) / backlogUnit {
		p.weight = append(p.weight, s.host.Begin())
	}
	p.place, s.pending = len(s.pending), append(s.pending, p)
	return node.ErrLater
}

// Abandon fails what is not yet written. Call it when the node closes.
func (s *Sender) Abandon() {
	for len(s.pending) > 0 {
		s.pending[0].finish(node.ErrStopped)
	}
}

func (p *Parcel) finish(err error) {
	s, msg := p.sender, p.msg
	if s == nil {
		return
	}
	p.sender, p.msg = nil, nil
	last := len(s.pending) - 1
	moved := s.pending[last]
	s.pending[p.place], moved.place = moved, p.place
	s.pending[last], s.pending = nil, s.pending[:last]
	for _, work := range p.weight {
		work.End(nil)
	}
	p.work.End(func() { s.host.Done(msg, err) })
}

// Outbox is what waits to be written to one peer. The loop adds to it and one
// goroutine takes from it.
type Outbox struct {
	host node.Host
	// evict disconnects a peer that came to us. Such peers come and go, so their
	// failures fail no message.
	evict context.CancelCauseFunc
	wake  chan struct{}
	bytes int // on the loop only

	mu      sync.Mutex
	parcels []*Parcel
	shut    error
}

// NewOutbox returns an open outbox. evict is nil unless the peer called us.
func NewOutbox(h node.Host, evict context.CancelCauseFunc) *Outbox {
	return &Outbox{host: h, evict: evict, wake: make(chan struct{}, 1)}
}

// Add queues p without tying it to a message; see [Sender.Send].
func (o *Outbox) Add(p *Parcel) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shut != nil {
		return o.blame(o.shut)
	}
	if o.bytes >= maxQueued {
		if o.evict != nil {
			o.evict(ErrQueueFull)
		}
		return o.blame(ErrQueueFull)
	}
	p.copies++
	o.bytes += len(p.Data) + parcelCost
	if o.parcels = append(o.parcels, p); len(o.parcels) == 1 {
		select {
		case o.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

func (o *Outbox) blame(err error) error {
	if o.evict != nil {
		return nil
	}
	return err
}

// Next waits for parcels, none of which follows a Last one. It returns nil once
// ctx has ended. Each batch must be given to Settle.
func (o *Outbox) Next(ctx context.Context) []*Parcel {
	for ctx.Err() == nil {
		if batch := o.take(); batch != nil {
			return batch
		}
		select {
		case <-o.wake:
		case <-ctx.Done():
		}
	}
	return nil
}

func (o *Outbox) take() []*Parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, size := 0, 0
	for n < min(len(o.parcels), maxBatch) && size < 4*writeChunk && (n == 0 || !o.parcels[n-1].Last) {
		size += len(o.parcels[n].Data)
		n++
	}
	batch := o.parcels[:n:n]
	if o.parcels = o.parcels[n:]; n == 0 {
		return nil
	} else if len(o.parcels) == 0 {
		o.parcels = nil
		return batch
	}
	// What stays queued shares an array with the batch, and must not keep it alive.
	defer clear(batch)
	return slices.Clone(batch)
}

// Settle reports that a batch is written or, with an error, that it is not.
func (o *Outbox) Settle(batch []*Parcel, err error) {
	o.host.Post(func() {
		for _, p := range batch {
			o.bytes -= len(p.Data) + parcelCost
			if p.copies--; err == nil || p.copies == 0 {
				p.finish(o.blame(err))
			}
		}
	})
}

// Shut is Refuse for a connection that has ended, with the cause if there is one.
func (o *Outbox) Shut(cause error) {
	if cause == nil {
		o.Refuse(ErrNotConnected)
	} else {
		o.Refuse(fmt.Errorf("%w: %w", ErrNotConnected, cause))
	}
}

// Refuse fails what is queued, and all that is added until Reopen. It is not for the loop.
func (o *Outbox) Refuse(err error) {
	o.mu.Lock()
	batch := o.parcels
	o.parcels, o.shut = nil, err
	o.mu.Unlock()
	if len(batch) > 0 {
		o.Settle(batch, err)
	}
}

// Reopen lets parcels wait for a connection that is being made.
func (o *Outbox) Reopen() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shut = nil
}

// Drain writes parcels, each batch in as few system calls as it can, until ctx
// ends or a write fails. It returns nil only after a Last parcel.
func (o *Outbox) Drain(ctx context.Context, conn *Conn, write func(*Parcel) error) error {
	for {
		batch := o.Next(ctx)
		if batch == nil {
			return context.Cause(ctx)
		}
		last := batch[len(batch)-1].Last
		err := conn.Together(func() error {
			for _, p := range batch {
				if err := write(p); err != nil {
					return err
				}
			}
			return nil
		})
		if o.Settle(batch, err); err != nil || last {
			return err
		}
	}
}
