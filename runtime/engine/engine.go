// Package engine runs a flow graph. One goroutine, the loop, owns every
// message, all context and the JavaScript runtime; everything else reaches it
// through a bounded channel. The engine names no node type.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"sync/atomic"
	"time"

	"duckflow/runtime/flow"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Options configure an [Engine].
type Options struct {
	Types    []node.Type
	Logger   *slog.Logger
	Observer Observer
	// Manual keeps inject nodes from firing by themselves.
	Manual bool
	// VirtualTime makes the clock jump to the next timer whenever nothing else
	// is in flight, while a caller waits for the engine.
	VirtualTime bool
	// LookupEnv reads the process's environment; nil means os.LookupEnv.
	LookupEnv func(name string) (string, bool)
	// Services are what node.Shared returns for their types.
	Services []any
}

// Observer is told, on the loop, what nodes show. It must not keep the values.
type Observer interface {
	Debug(node.Info, node.Debug)
	Status(node.Info, node.Status)
	Progress(node.Info, node.Progress)
}

// Engine runs one deployed graph at a time. Its methods are for any goroutine
// but the loop.
type Engine struct {
	options  Options
	types    map[string]node.Type
	inbox    chan func()
	stopped  chan struct{}
	uncaught atomic.Int64

	// The rest belongs to the loop.
	realm    *message.Realm
	nodes    map[string]*instance
	order    []*instance
	scopes   map[*flow.Scope]*scope
	contexts map[string]*memoryContext
	shared   map[any]any
	queue    []delivery
	spare    []delivery
	timers   timers
	pressure pressure
	work     int
	waiters  []waiter
	quit     bool
}

const inboxSize = 1024

// New starts an engine with no flow. [Engine.Close] ends it.
func New(options Options) *Engine {
	if options.LookupEnv == nil {
		options.LookupEnv = os.LookupEnv
	}
	e := &Engine{
		options:  options,
		types:    map[string]node.Type{},
		inbox:    make(chan func(), inboxSize),
		stopped:  make(chan struct{}),
		realm:    message.NewRealm(),
		nodes:    map[string]*instance{},
		contexts: map[string]*memoryContext{},
		shared:   map[any]any{},
		timers:   newTimers(options.VirtualTime),
	}
	for _, t := range options.Types {
		e.types[t.Name] = t
	}
	for _, service := range options.Services {
		e.shared[reflect.TypeOf(service)] = service
	}
	scripts := js.New(e.realm, e.timers.now)
	e.shared[reflect.TypeOf(scripts)] = scripts
	go func() {
		defer close(e.stopped)
		defer scripts.Close()
		e.loop()
	}()
	return e
}

// Uncaught counts the errors that no catch node took.
func (e *Engine) Uncaught() int64 { return e.uncaught.Load() }

// Do runs f on the loop and waits for it.
func (e *Engine) Do(ctx context.Context, f func(*message.Realm)) error {
	done := make(chan struct{})
	if !e.post(func() { defer close(done); f(e.realm) }) {
		return node.ErrStopped
	}
	return e.await(ctx, done)
}

// Deliver queues the messages that build makes for the node with the given id.
func (e *Engine) Deliver(ctx context.Context, id string, build func(*message.Realm) []*message.Object) error {
	return e.withNode(ctx, id, func(n *instance) error {
		for _, msg := range build(e.realm) {
			e.enqueue(n, identified(msg))
		}
		return nil
	})
}

// Buttons lists the nodes that [Engine.Press] can fire, in file order.
func (e *Engine) Buttons(ctx context.Context) ([]node.Info, error) {
	var buttons []node.Info
	err := e.Do(ctx, func(*message.Realm) {
		for _, n := range e.order {
			if _, ok := n.impl.(node.Button); ok {
				buttons = append(buttons, n.info)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return buttons, nil
}

// Press fires the given buttons in one turn of the loop.
func (e *Engine) Press(ctx context.Context, ids ...string) error {
	return e.Do(ctx, func(*message.Realm) {
		for _, id := range ids {
			if n := e.nodes[id]; n != nil {
				if button, ok := n.impl.(node.Button); ok {
					n.guard(func() { button.Press(nil) })
				}
			}
		}
	})
}

// WaitIdle returns once no message, work or one-shot timer is in flight.
func (e *Engine) WaitIdle(ctx context.Context) error {
	return e.waitUntil(ctx, func() bool { return e.drained() && e.timers.awaited == 0 })
}

// Sleep returns once d has passed on the engine's clock and the flow has drained.
func (e *Engine) Sleep(ctx context.Context, d time.Duration) error {
	woken := false
	e.post(func() { (&instance{engine: e}).After(d, func() { woken = true }) })
	return e.waitUntil(ctx, func() bool { return woken && e.drained() })
}

func (e *Engine) drained() bool {
	return len(e.queue) == 0 && e.work == 0 && len(e.pressure.paused) == 0
}

func (e *Engine) withNode(ctx context.Context, id string, f func(*instance) error) error {
	result := fmt.Errorf("no running node has the id %q", id)
	if err := e.Do(ctx, func(*message.Realm) {
		if n := e.nodes[id]; n != nil {
			result = f(n)
		}
	}); err != nil {
		return err
	}
	return result
}
