// Package socket is what the TCP, UDP and websocket nodes share: the life of
// their goroutines, listening, and a bounded queue of what is to be written.
package socket

import (
	"context"
	"fmt"
	"sync"
	"time"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	// MaxFrame limits what is gathered for one message.
	MaxFrame = 32 << 20
	// MaxPeers limits the connections that one node has at once.
	MaxPeers = 10_000
	// ConnectTimeout limits a connection attempt, with its handshakes.
	ConnectTimeout = 30 * time.Second
)

// ErrFrameTooLarge ends a connection that has sent more than [MaxFrame].
var ErrFrameTooLarge = fmt.Errorf("the peer sent a message larger than the limit of %d MiB", MaxFrame>>20)

// Life runs a node's goroutines. Embedded in a node, it makes the engine wait
// for them, so that a port is free again when the next deploy wants it.
type Life struct {
	Host node.Host
	// Taking ends when the node is to take no more input, and Open when it closes.
	Taking, Open context.Context

	stop, end context.CancelFunc
	running   sync.WaitGroup
}

// NewLife returns the life of h's node.
func NewLife(h node.Host) *Life {
	l := &Life{Host: h}
	l.Open, l.end = context.WithCancel(context.Background())
	l.Taking, l.stop = context.WithCancel(l.Open)
	return l
}

// Go runs f, which must return soon after Open ends.
func (l *Life) Go(f func()) { l.running.Go(f) }

// StopTaking ends Taking.
func (l *Life) StopTaking() { l.stop() }

// Close implements [node.Closer].
func (l *Life) Close(bool) {
	l.end()
	work := l.Host.Begin()
	go func() {
		l.running.Wait()
		l.Host.Post(func() { work.End(nil) })
	}()
}

// Do runs f on the loop and waits for it. It reports false if the node closed first.
func (l *Life) Do(f func()) bool {
	ran := make(chan bool, 1)
	return l.Host.Post(func() {
		open := l.Open.Err() == nil
		defer func() { ran <- open }()
		if open {
			f()
		}
	}) && <-ran
}

// Bind takes a port at once or, failing that, shows so and keeps trying. serve
// runs on its own goroutine and must return soon after ctx ends.
func Bind[T any](ctx context.Context, l *Life, ready node.Status, open func() (T, error), serve func(T) error) {
	bound, err := open()
	if err == nil && ready != (node.Status{}) {
		l.Host.Status(ready)
	}
	failed := false
	show := link.OnLoop(ctx, l.Host, func(s link.State) {
		switch {
		case s.Phase == link.Disconnected && !failed:
			l.Host.Status(node.Status{Fill: "red", Shape: "ring", Text: "cannot listen"})
			failed = true
		case s.Phase == link.Connected && failed:
			l.Host.Status(ready)
			failed = false
		}
	})
	first := true
	l.Go(func() {
		link.Keep(ctx, l.Host.Logger(), show, func(_ context.Context, up func()) error {
			if !first {
				bound, err = open()
			}
			if first = false; err != nil {
				return err
			}
			up()
			return serve(bound)
		})
	})
}

// Sessions makes the msg._session objects that name a connection.
type Sessions struct {
	realm   *message.Realm
	kind    message.Value
	columns *message.Columns
}

// NewSessions returns the sessions whose type is kind.
func NewSessions(r *message.Realm, kind string) Sessions {
	return Sessions{r, message.String(kind), message.NewColumns([]string{"type", "id"})}
}

// New returns the _session of a connection.
func (s Sessions) New(id message.Value) *message.Object {
	return s.realm.NewRow(s.columns, []message.Value{s.kind, id})
}

// Of returns the id of the connection that msg came from, if it is of this kind.
func (s Sessions) Of(msg *message.Object) (string, bool) {
	session, ok := message.Get(msg, "_session").(*message.Object)
	if !ok || !message.Get(session, "type").StrictEquals(s.kind) {
		return "", false
	}
	return message.Get(session, "id").String(), true
}

// Field is something more than its badge that a status node sees.
type Field struct {
	Name  string
	Value message.Value
}

// Show sets a status that has more fields.
func Show(h node.Host, status node.Status, more ...Field) {
	status.Object = h.Realm().NewObject()
	for _, field := range [...][2]string{{"fill", status.Fill}, {"shape", status.Shape}, {"text", status.Text}} {
		if field[1] != "" {
			message.Set(status.Object, field[0], message.String(field[1]))
		}
	}
	for _, field := range more {
		message.Set(status.Object, field.Name, field.Value)
	}
	h.Status(status)
}
