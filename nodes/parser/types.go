// Package parser holds the nodes that convert between text and values.
package parser

import "duckflow/runtime/node"

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "csv", New: newCSV},
		{Name: "html", New: newHTML},
		{Name: "json", New: newJSON},
		{Name: "xml", New: newXML},
		{Name: "yaml", New: newYAML},
	}
}
