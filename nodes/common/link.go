package common

import (
	"time"

	"duckflow/runtime/linkcall"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type linkIn struct {
	relay
	withdraw func()
}

func newLinkIn(h node.Host) (node.Node, error) { return linkIn{relay{h}, linkcall.Publish(h)}, nil }

func (n linkIn) Close(bool) { n.withdraw() }

// newLinkOut sends as any node does: the flow loader turns its links into wires.
func newLinkOut(h node.Host) (node.Node, error) {
	var saved struct {
		Mode string `json:"mode"`
	}
	event := message.String("node:" + h.Info().ID)
	return node.ReceiverFunc(func(msg *message.Object) error {
		message.Set(msg, "_event", event)
		if saved.Mode != "return" {
			h.Send(msg)
		} else if !linkcall.Return(h, msg) {
			h.Logger().Warn("the message has no link call to return to")
		}
		return nil
	}), h.Decode(&saved)
}

type linkCall struct {
	host    node.Host
	caller  *linkcall.Caller
	target  string
	dynamic bool
	timeout time.Duration
}

func newLinkCall(h node.Host) (node.Node, error) {
	saved := struct {
		Links    []string `json:"links"`
		LinkType string   `json:"linkType"`
		Timeout  float64  `json:"timeout"`
	}{Timeout: 30}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	n := &linkCall{host: h, caller: linkcall.NewCaller(h, h.Send), dynamic: saved.LinkType == "dynamic", timeout: seconds(saved.Timeout)}
	if len(saved.Links) > 0 {
		n.target = saved.Links[0]
	}
	return n, nil
}

func (n *linkCall) Receive(msg *message.Object) error {
	target := n.target
	if n.dynamic {
		if target = ""; message.Get(msg, "target").ToBoolean() {
			target = message.Get(msg, "target").String()
		}
	}
	id, err := n.caller.Find(target, n.dynamic)
	if err != nil {
		return err
	}
	asSent := n.host.Realm().CloneMessage(msg)
	if err := n.caller.Call(id, msg, n.timeout, func(reply *message.Object, err error) {
		if err != nil {
			if !message.Get(asSent, "_linkSource").ToBoolean() {
				message.Set(asSent, "_linkSource", n.host.Realm().NewArray(nil))
			}
			n.host.Error(err, asSent)
			return
		}
		n.host.Send(reply)
		n.host.Done(msg, nil)
	}); err != nil {
		return err
	}
	return node.ErrLater
}

func (n *linkCall) Close(bool) { n.caller.Close() }
