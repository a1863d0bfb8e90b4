package tcp

import (
	"net"
	"time"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// redialDelay paces a client whose server sends something and hangs up.
const redialDelay = 20 * time.Millisecond

// switchboard lets tcp out nodes reply on the connections of every tcp in node.
type switchboard struct {
	crowd
	sessions socket.Sessions
	repliers int
}

func switchboardOf(h node.Host) *switchboard {
	return node.Shared(h, func() *switchboard { return &switchboard{sessions: socket.NewSessions(h.Realm(), "tcp")} })
}

// arrival is some of a peer's frames or, with none, the end of them.
type arrival struct {
	from   *peer
	frames [][]byte
}

// in sends what its connections receive.
type in struct {
	*socket.Life
	place
	listens bool
	framing framing
	format  socket.Format
	topic   message.Value
	columns *message.Columns
	board   *switchboard
	inbox   *link.Inbox[arrival]
	count   int
}

func newIn(h node.Host) (node.Node, error) {
	n := &in{board: switchboardOf(h), topic: message.Undefined}
	var saved struct {
		Server   string        `json:"server"`
		Topic    any           `json:"topic"`
		DataMode string        `json:"datamode"`
		DataType socket.Format `json:"datatype"`
		Newline  string        `json:"newline"`
		Attach   bool          `json:"trim"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	if err := h.Decode(&n.place); err != nil {
		return nil, err
	}
	n.listens, n.format = saved.Server == "server" || saved.Server == "true", saved.DataType
	if err := n.prepare(h, n.listens); err != nil {
		return nil, err
	}
	if saved.Topic != nil {
		n.topic = h.Realm().From(saved.Topic)
	}
	n.framing = framing{attach: saved.Attach, text: n.format == "utf8", whole: saved.DataMode == "single"}
	if n.framing.text {
		n.framing.delimiter = socket.Unescape(saved.Newline)
	}
	if n.columns = message.NewColumns([]string{"topic", "payload", "_session", "_msgid"}); n.listens {
		n.columns = message.NewColumns([]string{"topic", "payload", "ip", "port", "_session", "_msgid"})
	}
	n.Life = socket.NewLife(h)
	n.inbox = link.NewInbox(n.Taking, h, n.deliver)
	return n, nil
}

func (n *in) Start() {
	if n.listens {
		(&server{life: n.Life, place: n.place, read: n.read, joined: n.joined, left: n.left}).listen(n.Taking, node.Status{})
	} else {
		n.Go(n.connect)
	}
}

func (n *in) Stop() {
	n.StopTaking()
	n.inbox.Flush()
}

func (n *in) connect() {
	h := n.Host
	var current *peer
	show := func(s link.State) {
		p := current
		n.Do(func() {
			if s.Phase == link.Connecting || p == nil {
				h.Status(clientStatus(s.Phase))
			} else {
				socket.Show(h, clientStatus(s.Phase), socket.Field{Name: "_session", Value: n.board.sessions.New(p.id)})
			}
		})
	}
	n.keep(n.Taking, n.Life, socket.NewOutbox(h, nil), show, func(conn net.Conn, up func()) error {
		p := newPeer(n.Open, h, conn, nil)
		current = p
		n.Do(func() { n.board.add(p) })
		up()
		// A server that has one thing to say to each caller is called again at once.
		got := false
		err := p.serve(func(p *peer) (err error) {
			got, err = n.receive(p)
			return err
		})
		socket.ReportLimit(h, conn.RemoteAddr(), err)
		h.Post(func() { n.board.remove(p) })
		if err == nil && got && (n.framing.whole || len(n.framing.delimiter) > 0) {
			time.Sleep(redialDelay)
			return errAgain
		}
		return err
	})
}

func (n *in) read(p *peer) error {
	_, err := n.receive(p)
	return err
}

// receive reads until the peer has finished, and reports whether it sent anything.
func (n *in) receive(p *peer) (got bool, err error) {
	err = n.framing.read(p.conn, func(frames [][]byte, weight int) error {
		got = true
		return n.inbox.Put(arrival{p, frames}, weight)
	})
	if err == nil {
		err = n.inbox.Put(arrival{from: p}, 0)
	}
	if n.Taking.Err() != nil {
		return false, nil // Replies may still be on their way.
	}
	return got, err
}

func (n *in) deliver(a arrival) {
	p := a.from
	switch {
	case a.frames == nil:
		p.finished = true
		p.hangUpIfServed()
	case n.board.repliers == 0:
		n.send(a)
	default:
		p.unsettled++
		n.Host.Track(func() { n.send(a) }, func(error) {
			p.unsettled--
			p.hangUpIfServed()
		})
	}
}

func (p *peer) hangUpIfServed() {
	if p.finished && p.unsettled == 0 {
		p.hangUp()
	}
}

func (n *in) send(a arrival) {
	h, p := n.Host, a.from
	realm := h.Realm()
	for _, frame := range a.frames {
		cells := append(make([]message.Value, 0, 6), n.topic, n.format.Payload(realm, frame))
		if n.listens {
			cells = append(cells, p.ip, p.port)
		}
		h.Send(realm.NewRow(n.columns, append(cells, n.board.sessions.New(p.id), message.String(message.NewID()))))
	}
}

func (n *in) joined(p *peer) {
	n.board.add(p)
	n.count++
	n.showCount("connect", p)
}

func (n *in) left(p *peer) {
	n.board.remove(p)
	if n.count--; n.Open.Err() == nil {
		n.showCount("disconnect", p)
	}
}

func (n *in) showCount(event string, p *peer) {
	socket.Show(n.Host, node.Status{Text: connections(n.count)},
		socket.Field{Name: "event", Value: message.String(event)},
		socket.Field{Name: "ip", Value: p.ip},
		socket.Field{Name: "port", Value: p.port},
		socket.Field{Name: "_session", Value: n.board.sessions.New(p.id)})
}
