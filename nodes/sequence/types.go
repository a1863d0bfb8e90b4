// Package sequence holds the nodes that split, join, sort and batch messages.
package sequence

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "split", New: newSplit},
		{Name: "join", New: newJoin},
		{Name: "sort", New: newSort},
		{Name: "batch", New: newBatch},
	}
}
