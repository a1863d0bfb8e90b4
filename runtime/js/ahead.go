package js

// mostAhead bounds the scripts that wait for the compiling goroutine. The loop compiles any more itself.
const mostAhead = 1 << 13

// compileAhead may have another goroutine call compile, which does its work
// only once and gives every caller its result or its panic.
func (r *Runtime) compileAhead(compile func() error) {
	if r.ahead == nil {
		r.ahead = make(chan func() error, mostAhead)
		go compileAll(r.ahead)
	}
	select {
	case r.ahead <- compile:
	default:
	}
}

func compileAll(queue <-chan func() error) {
	for compile := range queue {
		func() {
			defer func() { _ = recover() }()
			_ = compile()
		}()
	}
}

// globalNames returns the globals that every script has. The map never changes.
func (r *Runtime) globalNames() map[string]bool {
	if r.globals == nil {
		r.globals = map[string]bool{}
		for _, name := range r.kit.Global.GetOwnPropertyNames() {
			r.globals[name] = true
		}
	}
	return r.globals
}
