package flow

import (
	"fmt"
	"strconv"
)

type builder struct {
	saved  map[string]map[string]any
	scopes map[string]*Scope
	global *Scope
}

func build(saved []map[string]any) (*Graph, error) {
	b := builder{saved: map[string]map[string]any{}, scopes: map[string]*Scope{}, global: &Scope{ID: "global"}}
	for _, fields := range saved {
		id := text(fields["id"])
		if _, taken := b.saved[id]; taken {
			return nil, fmt.Errorf("two nodes have the id %q", id)
		}
		b.saved[id] = fields
	}
	graph := &Graph{Global: b.global}
	for _, fields := range saved {
		switch fields["type"] {
		case "tab", "group", "subflow":
			continue
		case "global-config":
			b.global.Env = append(b.global.Env, envOf(fields)...)
		}
		if container := b.saved[text(fields["z"])]; fields["d"] != true && container["disabled"] != true && container["type"] != "subflow" {
			graph.Nodes = append(graph.Nodes, b.node(fields))
		}
	}
	return graph, nil
}

func (b *builder) node(fields map[string]any) *Node {
	n := &Node{ID: text(fields["id"]), Type: text(fields["type"]), Name: text(fields["name"]), Fields: fields}
	outputs, wired := fields["wires"].([]any)
	for _, output := range outputs {
		targets, _ := output.([]any)
		ids := make([]string, len(targets))
		for i, target := range targets {
			ids[i] = text(target)
		}
		n.Wires = append(n.Wires, ids)
	}
	n.OnCanvas = wired || fields["x"] != nil
	if n.Scope = b.global; n.OnCanvas || text(fields["z"]) != "" {
		n.Scope = b.around(fields)
	}
	return n
}

// around returns the group or tab that directly holds a node or group. A tab
// that the file lacks is implied.
func (b *builder) around(fields map[string]any) *Scope {
	tabID := text(fields["z"])
	tab := b.scopes[tabID]
	if tab == nil {
		saved := b.saved[tabID]
		tab = &Scope{Kind: Tab, ID: tabID, Name: text(saved["label"]), Parent: b.global, Env: envOf(saved)}
		b.scopes[tabID] = tab
	}
	groupID := text(fields["g"])
	saved := b.saved[groupID]
	if saved["type"] != "group" {
		return tab
	}
	if group, known := b.scopes[groupID]; known {
		if group.Parent == nil { // the group is inside itself
			return tab
		}
		return group
	}
	group := &Scope{Kind: Group, ID: groupID, Name: text(saved["name"]), Env: envOf(saved)}
	b.scopes[groupID] = group
	group.Parent = b.around(saved)
	return group
}

func envOf(fields map[string]any) []EnvVar {
	var env []EnvVar
	_ = Decode(fields["env"], &env) // a malformed list defines nothing
	return env
}

// text reads a field that old flows may have saved as a number.
func text(v any) string {
	if n, ok := v.(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	s, _ := v.(string)
	return s
}
