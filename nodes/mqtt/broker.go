package mqtt

import (
	"context"
	"errors"
	"slices"

	"duckflow/nodes/link"
	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// broker is the mqtt-broker node: one connection for all the nodes that name it.
type broker struct {
	host     node.Host
	settings settings
	options  client.Options
	session  *client.Session
	users    []node.Host
	filters  filters
	inflow   inflow

	state link.State
	conn  *client.Conn       // nil while there is none
	stop  context.CancelFunc // nil unless a connection is being kept
	ended chan struct{}      // closed when the last to be kept has ended
	// firstTry holds until the first attempt to connect has an outcome.
	firstTry    bool
	onConnected []func()
}

func newBroker(h node.Host) (node.Node, error) {
	b := &broker{host: h, state: link.State{Phase: link.Disconnected}, ended: make(chan struct{})}
	close(b.ended)
	b.inflow.broker = b
	b.session = client.NewSession(client.Events{
		Arrived:  func() { h.Post(b.inflow.pump) },
		Finished: func(batch []*client.Outgoing) { h.Post(func() { b.finish(batch) }) },
		Warn:     func(text string) { h.Logger().Warn(text) },
	})
	s, err := savedSettings(h)
	if err != nil {
		return nil, err
	}
	return b, b.configure(s)
}

func brokerOf(h node.Host, id string) (*broker, error) {
	if id == "" {
		return nil, errors.New("missing broker configuration")
	}
	return node.ConfigNode[*broker](h, id)
}

func (b *broker) configure(s settings) error {
	options, err := s.options()
	if err != nil {
		return err
	}
	if options.Clean != s.Clean {
		b.host.Logger().Warn("No client ID set, using clean session")
	}
	if expiry := s.sessionExpiry; !options.Clean && options.Version == client.V5 && (expiry == nil || *expiry == 0) {
		b.host.Logger().Warn("the session ends with each connection, because it has no session expiry")
	}
	b.settings, b.options = s, options
	return nil
}

func (b *broker) join(user node.Host) {
	b.users = append(b.users, user)
	user.Status(b.state.Status())
	if len(b.users) == 1 && b.settings.AutoConnect && !bool(node.Shared[node.Inspection](user, nil)) {
		b.connect()
	}
}

func (b *broker) leave(user node.Host, removed bool) {
	b.users = slices.DeleteFunc(b.users, func(h node.Host) bool { return h == user })
	user.Status(link.State{Phase: link.Disconnected}.Status())
	if removed && len(b.users) == 0 && b.inflow.pauses == 0 {
		b.disconnect(b.host, nil)
	}
}

func (b *broker) connect() {
	if b.stop != nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	previous, ended, options := b.ended, make(chan struct{}), b.options
	b.stop, b.ended, b.firstTry = stop, ended, true
	go func() {
		defer close(ended)
		<-previous
		link.Keep(ctx, b.host.Logger(), link.OnLoop(ctx, b.host, b.show), func(ctx context.Context, up func()) error {
			conn, err := b.session.Dial(ctx, options)
			if err != nil {
				return err
			}
			// Subscriptions go first, so that they see what is waiting to be published.
			if b.host.Admit(ctx, func() { b.greet(conn) }) == nil {
				up()
			}
			return conn.Serve(ctx)
		})
	}()
}

func (b *broker) greet(conn *client.Conn) {
	b.conn, b.firstTry = conn, false
	b.resubscribe()
	b.announce(b.settings.birth)
	waiting := b.onConnected
	b.onConnected = nil
	for _, done := range waiting {
		done()
	}
}

func (b *broker) announce(m *client.Message) {
	if m != nil {
		b.session.Publish(&client.Outgoing{Message: *m})
	}
}

func (b *broker) show(state link.State) {
	if b.state = state; state.Phase == link.Disconnected {
		b.conn, b.firstTry = nil, false
		b.giveUpWaiting()
	}
	for _, user := range b.users {
		user.Status(state.Status())
	}
}

// disconnect ends the connection, as work of h's, and then calls done if it is not nil.
func (b *broker) disconnect(h node.Host, done func()) {
	if b.conn != nil {
		b.announce(b.settings.close)
	}
	if b.stop != nil {
		b.stop()
	}
	b.stop, b.conn, b.firstTry, b.onConnected = nil, nil, false, nil
	work, ended := h.Begin(), b.ended
	go func() {
		<-ended
		h.Post(func() {
			if b.stop == nil {
				b.show(link.State{Phase: link.Disconnected})
			}
			work.End(done)
		})
	}()
}

// act carries out the connect or disconnect action of a message that h received.
func (b *broker) act(h node.Host, msg *message.Object, action string) error {
	done := func() { h.Done(msg, nil) }
	switch action {
	case "disconnect":
		b.disconnect(h, done)
		return node.ErrLater
	case "connect":
	default:
		return errors.New("Invalid action specified")
	}
	if changes, ok := message.AsObject(message.Get(msg, "broker")); ok {
		if b.stop != nil && !message.Get(changes, "force").ToBoolean() {
			return errors.New("Disconnect from broker before connecting")
		}
		changed, err := b.settings.with(h.Realm(), changes)
		if err != nil {
			return err
		}
		b.disconnect(h, nil)
		if err := b.configure(changed); err != nil {
			return err
		}
	} else if b.stop != nil {
		return nil
	}
	b.onConnected = append(b.onConnected, done)
	b.connect()
	return node.ErrLater
}

func (b *broker) Stop() { b.inflow.pause() }

func (b *broker) Close(bool) {
	if b.conn != nil && b.settings.AutoUnsubscribe && !b.options.Clean {
		for _, f := range b.filters.all {
			b.report(b.conn.Unsubscribe(f.text))
		}
	}
	b.inflow.close()
	b.disconnect(b.host, nil)
}

func (b *broker) report(err error) {
	if err != nil {
		b.host.Error(err, nil)
	}
}
