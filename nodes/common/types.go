// Package common holds the nodes that start, watch and link flows.
package common

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{}
}
