package websocket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
)

// client keeps one connection to a server.
type client struct {
	*endpoint
	url       string
	dialer    websocket.Dialer
	header    http.Header
	heartbeat time.Duration
	started   sync.Once
}

func isURL(path string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(path)), "://")
	return scheme == "ws" || scheme == "wss"
}

func newClient(e *endpoint, address string) (*client, error) {
	h := e.Host
	var saved struct {
		TLS         string           `json:"tls"`
		Heartbeat   float64          `json:"hb"`
		Subprotocol string           `json:"subprotocol"`
		Headers     []link.HeaderRow `json:"headers"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !isURL(address) {
		return nil, errors.New("the URL must look like ws://host/path or wss://host/path")
	}
	c := &client{endpoint: e, header: http.Header{}, heartbeat: time.Duration(saved.Heartbeat * float64(time.Second))}
	if user := target.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: c.header}).SetBasicAuth(user.Username(), password)
	}
	target.User = nil
	c.url = target.String()
	c.dialer = websocket.Dialer{
		HandshakeTimeout: socket.ConnectTimeout, ReadBufferSize: readBuffer,
		Subprotocols: strings.FieldsFunc(saved.Subprotocol, func(r rune) bool { return r == ',' || r == ' ' }),
	}
	if c.dialer.TLSClientConfig, err = link.TLS(h, saved.TLS); err != nil {
		return nil, err
	}
	if c.dialer.Proxy, err = link.Proxy(h, ""); err != nil {
		return nil, err
	}
	for _, row := range saved.Headers {
		if err := c.addHeader(row); err != nil {
			return nil, err
		}
	}
	e.outboxes = []*socket.Outbox{socket.NewOutbox(h, nil)}
	return c, nil
}

func (c *client) addHeader(row link.HeaderRow) error {
	header, err := row.Compile(c.Host)
	if err != nil {
		return err
	}
	name, value := header(nil)
	if name == "" || !value.ToBoolean() {
		return nil
	}
	c.header.Set(name, value.String())
	return link.CheckHeader(name, value.String())
}

func (c *client) connect() {
	c.started.Do(func() {
		out := c.outboxes[0]
		c.Go(func() {
			var id message.Value
			var open bool
			link.Keep(c.Open, c.Host.Logger(), func(s link.State) {
				switch s.Phase {
				case link.Connecting:
					id, open = message.String(message.NewID()), false
					out.Reopen()
				case link.Connected:
					open = true
					c.Do(func() { c.announce(connected(""), "connect", id) })
				case link.Disconnected:
					// What is queued waits for one attempt to connect.
					if !open {
						out.Shut(s.Err)
					}
					c.Do(func() {
						if !open || errors.Is(s.Err, errNoPong) {
							c.announce(down("error"), "error", id)
						}
						c.announce(down("disconnected"), "disconnect", id)
					})
				}
			}, func(ctx context.Context, up func()) error {
				return c.session(ctx, &connection{endpoint: c.endpoint, out: out, id: id}, up)
			})
		})
	})
}

func (c *client) session(ctx context.Context, conn *connection, up func()) (err error) {
	dialer, disarm := c.dialer, func() bool { return false }
	dialer.NetDialContext = func(dialing context.Context, network, address string) (net.Conn, error) {
		raw, err := (&net.Dialer{}).DialContext(dialing, network, address)
		if err != nil {
			return nil, err
		}
		// The handshake does not watch ctx.
		conn.raw, disarm = socket.NewConn(raw, 0), context.AfterFunc(ctx, func() { _ = raw.Close() })
		return conn.raw, nil
	}
	ws, response, err := dialer.DialContext(ctx, c.url, c.header) //nolint:bodyclose // The dialer has read the body.
	disarm()
	if err != nil && response != nil {
		return fmt.Errorf("%w: the server answered %s", err, response.Status)
	} else if err != nil {
		return err
	}
	conn.ws = ws
	up()
	return conn.run(ctx, c.heartbeat)
}
