package websocket

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/gorilla/websocket"

	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
)

const (
	readBuffer = 16 << 10
	// pongInterval is below the shortest heartbeat that a dialog can set.
	pongInterval = 500 * time.Millisecond
	// farewellWait is how long a close frame gets to be written.
	farewellWait = 500 * time.Millisecond
	// frameCost holds a turn of the loop to about a thousand messages.
	frameCost = 1 << 10
)

var (
	errNoPong  = errors.New("the server did not answer a ping")
	errNotText = errors.New("a text message is not valid UTF-8")
)

// connection is one open websocket.
type connection struct {
	endpoint *endpoint
	ws       *websocket.Conn
	raw      *socket.Conn
	out      *socket.Outbox
	id       message.Value
	// heard is set by any sign of life, and paused while the flow has no room.
	heard, paused atomic.Bool
	// reading can outlast run, paused by the backlog of the connection's own outbox.
	reading sync.WaitGroup
}

// frame is a received message.
type frame struct {
	session message.Value
	data    []byte
	text    bool
}

// run serves the connection until ctx ends or it fails, and returns the cause.
func (c *connection) run(ctx context.Context, heartbeat time.Duration) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var all sync.WaitGroup
	c.reading.Go(func() { end(c.read()) })
	all.Go(func() { end(c.out.Drain(ctx, c.raw, c.write)) })
	if heartbeat > 0 {
		all.Go(func() { end(c.beat(ctx, heartbeat)) })
	}
	<-ctx.Done()
	cause := context.Cause(ctx)
	code := websocket.CloseGoingAway
	if errors.Is(cause, errNotText) {
		code = websocket.CloseInvalidFramePayloadData
	}
	force := time.AfterFunc(farewellWait, func() { _ = c.raw.Close() })
	defer force.Stop()
	c.control(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""))
	_ = c.ws.Close()
	all.Wait()
	socket.ReportLimit(c.endpoint.Host, c.ws.RemoteAddr(), cause)
	return cause
}

// control gives up if a message that is being written does not let it in soon.
func (c *connection) control(kind int, data []byte) {
	_ = c.ws.WriteControl(kind, data, time.Now().Add(farewellWait))
}

func (c *connection) write(p *socket.Parcel) error {
	if p.Text {
		return c.ws.WriteMessage(websocket.TextMessage, p.Data)
	}
	return c.ws.WriteMessage(websocket.BinaryMessage, p.Data)
}

func (c *connection) read() error {
	c.ws.SetReadLimit(socket.MaxFrame)
	answer := c.ws.PingHandler()
	c.ws.SetPongHandler(func(string) error { c.heard.Store(true); return nil })
	c.ws.SetPingHandler(func(data string) error { c.heard.Store(true); return answer(data) })
	var buffer bytes.Buffer
	for {
		kind, r, err := c.ws.NextReader()
		if err == nil {
			_, err = io.Copy(&buffer, r)
		}
		if errors.Is(err, websocket.ErrReadLimit) {
			return socket.ErrFrameTooLarge
		} else if err != nil {
			return err
		}
		if kind == websocket.TextMessage && !utf8.Valid(buffer.Bytes()) {
			return errNotText
		}
		c.heard.Store(true)
		for _, input := range *c.endpoint.inputs.Load() {
			c.pass(input, frame{c.id, append([]byte{}, buffer.Bytes()...), kind == websocket.TextMessage})
		}
		if buffer.Reset(); buffer.Cap() > 4*readBuffer {
			buffer = bytes.Buffer{}
		}
	}
}

// pass waits for room in a node's inbox. Meanwhile the peer's pings are stuck
// behind its messages, so it gets pongs unasked, as RFC 6455 allows.
func (c *connection) pass(to *in, f frame) {
	if to.inbox.Offer(f, len(f.data)+frameCost) {
		return
	}
	c.paused.Store(true)
	defer c.paused.Store(false)
	passed := make(chan struct{})
	defer close(passed)
	go func() {
		for tick := time.Tick(pongInterval); ; c.control(websocket.PongMessage, nil) {
			select {
			case <-tick:
			case <-passed:
				return
			}
		}
	}()
	_ = to.inbox.Put(f, len(f.data)+frameCost) // It fails only if the node has stopped.
}

// beat pings the peer, and fails if nothing has come by the next beat.
func (c *connection) beat(ctx context.Context, interval time.Duration) error {
	c.heard.Store(true)
	for tick := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		if !c.heard.Swap(false) && !c.paused.Load() {
			return errNoPong
		}
		go c.control(websocket.PingMessage, nil) // A stalled write must not stop the beat.
	}
}
