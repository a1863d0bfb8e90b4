// Package flow turns Node-RED's flow JSON into a validated graph. It does no I/O.
package flow

import "maps"

// Graph is the nodes of a flow file that are to run.
type Graph struct {
	// Nodes are in file order, without those that are disabled. Each subflow
	// instance is followed by its own copy of the subflow's nodes.
	Nodes []*Node
	// Global is the scope of the config nodes that belong to no tab.
	Global *Scope
	// Credentials are those that the file holds inline.
	Credentials Credentials
	// Warnings describe faults in the file that do not keep it from running.
	Warnings []string

	ids map[string]bool
}

// Credentials maps the id that a node, tab, group or subflow is saved under to
// its secret fields.
type Credentials map[string]map[string]any

// With returns a copy in which id has the given fields, or none if they are nil.
func (c Credentials) With(id string, fields map[string]any) Credentials {
	changed := Credentials{}
	maps.Copy(changed, c)
	if changed[id] = fields; fields == nil {
		delete(changed, id)
	}
	return changed
}

// Has reports whether the file has a node or tab with the given id, be it
// disabled or inside a subflow instance.
func (g *Graph) Has(id string) bool {
	if g.ids[id] {
		return true
	}
	for i, c := range id {
		if c == '-' && g.ids[id[i+1:]] && g.Has(id[:i]) {
			return true
		}
	}
	return false
}

// Node is one node of a [Graph].
type Node struct {
	// ID is, inside a subflow, the instance's id, a dash and Alias.
	ID, Type, Name string
	// Alias is the id that a node in a subflow is saved under.
	Alias string
	Role  Role
	// Wires lists, for each output, the ids it sends to. They may dangle.
	Wires [][]string
	// OnCanvas is false for a config node, which is saved without wires or a position.
	OnCanvas bool
	// Scope is the innermost group, subflow instance or tab around the node.
	Scope *Scope
	// Fields is the node as saved, without its credentials.
	Fields map[string]any
}

// SavedID is the id that the node has in the file.
func (n *Node) SavedID() string {
	if n.Alias != "" {
		return n.Alias
	}
	return n.ID
}

// Role tells the parts of a subflow's frame from the nodes that have a type.
type Role uint8

// The roles. A subflow's outputs need none: they are plain wires.
const (
	Ordinary Role = iota
	// SubflowInput is the instance itself, wired to the nodes inside it.
	SubflowInput
	// SubflowStatus shows the messages that reach it as the instance's status.
	SubflowStatus
)

// ScopeKind is the kind of a [Scope].
type ScopeKind uint8

// The kinds of scope.
const (
	Global ScopeKind = iota
	Tab
	Group
	Subflow
)

// Scope is something that holds nodes and defines environment variables for them.
type Scope struct {
	Kind     ScopeKind
	ID, Name string
	Parent   *Scope
	Env      []EnvVar
	// Path is, for a tab or subflow instance, the saved ids from the tab down to it.
	Path string
	// OwnStatus marks a subflow that has a status output.
	OwnStatus bool

	depth int
}

// EnvVar is an environment variable whose value is a typed property.
type EnvVar struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value any    `json:"value"`
	// Owners are the ids whose credentials may hold a value of type cred, the
	// first to be preferred.
	Owners []string `json:"-"`
}

// Flow returns the tab or subflow instance that s is in, or the global scope.
func (s *Scope) Flow() *Scope {
	for s.Kind == Group {
		s = s.Parent
	}
	return s
}

// Secret returns the value of a variable of type cred.
func (c Credentials) Secret(v EnvVar) (any, bool) {
	for _, owner := range v.Owners {
		fields := c[owner]
		if nested, ok := fields["map"].(map[string]any); ok { // as global-config saves them
			fields = nested
		}
		if secret, ok := fields[v.Name]; ok {
			return secret, true
		}
	}
	return nil, false
}
