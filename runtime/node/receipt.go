package node

// Receipts lets a source learn when a message has been dealt with, so that it
// can acknowledge it.
//
// A receipt travels by itself. While a node handles a message that has one,
// whatever it sends, begins or leaves to WhenClear is covered by it, and so is
// what [Work.End] and [Work.Continue] call. Timers and Post carry none, so a
// message that a node merely keeps counts as done. A node that stores several
// messages together must Begin, or Hold, once for each.
type Receipts interface {
	// Track calls send, and then settled once every message that send sent, and
	// all that came of them, is done. retry is nil unless one of them met a
	// [Retryable] error or was cut short by a deploy or shutdown.
	Track(send func(), settled func(retry error))
	// Hold keeps the receipt of the message being handled open until End. Unlike
	// Begin it adds to no backlog and keeps no flow from being idle. What is
	// still held when the node closes is to be retried.
	Hold() Work
}

// Retryable is an error that can say that the fault is the storage's and not
// the message's, so that the source should offer the message again.
type Retryable interface {
	error
	Retryable() bool
}
