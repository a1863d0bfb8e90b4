package property

import (
	"errors"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Expression is a compiled JSONata expression with Node-RED's additions.
type Expression struct{}

// Binding gives a value to a variable; Name has no "$".
type Binding struct {
	Name  string
	Value message.Value
}

// CompileExpression parses a JSONata expression. Its errors are [node.Coded].
func CompileExpression(node.Environment, string) (*Expression, error) {
	return nil, errors.New("properties of type jsonata are not supported")
}

// Evaluate runs the expression on input, usually a message. The result may be
// part of the input or of context, not a copy.
func (*Expression) Evaluate(message.Value, ...Binding) (message.Value, error) {
	return message.Undefined, errors.New("properties of type jsonata are not supported")
}
