// Package storage holds the nodes that read, write and watch files.
package storage

import "duckflow/runtime/node"

// WorkingDirectory, as one of an engine's services, is where the file nodes
// look for relative names. It is Node-RED's fileWorkingDirectory.
type WorkingDirectory string

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "file", New: newFile},
		{Name: "file in", New: newFileIn},
		{Name: "watch", New: newWatch},
	}
}
