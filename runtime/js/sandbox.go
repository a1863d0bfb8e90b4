package js

import (
	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/node"
)

// installSandbox adds the globals that each script has its own of. A script
// pays only for those that it reads.
func (r *Runtime) installSandbox() {
	for name, build := range map[string]func(*Script) *goja.Object{
		"context":       (*Script).newNodeContext,
		"flow":          func(s *Script) *goja.Object { return s.newContext(node.FlowScope).object },
		"global":        func(s *Script) *goja.Object { return s.newContext(node.GlobalScope).object },
		"env":           (*Script).newEnv,
		"console":       (*Script).newConsole,
		"RED":           (*Script).newRED,
		"setTimeout":    (*Script).newSetTimeout,
		"setInterval":   (*Script).newSetInterval,
		"clearTimeout":  (*Script).newClearTimer,
		"clearInterval": (*Script).newClearTimer,
	} {
		r.kit.Lazy(r.kit.Global, name, func(reader *goja.Object) goja.Value {
			if s, ok := native.Attached[*Script](reader, r.owner); ok {
				return build(s)
			}
			panic(r.kit.Error("ReferenceError", "", "%s is not defined", name))
		})
	}
}

func (s *Script) newEnv() *goja.Object {
	env := s.kit.NewObject()
	s.kit.Member(env, "get", func(c native.Call) goja.Value { return s.host.Env(c.Argument(0).String()) })
	return env
}
