package modbus

import (
	"cmp"
	"errors"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// poller is the modbus-read node.
type poller struct {
	*user
	function message.Value
	topic    string
	interval time.Duration

	timer node.Timer
}

func (u *user) readFunction() (message.Value, error) {
	return u.functionFor(map[string]int{"Coil": readCoils, "Input": readInputs, "HoldingRegister": readHolding, "InputRegister": readInputWords})
}

func newPoller(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	if err != nil {
		return nil, err
	}
	var saved struct {
		Topic    string  `json:"topic"`
		Rate     float64 `json:"rate"`
		RateUnit string  `json:"rateUnit"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	n := &poller{user: u, topic: cmp.Or(saved.Topic, "polling"), interval: 10 * time.Second}
	if unit, ok := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour}[saved.RateUnit]; ok {
		n.interval = time.Duration(saved.Rate * float64(unit))
	}
	if n.interval < time.Millisecond {
		return nil, errors.New("the poll rate must be at least 1 ms")
	}
	n.function, err = u.readFunction()
	return n, err
}

func (n *poller) Start() {
	n.user.Start()
	if n.host.Manual() {
		return
	}
	delay := n.readyAt.Sub(n.host.Now())
	// Every, unlike After, leaves the flow idle meanwhile.
	n.timer = n.host.Every(max(delay, time.Millisecond), func() {
		n.timer.Stop()
		n.timer = n.host.Every(n.interval, n.tick)
	})
}

func (n *poller) Stop() {
	if n.timer != nil {
		n.timer.Stop()
	}
}

// tick skips a poll that could only queue up behind the last.
func (n *poller) tick() {
	switch {
	case n.host.Congested():
		n.host.Refuse("a poll was skipped, because the flow is busy")
	case n.unanswered == 0 && n.client.calls != nil:
		n.Press(nil)
	}
}

func (n *poller) Press(*message.Object) {
	r, info := n.host.Realm(), n.host.Info()
	topic := field{"topic", message.String(n.topic)}
	ask := object(r, topic, field{"from", message.String(info.Name)}, field{"payload", object(r,
		field{"unitid", n.saved(n.Unit)}, field{"fc", n.function}, field{"address", n.saved(n.Address)},
		field{"quantity", or(n.saved(n.Quantity), message.Int(1))},
		field{"enableDeformedMessages", n.saved(n.Deformed)}, field{"messageId", n.newRequestID()},
	)})
	n.request(ask, ask, func(response *message.Object) {
		values, input, sender := message.Get(response, "data"), field{"input", ask}, field{"sendingNodeId", message.String(info.ID)}
		n.host.SendAll([][]*message.Object{
			{object(r, topic, field{"payload", values}, field{"responseBuffer", response}, input, sender)},
			{object(r, topic, field{"payload", response}, field{"values", values}, input, sender)},
		})
	})
}
