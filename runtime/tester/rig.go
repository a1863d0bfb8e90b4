package tester

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// The types of the nodes that a test adds to a flow.
const (
	probeType = "test probe" // passes messages on
	stubType  = "test stub"  // answers each message
)

// rig is a flow made ready for one test.
type rig struct {
	entries []map[string]any
	graph   *flow.Graph
	types   []node.Type
	missing []string
	probes  map[string]bool
	watched map[string]bool // the saved ids at which arrivals are recorded
}

func newRig(flowFile []byte, t *test, types []node.Type) (*rig, error) {
	entries, err := flow.Entries(flowFile)
	if err != nil {
		return nil, err
	}
	r := &rig{entries: entries, probes: map[string]bool{}, watched: map[string]bool{}}
	// Feeds come last, so that what they send passes the probes too.
	for _, x := range t.expectations() {
		if x.At+x.From != "" {
			id, err := r.arrivalPoint(x)
			if err != nil {
				return nil, err
			}
			r.watched[id] = true
		}
	}
	for _, s := range t.Steps {
		if s.From != "" {
			if _, err := r.feedPoint(s); err != nil {
				return nil, err
			}
		}
	}
	replies := map[string][]json.RawMessage{}
	for name, list := range t.Replies {
		saved, err := r.find(name)
		if err != nil {
			return nil, err
		}
		if len(list) == 0 || slices.ContainsFunc(list, func(reply json.RawMessage) bool { return !isObject(reply) }) {
			return nil, fmt.Errorf("the replies of %q must be a list of messages", name)
		}
		replies[idOf(saved)] = list
	}
	if r.graph, err = flow.Build(r.typed(replies)); err != nil {
		return nil, err
	}
	r.chooseTypes(types, replies)
	return r, nil
}

// typed returns the entries with each node that has replies made a stub.
func (r *rig) typed(replies map[string][]json.RawMessage) []map[string]any {
	entries := slices.Clone(r.entries)
	for i, saved := range entries {
		if replies[idOf(saved)] != nil {
			entries[i] = overlay(saved, map[string]any{"type": stubType})
		}
	}
	return entries
}

// chooseTypes makes inert each type that is unknown or uses the network.
func (r *rig) chooseTypes(types []node.Type, replies map[string][]json.RawMessage) {
	inert := func(node.Host) (node.Node, error) {
		return node.ReceiverFunc(func(*message.Object) error { return nil }), nil
	}
	r.types = []node.Type{
		{Name: probeType, New: func(h node.Host) (node.Node, error) { return stub(h, nil), nil }},
		{Name: stubType, New: func(h node.Host) (node.Node, error) { return stub(h, replies[savedID(h.Info())]), nil }},
	}
	for _, t := range types {
		if t.Network {
			t.New = inert
		}
		r.types = append(r.types, t)
	}
	for _, n := range r.graph.Nodes {
		if n.Role == flow.Ordinary && !slices.ContainsFunc(r.types, func(t node.Type) bool { return t.Name == n.Type }) {
			r.types, r.missing = append(r.types, node.Type{Name: n.Type, New: inert}), append(r.missing, n.Type)
		}
	}
}

// stub sets the properties of the next reply, or of the last, and sends the message on.
func stub(h node.Host, replies []json.RawMessage) node.ReceiverFunc {
	return func(msg *message.Object) error {
		if len(replies) > 0 {
			for key, v := range message.Entries(parseObject(h.Realm(), replies[0])) {
				message.Set(msg, key, v)
			}
			replies = replies[min(1, len(replies)-1):]
		}
		h.Send(msg)
		return nil
	}
}

// arrivalPoint returns the saved id of the node at which to record.
func (r *rig) arrivalPoint(x expectation) (string, error) {
	saved, err := r.find(x.At + x.From)
	if err != nil || x.At != "" {
		return idOf(saved), err
	}
	return r.probe("sent", saved, x.Output, func(id string, wires []any) (outer, own []any) {
		return append(slices.Clip(wires), id), nil
	})
}

// feedPoint returns the saved id of a node that is wired as the step's output is.
func (r *rig) feedPoint(s step) (string, error) {
	saved, err := r.find(s.From)
	if err != nil {
		return "", err
	}
	return r.probe("feed", saved, s.Output, func(_ string, wires []any) (outer, own []any) { return wires, wires })
}

// probe adds a node beside saved, once. rewire gives the new wires of the output, and the probe's.
func (r *rig) probe(kind string, saved map[string]any, output int, rewire func(id string, wires []any) (outer, own []any)) (string, error) {
	output = max(output, 1)
	id := fmt.Sprintf("%s:%s:%d", idOf(saved), kind, output)
	if r.probes[id] {
		return id, nil
	}
	outputs, _ := saved["wires"].([]any)
	if output > len(outputs) {
		return "", fmt.Errorf("%s has no output %d", describe(saved), output)
	}
	wires, _ := outputs[output-1].([]any)
	outer, own := rewire(id, wires)
	outputs[output-1], r.probes[id] = outer, true
	r.entries = append(r.entries, map[string]any{"id": id, "type": probeType, "z": saved["z"], "wires": []any{own}})
	return id, nil
}

// find returns the one node, tab or subflow with the given id, name or label, or
// else the flow's only node of that type.
func (r *rig) find(name string) (map[string]any, error) {
	for _, keys := range [][]string{{"id"}, {"name", "label"}, {"type"}} {
		var found []string
		var match map[string]any
		for _, saved := range r.entries {
			isFrame := saved["type"] == "group" || saved["type"] == "subflow" || saved["type"] == "comment"
			if !isFrame && slices.ContainsFunc(keys, func(key string) bool { return saved[key] == name }) {
				found, match = append(found, idOf(saved)), saved
			}
		}
		if len(found) == 1 {
			return match, nil
		} else if len(found) > 1 {
			return nil, fmt.Errorf("%q fits several nodes; use one of their ids: %s", name, strings.Join(found, ", "))
		}
	}
	return nil, fmt.Errorf("the flow has no node with the id, name or type %q", name)
}

// running returns the id that a saved node runs under.
func (r *rig) running(saved string) (string, error) {
	var ids []string
	for _, n := range r.graph.Nodes {
		if n.SavedID() == saved {
			ids = append(ids, n.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", errors.New("it is disabled, or in a subflow that is not used")
	case 1:
		return ids[0], nil
	}
	return "", errors.New("it is in a subflow with several instances; name an instance instead")
}

func idOf(saved map[string]any) string {
	id, _ := saved["id"].(string)
	return id
}

func savedID(info node.Info) string {
	if info.Alias != "" {
		return info.Alias
	}
	return info.ID
}

func describe(saved map[string]any) string {
	for _, key := range [...]string{"name", "label"} {
		if name, _ := saved[key].(string); name != "" {
			return fmt.Sprintf("%q (%s %s)", name, saved["type"], idOf(saved))
		}
	}
	return fmt.Sprintf("%s %s", saved["type"], idOf(saved))
}
