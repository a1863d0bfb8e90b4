package function

import (
	"cmp"
	"math"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type filterConfig struct {
	Mode     string          `json:"func"`
	Gap      property.Number `json:"gap"`
	Start    property.Number `json:"start"`
	Against  string          `json:"inout"`
	ByTopic  bool            `json:"septopics"`
	Property string          `json:"property"`
	Topic    string          `json:"topi"`
}

// filterNode, saved as rbe, passes a value only if it changed, or by how much.
type filterNode struct {
	filterConfig
	host         node.Host
	value, topic message.Path
	gap          float64
	percent      bool
	previous     map[string]message.Value
}

func newFilter(h node.Host) (node.Node, error) {
	n := &filterNode{host: h, filterConfig: filterConfig{ByTopic: true}, previous: map[string]message.Value{}}
	err := h.Decode(&n.filterConfig)
	if err != nil {
		return nil, err
	}
	n.Mode = cmp.Or(n.Mode, "rbe")
	if n.gap, n.percent = n.Gap.Float(), strings.HasSuffix(string(n.Gap), "%"); n.percent {
		n.gap = n.Gap.Leading()
	}
	if n.topic, err = message.ParseMessagePath(cmp.Or(n.Topic, "topic")); err != nil {
		return nil, err
	}
	n.value, err = message.ParseMessagePath(cmp.Or(n.Property, "payload"))
	return n, err
}

// Receive never completes a message, as in Node-RED.
func (n *filterNode) Receive(msg *message.Object) error {
	topic, named := "", false
	if n.ByTopic {
		if v := n.topic.Lookup(msg); v.ToBoolean() {
			topic, named = v.String(), message.KindOf(v) == message.KindString
		}
	}
	if message.HasOwn(msg, "reset") {
		if named {
			delete(n.previous, topic)
		} else {
			clear(n.previous)
		}
	}
	if v := n.value.Lookup(msg); !message.IsUndefined(v) && n.passes(topic, v) {
		n.host.Send(msg)
	}
	return node.ErrLater
}

func (n *filterNode) passes(topic string, v message.Value) bool {
	if n.Mode == "rbe" || n.Mode == "rbei" {
		return n.changed(topic, v)
	}
	x := message.ParseFloat(v)
	if math.IsNaN(x) {
		n.host.Logger().Warn("no number found in payload")
		return false
	}
	return n.inBand(topic, x)
}

func (n *filterNode) changed(topic string, v message.Value) bool {
	previous, seen := n.previous[topic]
	if message.TypeOf(v) == "object" && message.TypeOf(previous) != "object" {
		// Node-RED compares the first object with {}, so an empty one is no change.
		previous = n.host.Realm().NewObject()
		n.previous[topic] = previous
	}
	if previous != nil && message.Equal(v, previous) {
		return false
	}
	n.previous[topic] = n.host.Realm().Clone(v)
	return seen || n.Mode == "rbe"
}

func (n *filterNode) inBand(topic string, x float64) (pass bool) {
	stored, seen := n.previous[topic]
	var previous float64
	switch narrow := strings.HasPrefix(n.Mode, "narrowband"); {
	case seen:
		previous = stored.ToFloat()
	case !narrow:
		n.previous[topic] = message.Number(x)
		return true
	case n.Start == "":
		previous = x
	default:
		previous = n.Start.Float()
	}
	gap, step := n.gap, math.Abs(x-previous)
	if n.percent {
		gap = math.Abs(previous * gap / 100)
	}
	switch n.Mode {
	case "deadband":
		pass = step > gap
	case "deadbandEq":
		pass = step >= gap
	case "narrowband":
		pass = step <= gap
	case "narrowbandEq":
		pass = step < gap
	}
	if pass || n.Against == "in" {
		previous = x
	}
	n.previous[topic] = message.Number(previous)
	return pass
}
