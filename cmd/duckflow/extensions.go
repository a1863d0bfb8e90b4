package main

import (
	"github.com/prometheus/client_golang/prometheus"

	"duckflow/runtime/node"
	"duckflow/runtime/server"
)

// This file is where node packages meet run and serve, which know none of them.

// nodeSettings are the settings that nodes honour.
type nodeSettings struct {
	HoldLimit node.HoldLimit `json:"nodeMessageBufferMaxLength"`
}

// services are what nodes get from node.Shared.
func (a *app) services() []any {
	return []any{a.routes, a.nodeSettings.HoldLimit}
}

// collectors add to /metrics.
func (a *app) collectors() []prometheus.Collector {
	return nil
}

// mount adds the endpoints that our dialogs and sidebars use; see [server.Admin.Handle].
func (a *app) mount(*server.Admin) {}
