package parser

import (
	"cmp"

	"duckflow/runtime/format/xml"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func newXML(h node.Host) (node.Node, error) {
	var config struct {
		Property string `json:"property"`
		AttrKey  string `json:"attr"`
		CharKey  string `json:"chr"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	c, err := newConverter(h, config.Property)
	plain, compact := xml.ReadOptions(nil), xml.ReadOptions(nil)
	plain.AttrKey, plain.CharKey = cmp.Or(config.AttrKey, plain.AttrKey), cmp.Or(config.CharKey, plain.CharKey)
	compact.Pretty = false

	// As in Node-RED, msg.options goes on with the settings that were in force.
	parse := func(text string, given *message.Object) (message.Value, error) {
		if given == nil {
			return xml.Parse(h.Realm(), text, plain)
		}
		options := xml.ReadOptions(given)
		options.AttrKey, options.CharKey = cmp.Or(config.AttrKey, options.AttrKey), cmp.Or(config.CharKey, options.CharKey)
		message.Set(given, "async", message.True)
		message.Set(given, "attrkey", message.String(options.AttrKey))
		message.Set(given, "charkey", message.String(options.CharKey))
		return xml.Parse(h.Realm(), text, options)
	}
	build := func(v message.Value, given *message.Object) (message.Value, error) {
		options := compact
		if given != nil {
			options = xml.ReadOptions(given)
			message.Set(given, "async", message.False)
		}
		text, err := xml.Print(v, options)
		return message.String(text), err
	}

	return c.receiver(func(msg *message.Object, v message.Value) (err error) {
		given, _ := message.Get(msg, "options").(*message.Object)
		switch text, isText := textOf(v); {
		case isText:
			v, err = parse(text, given)
		case message.TypeOf(v) == "object":
			v, err = build(v, given)
		default:
			return c.ignore(v)
		}
		if err != nil {
			return err
		}
		return c.send(msg, v)
	}), err
}
