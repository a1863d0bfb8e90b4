package parser

import (
	"errors"
	"fmt"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type jsonNode struct {
	converter
	action  string // "obj" or "str" for one direction only
	format  message.JSONFormat
	schemas schemaCache
}

func newJSON(h node.Host) (node.Node, error) {
	var config struct {
		Property string `json:"property"`
		Action   string `json:"action"`
		Pretty   bool   `json:"pretty"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	c, err := newConverter(h, config.Property)
	n := &jsonNode{converter: c, action: config.Action}
	if config.Pretty {
		n.format.Indent = "    "
	}
	return c.receiver(n.convert), err
}

func (n *jsonNode) convert(msg *message.Object, v message.Value) error {
	var expected *schema
	if source := message.Get(msg, "schema"); source.ToBoolean() {
		var err error
		if expected, err = n.schemas.compile(source); err != nil {
			return fmt.Errorf("JSON Schema error: failed to compile schema: %w", err)
		}
	}
	if text, ok := textOf(v); ok {
		return n.fromText(msg, text, expected)
	}
	if kind := message.KindOf(v); kind == message.KindFunction || kind == message.KindSymbol {
		return n.ignore(v)
	}
	if err := n.check(msg, v, expected); err != nil {
		return err
	}
	if n.action == "obj" {
		n.host.Send(msg)
		return nil
	}
	text, err := n.format.Text(v)
	if err != nil {
		return fmt.Errorf("Failed to convert payload: %w", err)
	}
	return n.send(msg, message.String(text))
}

func (n *jsonNode) fromText(msg *message.Object, text string, expected *schema) error {
	if n.action != "str" || expected != nil {
		parsed, err := n.host.Realm().ParseJSON(withoutBOM(text))
		if err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), "SyntaxError: "))
		}
		if n.action != "str" {
			if err := n.store(msg, parsed); err != nil {
				return err
			}
		}
		if err := n.check(msg, parsed, expected); err != nil {
			return err
		}
	}
	n.host.Send(msg)
	return nil
}

// check validates v, if there is a schema, and notes the outcome in msg.
func (n *jsonNode) check(msg *message.Object, v message.Value, expected *schema) error {
	if expected == nil {
		return nil
	}
	violations, err := expected.validate(v)
	if err != nil {
		return fmt.Errorf("JSON Schema error: %w", err)
	}
	if len(violations) == 0 {
		message.Delete(msg, "schema")
		return nil
	}
	items, texts := make([]message.Value, len(violations)), make([]string, len(violations))
	for i, violation := range violations {
		items[i], texts[i] = violation.value(n.host.Realm()), "data"+violation.instancePath+" "+violation.text
	}
	message.Set(msg, "schemaError", n.host.Realm().NewArray(items))
	return errors.New("JSON Schema error: " + strings.Join(texts, ", "))
}
