package host

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"duckflow/runtime/message"
)

// maxPause is how long the child is held back for one batch. Its sources wait
// meanwhile, but so do its dashboards.
const maxPause = 500 * time.Millisecond

// child is one life of the Node.js process. It takes commands from the moment
// that it is made, which may be long before the process can read them.
type child struct {
	host   *Host
	ctx    context.Context
	stop   context.CancelCauseFunc
	born   time.Time
	secret string
	// These are set before the process starts.
	socket, runtime string
	// The transports reach every route, and the admin routes alone.
	everyRoute, adminRoutes *http.Transport

	described atomic.Pointer[description]
	caughtUp  atomic.Pointer[chan struct{}] // closed once the latest start has been done
	lastUsed  atomic.Int64

	mu       sync.Mutex
	outbox   [][]byte
	released []uint32
	wake     chan struct{}
	answers  chan []byte
	resume   chan struct{}

	// The rest belongs to the loop.
	encoder  encoder
	decoder  decoder
	starts   []pendingStart
	awaited  int // messages that count as backlog
	flushing bool
	sender   *proxy // one that this batch found congested
}

type pendingStart struct {
	nodes []*proxy
	done  chan struct{}
}

// description is what only running the packages can tell.
type description struct {
	Faults      map[string]string
	Credentials map[string]map[string]struct{ Type string }
	Settings    map[string]any
	Serves      bool
}

func newChild(h *Host, realm *message.Realm) *child {
	c := &child{
		host: h, born: time.Now(), secret: rand.Text(),
		wake: make(chan struct{}, 1), answers: make(chan []byte, 1), resume: make(chan struct{}, 1),
	}
	c.ctx, c.stop = context.WithCancelCause(h.ctx)
	c.everyRoute, c.adminRoutes = c.transport('n'), c.transport('a')
	c.lastUsed.Store(c.born.UnixMilli())
	shared := newHandles(realm, func(id uint32) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.released = append(c.released, id)
	})
	c.encoder, c.decoder = encoder{handles: shared}, decoder{handles: shared, keys: map[string]string{}}
	return c
}

// queue adds a command to the next batch.
func (c *child) queue(name string, args ...message.Value) error {
	if len(c.encoder.out) == 0 {
		c.encoder.out = make([]byte, headerSize, 512)
	}
	var values [5]message.Value
	return c.encoder.record(append(append(values[:0], message.String(name)), args...)...)
}

// command sends a command that holds only primitives, and all that was queued before it.
func (c *child) command(name string, args ...message.Value) {
	_ = c.queue(name, args...)
	c.flush()
}

func (c *child) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range c.released {
		_ = c.queue("release", message.Int(int(id)))
	}
	if c.flushing, c.released = false, nil; len(c.encoder.out) > 0 {
		c.outbox, c.encoder.out = append(c.outbox, sealed(c.encoder.out)), nil
		signal(c.wake)
		signal(c.resume)
	}
}

func sealed(batch []byte) []byte {
	binary.LittleEndian.PutUint32(batch, uint32(len(batch)-headerSize))
	return batch
}

func signal(ch chan struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

// start has the child load any new package and make the given nodes.
func (c *child) start(nodes []*proxy) {
	packages, specs := []string{}, []spec{}
	for _, p := range c.host.Packages.Catalog().Packages {
		packages = append(packages, p.Name)
	}
	for _, p := range nodes {
		specs = append(specs, p.spec)
		p.adopt(c)
	}
	text, err := json.Marshal(map[string]any{"packages": packages, "nodes": specs})
	if err != nil { // Each spec has been marshalled once already.
		panic(err)
	}
	done := make(chan struct{})
	c.starts = append(c.starts, pendingStart{nodes, done})
	c.caughtUp.Store(&done)
	c.command("start", message.String(string(text)))
}

func (c *child) writeCommands(pipe io.WriteCloser) {
	defer context.AfterFunc(c.ctx, func() { pipe.Close() })()
	defer pipe.Close()
	for {
		select {
		case <-c.wake:
		case <-c.ctx.Done():
			return
		}
		c.mu.Lock()
		batches := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, batch := range batches {
			if _, err := pipe.Write(batch); err != nil {
				return
			}
		}
	}
}

func (c *child) writeAnswers(pipe io.WriteCloser) {
	defer pipe.Close()
	for {
		select {
		case answer := <-c.answers:
			_, _ = pipe.Write(answer)
		case <-c.ctx.Done():
			return
		}
	}
}

// readEvents hands each batch to the loop, until the child closes the pipe.
func (c *child) readEvents(pipe io.Reader) {
	var header [headerSize]byte
	for {
		if _, err := io.ReadFull(pipe, header[:]); err != nil {
			return
		}
		size := binary.LittleEndian.Uint32(header[:])
		if size > maxBatch {
			c.stop(fmt.Errorf("the Node.js host was stopped: it sent a message of more than %d MiB", maxBatch>>20))
			return
		}
		batch := make([]byte, size)
		if _, err := io.ReadFull(pipe, batch); err != nil {
			return
		}
		var congested atomic.Bool
		if err := c.host.Do(c.host.ctx, func(*message.Realm) { congested.Store(c.handle(batch)) }); err != nil {
			c.stop(errors.Join(errors.New("the Node.js host sent something unreadable"), err))
			return
		}
		if congested.Load() {
			select {
			case <-c.resume:
			case <-time.After(maxPause):
			case <-c.ctx.Done():
			}
		}
	}
}

// tidy passes on releases that no traffic has carried, and retires the child once it is idle.
func (c *child) tidy() {
	for ticks := time.Tick(linger / 6); ; {
		select {
		case <-ticks:
			_ = c.host.Do(c.ctx, func(*message.Realm) {
				c.flush()
				c.host.retireIfIdle(c)
			})
		case <-c.ctx.Done():
			return
		}
	}
}
