package engine

import "duckflow/runtime/message"

func (n *instance) Send(msg *message.Object) { n.SendTo(0, msg) }

func (n *instance) SendTo(output int, msg *message.Object) {
	if output < 0 || output >= len(n.wires) || len(n.wires[output]) == 0 {
		return
	}
	targets := n.wires[output]
	n.engine.route(n, targets[0], identified(msg))
	for _, to := range targets[1:] {
		n.engine.route(n, to, n.engine.realm.CloneForWire(msg))
	}
}

func (n *instance) SendAll(outputs [][]*message.Object) {
	var sharedID message.Value // messages with no id take the first one's
	for output, msgs := range outputs[:min(len(outputs), len(n.wires))] {
		for _, to := range n.wires[output] {
			for _, msg := range msgs {
				switch {
				case msg == nil:
					continue
				case sharedID == nil:
					sharedID = message.Get(identified(msg), "_msgid")
				default:
					if !message.Get(msg, "_msgid").ToBoolean() {
						message.Set(msg, "_msgid", sharedID)
					}
					msg = n.engine.realm.CloneForWire(msg)
				}
				n.engine.route(n, to, msg)
			}
		}
	}
}

func (n *instance) Forward(id string, msg *message.Object) bool {
	to := n.engine.nodes[id]
	if to == nil {
		return false
	}
	n.learnRoute(to)
	n.engine.route(n, to, identified(msg))
	return true
}

func (n *instance) Hand(id string, msg *message.Object) bool {
	to := n.engine.nodes[id]
	if to == nil || to.leaving && !n.leaving {
		return n.Forward(id, msg)
	}
	n.hand(to, msg)
	return true
}

func (n *instance) hand(to *instance, msg *message.Object) {
	if !to.closed {
		n.learnRoute(to)
		to.handed.Add(1)
		to.receive(identified(msg))
	}
}

func identified(msg *message.Object) *message.Object {
	if !message.Get(msg, "_msgid").ToBoolean() {
		message.Set(msg, "_msgid", message.String(message.NewID()))
	}
	return msg
}
