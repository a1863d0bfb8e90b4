package engine

import (
	"strings"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
)

// scope is a running tab or group.
type scope struct {
	saved    *flow.Scope
	parent   *scope
	env      map[string]message.Value
	watchers []watcher // on tabs only
}

func (e *Engine) scopeOf(saved *flow.Scope) *scope {
	if saved == nil || e.scopes[saved] != nil {
		return e.scopes[saved]
	}
	s := &scope{saved: saved, parent: e.scopeOf(saved.Parent), env: map[string]message.Value{}}
	for _, v := range saved.Env {
		s.env[v.Name] = e.realm.From(v.Value)
	}
	e.scopes[saved] = s
	return s
}

func (s *scope) flow() *scope {
	for s.saved.Kind == flow.Group {
		s = s.parent
	}
	return s
}

// distanceTo counts the groups from s out to other, and reports whether other
// is around s at all.
func (s *scope) distanceTo(other *scope) (int, bool) {
	distance := 0
	for ; s != other && s.saved.Kind == flow.Group; s = s.parent {
		distance++
	}
	return distance, s == other
}

func (n *instance) Env(name string) message.Value {
	for s := n.scope; s != nil; s = s.parent {
		if outer, skip := strings.CutPrefix(name, "$parent."); skip {
			name = outer
		} else if v, ok := s.env[name]; ok {
			return n.Realm().Clone(v)
		}
	}
	if v, ok := n.engine.options.LookupEnv(name); ok {
		return message.String(v)
	}
	return message.Undefined
}
