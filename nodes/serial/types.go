// Package serial holds the serial port nodes, under the type names and saved
// fields of node-red-node-serialport.
package serial

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "serial in", Network: true, New: newIn},
		{Name: "serial out", Network: true, New: newOut},
		{Name: "serial request", Network: true, New: newRequester},
		{Name: "serial control", Network: true, New: newControl},
		{Name: "serial-port", Config: true, Network: true, New: newSettings},
	}
}
