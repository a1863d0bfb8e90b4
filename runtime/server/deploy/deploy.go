// Package deploy keeps the saved flows and the running ones in step. A change
// is checked, then saved, then run; reading never waits for one.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/routes"
	"duckflow/runtime/storage"
)

const (
	stopTimeout = 5 * time.Second
	// stateKey is where Node-RED remembers that the flows were stopped.
	stateKey = "runtimeFlowState"
)

// ErrStale refuses a change made to flows that have changed since.
var ErrStale = errors.New("the flows have changed since they were read")

// NotSaved is a change that failed for want of storage, and left all as it was.
type NotSaved struct{ error }

// Config is what a [Manager] works with.
type Config struct {
	Engine *engine.Engine
	Dir    *storage.UserDir
	Routes *routes.Table
	Log    *slog.Logger
	// Retain tells editors a topic's latest value.
	Retain func(topic string, data any)
	// Disabled reports a node type that may not run.
	Disabled func(nodeType string) bool
}

// Manager owns the flows of a user directory.
type Manager struct {
	Config
	saved   atomic.Pointer[Saved]
	running atomic.Bool

	mu sync.Mutex
	// held keeps the flows stopped, even through a deploy.
	held   bool
	closed bool
}

// Open reads the flows and their credentials, but starts nothing.
func Open(config Config) (*Manager, error) {
	m := &Manager{Config: config}
	saved, err := m.read()
	m.saved.Store(saved)
	return m, err
}

func (m *Manager) read() (*Saved, error) {
	nodes, err := m.Dir.ReadFlows()
	if err != nil {
		return nil, err
	}
	credentials, err := m.Dir.ReadCredentials()
	return revise(nodes, credentials), err
}

// Saved returns the current revision.
func (m *Manager) Saved() *Saved { return m.saved.Load() }

// Running reports whether the flows have been started and not stopped.
func (m *Manager) Running() bool { return m.running.Load() }

// Start runs the flows for the first time: in safe mode, only at the next
// deploy; if they were stopped and resumable is set, only when started again.
func (m *Manager) Start(safe, resumable bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var config map[string]any
	if err := m.Dir.ReadConfig("runtime", &config); err != nil {
		return err
	}
	m.held = resumable && config[stateKey] == "stop"
	if safe {
		m.Log.Warn("safe mode: the flows start at the next deploy")
		m.announce(notice{State: "safe", Error: "safe-mode", Type: "warning", Text: "notification.warnings.safe-mode"})
		return nil
	}
	return m.runSaved()
}

func (m *Manager) runSaved() error {
	graph, err := flow.Parse(m.Saved().Flows)
	if err == nil {
		err = m.run(graph, engine.Full)
	}
	if err != nil && !m.Running() {
		m.announce(notice{State: "stop", Error: "not-started", Type: "error", Text: "The flows could not start; the log says why."})
	}
	return err
}

// Change is an edit of the flows.
type Change struct {
	Mode engine.Mode
	// Rev, if not nil, must be the current revision.
	Rev *string
	// Edit returns the new nodes, which may carry credentials.
	Edit func(current *Saved) ([]storage.Node, error)
	// Credentials replace those of the same ids.
	Credentials flow.Credentials
}

// Apply saves and runs a change, and returns the new revision.
func (m *Manager) Apply(change Change) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	current := m.Saved()
	if change.Rev != nil && *change.Rev != current.Rev {
		return "", ErrStale
	}
	nodes, err := change.Edit(current)
	if err != nil {
		return "", err
	}
	known := maps.Clone(current.Credentials)
	maps.Copy(known, change.Credentials)
	next := revise(nodes, known)
	graph, err := flow.Parse(next.Flows)
	if err != nil {
		return "", err
	}
	if err := m.save(current, next, nodes); err != nil {
		return "", NotSaved{fmt.Errorf("the flows could not be saved: %w", err)}
	}
	m.saved.Store(next)
	defer m.Retain("notification/runtime-deploy", map[string]string{"revision": next.Rev})
	return next.Rev, m.run(graph, change.Mode)
}

// save orders its writes so that, after a crash, whichever flows are on the
// disk find their credentials there.
func (m *Manager) save(current, next *Saved, nodes []storage.Node) error {
	if current.unsealed || !sameCredentials(current.Credentials, next.Credentials) {
		if err := m.Dir.WriteCredentials(next.Credentials); err != nil {
			return err
		}
	}
	if err := m.Dir.WriteFlows(next.Flows); err != nil {
		return err
	}
	used := flow.Credentials{}
	for _, n := range nodes {
		if id := n.Text("id"); next.Credentials[id] != nil {
			used[id] = next.Credentials[id]
		}
	}
	// The deploy stands even if this fails; the next one tries again.
	next.unsealed = len(used) < len(next.Credentials) && m.Dir.WriteCredentials(used) != nil
	next.Credentials = used
	return nil
}

// Reload reads the files again and restarts every node.
func (m *Manager) Reload() (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	saved, err := m.read()
	if err != nil {
		return "", err
	}
	m.saved.Store(saved)
	defer m.Retain("notification/runtime-deploy", map[string]string{"revision": saved.Rev})
	return saved.Rev, m.runSaved()
}

// Retry starts the nodes that could not, now that their types may be there, and leaves the rest running.
func (m *Manager) Retry() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	graph, err := flow.Parse(m.Saved().Flows)
	if err != nil || !m.Running() {
		return nil //nolint:nilerr // Flows that do not parse are not running, and have said why.
	}
	return m.run(graph, engine.ModifiedNodes)
}

// SetCredentials replaces those of one node, which need not be deployed yet, and restarts nothing.
func (m *Manager) SetCredentials(id string, fields map[string]any) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := *m.Saved()
	next.Credentials = next.Credentials.With(id, fields)
	m.saved.Store(&next)
	return m.Dir.WriteCredentials(next.Credentials)
}

// SetRunning starts or stops the flows, and remembers that for the next start.
func (m *Manager) SetRunning(run bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held = !run
	if err := m.Dir.UpdateConfig("runtime", func(config map[string]any) { config[stateKey] = State(run) }); err != nil {
		m.Log.Warn("the state of the flows could not be saved", "error", err)
	}
	if run && m.Running() {
		return nil
	} else if run {
		return m.runSaved()
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if err := m.Engine.Stop(ctx); err != nil {
		m.Log.Warn("the flows did not finish in time, so their work was cancelled", "cause", err)
	}
	m.running.Store(false)
	m.announce(notice{State: "stop"})
	return nil
}

// State is the Admin API's word for running or not.
func State(running bool) string {
	if running {
		return "start"
	}
	return "stop"
}

// Close waits for a deploy in progress, and lets no other start anything.
func (m *Manager) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
}

func (m *Manager) run(graph *flow.Graph, mode engine.Mode) error {
	if m.held || m.closed {
		m.Log.Warn("the flows are stopped; start them from the editor's Deploy menu")
		m.announce(notice{State: "stop", Deploy: true})
		return nil
	}
	Disable(graph, m.Disabled)
	defer m.Routes.Hold()()
	if err := m.Engine.DeployWith(context.Background(), engine.Deployment{Graph: graph, Mode: mode, Credentials: m.Saved().Credentials}); err != nil {
		return err
	}
	m.running.Store(true)
	m.Log.Info("started flows", "nodes", len(graph.Nodes))
	started := notice{State: "start", Deploy: true}
	for _, n := range m.Engine.Missing(graph) {
		if !slices.Contains(started.Types, n.Type) {
			started.Types = append(started.Types, n.Type)
			started.Error, started.Type, started.Text = "missing-types", "warning", "<p>The flows are running without these node types</p>"
		}
	}
	m.announce(started)
	return nil
}

// Disable gives each node of a disabled type a type that no engine knows.
func Disable(graph *flow.Graph, disabled func(nodeType string) bool) {
	for _, n := range graph.Nodes {
		if disabled(n.Type) {
			n.Type += " (disabled)"
		}
	}
}

// notice is the state of the flows as the editor shows it.
type notice struct {
	State  string   `json:"state"`
	Deploy bool     `json:"deploy,omitempty"`
	Error  string   `json:"error,omitempty"`
	Type   string   `json:"type,omitempty"`
	Text   string   `json:"text,omitempty"`
	Types  []string `json:"types,omitempty"`
}

func (m *Manager) announce(n notice) { m.Retain("notification/runtime-state", n) }
