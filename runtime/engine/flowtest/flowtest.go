// Package flowtest runs a flow on a real engine for a node's tests.
//
// A flow is written as JSON. A wire to an id that starts with "out" leads to a
// sink that records what arrives; the sink need not be listed.
package flowtest

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const patience = 2 * time.Minute

// Flow is a running flow.
type Flow struct {
	Engine *engine.Engine
	t      testing.TB

	mu       sync.Mutex
	arrivals map[string][]Arrival
	statuses map[string][]node.Status
	log      bytes.Buffer
}

// Arrival is a message that reached a sink, or a value that a debug node showed.
type Arrival struct {
	// JSON is the message without its _msgid; Payload is its payload alone,
	// or "undefined".
	JSON, Payload string
	// At is the time on the engine's clock.
	At time.Time
}

// Start deploys a flow with a virtual clock and inject nodes that fire only
// when pressed; adjust can change that. The engine closes with the test.
func Start(t testing.TB, types []node.Type, flowJSON string, adjust ...func(*engine.Options)) *Flow {
	t.Helper()
	f := &Flow{t: t, arrivals: map[string][]Arrival{}, statuses: map[string][]node.Status{}}
	options := engine.Options{
		Types:       append(slices.Clip(types), node.Type{Name: "sink", New: f.newSink}),
		Logger:      slog.New(slog.NewTextHandler(recorder{f}, nil)),
		Observer:    recorder{f},
		Manual:      true,
		VirtualTime: true,
	}
	for _, change := range adjust {
		change(&options)
	}
	f.Engine = engine.New(options)
	t.Cleanup(func() { require.NoError(t, f.Engine.Close(f.deadline())) })
	f.Deploy(flowJSON)
	return f
}

// Deploy replaces the running flow.
func (f *Flow) Deploy(flowJSON string) {
	f.t.Helper()
	graph, err := flow.Parse([]byte(flowJSON))
	require.NoError(f.t, err)
	for _, from := range graph.Nodes {
		for _, id := range slices.Concat(from.Wires...) {
			if strings.HasPrefix(id, "out") && !slices.ContainsFunc(graph.Nodes, func(n *flow.Node) bool { return n.ID == id }) {
				graph.Nodes = append(graph.Nodes, &flow.Node{ID: id, Type: "sink", OnCanvas: true, Scope: from.Scope})
			}
		}
	}
	require.NoError(f.t, f.Engine.Deploy(f.deadline(), graph))
}

// Send queues messages, each a JavaScript expression, for one node in a single
// turn of the loop, and waits until the flow is idle.
func (f *Flow) Send(id string, msgs ...string) {
	f.t.Helper()
	f.Queue(id, msgs...)
	f.Wait()
}

// Queue is Send without the wait.
func (f *Flow) Queue(id string, msgs ...string) {
	f.t.Helper()
	var invalid error
	require.NoError(f.t, f.Engine.Deliver(f.deadline(), id, func(r *message.Realm) (built []*message.Object) {
		for _, source := range msgs {
			v, err := r.VM().RunString("(" + source + ")")
			if invalid = err; err != nil {
				return nil
			}
			built = append(built, v.ToObject(r.VM()))
		}
		return built
	}))
	require.NoError(f.t, invalid)
}

// Press fires inject nodes and waits until the flow is idle.
func (f *Flow) Press(ids ...string) {
	f.t.Helper()
	require.NoError(f.t, f.Engine.Press(f.deadline(), ids...))
	f.Wait()
}

// Wait returns once the flow is idle.
func (f *Flow) Wait() {
	f.t.Helper()
	require.NoError(f.t, f.Engine.WaitIdle(f.deadline()))
}

// Advance lets d pass on the engine's clock.
func (f *Flow) Advance(d time.Duration) {
	f.t.Helper()
	require.NoError(f.t, f.Engine.Sleep(f.deadline(), d))
}

// Take returns what has reached a sink or debug node since the last Take.
func (f *Flow) Take(id string) []Arrival {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer delete(f.arrivals, id)
	return f.arrivals[id]
}

// Messages is Take, giving each message as JSON.
func (f *Flow) Messages(id string) (messages []string) {
	for _, a := range f.Take(id) {
		messages = append(messages, a.JSON)
	}
	return messages
}

// Payloads is Take, giving each payload as JSON.
func (f *Flow) Payloads(id string) (payloads []string) {
	for _, a := range f.Take(id) {
		payloads = append(payloads, a.Payload)
	}
	return payloads
}

// Statuses returns every status that a node has shown.
func (f *Flow) Statuses(id string) []node.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.statuses[id])
}

// Log returns what has been logged, uncaught errors included.
func (f *Flow) Log() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.String()
}

func (f *Flow) deadline() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	f.t.Cleanup(cancel)
	return ctx
}

func (f *Flow) newSink(h node.Host) (node.Node, error) {
	return node.ReceiverFunc(func(msg *message.Object) error {
		id := message.Get(msg, "_msgid")
		message.Set(msg, "_msgid", message.Undefined)
		f.record(h.Info().ID, Arrival{show(msg), show(message.Get(msg, "payload")), h.Now()})
		message.Set(msg, "_msgid", id)
		return nil
	}), nil
}

func (f *Flow) record(id string, a Arrival) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.arrivals[id] = append(f.arrivals[id], a)
}

func show(v message.Value) string {
	text, err := message.JSONFormat{Lenient: true}.Append(nil, v)
	switch {
	case err != nil:
		return err.Error()
	case len(text) == 0:
		return "undefined"
	}
	return string(text)
}

// recorder keeps the observer's and the log's methods out of Flow's own.
type recorder struct{ flow *Flow }

func (r recorder) Debug(from node.Info, d node.Debug) {
	r.flow.record(from.ID, Arrival{JSON: show(d.Value), Payload: show(d.Value)})
}

func (r recorder) Status(from node.Info, status node.Status) {
	r.flow.mu.Lock()
	defer r.flow.mu.Unlock()
	status.Object = nil
	r.flow.statuses[from.ID] = append(r.flow.statuses[from.ID], status)
}

func (recorder) Progress(node.Info, node.Progress) {}

func (r recorder) Write(line []byte) (int, error) {
	r.flow.mu.Lock()
	defer r.flow.mu.Unlock()
	return r.flow.log.Write(line)
}
