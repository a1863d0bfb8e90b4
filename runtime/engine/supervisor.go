package engine

import "duckflow/runtime/property"

// Supervisor puts a node's expressions under the watchdog of the engine's JavaScript.
func (n *instance) Supervisor() property.Supervisor { return n.engine.scripts }
