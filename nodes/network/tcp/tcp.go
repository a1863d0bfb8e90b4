// Package tcp holds the tcp in, tcp out and tcp request nodes.
package tcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "tcp in", Network: true, New: newIn},
		{Name: "tcp out", Network: true, New: newOut},
		{Name: "tcp request", Network: true, New: newRequest},
	}
}

// errAgain ends a connection that has done its job and is to be remade at once.
var errAgain = errors.New("the connection is finished")

// place is where a node connects to or listens.
type place struct {
	Name  string `json:"host"`
	Port  int    `json:"port"`
	TLSID string `json:"tls"`
	tls   *tls.Config
}

func (p *place) prepare(h node.Host, listens bool) (err error) {
	if p.Port < 1 || p.Port > 65535 {
		return fmt.Errorf("the port must be from 1 to 65535, not %d", p.Port)
	}
	if p.Name = strings.TrimSpace(p.Name); listens {
		p.Name = link.SettingsOf(h).SocketHost
	} else if p.Name == "" {
		p.Name = "localhost"
	}
	if p.tls, err = link.TLS(h, p.TLSID); listens && p.tls != nil && err == nil && len(p.tls.Certificates) == 0 {
		return errors.New("a TLS server needs a certificate and its key")
	}
	return err
}

func (p *place) address() string { return net.JoinHostPort(p.Name, strconv.Itoa(p.Port)) }

func dial(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: socket.ConnectTimeout}
	if config != nil {
		return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// keep stays connected to p until ctx ends. talk uses each connection. What is
// in out waits for the next attempt to connect, and fails if that does.
func (p *place) keep(ctx context.Context, l *socket.Life, out *socket.Outbox, show func(link.State), talk func(conn net.Conn, up func()) error) {
	link.Keep(ctx, l.Host.Logger(), show, func(ctx context.Context, up func()) error {
		out.Reopen()
		for {
			conn, err := dial(ctx, p.address(), p.tls)
			if err != nil {
				out.Shut(err)
				return err
			}
			if err = talk(conn, up); !errors.Is(err, errAgain) {
				return err
			}
			show(link.State{Phase: link.Disconnected})
			show(link.State{Phase: link.Connecting})
		}
	})
}

func clientStatus(phase link.Phase) node.Status {
	return [...]node.Status{
		link.Connecting:   {Fill: "grey", Shape: "dot", Text: "common.status.connecting"},
		link.Connected:    {Fill: "green", Shape: "dot", Text: "common.status.connected"},
		link.Disconnected: {Fill: "red", Shape: "ring", Text: "common.status.disconnected"},
	}[phase]
}

func connections(count int) string {
	if count == 1 {
		return "1 connection"
	}
	return strconv.Itoa(count) + " connections"
}

// closeWith closes c when ctx ends or release is called. release returns only
// once c is closed, which a second call of Close would not wait for.
func closeWith(ctx context.Context, c io.Closer) (release func()) {
	once := sync.OnceFunc(func() { _ = c.Close() })
	stop := context.AfterFunc(ctx, once)
	return func() {
		stop()
		once()
	}
}

// peer is one connection.
type peer struct {
	conn    *socket.Conn
	out     *socket.Outbox
	ctx     context.Context
	end     context.CancelCauseFunc
	reading sync.WaitGroup

	id, ip, port message.Value

	// On the loop: once the peer has finished sending, the connection lasts
	// until the flow has dealt with what it sent, so that replies get through.
	unsettled int
	finished  bool
}

// newPeer wraps a connection. With a nil outbox the peer is one that called us,
// and gets its own.
func newPeer(ctx context.Context, h node.Host, conn net.Conn, out *socket.Outbox) *peer {
	p := &peer{conn: socket.NewConn(conn, 0), out: out, id: message.String(message.NewID())}
	if p.ctx, p.end = context.WithCancelCause(ctx); out == nil {
		remote := conn.RemoteAddr().(*net.TCPAddr).AddrPort()
		p.ip, p.port = message.String(remote.Addr().String()), message.Int(int(remote.Port()))
		p.conn, p.out = socket.NewConn(conn, socket.Patience), socket.NewOutbox(h, p.end)
	}
	return p
}

// run writes the outbox while read reads, and closes the connection when either
// fails or a Last parcel is written, for which it returns nil.
func (p *peer) run(read func(*peer) error) error {
	p.reading.Go(func() {
		if err := read(p); err != nil {
			p.end(err)
		}
	})
	defer closeWith(p.ctx, p.conn)()
	err := p.out.Drain(p.ctx, p.conn, func(parcel *socket.Parcel) error {
		_, err := p.conn.Write(parcel.Data)
		return err
	})
	if p.end(err); err == nil {
		return nil
	}
	return context.Cause(p.ctx)
}

// serve is run for a connection whose outbox ends with it. The outbox is shut
// first, because the reader may be paused by that very backlog.
func (p *peer) serve(read func(*peer) error) error {
	err := p.run(read)
	p.out.Shut(err)
	p.reading.Wait()
	return err
}

// hangUp closes the connection after what is queued for it.
func (p *peer) hangUp() {
	if p.ctx.Err() != nil {
		return
	}
	if err := p.out.Add(&socket.Parcel{Last: true}); err != nil {
		p.end(err)
	}
}

// ignore reads only to learn when the peer has gone.
func ignore(p *peer) error {
	if _, err := io.Copy(io.Discard, p.conn); err != nil {
		return err
	}
	return io.EOF
}

// crowd is a set of peers, used on the loop.
type crowd struct {
	byID     map[string]*peer
	outboxes []*socket.Outbox
}

func (c *crowd) add(p *peer) {
	if c.byID == nil {
		c.byID = map[string]*peer{}
	}
	c.byID[p.id.String()], c.outboxes = p, append(c.outboxes, p.out)
}

func (c *crowd) remove(p *peer) {
	if c.byID[p.id.String()] == p {
		delete(c.byID, p.id.String())
		i := slices.Index(c.outboxes, p.out)
		c.outboxes = slices.Delete(c.outboxes, i, i+1)
	}
}

// idleConn ends a connection on which nothing has moved for a while.
type idleConn struct {
	net.Conn
	limit time.Duration
}

func (c idleConn) Read(data []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.limit))
	return c.Conn.Read(data)
}

func (c idleConn) Write(data []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(data)
}
