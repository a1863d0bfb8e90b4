package engine

import (
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// newSubflowInput passes messages to the nodes inside an instance, which as a
// whole never completes them.
func newSubflowInput(h node.Host) (node.Node, error) {
	return node.ReceiverFunc(func(msg *message.Object) error {
		h.Send(msg)
		return node.ErrLater
	}), nil
}

// newSubflowStatus shows a payload, or what a status node saw, under the instance.
func (e *Engine) newSubflowStatus(h node.Host) (node.Node, error) {
	return node.ReceiverFunc(func(msg *message.Object) error {
		payload, watched := message.Get(msg, "payload"), message.Get(msg, "status")
		var status node.Status
		switch text, isText := message.AsString(payload); {
		case isText:
			status.Text = text
		case describesStatus(payload):
			status = node.StatusOf(payload)
		case !message.IsUndefined(payload):
			status.Text = node.Abridge(e.scripts.Inspect(payload, 2))
		case !message.IsUndefined(watched):
			status = node.StatusOf(watched)
		default:
			return node.ErrLater
		}
		e.nodes[h.Info().Flow].Status(status)
		return node.ErrLater
	}), nil
}

func describesStatus(v message.Value) bool {
	o, ok := message.AsObject(v)
	return ok && (message.Has(o, "text") || message.Has(o, "fill") || message.Has(o, "shape") || len(message.Keys(o)) == 0)
}
