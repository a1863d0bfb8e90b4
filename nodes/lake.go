//go:build !small

package nodes

import (
	"slices"

	"duckflow/nodes/iceberg"
	"duckflow/nodes/trino"
	"duckflow/runtime/node"
)

// lakeTypes are the nodes that the build tag small leaves out; lake_small.go names them.
func lakeTypes() []node.Type { return slices.Concat(iceberg.Types(), trino.Types()) }

// LeftOut returns, for each node type that this build lacks, the reason.
func LeftOut() map[string]string { return nil }
