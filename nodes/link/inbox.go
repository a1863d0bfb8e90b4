package link

import (
	"context"
	"sync"
)

// An inbox is full at either bound, though it always takes one item.
const (
	inboxItems = 1024
	inboxBytes = 4 << 20
)

// Admitter lets a source onto the loop; a node.Host is one.
type Admitter interface {
	Admit(ctx context.Context, f func()) error
}

// Inbox carries a source's input to the loop in order. Whatever gathers while
// the loop is busy or the flow is congested is delivered in one turn.
type Inbox[T any] struct {
	ctx     context.Context
	host    Admitter
	deliver func(T)
	// Capacity is how many items may gather. Change it only before use.
	Capacity int

	mu       sync.Mutex
	items    []T
	bytes    int
	room     chan struct{} // closed when the items are taken; nil if nobody waits
	admitted bool          // a goroutine is waiting for the loop to take the items

	spare []T // on the loop only
}

// NewInbox returns an inbox that calls deliver on the loop until ctx ends.
func NewInbox[T any](ctx context.Context, host Admitter, deliver func(T)) *Inbox[T] {
	return &Inbox[T]{ctx: ctx, host: host, deliver: deliver, Capacity: inboxItems}
}

// Put adds an item of size bytes, waiting while the inbox is full. It fails
// only when the inbox's context has ended.
func (b *Inbox[T]) Put(item T, size int) error {
	return b.await(func() <-chan struct{} { return b.add(item, size) })
}

// AwaitRoom is for a source whose next item may be too large to hold while it waits.
func (b *Inbox[T]) AwaitRoom() error {
	return b.await(func() <-chan struct{} {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.whenRoom()
	})
}

func (b *Inbox[T]) await(try func() <-chan struct{}) error {
	for b.ctx.Err() == nil {
		room := try()
		if room == nil {
			return nil
		}
		select {
		case <-room:
		case <-b.ctx.Done():
		}
	}
	return b.ctx.Err()
}

// Offer is Put for a source that cannot wait: it reports whether there was room.
func (b *Inbox[T]) Offer(item T, size int) bool { return b.add(item, size) == nil }

// add returns nil, or what to wait for before trying again.
func (b *Inbox[T]) add(item T, size int) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if room := b.whenRoom(); room != nil {
		return room
	}
	b.items = append(b.items, item)
	b.bytes += size
	if !b.admitted {
		b.admitted = true
		// A refusal means that the source has stopped.
		go func() { _ = b.host.Admit(b.ctx, b.Flush) }()
	}
	return nil
}

// whenRoom returns nil unless the inbox is full. The caller holds the lock.
func (b *Inbox[T]) whenRoom() <-chan struct{} {
	if b.room == nil && (len(b.items) >= b.Capacity || b.bytes >= inboxBytes) {
		b.room = make(chan struct{})
	}
	return b.room
}

// Flush delivers what has gathered, congested or not. A source calls it on the
// loop when it stops, so that input it has already read is not lost.
func (b *Inbox[T]) Flush() {
	b.mu.Lock()
	batch := b.items
	b.items, b.spare, b.bytes, b.admitted = b.spare, nil, 0, false
	if b.room != nil {
		close(b.room)
		b.room = nil
	}
	b.mu.Unlock()
	for _, item := range batch {
		b.deliver(item)
	}
	clear(batch)
	b.spare = batch[:0]
}
