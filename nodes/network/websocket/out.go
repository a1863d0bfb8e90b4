package websocket

import (
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// out writes each message to the connection that it came from, or to all.
type out struct {
	host     node.Host
	endpoint *endpoint
	sender   *socket.Sender
}

func newOut(h node.Host) (node.Node, error) {
	e, err := endpointOf(h)
	return &out{h, e, socket.NewSender(h)}, err
}

func (n *out) Start() { n.endpoint.attach(n.host) }

func (n *out) Close(bool) {
	n.endpoint.detach(n.host)
	n.sender.Abandon()
}

func (n *out) Receive(msg *message.Object) error {
	to := n.endpoint.outboxes
	// A client has one connection, so a session has nothing to choose between.
	if id, ok := n.endpoint.sessions.Of(msg); ok && n.endpoint.listener != nil {
		if to = nil; n.endpoint.byID[id] != nil {
			to = []*socket.Outbox{n.endpoint.byID[id]}
		}
	}
	if len(to) == 0 {
		return nil
	}
	parcel, err := n.pack(msg)
	if parcel == nil {
		return err
	}
	return n.sender.Send(msg, parcel, to...)
}

// pack returns nil if there is nothing to send.
func (n *out) pack(msg *message.Object) (*socket.Parcel, error) {
	value := message.Get(msg, "payload")
	if n.endpoint.wholeMessage {
		if session := message.Get(msg, "_session"); !message.IsUndefined(session) {
			message.Set(msg, "_session", message.Undefined)
			defer message.Set(msg, "_session", session)
		}
		value = msg
	} else if !message.HasOwn(msg, "payload") {
		return nil, nil
	}
	if message.KindOf(value) == message.KindBuffer {
		return &socket.Parcel{Data: socket.Bytes(value, false)}, nil
	}
	var data []byte
	var err error
	if message.TypeOf(value) == "object" {
		data, err = message.JSONFormat{}.Append(nil, value)
	} else {
		data = []byte(value.String())
	}
	if err != nil || len(data) == 0 {
		return nil, err
	}
	return &socket.Parcel{Data: data, Text: true}, nil
}
