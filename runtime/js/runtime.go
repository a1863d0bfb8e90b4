// Package js runs users' JavaScript on the engine's one goja runtime.
package js

import (
	"time"

	"duckflow/runtime/message"
)

// Runtime is the JavaScript side of an engine; nodes get it with node.Shared.
type Runtime struct {
	realm *message.Realm
}

// New prepares realm for users' code. now is the engine's clock.
func New(realm *message.Realm, now func() time.Time) *Runtime {
	realm.VM().SetTimeSource(now)
	return &Runtime{realm: realm}
}

// Close releases the runtime.
func (r *Runtime) Close() {}
