// Package hold is what the nodes that keep messages for later have in common:
// a limit on how many, sequences that fill up, and a steady beat.
package hold

import (
	"fmt"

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
	return limitError(fmt.Sprintf("too many pending messages: the limit is %d, so %s", l, outcome))
}

type limitError string

func (e limitError) Error() string { return string(e) }
func (limitError) Code() string    { return "TOO_MANY_PENDING" }
