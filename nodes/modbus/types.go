// Package modbus holds the Modbus client nodes, under the type names and saved
// fields of node-red-contrib-modbus.
package modbus

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "modbus-read", Network: true, New: newPoller},
		{Name: "modbus-getter", Network: true, New: newGetter},
		{Name: "modbus-flex-getter", Network: true, New: newFlexGetter},
		{Name: "modbus-write", Network: true, New: newWriter},
		{Name: "modbus-flex-write", Network: true, New: newFlexWriter},
		{Name: "modbus-response", New: newResponse},
		{Name: "modbus-client", Config: true, Network: true, New: newClient},
	}
}
