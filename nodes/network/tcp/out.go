package tcp

import (
	"errors"
	"net"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type outSettings struct {
	Role   string `json:"beserver"`
	Base64 bool   `json:"base64"`
	End    bool   `json:"end"`
}

// out writes each payload to its server or to all of its clients.
type out struct {
	*socket.Life
	outSettings
	place
	sender  *socket.Sender
	listens bool
	peers   crowd
}

func newOut(h node.Host) (node.Node, error) {
	n := &out{sender: socket.NewSender(h)}
	if err := errors.Join(h.Decode(&n.outSettings), h.Decode(&n.place)); err != nil {
		return nil, err
	}
	if n.Role == "reply" {
		board := switchboardOf(h)
		board.repliers++
		return &reply{board, n.sender, n.Base64}, nil
	}
	n.listens = n.Role != "" && n.Role != "client" && n.Role != "false"
	if err := n.prepare(h, n.listens); err != nil {
		return nil, err
	}
	if n.Life = socket.NewLife(h); !n.listens {
		n.peers.outboxes = []*socket.Outbox{socket.NewOutbox(h, nil)}
	}
	return n, nil
}

func (n *out) Start() {
	if n.listens {
		counted := func(change func(*peer)) func(*peer) {
			return func(p *peer) {
				if change(p); n.Open.Err() == nil {
					n.Host.Status(node.Status{Text: connections(len(n.peers.outboxes))})
				}
			}
		}
		s := &server{life: n.Life, place: n.place, read: ignore, joined: counted(n.peers.add), left: counted(n.peers.remove)}
		s.listen(n.Open, node.Status{Text: connections(0)})
		return
	}
	outbox := n.peers.outboxes[0]
	show := link.OnLoop(n.Open, n.Host, func(s link.State) { n.Host.Status(clientStatus(s.Phase)) })
	n.Go(func() {
		n.keep(n.Open, n.Life, outbox, show, func(conn net.Conn, up func()) error {
			up()
			if err := newPeer(n.Open, n.Host, conn, outbox).run(ignore); err != nil {
				return err
			}
			return errAgain
		})
	})
}

func (n *out) Receive(msg *message.Object) error {
	payload := message.Get(msg, "payload")
	if message.IsNullish(payload) || len(n.peers.outboxes) == 0 {
		return nil
	}
	return n.sender.Send(msg, &socket.Parcel{Data: socket.Bytes(payload, n.Base64), Last: n.End}, n.peers.outboxes...)
}

func (n *out) Close(removed bool) {
	n.sender.Abandon()
	n.Life.Close(removed)
}

// reply writes to the tcp in connection that a message came from, or to all.
type reply struct {
	board  *switchboard
	sender *socket.Sender
	base64 bool
}

func (n *reply) Receive(msg *message.Object) error {
	to := n.board.outboxes
	if id, ok := n.board.sessions.Of(msg); ok {
		p := n.board.byID[id]
		if p == nil {
			return nil
		}
		to = []*socket.Outbox{p.out}
	}
	if message.Get(msg, "reset").StrictEquals(message.True) {
		return n.sender.Send(msg, &socket.Parcel{Last: true}, to...)
	}
	return n.sender.Send(msg, &socket.Parcel{Data: socket.Bytes(message.Get(msg, "payload"), n.base64)}, to...)
}

func (n *reply) Close(bool) {
	n.board.repliers--
	n.sender.Abandon()
}
