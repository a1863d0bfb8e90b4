package modbus

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/simonvetter/modbus"

	"duckflow/nodes/link"
	"duckflow/runtime/node"
)

// maxQueued bounds the requests that wait for one client.
const maxQueued = 10_000

// client is the modbus-client node: one connection, and a queue for it.
type client struct {
	host       node.Host
	connection connection
	users      []*user

	state link.State
	stop  context.CancelFunc // nil until a node needs the connection
	ended chan struct{}
	// firstTry holds until the first attempt to connect has an outcome.
	firstTry bool
	calls    chan<- *call // nil unless connected
	queue    []*call
	running  *call
	waiting  [256]int // by unit
}

// call is an operation that a node waits for.
type call struct {
	*operation
	owner *user
	work  node.Work
	done  func(error)
	err   error // set by the connection
}

type buses map[string]*sync.Mutex

func newClient(h node.Host) (node.Node, error) {
	s := settings{
		Type: "tcp", Host: "127.0.0.1", Port: 502, Baud: 9600, DataBits: 8, StopBits: 1, Parity: "none",
		OpenDelay: 500, Unit: -1, CommandDelay: 1, Timeout: 1000, ReconnectOnTimeout: true,
	}
	if err := h.Decode(&s); err != nil {
		return nil, err
	}
	bus := new(sync.Mutex)
	if s.serial() {
		shared := node.Shared(h, func() buses { return buses{} })
		if shared[s.Path] == nil {
			shared[s.Path] = bus
		}
		bus = shared[s.Path]
	}
	if s.Unit < 0 && s.serial() {
		s.Unit = 1
	}
	s.Unit = max(s.Unit, 0)
	configuration, err := s.configuration()
	if err != nil {
		return nil, err
	}
	device, err := modbus.NewClient(configuration)
	return &client{host: h, connection: connection{settings: s, device: device, bus: bus}, ended: make(chan struct{})}, err
}

func (c *client) connect() {
	if c.stop != nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	c.stop, c.firstTry = stop, true
	offer := link.OnLoop(ctx, c.host, func(calls chan *call) { c.calls = calls })
	go func() {
		defer close(c.ended)
		link.Keep(ctx, c.host.Logger(), link.OnLoop(ctx, c.host, c.change), func(ctx context.Context, up func()) error {
			// A channel for each connection, so that no call outlives the one it has failed with.
			calls := make(chan *call, 1)
			return c.connection.serve(ctx, calls, func() { offer(calls); up() }, link.OnLoop(ctx, c.host, c.finish))
		})
	}()
}

func (c *client) change(state link.State) {
	switch c.state = state; state.Phase {
	case link.Connected:
		c.firstTry = false
		c.next()
	case link.Disconnected:
		c.calls, c.firstTry = nil, false
		c.cancel(func(*call) bool { return true }, errNotOpen)
		c.running = nil
	}
	for _, u := range c.users {
		u.show(state.Status())
	}
}

// submit queues o, and calls done when it has an outcome.
func (c *client) submit(owner *user, o *operation, done func(error)) error {
	switch {
	case c.calls == nil && !c.firstTry:
		return errNotOpen
	case len(c.queue) >= maxQueued:
		return fmt.Errorf("Queue full for UnitId %d (max %d)", o.unit, maxQueued)
	}
	c.queue = append(c.queue, &call{operation: o, owner: owner, work: owner.host.Begin(), done: done})
	c.waiting[o.unit]++
	c.next()
	return nil
}

func (c *client) next() {
	if c.calls != nil && c.running == nil && len(c.queue) > 0 {
		c.running, c.queue[0] = c.queue[0], nil
		c.queue = c.queue[1:]
		c.waiting[c.running.unit]--
		c.calls <- c.running
	}
}

func (c *client) finish(finished *call) {
	c.running = nil
	finished.end(finished.err)
	c.next()
}

func (c *call) end(err error) { c.work.End(func() { c.done(err) }) }

func (c *client) cancel(pick func(*call) bool, err error) {
	if c.running != nil && pick(c.running) {
		c.running.end(err)
	}
	queued := c.queue
	c.queue = slices.DeleteFunc(slices.Clone(queued), pick)
	for _, waiting := range queued {
		if pick(waiting) {
			c.waiting[waiting.unit]--
			waiting.end(err)
		}
	}
}

func (c *client) Close(bool) {
	if c.stop == nil {
		return
	}
	c.stop()
	work := c.host.Begin()
	go func() {
		<-c.ended
		c.host.Post(func() { work.End(nil) })
	}()
}
