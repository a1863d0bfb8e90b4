// Package flow turns Node-RED's flow JSON into a validated graph. It does no I/O.
package flow

// Graph is the nodes of a flow file that are to run.
type Graph struct {
	// Nodes are in file order, without those that are disabled.
	Nodes []*Node
	// Global is the scope of the config nodes that belong to no tab.
	Global *Scope
}

// Node is one node of a [Graph].
type Node struct {
	ID, Type, Name string
	// Wires lists, for each output, the ids it sends to. They may dangle.
	Wires [][]string
	// OnCanvas is false for a config node, which is saved without wires or a position.
	OnCanvas bool
	// Scope is the innermost group or tab around the node.
	Scope *Scope
	// Fields is the node as saved.
	Fields map[string]any
}

// ScopeKind is the kind of a [Scope].
type ScopeKind uint8

// The kinds of scope.
const (
	Global ScopeKind = iota
	Tab
	Group
)

// Scope is something that holds nodes and defines environment variables for them.
type Scope struct {
	Kind     ScopeKind
	ID, Name string
	Parent   *Scope
	Env      []EnvVar
}

// EnvVar is an environment variable whose value is a typed property.
type EnvVar struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value any    `json:"value"`
}

// Flow returns the tab that s is in, or the global scope.
func (s *Scope) Flow() *Scope {
	for s.Kind == Group {
		s = s.Parent
	}
	return s
}
