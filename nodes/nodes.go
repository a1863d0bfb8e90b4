// Package nodes lists every built-in node.
package nodes

import (
	"slices"

	"duckflow/nodes/common"
	"duckflow/nodes/druid"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/function"
	"duckflow/nodes/modbus"
	"duckflow/nodes/mqtt"
	"duckflow/nodes/network"
	"duckflow/nodes/parquet"
	"duckflow/nodes/parser"
	"duckflow/nodes/sequence"
	"duckflow/nodes/serial"
	"duckflow/nodes/storage"
	"duckflow/nodes/timeseries"
	"duckflow/runtime/node"
)

// All returns the built-in node types in palette order.
func All() []node.Type {
	return slices.Concat(common.Types(), function.Types(), mqtt.Types(), network.Types(), serial.Types(), modbus.Types(), sequence.Types(), parser.Types(), storage.Types(), duckdb.Types(), timeseries.Types(), parquet.Types(), druid.Types(), lakeTypes())
}
