package sequence

import (
	"fmt"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type reduceConfig struct {
	Step        string  `json:"reduceExp"`
	Initial     *string `json:"reduceInit"`
	InitialType string  `json:"reduceInitType"`
	FixUp       string  `json:"reduceFixup"`
	FromRight   bool    `json:"reduceRight"`
}

// reducer is a join node that folds each sequence with an expression.
type reducer struct {
	host        node.Host
	sequences   hold.Sequences
	initial     property.Getter
	step, fixUp *property.Expression
	fromRight   bool
}

func newReducer(h node.Host, config reduceConfig) (_ node.Node, err error) {
	n := &reducer{host: h, sequences: hold.NewSequences(h, hold.Fail), fromRight: config.FromRight}
	if n.step, err = property.CompileExpression(h, config.Step); err != nil {
		return nil, fmt.Errorf("invalid reduce expression: %w", err)
	}
	if config.FixUp != "" {
		if n.fixUp, err = property.CompileExpression(h, config.FixUp); err != nil {
			return nil, fmt.Errorf("invalid fix-up expression: %w", err)
		}
	}
	if config.Initial != nil {
		if n.initial, err = property.Compile(h, config.InitialType, *config.Initial); err != nil {
			return nil, fmt.Errorf("invalid initial value: %w", err)
		}
	}
	return n, nil
}

func (n *reducer) Receive(msg *message.Object) error {
	parts := hold.Parts(msg)
	if parts == nil {
		n.host.Send(msg)
		return nil
	}
	if msgs := n.sequences.Collect(msg, parts); msgs != nil {
		if err := n.reduce(msgs); err != nil {
			hold.Fail(n.host, msgs, err)
		} else {
			hold.Complete(n.host, msgs)
		}
	}
	return node.ErrLater
}

// reduce sends the result in the message that was folded in last.
func (n *reducer) reduce(msgs []*message.Object) (err error) {
	realm, result := n.host.Realm(), message.Undefined
	if n.initial != nil {
		if result, err = n.initial(realm.NewObject()); err != nil {
			return err
		}
	}
	indexes := make([]message.Value, len(msgs))
	for i, msg := range msgs {
		indexes[i] = message.Get(hold.Parts(msg), "index")
	}
	var last *message.Object
	count := property.Binding{Name: "N", Value: message.Int(len(msgs))}
	for _, i := range (ordering{descending: n.fromRight}).of(realm, indexes) {
		last = msgs[i]
		result, err = n.step.Evaluate(last, count, property.Binding{Name: "I", Value: indexes[i]}, property.Binding{Name: "A", Value: result})
		if err != nil {
			return err
		}
	}
	if n.fixUp != nil {
		if result, err = n.fixUp.Evaluate(realm.NewObject(), count, property.Binding{Name: "A", Value: result}); err != nil {
			return err
		}
	}
	message.Set(last, "payload", result)
	n.host.Send(last)
	return nil
}

func (n *reducer) Close(bool) { n.sequences.Release(n.host) }
