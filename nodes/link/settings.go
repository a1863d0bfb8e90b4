package link

import (
	"duckflow/runtime/node"
)

// Settings are the runtime's settings for network nodes, which an engine is
// given as a service. Times are in milliseconds, and 0 means the default.
type Settings struct {
	// SocketHost is the address that TCP and UDP nodes listen on; "" means all.
	SocketHost string `json:"socketHost"`
	// SocketTimeout closes a TCP connection to a listening node once it is idle.
	SocketTimeout int `json:"socketTimeout"`
	// HTTPRequestTimeout limits a request that has no msg.requestTimeout.
	HTTPRequestTimeout int `json:"httpRequestTimeout"`
	// HTTPRequestMaxSize limits a response's body, in bytes.
	HTTPRequestMaxSize int64 `json:"httpRequestMaxSize"`
}

// SettingsOf returns the engine's settings.
func SettingsOf(h node.Host) Settings { return node.Shared[Settings](h, nil) }
