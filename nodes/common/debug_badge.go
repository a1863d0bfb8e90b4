package common

import (
	"cmp"
	"strconv"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// countDelay is how often a busy counter is shown.
const countDelay = 200 * time.Millisecond

// badge is a debug node's status: a value from each message, or their count.
type badge struct {
	host  node.Host
	value property.Getter // nil for a counter
	auto  bool            // show a caught error or a status in place of the value
	shown node.Status

	count   int
	shownAt time.Time
	pending bool
}

func (b *badge) update(msg *message.Object) {
	if b.value == nil {
		b.countOne()
		return
	}
	v, err := b.value(msg)
	if err != nil {
		b.host.Error(err, nil)
		return
	}
	status := node.StatusOf(v)
	if status.Fill == "" || status.Shape == "" || status.Text == "" {
		status = node.Status{Fill: "grey", Shape: "dot", Text: describe(b.host, v, 2)}
	}
	if failure, ok := message.Get(msg, "error").(*message.Object); b.auto && ok {
		status.Fill, status.Text = "red", message.Get(failure, "message").String()
	}
	if watched, ok := message.AsObject(message.Get(msg, "status")); b.auto && ok {
		status = node.StatusOf(watched)
		status.Fill, status.Shape = cmp.Or(status.Fill, "grey"), cmp.Or(status.Shape, "ring")
	}
	if status.Text, status.Object = node.Abridge(status.Text), nil; status != b.shown {
		b.shown = status
		b.host.Status(status)
	}
}

func (b *badge) countOne() {
	b.count++
	switch {
	case b.pending:
	case b.host.Now().Sub(b.shownAt) > countDelay/2:
		b.showCount()
	default:
		b.pending = true
		b.host.After(countDelay, b.showCount)
	}
}

func (b *badge) showCount() {
	b.pending, b.shownAt = false, b.host.Now()
	b.host.Status(node.Status{Fill: "blue", Shape: "ring", Text: strconv.Itoa(b.count)})
}
