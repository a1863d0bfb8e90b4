package contextstore

import "duckflow/runtime/message"

// Seed returns functionGlobalContext for the global context, and otherwise nil.
func (c *Context) Seed() *message.Object { return c.seed }
