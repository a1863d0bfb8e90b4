package tcp

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/node"
)

// server accepts connections for a tcp in or tcp out node.
type server struct {
	life *socket.Life
	place
	read func(*peer) error
	// joined and left run on the loop; nothing is read before joined has.
	joined, left func(*peer)

	count atomic.Int32
}

// listen accepts until ctx ends. The connections last until the node closes.
func (s *server) listen(ctx context.Context, ready node.Status) {
	idle := time.Duration(link.SettingsOf(s.life.Host).SocketTimeout) * time.Millisecond
	open := func() (net.Listener, error) { return net.Listen("tcp", s.address()) }
	socket.Bind(ctx, s.life, ready, open, func(listener net.Listener) error {
		defer closeWith(ctx, listener)()
		for {
			conn, err := listener.Accept()
			if err != nil {
				return err
			}
			if s.count.Load() >= socket.MaxPeers {
				s.life.Host.Refuse(fmt.Sprintf("refused a connection: the limit is %d", socket.MaxPeers))
				_ = conn.Close()
				continue
			}
			if idle > 0 {
				conn = idleConn{conn, idle}
			}
			s.count.Add(1)
			s.life.Go(func() { s.serve(conn) })
		}
	})
}

func (s *server) serve(conn net.Conn) {
	defer s.count.Add(-1)
	defer conn.Close()
	h := s.life.Host
	if s.tls != nil {
		secure := tls.Server(conn, s.tls)
		ctx, cancel := context.WithTimeout(s.life.Open, socket.ConnectTimeout)
		defer cancel()
		if err := secure.HandshakeContext(ctx); err != nil {
			h.Logger().Debug("a TLS handshake failed", "peer", conn.RemoteAddr(), "cause", err)
			return
		}
		conn = secure
	}
	p := newPeer(s.life.Open, h, conn, nil)
	if !s.life.Do(func() { s.joined(p) }) {
		return
	}
	err := p.serve(s.read)
	socket.ReportLimit(h, conn.RemoteAddr(), err)
	h.Post(func() { s.left(p) })
}
