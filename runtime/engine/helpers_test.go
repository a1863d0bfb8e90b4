package engine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"duckflow/nodes/common"
	"duckflow/nodes/function"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bench is a flow with some node types that a test can steer and watch.
type bench struct {
	*flowtest.Flow
	t *testing.T

	mu     sync.Mutex
	events []string
	hosts  map[string]node.Host
	slow   []func(error) // ends the work of a "slow" node; on the loop only
}

func start(t *testing.T, flowJSON string, adjust ...func(*engine.Options)) *bench {
	b := &bench{t: t, hosts: map[string]node.Host{}}
	b.Flow = flowtest.Start(t, slices.Concat(common.Types(), function.Types(), []node.Type{
		{Name: "part", New: b.newPart},
		{Name: "config", Config: true, New: b.newPart},
		{Name: "slow", New: b.newSlow},
		{Name: "panic", New: func(node.Host) (node.Node, error) {
			return node.ReceiverFunc(func(msg *message.Object) error {
				return []error{nil}[message.Get(msg, "payload").ToInteger()]
			}), nil
		}},
	}), flowJSON, adjust...)
	b.takeEvents()
	return b
}

// part relays messages, and records its life.
type part struct {
	bench *bench
	host  node.Host
}

func (b *bench) newPart(h node.Host) (node.Node, error) {
	var saved struct {
		Config string `json:"config"`
	}
	err := h.Decode(&saved)
	if err == nil && saved.Config != "" {
		_, err = node.ConfigNode[part](h, saved.Config)
	}
	if err == nil {
		b.hosts[h.Info().ID] = h
		b.note("+" + h.Info().ID)
	}
	return part{b, h}, err
}

func (p part) Receive(msg *message.Object) error {
	p.host.Send(msg)
	return nil
}

func (p part) Close(removed bool) {
	p.bench.note(map[bool]string{false: "-", true: "removed "}[removed] + p.host.Info().ID)
}

// slow keeps each message as work until the test calls finish.
type slow struct {
	bench *bench
	host  node.Host
}

func (b *bench) newSlow(h node.Host) (node.Node, error) { return slow{b, h}, nil }

func (s slow) Receive(msg *message.Object) error {
	work := s.host.Begin()
	s.bench.slow = append(s.bench.slow, func(err error) {
		work.End(func() {
			if s.host.Done(msg, err); err == nil {
				s.host.Send(msg)
			}
		})
	})
	return node.ErrLater
}

func (s slow) Close(bool) { s.bench.endSlow(errors.New("cancelled")) }

func (b *bench) endSlow(err error) {
	for _, end := range b.slow {
		end(err)
	}
	b.slow = nil
}

func (b *bench) finish(err error) { b.onLoop(func() { b.endSlow(err) }) }

// onLoop runs f, then lets the loop turn often enough to deliver what f sent.
func (b *bench) onLoop(f func()) {
	require.NoError(b.t, b.Engine.Do(b.t.Context(), func(*message.Realm) { f() }))
	for range 20 {
		require.NoError(b.t, b.Engine.Do(b.t.Context(), func(*message.Realm) {}))
	}
}

func (b *bench) note(event string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, event)
}

func (b *bench) takeEvents() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events = nil
	return events
}

func (b *bench) deploy(mode engine.Mode, flowJSON string, credentials flow.Credentials) {
	graph, err := flow.Parse([]byte(flowJSON))
	require.NoError(b.t, err)
	require.NoError(b.t, b.Engine.DeployWith(b.t.Context(), engine.Deployment{Graph: graph, Mode: mode, Credentials: credentials}))
}

func (b *bench) metrics(id string) engine.Metrics {
	all := b.Engine.Metrics()
	return all[slices.IndexFunc(all, func(m engine.Metrics) bool { return m.Node.ID == id })]
}

// script is a function node, to be followed by more fields and a closing brace.
func script(id, code string) string {
	quoted, _ := json.Marshal(code)
	return fmt.Sprintf(`{"id":%q,"type":"function","outputs":1,"func":%s`, id, quoted)
}
