package parser

import (
	"cmp"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// converter is what the nodes that turn one message property into another
// form have in common.
type converter struct {
	host     node.Host
	property message.Path
}

func newConverter(h node.Host, property string) (converter, error) {
	path, err := message.ParseMessagePath(cmp.Or(property, "payload"))
	return converter{h, path}, err
}

// receiver calls convert with the property's value. A message that lacks the
// property passes through.
func (c converter) receiver(convert func(msg *message.Object, v message.Value) error) node.Node {
	return node.ReceiverFunc(func(msg *message.Object) error {
		v, err := c.property.Get(msg)
		switch {
		case err != nil:
			return err
		case message.IsUndefined(v):
			c.host.Send(msg)
			return nil
		}
		return convert(msg, v)
	})
}

func (c converter) store(msg *message.Object, v message.Value) error {
	_, err := c.property.Set(c.host.Realm(), msg, v)
	return err
}

// send passes msg on with v as its property.
func (c converter) send(msg *message.Object, v message.Value) error {
	err := c.store(msg, v)
	if err == nil {
		c.host.Send(msg)
	}
	return err
}

// ignore drops a message whose property is of a type that cannot be converted.
func (c converter) ignore(v message.Value) error {
	c.host.Logger().Warn("Ignored unsupported payload type", "payload", message.KindOf(v).String())
	return nil
}

// withoutBOM drops the byte-order mark that Windows programs put first.
func withoutBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }

// textOf returns the text of a string or a Buffer.
func textOf(v message.Value) (string, bool) {
	if data, ok := message.AsBytes(v); ok {
		return message.DecodeUTF8(data), true
	}
	return message.AsString(v)
}
