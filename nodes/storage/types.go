// Package storage holds the nodes that read, write and watch files.
package storage

import "duckflow/runtime/node"

// WorkingDirectory is the engine service that tells the file nodes where
// relative names start. It is Node-RED's fileWorkingDirectory.
type WorkingDirectory string

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "file", New: newFile},
		{Name: "file in", New: newFileIn},
		{Name: "watch", New: newWatch},
	}
}
