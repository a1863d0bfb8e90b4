package parser

import (
	"fmt"

	"duckflow/runtime/format/yaml"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func newYAML(h node.Host) (node.Node, error) {
	var config struct {
		Property string `json:"property"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	c, err := newConverter(h, config.Property)
	return c.receiver(func(msg *message.Object, v message.Value) error {
		if text, ok := message.AsString(v); ok {
			parsed, err := yaml.Parse(h.Realm(), text)
			if err != nil {
				return err
			}
			return c.send(msg, parsed)
		}
		if message.TypeOf(v) != "object" || message.KindOf(v) == message.KindBuffer {
			return c.ignore(v)
		}
		text, err := yaml.Print(v)
		if err != nil {
			return fmt.Errorf("Failed to convert payload: %w", err)
		}
		return c.send(msg, message.String(text))
	}), err
}
