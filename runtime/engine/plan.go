package engine

import (
	"maps"
	"reflect"
	"slices"

	"duckflow/runtime/flow"
)

// plan says what a deploy keeps of the running flow.
type plan struct {
	Deployment
	next   map[string]*flow.Node
	scopes map[scopeKey]*scope // those that stay
	stale  map[string]bool     // the ids that are added, removed or restarted
}

func (e *Engine) plan(d Deployment) *plan {
	p := &plan{Deployment: d, next: map[string]*flow.Node{}, scopes: map[scopeKey]*scope{}, stale: map[string]bool{}}
	p.Credentials = flow.Credentials{}
	for _, source := range []flow.Credentials{d.Graph.Credentials, d.Credentials} {
		for id, fields := range source {
			if p.Credentials[id] == nil && len(fields) > 0 {
				p.Credentials[id] = map[string]any{}
			}
			maps.Copy(p.Credentials[id], fields)
		}
	}
	var changed []string
	for _, saved := range d.Graph.Nodes {
		p.next[saved.ID] = saved
		if n := e.nodes[saved.ID]; d.Mode == Full || n == nil || !p.keeps(e, n, saved) {
			changed = append(changed, saved.ID)
		}
	}
	affects := map[string][]string{}
	for _, n := range e.order {
		if p.next[n.info.ID] == nil {
			changed = append(changed, n.info.ID)
		}
		for _, id := range n.uses {
			affects[id] = append(affects[id], n.info.ID)
		}
		if d.Mode == ModifiedFlows {
			linkWired(affects, n.saved)
		}
	}
	if d.Mode == ModifiedFlows {
		for _, saved := range d.Graph.Nodes {
			linkWired(affects, saved)
		}
	}
	for ; len(changed) > 0; changed = changed[1:] {
		if id := changed[0]; !p.stale[id] {
			p.stale[id] = true
			changed = append(changed, affects[id]...)
		}
	}
	return p
}

// linkWired records that a node restarts with those it is wired to, and with
// the subflow instance that it is in.
func linkWired(affects map[string][]string, saved *flow.Node) {
	others := slices.Concat(saved.Wires...)
	if saved.Alias != "" {
		others = append(others, saved.Scope.Flow().ID)
	}
	for _, id := range others {
		affects[id], affects[saved.ID] = append(affects[id], saved.ID), append(affects[saved.ID], id)
	}
}

// keeps reports whether a running node is unchanged in itself. One that could
// not start gets another try.
func (p *plan) keeps(e *Engine, n *instance, saved *flow.Node) bool {
	return p.keptScope(e, saved.Scope) == n.scope && n.failure == nil && n.saved.Role == saved.Role &&
		reflect.DeepEqual(settings(n.saved), settings(saved)) &&
		reflect.DeepEqual(n.credentials, p.Credentials[saved.SavedID()]) &&
		(p.Mode == ModifiedNodes || slices.EqualFunc(n.saved.Wires, saved.Wires, slices.Equal))
}

func settings(saved *flow.Node) map[string]any {
	fields := maps.Clone(saved.Fields)
	for _, key := range [...]string{"x", "y", "wires"} {
		delete(fields, key)
	}
	return fields
}

// keptScope returns the running scope if neither it nor any around it has changed.
func (p *plan) keptScope(e *Engine, saved *flow.Scope) *scope {
	key := keyOf(saved)
	s, decided := p.scopes[key]
	if decided {
		return s
	}
	s = e.scopes[key]
	if s != nil && (!s.matches(saved, p.Credentials) || saved.Parent != nil && p.keptScope(e, saved.Parent) != s.parent) {
		s = nil
	}
	if p.scopes[key] = s; s != nil {
		s.saved = saved // its name may have changed
	}
	return s
}
