// Package mqtt holds the mqtt in, mqtt out and mqtt-broker nodes.
package mqtt

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "mqtt in", Network: true, New: newIn},
		{Name: "mqtt out", Network: true, New: newOut},
		{Name: "mqtt-broker", Config: true, Network: true, New: newBroker, Credentials: []node.Credential{
			{Name: "user"}, {Name: "password", Password: true},
		}},
	}
}
