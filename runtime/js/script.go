package js

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/linkcall"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Options say what a [Script] runs.
type Options struct {
	// Code is the body of a function of msg. Initialize and Finalize are the
	// function node's On Start and On Stop.
	Code, Initialize, Finalize string
	Libs                       []Lib
	// Outputs is node.outputCount.
	Outputs int
	// Timeout, if not 0, replaces the watchdog's time limit.
	Timeout time.Duration
	// InOrder makes [Script.Run] call done in its turn among the promise jobs,
	// so that what done sends keeps its place among the code's own node.send.
	InOrder bool
	// Globals are extra functions. args is valid only during the call, a nil
	// result is undefined, and an error is thrown.
	Globals map[string]func(args []message.Value) (message.Value, error)
	// Rewrite may change Code's statements before they are compiled. A node's
	// index is 1 more than its offset in the program's File.Source().
	Rewrite func(*Program)
}

// Lib is a module that the code wants under a name, as the dialog saves it.
type Lib struct {
	Var    string `json:"var"`
	Module string `json:"module"`
}

func (o *Options) allCode() string { return o.Code + "\n" + o.Initialize + "\n" + o.Finalize }

// Script is one node's code and its scope.
type Script struct {
	runtime *Runtime
	kit     *native.Kit
	host    node.Host
	options Options
	global  *goja.Object
	// The built-in prototypes that the code may add to.
	ownPrototypes, sharedPrototypes []*goja.Object

	body, initialize, finalize *unit
	literals                   literals

	node        *goja.Object // shared by the calls that need none of their own
	running     *call        // the call that the shared node object speaks for
	idle        call         // stands for no message
	links       *linkcall.Caller
	onClose     []goja.Value
	showsStatus bool
	hurryUntil  time.Time
	closing     bool
	closed      bool
}

// NewScript compiles code for a node.
func NewScript(h node.Host, options Options) (*Script, error) {
	s := newScript(h, options)
	return s.finish(s.compiler())
}

// PrepareScript is [NewScript] in two steps, between which another goroutine may compile the code.
func PrepareScript(h node.Host, options Options) (finish func() (*Script, error)) {
	s := newScript(h, options)
	compile := sync.OnceValue(s.compiler())
	s.runtime.compileAhead(compile)
	return func() (*Script, error) { return s.finish(compile) }
}

func newScript(h node.Host, options Options) *Script {
	r := node.Shared[*Runtime](h, nil)
	s := &Script{runtime: r, kit: r.kit, host: h, options: options, global: r.vm.CreateObject(r.kit.Global)}
	s.idle.script, s.running = s, &s.idle
	native.Attach(r.kit, s.global, r.owner, s)
	message.SetHidden(s.global, "globalThis", s.global)
	for name, f := range options.Globals {
		r.kit.Method(s.global, name, func(c native.Call) goja.Value { return r.kit.Must(f(c.Arguments)) })
	}
	return s
}

func (s *Script) finish(compile func() error) (*Script, error) {
	if err := cmp.Or(s.checkLibs(), compile()); err != nil {
		return nil, err
	}
	for _, u := range []*unit{s.body, s.initialize, s.finalize} {
		if err := s.link(u); err != nil {
			return nil, err
		}
	}
	s.claimPatches()
	if strings.Contains(s.options.allCode(), "RegExp.$") {
		s.runtime.library.RecordMatches()
	}
	s.runtime.hasScripts = true
	return s, nil
}

func (s *Script) checkLibs() error {
	for _, lib := range s.options.Libs {
		if lib.Var != "" && lib.Module != "" {
			return fmt.Errorf("the module %q cannot be loaded: the code does not run in Node.js, so it has no npm or Node.js modules", lib.Module)
		}
	}
	return nil
}

// CallsDone reports whether the code completes its messages with node.done().
func (s *Script) CallsDone() bool { return s.body != nil && s.body.callsDone }

// Start runs the Initialize code and calls done as [Script.Run] does.
func (s *Script) Start(done func(message.Value, error)) {
	s.run(s.initialize, &call{script: s, done: done})
}

// Run runs the code on msg. It calls done once, with what the code returned or
// why it failed: before Run returns or, if that takes a promise, later. done is
// never called if the promise does not settle before the script closes.
func (s *Script) Run(msg *message.Object, done func(result message.Value, err error)) {
	s.run(s.body, &call{script: s, msg: msg, done: done})
}

func (s *Script) run(u *unit, c *call) {
	if u == nil {
		c.finish(message.Undefined, nil)
		return
	}
	c.inOrder = s.options.InOrder && u.queuesJobs && c.msg != nil
	s.resolve(c, func() (result goja.Value, err error) {
		if c.args[0] = message.Undefined; c.msg != nil {
			c.args[0], c.id = c.msg, message.Get(c.msg, "_msgid")
		}
		c.args[1] = s.nodeFor(u, c)
		s.running = c
		s.kit.Run(func() { result, err = u.run(message.Undefined, c.args[:]...) })
		return result, err
	})
	s.running = &s.idle
	if c.done != nil && c.msg != nil && !s.closed {
		c.receipt = s.host.Hold()
	}
}

// hurriedLimit is a script's time limit just after [Runtime.Interrupt].
const hurriedLimit = 10 * time.Millisecond

func (s *Script) timeLimit() time.Duration {
	if !s.hurryUntil.IsZero() {
		if time.Now().Before(s.hurryUntil) {
			return hurriedLimit
		}
		s.hurryUntil = time.Time{}
	}
	return s.options.Timeout
}

// Close runs the Finalize code and cancels the script's timers.
func (s *Script) Close(removed bool) {
	logFailure := func(_ message.Value, err error) {
		if err != nil {
			s.host.Error(err, nil)
		}
	}
	s.closing = true
	s.run(s.finalize, &call{script: s, done: logFailure})
	for _, listener := range s.onClose {
		s.resolve(&call{script: s, done: logFailure}, func() (goja.Value, error) { return s.callCloseListener(listener, removed), nil })
	}
	s.closed = true
	s.releasePatches()
	s.runtime.timers.cancelAll(s)
	if s.links != nil {
		s.links.Close()
	}
	maps.DeleteFunc(s.runtime.rejected, func(_ *goja.Promise, r rejection) bool { return r.script == s })
	if s.showsStatus {
		s.host.Status(node.Status{})
	}
}
