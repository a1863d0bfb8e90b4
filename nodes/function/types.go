// Package function holds the nodes that change and route messages.
package function

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "function", KeepsEmptyName: true, New: newFunction, Prepare: prepareFunction},
		{Name: "switch", New: newSwitch},
		{Name: "change", New: newChange},
		{Name: "range", New: newRange},
		{Name: "template", KeepsEmptyName: true, New: newTemplate},
		{Name: "delay", KeepsEmptyName: true, New: newDelay},
		{Name: "trigger", New: newTrigger},
		{Name: "exec", Network: true, New: newExec},
		{Name: "rbe", New: newFilter},
	}
}
