// Package network holds the nodes that talk to other machines.
package network

import (
	"slices"

	"duckflow/nodes/link"
	"duckflow/nodes/network/httprequest"
	"duckflow/nodes/network/tcp"
	"duckflow/nodes/network/udp"
	"duckflow/nodes/network/websocket"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return slices.Concat([]node.Type{
		{Name: "http in", Network: true, New: newHTTPIn},
		{Name: "http response", Network: true, New: newHTTPResponse},
		link.TLSType(),
		link.ProxyType(),
		httprequest.Type(),
	}, websocket.Types(), tcp.Types(), udp.Types())
}
