// Package network holds the nodes that talk to other machines.
package network

import (
	"duckflow/nodes/link"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "http in", New: newHTTPIn},
		{Name: "http response", New: newHTTPResponse},
		link.TLSType(),
		link.ProxyType(),
	}
}
