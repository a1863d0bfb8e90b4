package function

import (
	"cmp"
	"fmt"
	"slices"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// maxPaced is how many messages wait for their turn before the node hurries,
// which leaves a longer backlog where back-pressure can see it.
const maxPaced = 1000

// switchNode routes messages by rules. As in Node-RED it takes one message a
// turn, which decides how the branches after it interleave.
type switchNode struct {
	host      node.Host
	property  property.Getter
	rules     []switchRule
	firstOnly bool
	previous  message.Value
	matched   []int // the outputs for the message in hand

	// sequences is nil unless a rule or repair needs a sequence's length.
	sequences *hold.Sequences
	repair    bool

	waiting hold.Queue[turn]
	busy    bool
	current turn
	// bound has methods as values, which would otherwise be allocated each turn.
	bound struct{ takeTurn, nextTurn, handleCurrent func() }
}

// turn is a waiting message; whole is set once its sequence is full.
type turn struct {
	msg     *message.Object
	whole   *routedSequence
	receipt node.Work
}

// routedSequence gathers where a sequence's messages go, to renumber them.
type routedSequence struct {
	msgs    []*message.Object
	outputs [][]int
}

func newSwitch(h node.Host) (node.Node, error) {
	var config struct {
		Property     string            `json:"property"`
		PropertyType string            `json:"propertyType"`
		Rules        []savedSwitchRule `json:"rules"`
		CheckAll     any               `json:"checkall"`
		Repair       bool              `json:"repair"`
	}
	err := h.Decode(&config)
	if err != nil {
		return nil, err
	}
	n := &switchNode{host: h, firstOnly: config.CheckAll == "false", repair: config.Repair, previous: message.Null}
	n.bound.takeTurn, n.bound.nextTurn, n.bound.handleCurrent = n.takeTurn, n.nextTurn, n.handleCurrent
	if n.property, err = n.operand(cmp.Or(config.PropertyType, "msg"), config.Property); err != nil {
		return nil, err
	}
	n.rules = make([]switchRule, len(config.Rules))
	for i, saved := range config.Rules {
		if n.rules[i], err = n.compile(saved); err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	if n.repair || slices.ContainsFunc(config.Rules, func(r savedSwitchRule) bool { return r.Test == "tail" }) {
		n.sequences = new(hold.NewSequences(h, func(h node.Host, msgs []*message.Object, why error) {
			h.Error(why, msgs[len(msgs)-1])
		}))
	}
	return n, nil
}

// Receive never completes a message, as in Node-RED.
func (n *switchNode) Receive(msg *message.Object) error {
	if !n.busy {
		n.busy, n.current = true, turn{msg: msg}
		n.takeTurn()
		return node.ErrLater
	}
	n.waiting.Push(turn{msg: msg, receipt: n.host.Hold()})
	n.hurry(maxPaced)
	return node.ErrLater
}

// takeTurn handles the current message and asks for another turn.
func (n *switchNode) takeTurn() {
	defer n.host.Soon(n.bound.nextTurn)
	n.handleCurrent()
}

func (n *switchNode) nextTurn() {
	if n.busy = n.waiting.Len() > 0; n.busy {
		n.current = n.waiting.Pop()
		n.current.receipt.End(n.bound.takeTurn)
	}
}

// hurry handles messages out of turn until no more than keep are waiting.
func (n *switchNode) hurry(keep int) {
	for n.waiting.Len() > keep {
		n.current = n.waiting.Pop()
		n.current.receipt.End(n.bound.handleCurrent)
	}
}

func (n *switchNode) Close(bool) { n.hurry(0) }

func (n *switchNode) handleCurrent() {
	t := n.current
	n.current = turn{}
	n.handle(t)
}

func (n *switchNode) handle(t turn) {
	if n.sequences != nil && t.whole == nil {
		if parts := hold.Parts(t.msg, "id", "index"); parts != nil {
			n.collect(t.msg, parts)
			return
		}
	}
	n.matched = n.matched[:0]
	if err := n.host.Realm().Try(func() error { return n.match(t.msg) }); err != nil {
		n.matched = n.matched[:0]
		n.host.Error(err, t.msg)
	}
	switch {
	case n.repair && t.whole != nil:
		if t.whole.outputs = append(t.whole.outputs, slices.Clone(n.matched)); len(t.whole.outputs) == len(t.whole.msgs) {
			n.sendRenumbered(t.whole)
		}
	case len(n.matched) == 1:
		n.host.SendTo(n.matched[0], t.msg)
	case len(n.matched) > 1:
		outputs, only := make([][]*message.Object, len(n.rules)), []*message.Object{t.msg}
		for _, output := range n.matched {
			outputs[output] = only
		}
		n.host.SendAll(outputs)
	}
}

// collect holds a message until its sequence is full, which then goes first.
func (n *switchNode) collect(msg, parts *message.Object) {
	msgs := n.sequences.Collect(msg, parts)
	if msgs == nil {
		return
	}
	whole := &routedSequence{msgs: msgs}
	for _, held := range msgs {
		message.Set(hold.Parts(held), "count", message.Int(len(msgs)))
	}
	for _, held := range slices.Backward(msgs[1:]) {
		n.waiting.PushFront(turn{held, whole, n.host.Hold()})
	}
	n.handle(turn{msg: msgs[0], whole: whole})
}

// match fills n.matched with the outputs whose rules msg passes.
func (n *switchNode) match(msg *message.Object) error {
	v, err := n.property(msg)
	if err != nil {
		n.host.Logger().Warn("Invalid JSONata expression: " + err.Error())
		return nil
	}
	unmatched := true // since the start, or the last "otherwise"
	for i, rule := range n.rules {
		var pass bool
		if rule == nil {
			pass, unmatched = unmatched, true
		} else if pass, err = rule(msg, v); err != nil {
			return err
		}
		if pass {
			if n.matched, unmatched = append(n.matched, i), false; n.firstOnly {
				break
			}
		}
	}
	n.previous = v
	return nil
}

// sendRenumbered makes what goes to each output a sequence of its own.
func (n *switchNode) sendRenumbered(whole *routedSequence) {
	sequences := make([]struct {
		id          message.Value
		sent, count int
	}, len(n.rules))
	for _, output := range slices.Concat(whole.outputs...) {
		sequences[output].count++
	}
	for i, msg := range whole.msgs {
		for _, output := range whole.outputs[i] {
			s, copied := &sequences[output], n.host.Realm().CloneMessage(msg)
			if s.sent == 0 {
				s.id = message.String(message.NewID())
			}
			hold.Place(hold.Parts(copied), s.id, s.sent, s.count)
			s.sent++
			n.host.SendTo(output, copied)
		}
	}
}
