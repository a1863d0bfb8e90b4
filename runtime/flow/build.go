package flow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The limits on a graph, once its subflows are expanded.
const (
	maxNesting = 100
	maxNodes   = 100_000
	maxWires   = 1_000_000
)

// entry is a node, tab, group or subflow as saved.
type entry = map[string]any

type builder struct {
	graph   *Graph
	saved   map[string]entry
	members map[string][]entry  // the nodes of each subflow
	links   map[string][]string // where each link out node leads
	scopes  map[string]*Scope
	placed  map[string]bool
	wires   int
	err     error
}

// Build is the second half of [Parse]. It takes over the entries.
func Build(file []map[string]any) (*Graph, error) {
	global := &Scope{ID: "global", Path: "global"}
	b := builder{
		graph:   &Graph{Global: global, Credentials: Credentials{}, ids: map[string]bool{global.ID: true}},
		saved:   map[string]entry{},
		members: map[string][]entry{},
		links:   map[string][]string{},
		scopes:  map[string]*Scope{},
		placed:  map[string]bool{},
	}
	var outermost []entry
	for _, fields := range b.index(file) {
		b.noteLinks(fields)
		z := Text(fields["z"])
		switch container := b.saved[z]; {
		case fields["type"] == "tab", fields["type"] == "group", fields["type"] == "subflow":
		case fields["d"] == true, container["disabled"] == true:
		case container["type"] == "subflow":
			b.members[z] = append(b.members[z], fields)
		default:
			outermost = append(outermost, fields)
			if fields["type"] == "global-config" {
				global.Env = append(global.Env, envOf(fields)...)
			}
		}
	}
	for _, fields := range outermost {
		n := b.node(fields)
		if n.Scope = global; n.OnCanvas || Text(fields["z"]) != "" {
			n.Scope = b.group(fields, b.tab(Text(fields["z"])), 0)
		}
		b.add(n, nil)
	}
	if b.err != nil {
		return nil, b.err
	}
	return b.graph, nil
}

// index files the entries by id and returns those that count: as in Node-RED,
// of two with one id the later takes the place of the earlier.
func (b *builder) index(file []entry) []entry {
	var ids []string
	for _, fields := range file {
		id := Text(fields["id"])
		if b.saved[id] == nil {
			ids = append(ids, id)
		} else {
			b.graph.Warnings = append(b.graph.Warnings, fmt.Sprintf("two nodes have the id %q; only the later one is used", id))
		}
		b.saved[id] = fields
		b.graph.ids[id], b.graph.ids[Text(fields["z"])] = true, true
		if secrets, ok := fields["credentials"].(map[string]any); ok {
			b.graph.Credentials[id] = secrets
		}
		delete(fields, "credentials")
	}
	distinct := make([]entry, len(ids))
	for i, id := range ids {
		distinct[i] = b.saved[id]
	}
	return distinct
}

// noteLinks records a link whichever of its two ends names the other.
func (b *builder) noteLinks(fields entry) {
	id := Text(fields["id"])
	for _, other := range texts(fields["links"]) {
		switch fields["type"] {
		case "link in":
			b.links[other] = append(b.links[other], id)
		case "link out":
			b.links[id] = append(b.links[id], other)
		}
	}
}

func (b *builder) node(fields entry) *Node {
	n := &Node{ID: Text(fields["id"]), Type: Text(fields["type"]), Name: Text(fields["name"]), Fields: fields}
	outputs, wired := fields["wires"].([]any)
	for _, output := range outputs {
		n.Wires = append(n.Wires, texts(output))
	}
	if n.Type == "link out" && fields["links"] != nil {
		seen := map[string]bool{}
		n.Wires = [][]string{slices.DeleteFunc(slices.Clone(b.links[n.ID]), func(id string) bool {
			repeated := seen[id]
			seen[id] = true
			return repeated
		})}
	}
	n.OnCanvas = wired || fields["x"] != nil
	return n
}

// add puts a node in the graph. within lists the subflows around it, outermost first.
func (b *builder) add(n *Node, within []entry) {
	if b.placed[n.ID] && b.err == nil {
		b.err = fmt.Errorf("the id %q belongs to two nodes once subflows are expanded", n.ID)
	}
	b.graph.Nodes, b.placed[n.ID] = append(b.graph.Nodes, n), true
	if id, ok := strings.CutPrefix(n.Type, "subflow:"); ok && b.saved[id]["type"] == "subflow" && b.err == nil {
		b.expand(n, b.saved[id], within)
	}
}

// tab returns a tab's scope. One that the file lacks is implied.
func (b *builder) tab(id string) *Scope {
	key := "tab " + id
	if b.scopes[key] == nil {
		saved := b.saved[id]
		b.scopes[key] = &Scope{Kind: Tab, ID: id, Name: Text(saved["label"]), Path: id, Parent: b.graph.Global, Env: envOf(saved)}
	}
	return b.scopes[key]
}

// group returns the group that directly holds a node or group, or else its flow.
func (b *builder) group(fields entry, flow *Scope, depth int) *Scope {
	id := Text(fields["g"])
	saved := b.saved[id]
	if saved["type"] != "group" || Text(saved["z"]) != Text(fields["z"]) || depth > maxNesting {
		return flow
	}
	if flow.Kind == Subflow {
		id = flow.ID + "-" + id
	}
	key := "group " + id
	if group, known := b.scopes[key]; known {
		if group.Parent == nil { // the group is inside itself
			return flow
		}
		return group
	}
	group := &Scope{Kind: Group, ID: id, Name: Text(saved["name"]), Env: envOf(saved)}
	b.scopes[key] = group
	b.nest(group, b.group(saved, flow, depth+1))
	return group
}

func (b *builder) nest(s, parent *Scope) {
	s.Parent, s.depth = parent, parent.depth+1
	if s.depth > maxNesting && b.err == nil {
		b.err = fmt.Errorf("groups and subflows are nested more than %d levels deep at %s", maxNesting, s.ID)
	}
}

func envOf(fields entry) []EnvVar {
	var env []EnvVar
	if Decode(fields["env"], &env) != nil {
		return nil // a malformed list defines nothing
	}
	for i := range env {
		env[i].Owners = []string{Text(fields["id"])}
	}
	return env
}

// Text reads a field that old flows may have saved as a number.
func Text(v any) string {
	if n, ok := v.(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	s, _ := v.(string)
	return s
}

func texts(v any) []string {
	items, _ := v.([]any)
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = Text(item)
	}
	return all
}
