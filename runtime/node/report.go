package node

import "duckflow/runtime/message"

// Status is the badge under a node; the zero Status clears it.
type Status struct {
	Fill, Shape, Text string
	// Object, when set, is what a function passed to node.status. Status nodes
	// receive a copy of it in place of the fields above.
	Object *message.Object
}

// StatusOf reads the status that an object describes; any other value describes none.
func StatusOf(v message.Value) Status {
	o, ok := message.AsObject(v)
	if !ok {
		return Status{}
	}
	field := func(key string) string {
		if v := message.Get(o, key); !message.IsNullish(v) {
			return v.String()
		}
		return ""
	}
	return Status{Fill: field("fill"), Shape: field("shape"), Text: field("text"), Object: o}
}

// Abridge cuts text to the 32 characters that fit under a node.
func Abridge(text string) string {
	count := 0
	for at := range text {
		if count++; count > 32 {
			return text[:at] + "..."
		}
	}
	return text
}

// Progress says how far long work has come.
type Progress struct {
	Rows     int64   // handled so far, or 0 if unknown
	Fraction float64 // from 0 to 1, or negative if unknown
	Finished bool
}

// Debug is a value that a debug node shows.
type Debug struct {
	Value    message.Value
	Property string // the part of the message that Value is, if any
	Topic    message.Value
}

// Event is something that one node can watch others for.
type Event uint8

// The events, as catch, status and complete nodes see them.
const (
	Errors Event = iota
	Statuses
	Completions
)

// Watch selects the events that a node receives as messages.
type Watch struct {
	Event Event
	// Nodes limits the watch to these ids; nil means the whole tab or subflow.
	Nodes []string
	// Group limits the watch to the watcher's own group.
	Group bool
	// Uncaught takes only the errors that no other watcher took.
	Uncaught bool
}
