// Package hold is what the nodes that keep messages for later have in common:
// a limit on how many, sequences that fill up, and a steady beat.
package hold

import (
	"fmt"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	defaultLimit = 250_000
	// maxDeclared is the longest sequence that gets room beyond the limit.
	maxDeclared = 5_000_000
)

// Limit is how many messages one node may hold.
type Limit int

// LimitOf returns the engine's limit.
func LimitOf(h node.Host) Limit {
	if configured := node.Shared[node.HoldLimit](h, nil); configured > 0 {
		return Limit(configured)
	}
	return defaultLimit
}

// With adds room for a sequence that declares its length, and so is known to end.
func (l Limit) With(declared float64) Limit {
	if declared > 0 && declared <= maxDeclared {
		return l + Limit(declared)
	}
	return l
}

// Admit returns an error if a node that holds so many can take no more.
func (l Limit) Admit(held int) error {
	if held < int(l) {
		return nil
	}
	return l.exceeded("this one was refused")
}

func (l Limit) exceeded(outcome string) error {
	return node.Overflow(fmt.Sprintf("too many pending messages: the limit is %d, so %s", l, outcome))
}

// Compactor shrinks the messages of a long backlog to a third of their size.
// The zero value is ready for use.
type Compactor struct{ rows *message.Builder }

// Compact returns a copy of msg made of rows if many are held already, or nil.
func (c *Compactor) Compact(realm *message.Realm, msg *message.Object, held int) *message.Object {
	if held < message.ManyRecords {
		c.rows = nil
		return nil
	}
	if c.rows == nil {
		c.rows = realm.NewBuilder()
	}
	return c.rows.CloneMessage(msg)
}
