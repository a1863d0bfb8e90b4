package main

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"duckflow/data/database"
	"duckflow/nodes/link"
	"duckflow/nodes/storage"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/server"
	"duckflow/runtime/server/comms"
	"duckflow/workbench"
)

// This file is where node packages meet run and serve, which know none of them.

// nodeSettings are the settings that nodes honour.
type nodeSettings struct {
	link.Settings
	FunctionSeconds float64                  `json:"globalFunctionTimeout"`
	HoldLimit       node.HoldLimit           `json:"nodeMessageBufferMaxLength"`
	FileDirectory   storage.WorkingDirectory `json:"fileWorkingDirectory"`
}

// services are what nodes get from node.Shared.
func (a *app) services() []any {
	return []any{a.routes, &a.databases, a.nodeSettings.Settings, a.scriptLimits(), js.DebugEncoder(encodeForSidebar), a.nodeSettings.HoldLimit, a.nodeSettings.FileDirectory}
}

func (a *app) scriptLimits() js.Limits {
	return js.Limits{
		Time:       time.Duration(max(a.nodeSettings.FunctionSeconds, 0) * float64(time.Second)),
		HeapGrowth: database.MemoryShare(),
	}
}

func encodeForSidebar(v message.Value, maxLength int) (format, text string) {
	shown := comms.Show(v, maxLength)
	return shown.Format, shown.Msg
}

// collectors add to /metrics.
func (a *app) collectors() []prometheus.Collector {
	return []prometheus.Collector{workbench.NewCollector(&a.databases)}
}

// mount adds the endpoints that our dialogs and sidebars use; see [server.Admin.Handle].
func (a *app) mount(admin *server.Admin) {
	workbench.New(a.engine, &a.databases).Mount(admin)
}
