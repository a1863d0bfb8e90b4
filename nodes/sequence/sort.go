package sequence

import (
	"cmp"
	"fmt"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

func newSort(h node.Host) (node.Node, error) {
	var config struct {
		Order           string `json:"order"`
		AsNumbers       bool   `json:"as_num"`
		Target          string `json:"target"`
		TargetType      string `json:"targetType"`
		ElementKey      string `json:"msgKey"`
		ElementKeyType  string `json:"msgKeyType"`
		SequenceKey     string `json:"seqKey"`
		SequenceKeyType string `json:"seqKeyType"`
	}
	err := h.Decode(&config)
	if err != nil {
		return nil, err
	}
	order := ordering{descending: cmp.Or(config.Order, "ascending") != "ascending", asNumbers: config.AsNumbers}
	if config.TargetType != "msg" {
		if config.SequenceKeyType != "jsonata" {
			config.SequenceKeyType = "msg"
		}
		n := &sequenceSorter{host: h, order: order, sequences: hold.NewSequences(h, hold.Fail)}
		n.key, err = property.Compile(h, config.SequenceKeyType, cmp.Or(config.SequenceKey, "payload"))
		return n, err
	}
	n := &arraySorter{host: h, order: order}
	if config.ElementKeyType == "jsonata" {
		if n.key, err = property.CompileExpression(h, config.ElementKey); err != nil {
			return nil, fmt.Errorf("invalid key: %w", err)
		}
	}
	n.path, err = message.ParseMessagePath(cmp.Or(config.Target, "payload"))
	return n, err
}

// arraySorter sorts an array within a message, by its elements or by a key.
type arraySorter struct {
	host  node.Host
	order ordering
	path  message.Path
	key   *property.Expression
}

func (n *arraySorter) Receive(msg *message.Object) error {
	v, err := n.path.Get(msg)
	array, ok := message.AsArray(v)
	if !ok {
		return err
	}
	realm, items := n.host.Realm(), message.Items(array)
	keys := items
	if n.key != nil {
		keys = make([]message.Value, len(items))
		for i, item := range items {
			if keys[i], err = n.key.Evaluate(item); err != nil {
				return err
			}
		}
	}
	sorted := make([]message.Value, len(items))
	for to, from := range n.order.of(realm, keys) {
		sorted[to] = items[from]
	}
	// As in Node-RED, only a sort without a key changes the array itself.
	if n.key == nil {
		err = realm.SetItems(array, sorted)
	} else {
		_, err = n.path.Set(realm, msg, realm.AdoptArray(sorted))
	}
	if err == nil {
		n.host.Send(msg)
	}
	return err
}

// sequenceSorter sorts the messages of a sequence once all have arrived.
type sequenceSorter struct {
	host      node.Host
	order     ordering
	key       property.Getter
	sequences hold.Sequences
}

func (n *sequenceSorter) Receive(msg *message.Object) error {
	parts := hold.Parts(msg, "id", "index")
	if parts == nil {
		return nil
	}
	if msgs := n.sequences.Collect(msg, parts); msgs != nil {
		if err := n.send(msgs); err != nil {
			hold.Fail(n.host, msgs, err)
		}
	}
	return node.ErrLater
}

func (n *sequenceSorter) send(msgs []*message.Object) (err error) {
	keys := make([]message.Value, len(msgs))
	for i, msg := range msgs {
		if keys[i], err = n.key(msg); err != nil {
			return err
		}
	}
	for to, from := range n.order.of(n.host.Realm(), keys) {
		message.Set(hold.Parts(msgs[from]), "index", message.Int(to))
		n.host.Send(msgs[from])
		n.host.Done(msgs[from], nil)
	}
	return nil
}

func (n *sequenceSorter) Close(bool) { n.sequences.Release(n.host) }
