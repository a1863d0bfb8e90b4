package udp

import (
	"bytes"
	"errors"
	"net/netip"
	"strconv"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxWaiting is how many datagrams may wait for the flow. Their senders cannot
// be paused, so there is room for a burst.
const maxWaiting = 16_384

type datagram struct {
	data []byte
	from netip.AddrPort
}

// in sends each datagram that arrives on a port.
type in struct {
	*socket.Life
	at      endpoint
	group   *group
	format  socket.Format
	columns *message.Columns
	inbox   *link.Inbox[datagram]

	// Most datagrams come from the sender of the one before.
	sender     netip.AddrPort
	ip, ipPort message.Value
}

func newIn(h node.Host) (node.Node, error) {
	var saved struct {
		Port      int           `json:"port"`
		Network   string        `json:"ipv"`
		Multicast string        `json:"multicast"`
		Group     string        `json:"group"`
		Interface string        `json:"iface"`
		DataType  socket.Format `json:"datatype"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	if saved.Port == 0 {
		return nil, errors.New("udp: port not set")
	}
	at, err := newEndpoint(saved.Network, saved.Port)
	if err != nil {
		return nil, err
	}
	n := &in{
		Life: socket.NewLife(h), at: at, format: saved.DataType,
		columns: message.NewColumns([]string{"payload", "fromip", "ip", "port", "_msgid"}),
	}
	if saved.Multicast == "true" {
		n.group = &group{saved.Group, saved.Interface}
	}
	n.inbox = link.NewInbox(n.Taking, h, n.deliver)
	n.inbox.Capacity = maxWaiting
	return n, nil
}

func (n *in) Start() {
	ports := portsOf(n.Host)
	// The port stays open while the flow drains, for the answers that go out from it.
	socket.Bind(n.Open, n.Life, node.Status{}, func() (*port, error) { return ports.take(n.at, n, n.group) }, func(p *port) error {
		<-n.Open.Done()
		ports.release(p, n)
		return nil
	})
}

func (n *in) Stop() {
	n.StopTaking()
	n.inbox.Flush()
}

// offer runs on the port's goroutine.
func (n *in) offer(data []byte, from netip.AddrPort) {
	if n.Taking.Err() == nil && !n.inbox.Offer(datagram{bytes.Clone(data), from}, len(data)) {
		n.Host.Refuse("the flow is overloaded, so datagrams are dropped")
	}
}

func (n *in) deliver(d datagram) {
	port := int(d.from.Port())
	if d.from != n.sender {
		ip := d.from.Addr().String()
		n.sender, n.ip, n.ipPort = d.from, message.String(ip), message.String(ip+":"+strconv.Itoa(port))
	}
	realm := n.Host.Realm()
	n.Host.Send(realm.NewRow(n.columns, []message.Value{
		n.format.Payload(realm, d.data), n.ipPort, n.ip, message.Int(port), message.String(message.NewID()),
	}))
}
