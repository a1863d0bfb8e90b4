package function

import (
	"cmp"
	"math"
	"strings"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/mustache"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type triggerConfig struct {
	First      any             `json:"op1"`
	FirstType  string          `json:"op1type"`
	Second     any             `json:"op2"`
	SecondType string          `json:"op2type"`
	Duration   property.Number `json:"duration"`
	Units      string          `json:"units"`
	Extend     bool            `json:"extend"`
	// Override is true for any text, even the "false" of a dialog never opened.
	Override any    `json:"overrideDelay"`
	Reset    string `json:"reset"`
	ByTopic  string `json:"bytopic"`
	Topic    string `json:"topic"`
	Outputs  int    `json:"outputs"`
}

// triggerNode sends a message when triggered and another after a wait, or
// repeats the first until it is reset.
type triggerNode struct {
	triggerConfig
	host          node.Host
	limit         hold.Limit
	first, second property.Getter
	topic         message.Path // nil when all messages share one trigger
	wait          float64
	repeats       bool
	overridable   bool
	armed         map[string]*armed
}

// armed is a topic that has been triggered.
type armed struct {
	timer node.Timer
	// msg and payload make the second message.
	msg     *message.Object
	payload message.Value
}

func newTrigger(h node.Host) (node.Node, error) {
	n := &triggerNode{host: h, limit: hold.LimitOf(h), armed: map[string]*armed{}}
	err := h.Decode(&n.triggerConfig)
	if err != nil {
		return nil, err
	}
	if n.wait = n.Duration.Leading(); math.IsNaN(n.wait) {
		n.wait = 250
	}
	n.repeats, n.overridable = n.wait < 0, h.Realm().From(n.Override).ToBoolean()
	n.wait = math.Abs(n.wait) * cmp.Or(map[string]float64{"s": 1000, "min": 60_000, "hr": 3_600_000}[n.Units], 1)
	if cmp.Or(n.ByTopic, "all") != "all" {
		if n.topic, err = message.ParseMessagePath(cmp.Or(n.Topic, "topic")); err != nil {
			return nil, err
		}
	}
	if n.first, err = triggerPayload(h, n.FirstType, n.First, "1"); err != nil {
		return nil, err
	}
	n.second, err = triggerPayload(h, n.SecondType, n.Second, "0")
	return n, err
}

// triggerPayload returns nil for the kinds that send nothing or keep the payload.
func triggerPayload(h node.Host, kind string, saved any, fallback string) (property.Getter, error) {
	text := fallback
	if v := h.Realm().From(saved); v.ToBoolean() {
		text = v.String()
	}
	switch {
	case kind == "nul" || kind == "pay" || kind == "payl":
		return nil, nil
	case kind == "date" && text == fallback:
		text = ""
	case kind == "val" && (text == "true" || text == "false" || text == "null"):
		kind = "json"
	case (kind == "str" || kind == "val" || kind == "") && strings.Contains(text, "{{"):
		template, err := mustache.Parse(text)
		return func(msg *message.Object) (message.Value, error) {
			rendered, err := template.Render(h.Realm(), msg, mustache.Options{})
			return message.String(rendered), err
		}, err
	}
	return property.Compile(h, kind, text)
}

func (n *triggerNode) Receive(msg *message.Object) error {
	topic, err := n.topicOf(msg)
	if err != nil {
		return err
	}
	wait := n.wait
	if n.overridable {
		wait = numberOr(msg, "delay", wait)
	}
	a := n.armed[topic]
	switch {
	case n.resets(msg):
		n.disarm(topic)
	case a == nil:
		if err := n.limit.Admit(len(n.armed), msg); err != nil {
			return err
		}
		return n.trigger(topic, msg, wait)
	case n.repeats:
		return n.trigger(topic, msg, wait)
	default:
		extends := n.Extend && wait > 0
		if extends || n.SecondType == "payl" {
			a.msg = n.host.Realm().CloneMessage(msg)
		}
		if extends {
			n.await(topic, a, wait)
		}
	}
	return nil
}

func (n *triggerNode) topicOf(msg *message.Object) (string, error) {
	if n.topic == nil {
		return "", nil
	}
	v, err := n.topic.Get(msg)
	if !v.ToBoolean() {
		return "", err
	}
	return v.String(), nil
}

func (n *triggerNode) resets(msg *message.Object) bool {
	if message.HasOwn(msg, "reset") {
		return true
	}
	payload := message.Get(msg, "payload")
	return n.Reset != "" && !message.IsNullish(payload) && payload.String() == n.Reset
}

func (n *triggerNode) trigger(topic string, msg *message.Object, wait float64) (err error) {
	realm, a := n.host.Realm(), &armed{msg: msg}
	switch {
	case n.repeats:
	case n.SecondType == "payl":
		a.msg = realm.CloneMessage(msg)
	case n.SecondType == "pay":
		a.payload = realm.Clone(message.Get(msg, "payload"))
	case n.second != nil:
		if a.payload, err = n.second(msg); err != nil {
			return err
		}
	}
	if n.first != nil {
		payload, err := n.first(msg)
		if err != nil {
			return err
		}
		message.Set(msg, "payload", payload)
	}
	if before := n.armed[topic]; before != nil {
		hold.Stop(before.timer)
	}
	n.armed[topic] = a
	switch {
	case wait == 0: // until a reset
	case !n.repeats:
		n.await(topic, a, wait)
	case n.FirstType != "nul":
		a.msg = realm.CloneMessage(msg)
		a.timer = n.host.Every(hold.Millis(wait), func() { n.repeat(a) })
	}
	n.host.Done(msg, nil)
	n.showCount()
	if n.FirstType != "nul" {
		n.host.Send(realm.CloneMessage(msg))
	}
	return node.ErrLater
}

func (n *triggerNode) repeat(a *armed) {
	msg := n.host.Realm().CloneMessage(a.msg)
	if n.FirstType == "date" {
		now, _ := n.first(msg)
		message.Set(msg, "payload", now)
	}
	n.host.Send(msg)
}

func (n *triggerNode) await(topic string, a *armed, wait float64) {
	hold.Stop(a.timer)
	a.timer = n.host.After(hold.Millis(wait), func() {
		defer n.disarm(topic)
		if n.SecondType == "nul" {
			return
		}
		if err := n.sendSecond(a); err != nil {
			n.host.Error(err, a.msg)
		}
	})
}

func (n *triggerNode) sendSecond(a *armed) (err error) {
	if kind := n.SecondType; kind == "flow" || kind == "global" || kind == "date" {
		if a.payload, err = n.second(a.msg); err != nil {
			return err
		}
	}
	msg := a.msg
	if n.SecondType != "payl" {
		msg = n.host.Realm().CloneMessage(msg)
		message.Set(msg, "payload", a.payload)
	}
	if n.Outputs == 2 {
		n.host.SendTo(1, msg)
	} else {
		n.host.Send(msg)
	}
	return nil
}

func (n *triggerNode) disarm(topic string) {
	if a := n.armed[topic]; a != nil {
		hold.Stop(a.timer)
		delete(n.armed, topic)
	}
	n.showCount()
}

func (n *triggerNode) showCount() {
	switch count := len(n.armed); count {
	case 0:
		n.host.Status(node.Status{})
	case 1:
		n.host.Status(node.Status{Fill: "blue", Shape: "dot"})
	default:
		n.host.Status(countStatus("dot", count))
	}
}

func (n *triggerNode) Close(bool) { n.host.Status(node.Status{}) }
