package websocket

import (
	"context"
	"slices"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// in sends the messages that its endpoint's connections receive.
type in struct {
	host     node.Host
	endpoint *endpoint
	inbox    *link.Inbox[frame]
	columns  *message.Columns
	stop     context.CancelFunc
}

func newIn(h node.Host) (node.Node, error) {
	e, err := endpointOf(h)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(e.Open)
	n := &in{host: h, endpoint: e, stop: stop, columns: message.NewColumns([]string{"payload", "_session", "_msgid"})}
	n.inbox = link.NewInbox(ctx, h, n.deliver)
	e.inputs.Store(new(append(slices.Clip(*e.inputs.Load()), n)))
	return n, nil
}

func (n *in) Start() { n.endpoint.attach(n.host) }

func (n *in) Stop() {
	inputs := &n.endpoint.inputs
	inputs.Store(new(slices.DeleteFunc(slices.Clone(*inputs.Load()), func(other *in) bool { return other == n })))
	n.stop()
	n.inbox.Flush()
}

func (n *in) Close(bool) { n.endpoint.detach(n.host) }

func (n *in) deliver(f frame) {
	realm, session := n.host.Realm(), n.endpoint.sessions.New(f.session)
	var payload message.Value
	if n.endpoint.wholeMessage {
		if parsed, err := realm.ParseJSON(string(f.data)); err == nil {
			if msg, ok := message.AsObject(parsed); ok {
				message.Set(msg, "_session", session)
				n.host.Send(msg)
				return
			}
			payload = parsed
		}
	}
	if payload == nil && f.text {
		payload = message.String(string(f.data))
	} else if payload == nil {
		payload = realm.NewBuffer(f.data)
	}
	n.host.Send(realm.NewRow(n.columns, []message.Value{payload, session, message.String(message.NewID())}))
}
