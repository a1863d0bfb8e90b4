package serial

import (
	"context"
	"errors"
	"slices"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// port keeps one device open for all the nodes that name its path. It has the
// settings of the first of them.
type port struct {
	host     node.Host // any user's, to reach the loop and the log
	key      string
	settings settings
	split    *splitter
	users    []*user

	status node.Status
	device *device            // nil unless open
	stop   context.CancelFunc // nil unless it is being kept open
	ended  chan struct{}      // closed when the last to be kept has closed
	inbox  *link.Inbox[string]
	// firstTry holds until the first attempt to open has an outcome.
	firstTry bool

	jobs, running []*job
	requests      []*request
}

type ports map[string]*port

func portsOf(h node.Host) ports { return node.Shared(h, func() ports { return ports{} }) }

// user is what the serial nodes have in common.
type user struct {
	host  node.Host
	port  *port
	hears bool // it gets every frame
	show  func(node.Status)
}

func newUser(h node.Host) (*user, error) {
	var saved struct {
		Serial string `json:"serial"`
	}
	if err := h.Decode(&saved); err != nil || saved.Serial == "" {
		return nil, errors.Join(errors.New("missing serial config"), err)
	}
	s, err := node.ConfigNode[*settings](h, saved.Serial)
	if err != nil {
		return nil, err
	}
	p := portsOf(h)[s.Line.Path]
	if p == nil {
		p = &port{host: h, key: s.Line.Path, settings: *s, ended: make(chan struct{})}
		close(p.ended)
		if p.split, err = newSplitter(s); err != nil {
			return nil, err
		}
		p.status = node.Status{Fill: "grey", Shape: "dot", Text: notConnected}
		portsOf(h)[p.key] = p
		if !node.Shared[node.Inspection](h, nil) {
			p.open()
		}
	}
	u := &user{host: h, port: p, show: h.Status}
	p.users = append(p.users, u)
	return u, nil
}

const notConnected = "node-red:common.status.not-connected"

func (u *user) Start() { u.show(u.port.status) }

func (u *user) Close(bool) {
	p := u.port
	p.users = slices.DeleteFunc(p.users, func(other *user) bool { return other == u })
	p.cancel(func(owner *user) bool { return owner == u }, node.ErrStopped)
	if len(p.users) > 0 {
		return
	}
	delete(portsOf(u.host), p.key)
	p.shut()
	work, ended := u.host.Begin(), p.ended
	go func() {
		<-ended
		u.host.Post(func() { work.End(nil) })
	}()
}

func (p *port) open() {
	if p.stop != nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	previous, ended, l := p.ended, make(chan struct{}), p.settings.Line
	inbox := link.NewInbox(ctx, p, p.deliver)
	p.stop, p.ended, p.inbox, p.firstTry = stop, ended, inbox, true
	opened := link.OnLoop(ctx, p.host, func(d *device) { p.device = d })
	go func() {
		defer close(ended)
		<-previous
		link.Keep(ctx, p.host.Logger(), link.OnLoop(ctx, p.host, p.change), func(ctx context.Context, up func()) error {
			d, err := openDevice(l)
			if err != nil {
				return err
			}
			p.split.discard()
			opened(d)
			up()
			failed := make(chan error, 1)
			go func() { failed <- d.read(p.split, inbox.Put) }()
			select {
			case err = <-failed:
				d.close()
			case <-ctx.Done():
				d.close()
				err = <-failed
			}
			return err
		})
	}()
}

func (p *port) shut() {
	if p.stop != nil {
		p.stop()
		p.stop = nil
		p.lose(node.Status{Fill: "grey", Shape: "ring", Text: "stopped"})
	}
}

func (p *port) change(state link.State) {
	switch state.Phase {
	case link.Connected:
		p.firstTry = false
		p.showAll(state.Status())
		p.work()
		p.askNext()
	case link.Disconnected:
		p.lose(node.Status{Fill: "red", Shape: "ring", Text: notConnected})
	}
}

func (p *port) lose(status node.Status) {
	p.device, p.firstTry = nil, false
	p.inbox.Flush()
	p.cancel(func(*user) bool { return true }, errNotOpen)
	p.running = nil
	if status != p.status {
		p.showAll(status)
	}
}

func (p *port) showAll(status node.Status) {
	p.status = status
	for _, u := range p.users {
		u.show(status)
	}
}

// Admit runs f on the loop once no serial in node is congested.
func (p *port) Admit(_ context.Context, f func()) error {
	var try func()
	try = func() {
		for _, u := range p.users {
			// An awaited reply is let in, or its request would time out.
			if u.hears && u.host.Congested() && p.asked() == nil {
				u.host.WhenClear(try)
				return
			}
		}
		f()
	}
	p.host.Post(try)
	return nil
}

func (p *port) deliver(frame string) {
	r := p.host.Realm()
	asked := p.asked()
	msg := r.NewObject()
	if asked != nil {
		msg = asked.reply()
	}
	message.Set(msg, "payload", p.payload(frame))
	message.Set(msg, "port", message.String(p.settings.Line.Path))
	shared := asked != nil
	if shared {
		message.Set(msg, "status", message.String("OK"))
	}
	for i, u := range p.users {
		switch {
		case !u.hears:
		case shared || slices.ContainsFunc(p.users[i+1:], func(later *user) bool { return later.hears }):
			u.host.Send(r.CloneMessage(msg))
		default:
			u.host.Send(msg)
		}
	}
	if asked != nil {
		asked.answer(msg, node.Status{Fill: "green", Shape: "dot", Text: "node-red:common.status.ok"})
	}
}

func (p *port) payload(frame string) message.Value {
	if p.settings.Deliver == "bin" {
		return p.host.Realm().NewBuffer([]byte(frame))
	}
	return link.Text(frame)
}
