//go:build small

package nodes

import "duckflow/runtime/node"

func lakeTypes() []node.Type { return nil }

// LeftOut returns, for each node type that this build lacks, the reason.
func LeftOut() map[string]string {
	const reason = "this duckflow was built with the tag small, which leaves out Iceberg and Trino; use the full build"
	return map[string]string{"iceberg-catalog": reason, "iceberg in": reason, "iceberg out": reason, "trino": reason}
}
