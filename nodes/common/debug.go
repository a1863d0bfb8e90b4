package common

import (
	"cmp"
	"fmt"

	"duckflow/runtime/js"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type debugSettings struct {
	Active     bool   `json:"active"`
	ToSidebar  bool   `json:"tosidebar"`
	ToLog      bool   `json:"console"`
	ToStatus   bool   `json:"tostatus"`
	Complete   string `json:"complete"` // a property, an expression, or "true" for the whole message
	TargetType string `json:"targetType"`
	StatusType string `json:"statusType"`
	StatusVal  string `json:"statusVal"`
}

type debug struct {
	debugSettings
	host     node.Host
	value    property.Getter
	property string
	badge    *badge // nil unless ToStatus
}

func newDebug(h node.Host) (node.Node, error) {
	n := &debug{host: h, debugSettings: debugSettings{Active: true, ToSidebar: true}}
	err := h.Decode(&n.debugSettings)
	if err != nil {
		return nil, err
	}
	if n.Complete == "" || n.Complete == "false" && n.TargetType != "jsonata" {
		n.Complete = "payload"
	}
	switch {
	case n.TargetType == "jsonata":
		n.value, err = n.getter("jsonata", n.Complete)
	case n.Complete == "true":
		n.value = func(msg *message.Object) (message.Value, error) { return msg, nil }
	default:
		n.property = n.Complete
		n.value, err = n.getter("msg", n.Complete)
	}
	if err != nil || !n.ToStatus {
		return n, err
	}
	n.badge = &badge{host: h, value: n.value}
	switch n.StatusType {
	case "counter":
		n.badge.value = nil
		n.badge.showCount()
	case "", "auto":
		if n.badge.auto = true; n.Complete == "true" {
			n.badge.value, err = n.getter("msg", "payload")
		}
	default:
		n.badge.value, err = n.getter(n.StatusType, cmp.Or(n.StatusVal, n.Complete))
	}
	return n, err
}

// getter reads an expression, or a property that is undefined if it cannot be reached.
func (n *debug) getter(kind, text string) (property.Getter, error) {
	if kind == "jsonata" {
		get, err := property.Compile(n.host, kind, text)
		if err != nil {
			return nil, fmt.Errorf("invalid expression %q: %w", text, err)
		}
		return get, nil
	}
	path, err := message.ParseMessagePath(text)
	return func(msg *message.Object) (message.Value, error) {
		if err != nil {
			return message.Undefined, nil
		}
		return path.Lookup(msg), nil
	}, nil
}

func (n *debug) SetActive(active bool) { n.Active = active }

func (n *debug) Receive(msg *message.Object) error {
	shown := n.Active && n.ToSidebar
	if !shown && !n.ToLog && n.badge == nil || n.isOwnStatus(msg) {
		return nil
	}
	if n.badge != nil {
		n.badge.update(msg)
	}
	v, err := n.value(msg)
	if err != nil {
		// Without the message, so that a catch node wired here cannot loop.
		n.host.Error(err, nil)
		return node.ErrLater
	}
	if n.ToLog {
		n.host.Logger().Info(describe(n.host, v, 10))
	}
	if shown {
		n.host.Debug(node.Debug{Value: v, Property: n.property, Topic: message.Get(msg, "topic")})
	}
	return nil
}

func (n *debug) isOwnStatus(msg *message.Object) bool {
	if !message.Has(msg, "status") {
		return false
	}
	id, _ := message.AsString(message.Path{{Key: "status"}, {Key: "source"}, {Key: "id"}}.Lookup(msg))
	return id == n.host.Info().ID
}

// describe is a string itself, and anything else as a console would show it.
func describe(h node.Host, v message.Value, depth int) string {
	if text, ok := message.AsString(v); ok {
		return text
	}
	return node.Shared[*js.Runtime](h, nil).Inspect(v, depth)
}
