// Package websocket holds the websocket in and out nodes, and the listener and
// the client that they work through.
package websocket

import (
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "websocket in", Network: true, New: newIn},
		{Name: "websocket out", Network: true, New: newOut},
		{Name: "websocket-listener", Config: true, Network: true, New: newEndpoint},
		{Name: "websocket-client", Config: true, Network: true, New: newEndpoint},
	}
}

// endpoint is a listener or a client: the connections that nodes share.
type endpoint struct {
	*socket.Life
	wholeMessage bool
	sessions     socket.Sessions
	// One of these is set.
	listener *listener
	client   *client

	// inputs is replaced, never changed, because connections read it.
	inputs   atomic.Pointer[[]*in]
	users    []node.Host
	byID     map[string]*socket.Outbox
	outboxes []*socket.Outbox
	state    func(node.Host) // shows the latest status, to a node that comes later
}

func newEndpoint(h node.Host) (node.Node, error) {
	var saved struct {
		Path         string `json:"path"`
		WholeMessage bool   `json:"wholemsg"`
	}
	err := h.Decode(&saved)
	if err != nil {
		return nil, err
	}
	e := &endpoint{
		Life: socket.NewLife(h), wholeMessage: saved.WholeMessage,
		sessions: socket.NewSessions(h.Realm(), "websocket"), byID: map[string]*socket.Outbox{},
	}
	e.inputs.Store(new([]*in))
	// Old flows saved a client as a listener whose path is a URL.
	if isURL(saved.Path) || h.Info().Type == "websocket-client" {
		e.client, err = newClient(e, saved.Path)
	} else {
		e.listener = &listener{endpoint: e, path: saved.Path}
	}
	return e, err
}

// endpointOf returns the endpoint that an in or out node names.
func endpointOf(h node.Host) (*endpoint, error) {
	var saved struct {
		Server string `json:"server"`
		Client string `json:"client"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	if saved.Client != "" {
		return node.ConfigNode[*endpoint](h, saved.Client)
	}
	if saved.Server == "" {
		return nil, errors.New("Missing server configuration")
	}
	return node.ConfigNode[*endpoint](h, saved.Server)
}

// attach makes a node show the endpoint's state. A client that no node uses
// does not connect.
func (e *endpoint) attach(h node.Host) {
	if e.users = append(e.users, h); e.state != nil {
		e.state(h)
	}
	if e.client != nil {
		e.client.connect()
	}
}

func (e *endpoint) detach(h node.Host) {
	e.users = slices.DeleteFunc(e.users, func(user node.Host) bool { return user == h })
}

func (e *endpoint) Start() {
	if e.listener != nil {
		e.listener.mount()
	}
}

func (e *endpoint) Stop() {
	if e.listener != nil {
		e.listener.unmount()
	}
}

func connected(count string) node.Status {
	return node.Status{Fill: "green", Shape: "dot", Text: "connected " + count}
}

func down(key string) node.Status {
	return node.Status{Fill: "red", Shape: "ring", Text: "common.status." + key}
}

func (e *endpoint) census() node.Status {
	if len(e.outboxes) == 0 {
		return down("disconnected")
	}
	return connected(strconv.Itoa(len(e.outboxes)))
}

// announce tells every node of a connection's connect, disconnect or error.
func (e *endpoint) announce(status node.Status, event string, id message.Value) {
	// A connection's last messages come before its end, unless the flow is paused.
	for _, input := range *e.inputs.Load() {
		if event != "connect" && !input.host.Congested() {
			input.inbox.Flush()
		}
	}
	e.state = func(h node.Host) { h.Status(status) }
	for _, h := range e.users {
		socket.Show(h, status, socket.Field{Name: "event", Value: message.String(event)}, socket.Field{Name: "_session", Value: e.sessions.New(id)})
	}
}
