package udp

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// addressLife is how long a host name's address is used before it is looked up again.
const addressLife = 10 * time.Second

type settings struct {
	Address   string `json:"addr"`
	Port      int    `json:"port"`
	LocalPort int    `json:"outport"`
	Network   string `json:"ipv"`
	Multicast string `json:"multicast"`
	Interface string `json:"iface"`
	Base64    bool   `json:"base64"`
}

// out sends each payload as a datagram.
type out struct {
	*socket.Life
	settings

	at     endpoint
	ports  *ports
	sender *socket.Sender
	outbox *socket.Outbox

	// The writer's last look-up.
	name     string
	resolved netip.Addr
	expires  time.Time
}

func newOut(h node.Host) (node.Node, error) {
	n := &out{ports: portsOf(h), sender: socket.NewSender(h), outbox: socket.NewOutbox(h, nil)}
	err := h.Decode(&n.settings)
	if err != nil {
		return nil, err
	}
	if n.at, err = newEndpoint(n.Network, n.LocalPort); err != nil {
		return nil, err
	}
	n.Address, n.Life = strings.TrimSpace(n.Address), socket.NewLife(h)
	return n, nil
}

func (n *out) Start() {
	var joined *group
	if n.Multicast == "multi" && n.Address != "" {
		joined = &group{n.Address, n.Interface}
	}
	socket.Bind(n.Open, n.Life, node.Status{}, func() (*port, error) {
		p, err := n.ports.take(n.at, nil, joined)
		if err != nil {
			// Nothing is queued unless the port is open, so this does not wait for the loop.
			n.outbox.Shut(err)
		} else {
			n.outbox.Reopen()
		}
		return p, err
	}, func(p *port) error {
		defer n.ports.release(p, nil)
		for batch := n.outbox.Next(n.Open); batch != nil; batch = n.outbox.Next(n.Open) {
			n.write(p, batch)
		}
		return nil
	})
}

func (n *out) Receive(msg *message.Object) error {
	if !message.HasOwn(msg, "payload") {
		return nil
	}
	host, port := n.Address, float64(n.Port)
	if given := message.Get(msg, "ip"); host == "" && given.ToBoolean() {
		host = given.String()
	}
	if given := message.Get(msg, "port"); port == 0 && given.ToBoolean() {
		port = given.ToFloat()
	}
	switch {
	case host == "":
		return errors.New("udp: ip address not set")
	case port == 0:
		return errors.New("udp: port not set")
	case !(port >= 1 && port <= 65535):
		return errors.New("udp: port number not valid")
	}
	parcel := &socket.Parcel{Data: socket.Bytes(message.Get(msg, "payload"), n.Base64), Host: host, Port: uint16(port)}
	return n.sender.Send(msg, parcel, n.outbox)
}

// write runs on the node's own goroutine.
func (n *out) write(from *port, batch []*socket.Parcel) {
	// As in Node-RED, a flow that listens on the port it sends to also sends from it.
	if n.LocalPort == 0 && n.Multicast != "multi" {
		if shared := n.ports.listening(endpoint{n.at.network, n.Port}); shared != nil {
			from = shared
		}
	}
	settled := 0
	for i, parcel := range batch {
		ip, err := n.resolve(parcel.Host)
		if err == nil {
			_, err = from.conn.WriteToUDPAddrPort(parcel.Data, netip.AddrPortFrom(ip, parcel.Port))
		}
		if err != nil {
			n.outbox.Settle(batch[settled:i], nil)
			n.outbox.Settle(batch[i:i+1], fmt.Errorf("udp : %w", err))
			settled = i + 1
		}
	}
	n.outbox.Settle(batch[settled:], nil)
}

func (n *out) resolve(host string) (netip.Addr, error) {
	if host == n.name && (n.expires.IsZero() || time.Now().Before(n.expires)) {
		return n.resolved, nil
	}
	ip, err := netip.ParseAddr(host)
	expires := time.Time{}
	if err != nil {
		found, err := net.DefaultResolver.LookupNetIP(n.Open, strings.Replace(n.at.network, "udp", "ip", 1), host)
		if err != nil {
			return ip, err
		}
		ip, expires = found[0], time.Now().Add(addressLife)
	}
	n.name, n.resolved, n.expires = host, ip.Unmap(), expires
	return n.resolved, nil
}

func (n *out) Close(removed bool) {
	n.sender.Abandon()
	n.Life.Close(removed)
}
