package websocket

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gorilla/websocket"

	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/routes"
)

// listener accepts connections on a path of the HTTP server.
type listener struct {
	*endpoint
	path    string
	release func()
	count   atomic.Int32
}

// takenPaths are those that the engine's listeners have.
type takenPaths map[string]bool

func (l *listener) mount() {
	table, err := routes.Of(l.Host)
	if err != nil {
		l.Host.Logger().Debug(err.Error())
		return
	}
	path := "/" + strings.TrimPrefix(strings.TrimSpace(l.path), "/")
	taken := node.Shared(l.Host, func() takenPaths { return takenPaths{} })
	if taken[path] {
		l.Host.Error(fmt.Errorf("Cannot have two WebSocket listeners on the same path: %s", l.path), nil)
		return
	}
	remove, err := table.Add(routes.Upgrade, path, l.serve)
	if err != nil {
		l.Host.Error(err, nil)
		return
	}
	taken[path] = true
	l.release = func() {
		remove()
		delete(taken, path)
	}
}

func (l *listener) unmount() {
	if l.release != nil {
		l.release()
		l.release = nil
	}
}

// hijacker keeps hold of the connection that an upgrade takes over.
type hijacker struct {
	http.ResponseWriter
	conn *socket.Conn
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	h.conn = socket.NewConn(conn, socket.Patience)
	return h.conn, buffered, err
}

// serve runs on the request's goroutine.
func (l *listener) serve(w http.ResponseWriter, r *http.Request, _ routes.Match) {
	defer l.count.Add(-1)
	if l.count.Add(1) > socket.MaxPeers {
		why := fmt.Sprintf("refused a connection: the limit is %d", socket.MaxPeers)
		l.Host.Refuse(why)
		routes.Unavailable(w, why)
		return
	}
	// As in Node-RED, any page may connect, and gets the first subprotocol that it offers.
	upgrader := websocket.Upgrader{
		ReadBufferSize: readBuffer, Subprotocols: websocket.Subprotocols(r),
		CheckOrigin: func(*http.Request) bool { return true },
	}
	hijacked := &hijacker{ResponseWriter: w}
	ws, err := upgrader.Upgrade(hijacked, r, nil)
	if err != nil {
		return
	}
	defer ws.Close()
	ctx, evict := context.WithCancelCause(l.Open)
	defer evict(nil)
	c := &connection{endpoint: l.endpoint, ws: ws, raw: hijacked.conn, out: socket.NewOutbox(l.Host, evict), id: message.String(message.NewID())}
	ended := make(chan struct{})
	defer close(ended)
	if !l.Do(func() {
		l.Go(func() { <-ended })
		l.byID[c.id.String()], l.outboxes = c.out, append(l.outboxes, c.out)
		l.announce(l.census(), "connect", c.id)
	}) {
		return
	}
	c.out.Shut(c.run(ctx, 0))
	c.reading.Wait()
	l.Do(func() {
		delete(l.byID, c.id.String())
		l.outboxes = slices.DeleteFunc(l.outboxes, func(o *socket.Outbox) bool { return o == c.out })
		l.announce(l.census(), "disconnect", c.id)
	})
}
