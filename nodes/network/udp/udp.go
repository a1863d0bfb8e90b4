// Package udp holds the udp in and udp out nodes.
package udp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"

	"duckflow/nodes/link"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "udp in", Network: true, New: newIn},
		{Name: "udp out", Network: true, New: newOut},
	}
}

const (
	maxDatagram = 64 << 10
	// receiveBuffer is asked of the system, which may give less.
	receiveBuffer = 4 << 20
	multicastHops = 128
)

// endpoint is a local port; 0 stands for one that the system picks.
type endpoint struct {
	network string
	port    int
}

func newEndpoint(network string, port int) (endpoint, error) {
	if port < 0 || port > 65535 {
		return endpoint{}, fmt.Errorf("the port must be from 1 to 65535, not %d", port)
	}
	if network != "udp6" {
		network = "udp4"
	}
	return endpoint{network, port}, nil
}

// ports lets nodes share a local port, so that a device's answer to a udp out
// node reaches the udp in node. Any goroutine may use it.
type ports struct {
	host string
	mu   sync.RWMutex
	open map[endpoint]*port
}

func portsOf(h node.Host) *ports {
	return node.Shared(h, func() *ports { return &ports{host: link.SettingsOf(h).SocketHost, open: map[endpoint]*port{}} })
}

type port struct {
	endpoint
	conn      *net.UDPConn
	users     int
	listeners []*in
}

// acquire binds a port, or shares it. listener, if not nil, gets what it receives.
func (ps *ports) acquire(at endpoint, listener *in) (*port, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.open[at]
	if p == nil {
		conn, err := ps.bind(at)
		if err != nil {
			return nil, err
		}
		if p = (&port{endpoint: at, conn: conn}); at.port != 0 {
			ps.open[at] = p
			go ps.read(p)
		}
	}
	if p.users++; listener != nil {
		p.listeners = append(p.listeners, listener)
	}
	return p, nil
}

func (ps *ports) release(p *port, listener *in) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.listeners = slices.DeleteFunc(p.listeners, func(n *in) bool { return n == listener })
	if p.users--; p.users == 0 {
		delete(ps.open, p.endpoint)
		_ = p.conn.Close()
	}
}

// listening returns the port that a udp in node has there, if any.
func (ps *ports) listening(at endpoint) *port {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	if p := ps.open[at]; p != nil && len(p.listeners) > 0 {
		return p
	}
	return nil
}

func (ps *ports) bind(at endpoint) (*net.UDPConn, error) {
	// Other programs may listen for the same broadcasts.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		if at.port == 0 {
			return nil
		}
		failed := raw.Control(func(fd uintptr) { err = reuseAddress(syscall.SetsockoptInt, fd) })
		return errors.Join(failed, err)
	}}
	bound, err := config.ListenPacket(context.Background(), at.network, net.JoinHostPort(ps.host, strconv.Itoa(at.port)))
	if err != nil {
		return nil, err
	}
	conn := bound.(*net.UDPConn)
	_ = conn.SetReadBuffer(receiveBuffer)
	return conn, nil
}

// reuseAddress is generic because Windows has its own type for a socket.
func reuseAddress[FD ~int | ~uintptr](set func(FD, int, int, int) error, fd uintptr) error {
	return set(FD(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
}

func (ps *ports) read(p *port) {
	buffer := make([]byte, maxDatagram)
	for {
		size, from, err := p.conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			continue // It concerns one datagram.
		}
		ps.mu.RLock()
		for _, listener := range p.listeners {
			listener.offer(buffer[:size], from)
		}
		ps.mu.RUnlock()
	}
}

// group is a multicast group on an interface, given by name or address.
type group struct{ address, iface string }

// join makes p a member of the group for as long as it is open.
func (p *port) join(g group) error {
	ip, err := netip.ParseAddr(strings.TrimSpace(g.address))
	if err != nil || !ip.IsMulticast() {
		return fmt.Errorf("%q is not a multicast address", g.address)
	}
	iface, err := findInterface(strings.TrimSpace(g.iface))
	if err != nil {
		return err
	}
	var conn interface {
		JoinGroup(*net.Interface, net.Addr) error
		SetMulticastInterface(*net.Interface) error
		SetMulticastLoopback(bool) error
	}
	if p.network == "udp6" {
		v6 := ipv6.NewPacketConn(p.conn)
		conn, err = v6, v6.SetMulticastHopLimit(multicastHops)
	} else {
		v4 := ipv4.NewPacketConn(p.conn)
		conn, err = v4, v4.SetMulticastTTL(multicastHops)
	}
	if err = errors.Join(err, conn.SetMulticastLoopback(false)); err == nil && iface != nil {
		err = conn.SetMulticastInterface(iface)
	}
	if err != nil {
		return err
	}
	// The address is in use if another node on the port has joined.
	if err := conn.JoinGroup(iface, &net.UDPAddr{IP: ip.AsSlice()}); err != nil && !errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("cannot join %v: %w", ip, err)
	}
	return nil
}

func findInterface(given string) (*net.Interface, error) {
	if given == "" {
		return nil, nil
	}
	all, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	for _, iface := range all {
		addresses, _ := iface.Addrs()
		if iface.Name == given || slices.ContainsFunc(addresses, func(a net.Addr) bool { return strings.HasPrefix(a.String(), given+"/") }) {
			return &iface, nil
		}
	}
	return nil, fmt.Errorf("udp: interface %s not found", given)
}

// take acquires a port and, if there is a group, joins it.
func (ps *ports) take(at endpoint, listener *in, g *group) (*port, error) {
	p, err := ps.acquire(at, listener)
	if err == nil && g != nil {
		if err = p.join(*g); err != nil {
			ps.release(p, listener)
		}
	}
	return p, err
}
