package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// closeTimeout is longer than the child gives a node, so only a child that is stuck passes it.
const closeTimeout = 12 * time.Second

// spec is a node as the child makes it.
type spec struct {
	Key         int            `json:"key"`
	Config      map[string]any `json:"config"`
	Credentials map[string]any `json:"credentials,omitempty"`
	Flow        struct {
		ID      string `json:"id"`
		Name    string `json:"name"`
		Path    string `json:"path"`
		Subflow bool   `json:"subflow"`
	} `json:"flow"`
	// Twins are the native config nodes that it names, such as a tls-config. The child makes its own.
	Twins []spec `json:"twins,omitempty"`
}

// proxy stands in the engine for a node of the child.
type proxy struct {
	host *Host
	node node.Host
	key  int
	spec spec

	child             *child // nil until one has been given the node
	failure           error  // why the child could not make it
	inputs            map[int]input
	lastInput         int
	starting, closing node.Work
	restarts, isDown  bool
	stuck             *time.Timer
}

// input is a message that the child has. Without work, it no longer counts as backlog.
type input struct {
	msg  *message.Object
	work node.Work
}

func (h *Host) newProxy(n node.Host, saved *flow.Node) (node.Node, error) {
	h.lastKey++
	p := &proxy{host: h, node: n, key: h.lastKey, inputs: map[int]input{}}
	var err error
	if p.spec, err = p.describe(n); err != nil {
		return nil, err
	}
	if p.spec.Flow.Name = saved.Scope.Flow().Name; saved.OnCanvas {
		p.spec.Config["wires"] = listed(saved.Wires)
	}
	if err := p.addTwins(p.spec.Config); err != nil {
		return nil, err
	}
	if _, err := json.Marshal(p.spec); err != nil {
		return nil, fmt.Errorf("invalid settings: %w", err)
	}
	h.byKey[p.key], h.byID[saved.ID], h.unsent, h.down = p, p, append(h.unsent, p), nil
	h.nodes.Add(1)
	return p, nil
}

// listed makes sure that JSON has lists where there are no wires.
func listed(wires [][]string) [][]string {
	lists := make([][]string, len(wires))
	for i, ids := range wires {
		lists[i] = append([]string{}, ids...)
	}
	return lists
}

func (p *proxy) describe(n node.Host) (spec, error) {
	s, info := spec{Key: p.key}, n.Info()
	if err := errors.Join(n.Decode(&s.Config), n.Credentials(&s.Credentials)); err != nil {
		return s, err
	}
	s.Config["id"] = info.ID
	s.Flow.ID, s.Flow.Path, s.Flow.Subflow = info.Flow, path.Dir(info.Path), info.Alias != ""
	if s.Flow.Subflow {
		s.Config["_alias"] = info.Alias
	}
	return s, nil
}

func (p *proxy) addTwins(config map[string]any) error {
	for _, field := range config {
		id, _ := field.(string)
		native := p.node.(node.Neighbours).NativeConfig(id)
		if native == nil || slices.ContainsFunc(p.spec.Twins, func(s spec) bool { return s.Config["id"] == id }) {
			continue
		}
		twin, err := p.describe(native)
		if err != nil {
			return err
		}
		p.spec.Twins = append(p.spec.Twins, twin)
		if err := p.addTwins(twin.Config); err != nil {
			return err
		}
	}
	return nil
}

func (p *proxy) Start() { p.host.sendNodes(p.node.Realm()) }

// adopt records that a child has been told to make the node.
func (p *proxy) adopt(c *child) {
	if p.isDown {
		p.node.Status(node.Status{})
	}
	p.child, p.failure, p.isDown, p.starting = c, nil, false, p.node.Begin()
}

func (p *proxy) Receive(msg *message.Object) error {
	if p.child == nil {
		if p.Start(); p.child == nil {
			return errors.Join(p.host.down, p.host.ctx.Err())
		}
	}
	if p.failure != nil {
		return p.failure
	}
	c := p.child
	p.lastInput = p.lastInput%(1<<31-1) + 1
	if err := c.queue("input", message.Int(p.key), message.Int(p.lastInput), message.Bool(p.node.Watched()), msg); err != nil {
		return err
	}
	p.inputs[p.lastInput] = input{msg, p.node.Begin()}
	// A batch is one generation of the engine's queue, or a part that lets the child start sooner.
	if c.awaited++; len(c.encoder.out) >= 1<<14 {
		c.flush()
	} else if !c.flushing {
		c.flushing = true
		p.node.Soon(c.flush)
	}
	return node.ErrLater
}

func (p *proxy) Rewire(wires [][]string) {
	if old, ok := p.spec.Config["wires"].([][]string); !ok || slices.EqualFunc(old, wires, slices.Equal) {
		return
	}
	p.spec.Config["wires"] = listed(wires)
	if text, _ := json.Marshal(p.spec.Config["wires"]); p.child != nil {
		p.child.command("rewire", message.Int(p.key), message.String(string(text)))
	}
}

// within runs f as a part of the work on an input, if there is any.
func (p *proxy) within(serial int, f func()) {
	if work := p.inputs[serial].work; work != nil {
		work.Continue(f)
	} else {
		p.node.Hold().End(f)
	}
}

// release stops counting an input as backlog.
func (p *proxy) release(serial int) {
	if in := p.inputs[serial]; in.work != nil {
		p.inputs[serial] = input{msg: in.msg}
		p.child.awaited--
		in.work.End(nil)
	}
}

func (p *proxy) finish(serial int) {
	p.release(serial)
	delete(p.inputs, serial)
}

func end(work *node.Work) {
	if *work != nil {
		(*work).End(nil)
		*work = nil
	}
}

// lost is the fate of a message that the child never finished, which its source may offer again.
type lost struct{ error }

func (lost) Retryable() bool { return true }
func (lost) Code() string    { return "HOST_STOPPED" }

func (p *proxy) failInputs(cause error) {
	for _, serial := range slices.Sorted(maps.Keys(p.inputs)) {
		p.within(serial, func() { p.node.Error(lost{cause}, p.inputs[serial].msg) })
		p.finish(serial)
	}
}

// orphan follows the death of the child.
func (p *proxy) orphan(cause error) {
	p.failInputs(cause)
	end(&p.starting)
	if p.child = nil; p.closing != nil {
		p.closed()
		return
	}
	p.isDown = true
	p.within(0, func() { p.node.Status(node.Status{Fill: "red", Shape: "ring", Text: "Node.js host stopped"}) })
}

func (p *proxy) Close(removed bool) {
	c := p.child
	if p.restarts = p.node.Restarting(); c != nil {
		c.command("close", message.Int(p.key), message.Bool(removed))
	}
	if p.isDown {
		p.node.Status(node.Status{})
	}
	if c == nil || p.starting != nil { // An installation may take minutes.
		p.closed()
		return
	}
	p.closing = p.node.Begin()
	p.stuck = time.AfterFunc(closeTimeout, func() { c.stop(errors.New("the Node.js host was stopped because it does not answer")) })
}

func (p *proxy) closed() {
	h := p.host
	if p.stuck != nil {
		p.stuck.Stop()
	}
	// One that is no longer counted may well have been dealt with, by a node that does not say so.
	maps.DeleteFunc(p.inputs, func(_ int, in input) bool { return in.work == nil })
	p.failInputs(errors.New("the node stopped before it had finished with the message"))
	end(&p.starting)
	end(&p.closing)
	if delete(h.byKey, p.key); !p.restarts && h.byID[p.node.Info().ID] == p {
		delete(h.byID, p.node.Info().ID)
	}
	h.unsent = slices.DeleteFunc(h.unsent, func(other *proxy) bool { return other == p })
	h.nodes.Add(-1)
}
