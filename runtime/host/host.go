// Package host runs the nodes of npm packages in one supervised Node.js child,
// on Node-RED's own runtime. Each has a proxy in the engine, so wires,
// subflows, catch nodes, context and deploys treat it like any other node. No
// child starts until something needs it.
package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"duckflow/runtime/flow"
	"duckflow/runtime/host/npm"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	// The wait before a restart doubles while the child keeps dying young.
	firstDelay, longestDelay = 250 * time.Millisecond, 30 * time.Second
	// linger is how long a child lives on with no node and no request.
	linger = time.Minute
)

// Config is what a [Host] works with.
type Config struct {
	Packages *npm.Manager
	Log      *slog.Logger
	// Do runs f on the engine's loop, and waits for it.
	Do func(ctx context.Context, f func(*message.Realm)) error
	// SettingsFile and Defines are read again by the child, where packages see
	// all of them; Overrides are laid on top.
	SettingsFile string
	Defines      []string
	Overrides    map[string]any
	// Batch says that the process ends once the flow is idle.
	Batch bool
	// Identify returns whoever sent an Authorization header, if they have a permission.
	Identify func(authorization, permission string) (user map[string]any)
	// SaveCredentials stores what a package has obtained for a node, such as a token; nil deletes.
	SaveCredentials func(id string, fields map[string]any) error
	// Publish, if not nil, passes JSON to the open editors.
	Publish func(topic string, data []byte, retain bool)
}

// Host supervises the child. Its methods are for any goroutine.
type Host struct {
	Config
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	child   atomic.Pointer[child]
	// expected is set once an editor has loaded dialogs that may call their package.
	expected        atomic.Bool
	nodes, requests atomic.Int64

	// The rest belongs to the loop.
	byKey   map[int]*proxy
	byID    map[string]*proxy // kept through a restart of the node
	unsent  []*proxy          // those that the child does not have yet
	lastKey int
	delay   time.Duration
	saved   chan struct{} // closed once the latest credentials are stored
	down    error         // why there is no child just now
}

// New returns a host with no child; [Host.Close] ends it.
func New(config Config) *Host {
	h := &Host{Config: config, byKey: map[int]*proxy{}, byID: map[string]*proxy{}}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	return h
}

// Close ends the child. Close the engine first, so that the nodes close.
func (h *Host) Close() {
	h.cancel()
	h.running.Wait()
}

// TypeOf says whether a node is to run in the child. native reports that the engine has its type.
func (h *Host) TypeOf(saved *flow.Node, native bool) (node.Type, bool) {
	if native && npm.Libs(saved) == nil || !native && h.Packages.Catalog().Provider(saved.Type) == nil {
		return node.Type{}, false
	}
	return node.Type{Name: saved.Type, Config: !saved.OnCanvas, New: func(n node.Host) (node.Node, error) { return h.newProxy(n, saved) }}, true
}

// Prepare starts the child ahead of a deploy, and fails if it cannot run one of the types.
func (h *Host) Prepare(ctx context.Context, types []string) error {
	c, err := h.await(ctx, true)
	if err != nil {
		return err
	}
	for _, name := range types {
		if fault := c.described.Load().Faults[name]; fault != "" {
			err = errors.Join(err, fmt.Errorf("the node type %q did not load: %s", name, fault))
		}
	}
	return err
}

// Serves waits for the deployed nodes to start, and reports whether any has HTTP endpoints.
func (h *Host) Serves(ctx context.Context) bool {
	c, err := h.await(ctx, false)
	return err == nil && c.described.Load().Serves
}

// Credentials returns the secret fields that a package declares for a type.
func (h *Host) Credentials(ctx context.Context, nodeType string) (declared []node.Credential, err error) {
	c, err := h.await(ctx, true)
	if err != nil {
		return nil, err
	}
	for name, field := range c.described.Load().Credentials[nodeType] {
		declared = append(declared, node.Credential{Name: name, Password: field.Type == "password"})
	}
	return declared, nil
}

// Settings returns what the packages of a running child export to the editor.
func (h *Host) Settings() map[string]any {
	if c := h.child.Load(); c != nil && c.described.Load() != nil {
		return c.described.Load().Settings
	}
	return nil
}

// Expect lets a request for an admin route start the child.
func (h *Host) Expect() { h.expected.Store(true) }

// Reload has a running child load the packages that are new.
func (h *Host) Reload(ctx context.Context) error {
	return h.Do(ctx, func(*message.Realm) {
		if c := h.child.Load(); c != nil {
			c.start(nil)
		}
	})
}

var errNoChild = errors.New("the Node.js host is not running")

// await returns the child once it has started every node that it was given.
func (h *Host) await(ctx context.Context, start bool) (*child, error) {
	c, failure := h.child.Load(), errNoChild
	if c == nil && start {
		var cause error
		if err := h.Do(ctx, func(realm *message.Realm) { c, cause = h.ensure(realm) }); err != nil {
			return nil, err
		}
		failure = cause
	}
	if c == nil {
		return nil, failure
	}
	c.lastUsed.Store(time.Now().UnixMilli())
	select {
	case <-*c.caughtUp.Load():
		return c, nil
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// ensure returns the child, starting one unless the last has just died.
func (h *Host) ensure(realm *message.Realm) (*child, error) {
	if h.child.Load() == nil && h.down == nil && h.ctx.Err() == nil {
		c := newChild(h, realm)
		c.start(nil)
		h.child.Store(c)
		h.running.Go(func() {
			c.run()
			_ = h.Do(h.ctx, func(*message.Realm) { h.bury(c) })
		})
	}
	if c := h.child.Load(); c != nil {
		return c, nil
	} else if h.down == nil {
		return nil, node.ErrStopped
	}
	return nil, h.down
}

// sendNodes has the child make the nodes that it lacks, all in one go, since they may refer to each other.
func (h *Host) sendNodes(realm *message.Realm) {
	if len(h.unsent) == 0 {
		return
	}
	if c, err := h.ensure(realm); err == nil {
		c.start(h.unsent)
		h.unsent = nil
	}
}

// bury fails what a dead child held, and arranges for the next.
func (h *Host) bury(c *child) {
	if h.child.Load() != c {
		return // It was retired.
	}
	h.child.Store(nil)
	if time.Since(c.born) > 2*longestDelay {
		h.delay = 0
	}
	h.delay = min(max(2*h.delay, firstDelay), longestDelay)
	h.down = context.Cause(c.ctx)
	h.Log.Error(h.down.Error(), "retry", h.delay.String())
	h.unsent = nil
	for _, p := range h.byKey {
		h.unsent = append(h.unsent, p)
	}
	slices.SortFunc(h.unsent, func(a, b *proxy) int { return a.key - b.key })
	for _, p := range slices.Clone(h.unsent) {
		p.orphan(h.down)
	}
	time.AfterFunc(h.delay, func() {
		_ = h.Do(h.ctx, func(realm *message.Realm) {
			h.down = nil
			h.sendNodes(realm)
		})
	})
}

// retireIfIdle ends a child that nothing has needed for a while.
func (h *Host) retireIfIdle(c *child) {
	if h.nodes.Load()+h.requests.Load() == 0 && time.Since(time.UnixMilli(c.lastUsed.Load())) > linger && h.child.CompareAndSwap(c, nil) {
		c.stop(errNoChild)
	}
}
