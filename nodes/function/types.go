// Package function holds the nodes that change and route messages.
package function

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "function", New: newFunction},
	}
}
