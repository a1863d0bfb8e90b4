package modbus

import (
	"fmt"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// newResponse makes the modbus-response node, which shows a response as its status.
func newResponse(h node.Host) (node.Node, error) {
	saved := struct {
		Most int `json:"registerShowMax"`
	}{20}
	err := h.Decode(&saved)
	return node.ReceiverFunc(func(msg *message.Object) (err error) {
		shown := message.Get(msg, "payload")
		shown = or(member(shown, "data"), shown)
		var text string
		if values, ok := message.AsArray(shown); ok && message.Len(values) > saved.Most {
			text = fmt.Sprintf("%d values", message.Len(values))
		} else if text, err = message.ToJSON(shown); err != nil {
			return err
		}
		h.Status(node.Status{Fill: "green", Shape: "dot", Text: text})
		return nil
	}), err
}
