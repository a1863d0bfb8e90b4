package tcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// An answer may never come. These limit how long the flow counts as busy with
// one, not how long the connection stays open for it.
const (
	answerWait     = 2 * time.Minute
	keptAnswerWait = 2 * time.Second
)

// request writes each payload to a server and sends on what comes back. As in
// Node-RED, the messages for one server share a connection, and an answer
// takes its other properties from the latest of them.
type request struct {
	*socket.Life
	place
	ending  ending
	framing framing
	format  socket.Format
	sender  *socket.Sender
	inbox   *link.Inbox[answer]
	calls   map[string]*call
}

// call is a connection that a request node has made or is making.
type call struct {
	key     string
	out     *socket.Outbox
	cancel  context.CancelFunc
	latest  *message.Object
	awaited node.Work
	timer   *time.Timer
}

// answer is some frames or, with none, the end of a call.
type answer struct {
	to     *call
	frames [][]byte
	err    error
}

func newRequest(h node.Host) (node.Node, error) {
	saved := struct {
		Server  string `json:"server"`
		Out     string `json:"out"`
		Split   string `json:"splitc"`
		Return  string `json:"ret"`
		Newline string `json:"newline"`
		Attach  bool   `json:"trim"`
	}{Out: "time"}
	n := &request{sender: socket.NewSender(h), calls: map[string]*call{}}
	err := errors.Join(h.Decode(&saved), h.Decode(&n.place))
	if err != nil {
		return nil, err
	}
	if n.ending, err = parseEnding(saved.Out, saved.Split); err != nil {
		return nil, err
	}
	if n.tls, err = link.TLS(h, n.TLSID); err != nil {
		return nil, err
	}
	if n.Name = strings.TrimSpace(saved.Server); saved.Return == "string" {
		n.format, n.framing = "utf8", framing{delimiter: socket.Unescape(saved.Newline), attach: saved.Attach, text: true}
	}
	n.Life = socket.NewLife(h)
	n.inbox = link.NewInbox(n.Open, h, n.deliver)
	return n, nil
}

func (n *request) Receive(msg *message.Object) error {
	if reset := message.Get(msg, "reset"); n.ending.mode == "sit" && reset.ToBoolean() {
		for key, c := range n.calls {
			if reset.StrictEquals(message.True) || key == reset.String() {
				n.hangUp(c)
			}
		}
		if n.showCount(); !message.HasOwn(msg, "payload") {
			return nil
		}
	}
	c, err := n.callFor(msg)
	if err != nil {
		return err
	}
	c.latest = msg
	parcel := &socket.Parcel{}
	if payload := message.Get(msg, "payload"); !message.IsNullish(payload) {
		parcel.Data = socket.Bytes(payload, false)
	}
	return n.sender.Send(msg, parcel, c.out)
}

func (n *request) callFor(msg *message.Object) (*call, error) {
	host, port := n.Name, n.Port
	if given := message.Get(msg, "host"); host == "" && given.ToBoolean() {
		host = given.String()
	}
	if port == 0 {
		port = int(message.Get(msg, "port").ToInteger())
	}
	if host == "" || port == 0 {
		return nil, errors.New("Host and/or port not set")
	}
	key := host + ":" + strconv.Itoa(port)
	if c := n.calls[key]; c != nil {
		return c, nil
	}
	if len(n.calls) >= socket.MaxPeers {
		return nil, fmt.Errorf("the node already has its limit of %d connections", socket.MaxPeers)
	}
	ctx, cancel := context.WithCancel(n.Open)
	c := &call{key: key, out: socket.NewOutbox(n.Host, nil), cancel: cancel, awaited: n.Host.Begin()}
	n.calls[key] = c
	wait := answerWait
	if n.ending.mode == "sit" {
		wait = keptAnswerWait
	}
	c.timer = time.AfterFunc(wait, func() { n.Host.Post(func() { c.answered(nil) }) })
	n.Go(func() {
		defer cancel()
		// The end follows the answers, unless the node has closed.
		err := n.converse(ctx, c, net.JoinHostPort(host, strconv.Itoa(port)))
		if n.inbox.Put(answer{to: c, err: err}, 0) != nil || n.Open.Err() != nil {
			n.Host.Post(func() { c.answered(nil) })
		}
	})
	return c, nil
}

// answered calls f, if it is not nil, and stops counting the call as work.
func (c *call) answered(f func()) {
	if work := c.awaited; work != nil {
		c.awaited = nil
		c.timer.Stop()
		work.End(f)
	} else if f != nil {
		f()
	}
}

// converse runs on the call's own goroutine.
func (n *request) converse(ctx context.Context, c *call, address string) error {
	conn, err := dial(ctx, address, n.tls)
	if err != nil {
		n.Host.Logger().Info(err.Error())
		n.Host.Post(func() { n.forget(c, node.Status{Fill: "red", Shape: "ring", Text: "common.status.error"}) })
		c.out.Refuse(fmt.Errorf("connect failed %s", c.key))
		return nil
	}
	n.Host.Post(func() {
		if n.Open.Err() != nil {
			return
		}
		if n.showCount(); n.ending.mode == "immed" {
			n.hangUp(c)
			n.Host.Status(node.Status{})
		}
	})
	err = newPeer(ctx, n.Host, conn, c.out).serve(func(p *peer) error {
		emit := func(frames [][]byte, weight int) error { return n.inbox.Put(answer{c, frames, nil}, weight) }
		switch n.ending.mode {
		case "immed":
			return ignore(p)
		case "sit":
			if err := n.framing.read(p.conn, emit); err != nil {
				return err
			}
			return io.EOF
		}
		data, err := n.ending.read(p.conn)
		if err == nil {
			return emit([][]byte{data}, len(data)+frameCost)
		} else if len(data) > 0 {
			return fmt.Errorf("the connection ended after %d bytes of an answer: %v", len(data), err) //nolint:errorlint // It is no longer a clean end.
		}
		return err
	})
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		err = nil
	}
	n.Host.Post(func() { n.forget(c, node.Status{Fill: "grey", Shape: "ring", Text: "common.status.disconnected"}) })
	return err
}

func (n *request) forget(c *call, status node.Status) {
	if n.calls[c.key] == c && n.Open.Err() == nil {
		delete(n.calls, c.key)
		n.Host.Status(status)
	}
}

// hangUp closes a call after what is queued for it; later messages make another.
func (n *request) hangUp(c *call) {
	if n.calls[c.key] == c {
		delete(n.calls, c.key)
	}
	if c.out.Add(&socket.Parcel{Last: true}) != nil {
		c.cancel()
	}
}

func (n *request) deliver(a answer) {
	realm := n.Host.Realm()
	a.to.answered(func() {
		if a.err != nil {
			n.Host.Error(fmt.Errorf("%s: %w", a.to.key, a.err), a.to.latest)
		}
		for _, frame := range a.frames {
			msg := realm.CloneMessage(a.to.latest)
			message.Set(msg, "payload", n.format.Payload(realm, frame))
			n.Host.Send(msg)
		}
	})
	if n.ending.mode != "sit" && a.frames != nil {
		n.hangUp(a.to)
		n.Host.Status(node.Status{})
	}
}

func (n *request) showCount() {
	status := node.Status{Fill: "green", Shape: "dot", Text: connections(len(n.calls))}
	if len(n.calls) == 0 {
		status.Shape = "ring"
	}
	n.Host.Status(status)
}

func (n *request) Close(removed bool) {
	n.sender.Abandon()
	n.Life.Close(removed)
	n.inbox.Flush()
}
