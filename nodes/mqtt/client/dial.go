package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/gorilla/websocket"
)

// defaultPort returns the usual port of a scheme, or "" if it is not MQTT's.
func defaultPort(scheme string) string {
	switch scheme {
	case "mqtt", "tcp":
		return "1883"
	case "mqtts", "ssl", "tls":
		return "8883"
	case "ws":
		return "80"
	case "wss":
		return "443"
	}
	return ""
}

// ParseURL parses the address of a broker.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		// The parser's own error would repeat any password in the address.
		return nil, fmt.Errorf("the broker's address is not a URL: %w", err.(*url.Error).Err) //nolint:errorlint // Parse returns no other type
	}
	if defaultPort(u.Scheme) == "" {
		return nil, fmt.Errorf("the broker's address must start with mqtt://, mqtts://, ws:// or wss://, not %s://", u.Scheme)
	}
	return u, nil
}

func dial(ctx context.Context, o Options) (net.Conn, error) {
	port := o.URL.Port()
	if port == "" {
		port = defaultPort(o.URL.Scheme)
	}
	address := net.JoinHostPort(o.URL.Hostname(), port)
	switch o.URL.Scheme {
	case "mqtt", "tcp":
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	case "ws", "wss":
		return dialWebSocket(ctx, o)
	}
	return (&tls.Dialer{Config: o.TLS}).DialContext(ctx, "tcp", address)
}

func dialWebSocket(ctx context.Context, o Options) (net.Conn, error) {
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS, Subprotocols: []string{"mqtt"}}
	if o.Version == V31 {
		dialer.Subprotocols = []string{"mqttv3.1"}
	}
	target := *o.URL
	target.User = nil
	socket, response, err := dialer.DialContext(ctx, target.String(), nil)
	if err != nil {
		return nil, err
	}
	_ = response.Body.Close()
	return &webSocketStream{Conn: socket.NetConn(), socket: socket}, nil
}

// webSocketStream joins frames into one stream, as packets may span them.
type webSocketStream struct {
	net.Conn
	socket *websocket.Conn
	frame  io.Reader
}

func (s *webSocketStream) Read(b []byte) (n int, err error) {
	for n == 0 && err == nil {
		if s.frame == nil {
			if _, s.frame, err = s.socket.NextReader(); err != nil {
				return 0, err
			}
		}
		if n, err = s.frame.Read(b); errors.Is(err, io.EOF) {
			s.frame, err = nil, nil
		}
	}
	return n, err
}

func (s *webSocketStream) Write(b []byte) (int, error) {
	return len(b), s.socket.WriteMessage(websocket.BinaryMessage, b)
}
