package engine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"duckflow/runtime/contextstore"
	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/property"
)

// scope is a running tab, group or subflow instance, or the global scope. It
// is the environment in which its own variables are evaluated.
type scope struct {
	engine *Engine
	saved  *flow.Scope
	parent *scope
	source []flow.EnvVar // what env was made from, secrets included
	env    map[string]message.Value

	// A group has none of these.
	context  *contextstore.Context
	watchers []watcher
}

type scopeKey struct {
	kind flow.ScopeKind
	id   string
}

func keyOf(saved *flow.Scope) scopeKey { return scopeKey{saved.Kind, saved.ID} }

// scopeOf returns the running scope, making it first if need be.
func (e *Engine) scopeOf(saved *flow.Scope) *scope {
	if saved == nil {
		return nil
	}
	if s := e.scopes[keyOf(saved)]; s != nil {
		return s
	}
	s := &scope{engine: e, saved: saved, parent: e.scopeOf(saved.Parent), source: withSecrets(saved, e.credentials)}
	e.scopes[keyOf(saved)] = s
	if saved.Kind != flow.Group {
		if s.context = e.contexts.Of(contextstore.Owner{Flow: saved.ID}); s.parent != nil {
			s.context.Parent = s.parent.flow().context
		}
	}
	s.evaluate()
	return s
}

func withSecrets(saved *flow.Scope, credentials flow.Credentials) []flow.EnvVar {
	env := slices.Clone(saved.Env)
	for i, v := range env {
		if secret, ok := credentials.Secret(v); ok && v.Type == "cred" {
			env[i].Value = secret
		}
	}
	return env
}

// matches reports whether s can stand for saved, given that their parents can.
func (s *scope) matches(saved *flow.Scope, credentials flow.Credentials) bool {
	return s.saved.OwnStatus == saved.OwnStatus && s.saved.Path == saved.Path &&
		reflect.DeepEqual(s.source, withSecrets(saved, credentials))
}

// evaluate fills env. An expression sees only the outer scopes' variables; a
// variable of type env sees this one's as well.
func (s *scope) evaluate() {
	env := make(map[string]message.Value, len(s.source))
	for _, references := range []bool{false, true} {
		for _, v := range s.source {
			if (v.Type == "env") != references {
				continue
			}
			value, err := s.valueOf(v)
			if err != nil {
				value = message.Undefined
				s.engine.uncaught.Add(1)
				s.engine.options.Logger.Error(fmt.Sprintf("environment variable %s: %v", v.Name, err), "flow", s.saved.ID)
			}
			env[v.Name] = value
		}
		s.env = env
	}
}

func (s *scope) valueOf(v flow.EnvVar) (value message.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError(s.engine.options.Logger, cause)
		}
	}()
	saved := s.Realm().From(v.Value)
	if v.Value == nil {
		saved = message.Undefined
	}
	switch v.Type {
	case "bool":
		return message.Bool(v.Value == true || v.Value == "true"), nil
	case "conf-type", "conf-types":
		if text, _ := v.Value.(string); strings.HasPrefix(text, "${") {
			return property.Env(s, text), nil
		}
	case "str", "num", "json", "bin", "re", "date", "env", "jsonata", "flow", "global":
		text := ""
		if v.Value != nil {
			text = saved.String()
		}
		get, err := property.Compile(s, v.Type, text)
		if err != nil {
			return nil, err
		}
		return get(nil)
	}
	return saved, nil
}

func (s *scope) Realm() *message.Realm { return s.engine.realm }
func (s *scope) Now() time.Time        { return s.engine.timers.now() }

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

// Env looks outwards from s; each "$parent." skips one scope.
func (s *scope) Env(name string) message.Value {
	for at := s; at != nil; at = at.parent {
		if v, ok := at.builtIn(name); ok {
			return v
		}
		if outer, skip := strings.CutPrefix(name, "$parent."); skip {
			name = outer
		} else if v, ok := at.env[name]; ok {
			return s.Realm().Clone(v)
		}
	}
	if v, ok := s.engine.options.LookupEnv(name); ok {
		return message.String(v)
	}
	return message.Undefined
}

func (s *scope) builtIn(name string) (message.Value, bool) {
	if !strings.HasPrefix(name, "NR_") {
		return nil, false
	}
	var prefixes []string
	switch s.saved.Kind {
	case flow.Tab:
		prefixes = []string{"NR_FLOW_"}
	case flow.Group:
		prefixes = []string{"NR_GROUP_"}
	case flow.Subflow:
		prefixes = []string{"NR_SUBFLOW_", "NR_NODE_"}
	}
	for _, prefix := range prefixes {
		switch part, _ := strings.CutPrefix(name, prefix); {
		case part == "ID":
			return message.String(s.saved.ID), true
		case part == "NAME":
			return message.String(s.saved.Name), true
		case part == "PATH" && s.saved.Kind == flow.Subflow:
			return message.String(s.saved.Path), true
		}
	}
	return nil, false
}

func (n *instance) Env(name string) message.Value {
	switch name {
	case "NR_NODE_ID":
		return message.String(n.info.ID)
	case "NR_NODE_NAME":
		return n.name()
	case "NR_NODE_PATH":
		return message.String(n.info.Path)
	}
	return n.scope.Env(name)
}

func (n *instance) name() message.Value {
	if n.info.Name == "" && (n.saved.Fields["name"] != "" || !n.engine.types[n.info.Type].KeepsEmptyName) {
		return message.Undefined
	}
	return message.String(n.info.Name)
}
