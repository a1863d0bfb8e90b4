package common

import (
	"errors"
	"fmt"
	"strings"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// injectProp is one property of an injected message, as saved.
type injectProp struct {
	Path  string  `json:"p"`
	Value *string `json:"v"`
	Type  string  `json:"vt"`
}

type inject struct {
	*schedule
	host    node.Host
	setters []setter
}

type setter func(*message.Object) error

func newInject(h node.Host) (node.Node, error) {
	var saved struct {
		Props       []injectProp `json:"props"`
		Payload     string       `json:"payload"`
		PayloadType string       `json:"payloadType"`
		Topic       string       `json:"topic"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	if saved.Props == nil {
		saved.Props = []injectProp{{Path: "payload"}, {Path: "topic", Type: "str"}}
	}
	n := &inject{host: h}
	for _, prop := range saved.Props {
		switch {
		case prop.Value != nil:
		case prop.Path == "payload":
			prop.Value, prop.Type = &saved.Payload, saved.PayloadType
		case prop.Path == "topic" && prop.Type == "str":
			prop.Value = &saved.Topic
		}
		set, err := n.compile(prop)
		if err != nil {
			h.Logger().Warn(fmt.Sprintf("msg.%s: %v", prop.Path, err))
			set = func(*message.Object) error { return err }
		}
		n.setters = append(n.setters, set)
	}
	var err error
	n.schedule, err = newSchedule(h, func() { n.Press(nil) })
	return n, err
}

func (n *inject) compile(prop injectProp) (setter, error) {
	var text string
	if prop.Value != nil {
		text = *prop.Value
	}
	if prop.Path == "" || prop.Type == "jsonata" && text == "" {
		return func(*message.Object) error { return nil }, nil
	}
	path, err := message.ParseMessagePath(prop.Path)
	if err != nil {
		return nil, err
	}
	get, err := property.Compile(n.host, prop.Type, text)
	return func(msg *message.Object) error {
		v, err := get(msg)
		if err == nil {
			_, err = path.Put(n.host.Realm(), msg, v, true)
		}
		return err
	}, err
}

// Press sends a message. The dialog's "inject now" posts properties that have
// not been deployed.
func (n *inject) Press(body *message.Object) {
	if body == nil || !message.Get(body, userProps).ToBoolean() {
		body = n.host.Realm().NewMessage()
	}
	n.host.Hand(n.host.Info().ID, body)
}

const userProps = "__user_inject_props__"

func (n *inject) Receive(msg *message.Object) error {
	setters := n.setters
	if list, ok := message.AsArray(message.Get(msg, userProps)); ok {
		var props []injectProp
		if err := flow.Decode(message.Export(list), &props); err != nil {
			return err
		}
		setters = nil
		for _, prop := range props {
			set, err := n.compile(prop)
			if err != nil {
				set = func(*message.Object) error { return err }
			}
			setters = append(setters, set)
		}
	}
	message.Delete(msg, userProps)
	var failures []string
	for _, set := range setters {
		if err := set(msg); err != nil {
			failures = append(failures, err.Error())
		}
	}
	if failures != nil {
		return errors.New(strings.Join(failures, "; "))
	}
	n.host.Send(msg)
	return nil
}
