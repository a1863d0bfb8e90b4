package function

import (
	"cmp"
	"math"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// rangeNode maps a number from one range to another.
type rangeNode struct {
	host                         node.Host
	path                         message.Path
	action                       string
	round                        bool
	minIn, maxIn, minOut, maxOut float64
}

func newRange(h node.Host) (node.Node, error) {
	var config struct {
		Action   string          `json:"action"`
		Round    bool            `json:"round"`
		Property string          `json:"property"`
		MinIn    property.Number `json:"minin"`
		MaxIn    property.Number `json:"maxin"`
		MinOut   property.Number `json:"minout"`
		MaxOut   property.Number `json:"maxout"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	path, err := message.ParseMessagePath(cmp.Or(config.Property, "payload"))
	n := &rangeNode{
		host: h, path: path, action: config.Action, round: config.Round,
		minIn: config.MinIn.Float(), maxIn: config.MaxIn.Float(), minOut: config.MinOut.Float(), maxOut: config.MaxOut.Float(),
	}
	if n.minIn > n.maxIn {
		n.minIn, n.maxIn, n.minOut, n.maxOut = n.maxIn, n.minIn, n.maxOut, n.minOut
	}
	if n.round {
		n.minOut, n.maxOut = math.Ceil(n.minOut), math.Floor(n.maxOut)
	}
	return n, err
}

func (n *rangeNode) Receive(msg *message.Object) error {
	v, err := n.path.Get(msg)
	if err != nil {
		return err
	}
	if !message.IsUndefined(v) {
		x := message.ToFloat(v)
		if math.IsNaN(x) {
			n.host.Logger().Info("Not a number: " + v.String())
			return nil
		}
		if n.action == "drop" && (x < n.minIn || x > n.maxIn) {
			return nil
		}
		if _, err := n.path.Set(n.host.Realm(), msg, message.Number(n.scale(x))); err != nil {
			return err
		}
	}
	n.host.Send(msg)
	return nil
}

func (n *rangeNode) scale(x float64) float64 {
	width := n.maxIn - n.minIn
	switch n.action {
	case "clamp":
		x = min(max(x, n.minIn), n.maxIn)
	case "roll":
		x = math.Mod(math.Mod(x-n.minIn, width)+width, width) + n.minIn
	}
	// The conversion stops ARM from fusing the operations, which rounds differently.
	y := float64((x-n.minIn)/width*(n.maxOut-n.minOut)) + n.minOut
	if !n.round {
		return y
	}
	// Halves round up, not away from zero.
	whole := math.Floor(y)
	if y-whole >= 0.5 {
		whole++
	}
	return whole
}
