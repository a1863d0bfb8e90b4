// Package hold is what the nodes that keep messages for later have in common:
// a limit on how much, sequences that fill up, and a steady beat.
package hold

import (
	"cmp"
	"fmt"

	"duckflow/runtime/memory"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	defaultLimit = 250_000
	// maxDeclared is the longest sequence that gets room beyond the limit.
	maxDeclared = 5_000_000
)

// Limit is how many messages, and how many bytes, one node may hold.
type Limit struct {
	count int
	heap  memory.Limit
	realm *message.Realm
	scale memory.Scale
}

// LimitOf returns the engine's limit.
func LimitOf(h node.Host) Limit {
	return Limit{
		count: cmp.Or(max(int(node.Shared[node.HoldLimit](h, nil)), 0), defaultLimit),
		heap:  node.Shared[memory.Limit](h, nil).OrDefault(), realm: h.Realm(),
	}
}

// Extend adds room for a sequence that declares its length, and so is known to end.
func (l *Limit) Extend(declared float64) { l.count += roomFor(declared) }

func roomFor(declared float64) int {
	if declared > 0 && declared <= maxDeclared {
		return int(declared)
	}
	return 0
}

// Admit returns an error if a node that holds so many cannot take msg too.
func (l *Limit) Admit(held int, msg *message.Object) error {
	const outcome = "this one was refused"
	switch {
	case held >= l.count:
		return l.tooMany(outcome)
	case l.hogs(held):
		return l.tooLarge(held, outcome)
	}
	l.note(msg, held)
	return nil
}

func (l *Limit) note(v message.Value, held int) {
	if l.scale.Due() {
		l.scale.Weigh(l.realm, v, held)
	}
}

func (l *Limit) hogs(held int) bool { return l.heap.Hogged(l.scale.Bytes(held)) }

func (l *Limit) tooMany(outcome string) error {
	return node.Overflow(fmt.Sprintf("too many pending messages: the limit is %d, so %s", l.count, outcome))
}

func (l *Limit) tooLarge(held int, outcome string) error {
	return node.Overflow(fmt.Sprintf("too many pending messages: they take about %d MiB, the limit of memory for one node, so %s",
		l.scale.Bytes(held)>>20, outcome))
}
