package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	v5 "github.com/eclipse/paho.golang/packets"

	"duckflow/nodes/link"
	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// in is the mqtt in node.
type in struct {
	host     node.Host
	id       string
	broker   *broker
	datatype string
	dynamic  bool
	topics   []topic

	received, failed *message.Columns
}

// topic is one of a node's filters, and how an action described it.
type topic struct {
	filter    string
	described *message.Object
}

// predecessors are the nodes that a deploy is restarting, by id. Their brokers
// hold messages back until the successors have subscribed.
type predecessors map[string]*in

func predecessorsOf(h node.Host) predecessors {
	return node.Shared(h, func() predecessors { return predecessors{} })
}

func newIn(h node.Host) (_ node.Node, err error) {
	n := &in{
		host: h, id: h.Info().ID,
		received: message.NewColumns([]string{"topic", "payload", "qos", "retain"}),
		failed:   message.NewColumns([]string{"payload", "topic", "qos", "retain"}),
	}
	defer n.takeOver()
	saved := struct {
		Broker            string `json:"broker"`
		Topic             string `json:"topic"`
		Datatype          string `json:"datatype"`
		Inputs            int    `json:"inputs"`
		QoS               any    `json:"qos"`
		RetainHandling    any    `json:"rh"`
		NoLocal           bool   `json:"nl"`
		RetainAsPublished bool   `json:"rap"`
	}{}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	n.datatype, n.dynamic = cmp.Or(saved.Datatype, "utf8"), saved.Inputs == 1
	if !n.dynamic && saved.Topic == "" {
		return nil, errors.New("topic not defined")
	} else if !n.dynamic && !validFilter(saved.Topic) {
		return nil, errTopic
	}
	if n.broker, err = brokerOf(h, saved.Broker); err != nil {
		return nil, err
	}
	if !n.dynamic {
		n.subscribe(v5.SubOptions{
			Topic: saved.Topic, NoLocal: saved.NoLocal, RetainAsPublished: saved.RetainAsPublished,
			QoS: level(h.Realm().From(saved.QoS), 2), RetainHandling: level(h.Realm().From(saved.RetainHandling), 0),
		}, n.datatype, nil)
	}
	n.broker.join(h)
	return n, nil
}

// level reads a setting that is 0, 1 or 2.
func level(v message.Value, otherwise byte) byte {
	if n, ok := link.Whole(v, 0, 2); ok {
		return byte(n)
	}
	return otherwise
}

// takeOver ends the subscriptions of n's predecessor that n does not have.
func (n *in) takeOver() {
	waiting := predecessorsOf(n.host)
	old := waiting[n.id]
	if old == nil {
		return
	}
	delete(waiting, n.id)
	b := old.broker
	if n.broker != nil && n.broker.host.Info().ID == b.host.Info().ID {
		b = n.broker
	}
	for _, t := range old.topics {
		b.unsubscribe(old, t.filter, old.dynamic && !b.settings.AutoUnsubscribe)
	}
	old.broker.inflow.unpause()
}

func (n *in) subscribe(options v5.SubOptions, datatype string, described *message.Object) {
	n.forget(options.Topic)
	n.topics = append(n.topics, topic{options.Topic, described})
	n.broker.subscribe(&subscription{n, options, datatype})
}

func (n *in) forget(filter string) {
	n.topics = slices.DeleteFunc(n.topics, func(t topic) bool { return t.filter == filter })
}

func (n *in) emit(m *client.Incoming, datatype string) {
	r := n.host.Realm()
	payload, err := decodePayload(r, &m.Message, datatype)
	if m.Oversize > 0 {
		payload, err = message.Undefined, fmt.Errorf("a message of %d bytes is past the limit of %d MiB", m.Oversize, client.MaxPacket>>20)
	}
	topic, qos, retain := message.String(m.Topic), message.Int(int(m.QoS)), message.Bool(m.Retain)
	if err != nil {
		n.host.Error(err, r.NewRow(n.failed, []message.Value{payload, topic, qos, retain}))
		return
	}
	msg := r.NewRow(n.received, []message.Value{topic, payload, qos, retain})
	if m.Properties != nil {
		showProperties(r, msg, m.Properties)
	}
	if host := n.broker.settings.Broker; host == "localhost" || host == "127.0.0.1" {
		message.Set(msg, "_topic", topic)
	}
	n.host.Send(msg)
}

func (n *in) Receive(msg *message.Object) error {
	switch action, _ := message.AsString(message.Get(msg, "action")); action {
	case "getSubscriptions":
		message.Set(msg, "topic", message.String("subscriptions"))
		message.Set(msg, "payload", n.listed())
		n.host.Send(msg)
		return nil
	case "subscribe", "unsubscribe":
		asked, err := n.askedTopics(message.Get(msg, "topic"), action == "unsubscribe")
		if err != nil {
			return err
		}
		for _, t := range asked {
			if action == "subscribe" {
				n.subscribeAsAsked(t)
			} else {
				n.forget(t.filter)
				n.broker.unsubscribe(n, t.filter, false)
			}
		}
		message.Set(msg, "subscriptions", n.listed())
		return nil
	default:
		return n.broker.act(n.host, msg, action)
	}
}

func (n *in) listed() message.Value {
	var described []message.Value
	for _, t := range n.topics {
		if t.described != nil {
			described = append(described, t.described)
		}
	}
	r := n.host.Realm()
	return r.Clone(r.NewArray(described))
}

func (n *in) askedTopics(v message.Value, allowAll bool) (asked []topic, err error) {
	items := []message.Value{v}
	switch kind := message.KindOf(v); {
	case allowAll && v.StrictEquals(message.True):
		return slices.Clone(n.topics), nil
	case kind == message.KindArray:
		array, _ := message.AsArray(v)
		items = message.Items(array)
	case kind != message.KindString && kind != message.KindObject:
		return nil, errors.New("msg.topic is missing or invalid")
	}
	for _, item := range items {
		described, ok := message.AsObject(item)
		if !ok {
			described = n.host.Realm().NewObject()
			message.Set(described, "topic", item)
		}
		filter, _ := message.AsString(message.Get(described, "topic"))
		if !validFilter(filter) {
			return nil, errTopic
		}
		asked = append(asked, topic{filter, described})
	}
	return asked, nil
}

// subscribeAsAsked also writes the options that apply into the description.
func (n *in) subscribeAsAsked(t topic) {
	get := func(key string) message.Value { return message.Get(t.described, key) }
	options := v5.SubOptions{Topic: t.filter, QoS: level(get("qos"), 2)}
	message.Set(t.described, "qos", message.Int(int(options.QoS)))
	if n.broker.options.Version == client.V5 {
		keepFlag, given := flag(get("rap"))
		options.RetainHandling, options.RetainAsPublished = level(get("rh"), 0), keepFlag || !given
		message.Set(t.described, "rh", message.Int(int(options.RetainHandling)))
		message.Set(t.described, "rap", message.Bool(options.RetainAsPublished))
		if options.NoLocal, given = flag(get("nl")); given {
			message.Set(t.described, "nl", message.Bool(options.NoLocal))
		} else {
			message.Delete(t.described, "nl")
		}
	}
	datatype, _ := message.AsString(get("datatype"))
	n.subscribe(options, cmp.Or(datatype, n.datatype), t.described)
}

func (n *in) Stop() { n.broker.inflow.pause() }

func (n *in) Close(removed bool) {
	if removed {
		for _, t := range n.topics {
			n.broker.unsubscribe(n, t.filter, false)
		}
		n.broker.inflow.unpause()
	} else {
		predecessorsOf(n.host)[n.id] = n
	}
	n.broker.leave(n.host, removed)
}
