package tester

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"duckflow/data/scratch"
	"duckflow/runtime/engine"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Options configure [Run].
type Options struct {
	Types []node.Type
	// InPlace runs in the test file's folder, not in a copy of it.
	InPlace bool
	// Timeout is the real time that one test may take; 0 means a minute.
	Timeout time.Duration
	// Only, if set, picks the tests to run by name.
	Only func(name string) bool
}

// Result is the outcome of one test, which passed if it has no failures.
type Result struct {
	Name     string
	Failures []string
	// Log is what the flow logged, other than errors.
	Log []string
	// Missing lists the unknown node types, which were made inert.
	Missing []string
}

// Run runs the tests of one file. It changes the working directory of the
// process while it does. An error means that the tests could not be run.
func Run(ctx context.Context, path string, options Options) ([]Result, error) {
	f, err := readFile(path)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(path)
	if !filepath.IsAbs(f.Flow) {
		f.Flow = filepath.Join(dir, f.Flow)
	}
	flowFile, err := os.ReadFile(f.Flow)
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, t := range f.Tests {
		if options.Only != nil && !options.Only(t.Name) {
			continue
		}
		r, err := newRig(flowFile, &t, options.Types)
		if err != nil {
			return results, fmt.Errorf("%s: %s: %w", t.Name, f.Flow, err)
		}
		err = inFolder(dir, options.InPlace, func() { results = append(results, r.run(ctx, &t, cmp.Or(options.Timeout, time.Minute))) })
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return results, err
		}
	}
	return results, nil
}

// trial is a test that is running.
type trial struct {
	*rig
	engine   *engine.Engine
	record   *record
	failures []string
}

func (r *rig) run(ctx context.Context, t *test, timeout time.Duration) Result {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf(
		"the flow was still busy after %s of real time; if it never comes to rest, make a wait the last step", timeout))
	defer cancel()
	seen := &record{watched: r.watched, arrivals: map[string][][]byte{}, statuses: map[string]node.Status{}}
	x := &trial{rig: r, record: seen}
	dir, remove, err := scratch.Dir("")
	if err != nil {
		return Result{Name: t.Name, Failures: []string{err.Error()}}
	}
	defer remove()
	x.engine = engine.New(engine.Options{
		Services: []any{node.Offline(filepath.Join(dir, "offline"))},
		Types:    r.types, Logger: slog.New(logHandler{record: seen}), Observer: seen, Trace: seen.trace,
		Manual: !t.Schedules, VirtualTime: true, Epoch: t.Start.Local(),
		LookupEnv: func(name string) (string, bool) {
			if v, ok := t.Env[name]; ok {
				return fmt.Sprint(v), true
			}
			return os.LookupEnv(name)
		},
	})
	if err := x.play(ctx, t); err != nil {
		x.failures = append(x.failures, err.Error())
	} else {
		x.checkErrors(t.Errors)
	}
	cancel() // what is still in flight is of no interest
	if err := x.engine.Close(ctx); err != nil && !errors.Is(err, context.Cause(ctx)) {
		x.failures = append(x.failures, err.Error())
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	return Result{Name: t.Name, Failures: x.failures, Log: seen.log, Missing: r.missing}
}

func (x *trial) play(ctx context.Context, t *test) error {
	if err := x.engine.Deploy(ctx, x.graph); err != nil {
		return err
	}
	endsInWait := false
	for i, s := range t.Steps {
		wait := time.Duration(0)
		if s.Wait != nil {
			wait = s.Wait.Duration
		}
		endsInWait = s.Wait != nil || endsInWait && s.Expect != nil
		err := x.step(ctx, s)
		if err == nil {
			err = x.engine.Sleep(ctx, wait)
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if !endsInWait {
		if err := x.engine.WaitIdle(ctx); err != nil {
			return err
		}
	}
	return x.check(ctx, t.Expect)
}

func (x *trial) step(ctx context.Context, s step) error {
	switch {
	case s.Context != "":
		return x.withContext(ctx, s.Context, func(realm *message.Realm, c node.Context) (err error) {
			for key, v := range message.Entries(parseObject(realm, s.Values)) {
				err = errors.Join(err, c.Set("", key, v))
			}
			return err
		})
	case s.To+s.From+s.Press == "":
		return x.check(ctx, s.Expect)
	}
	saved, err := x.find(s.To + s.From + s.Press)
	if err != nil {
		return err
	}
	id := idOf(saved)
	if s.From != "" {
		id, _ = x.feedPoint(s) // newRig made it
	}
	if id, err = x.running(id); err != nil {
		return fmt.Errorf("%s: %w", describe(saved), err)
	}
	if s.Press != "" {
		if err = x.engine.PressWith(ctx, id, nil); errors.Is(err, engine.ErrNoNode) {
			return fmt.Errorf("%s has no button, or did not start", describe(saved))
		}
		return err
	}
	return x.engine.Deliver(ctx, id, func(realm *message.Realm) (msgs []*message.Object) {
		for _, text := range s.list() {
			msgs = append(msgs, parseObject(realm, text))
		}
		return msgs
	})
}

// withContext runs f with the global context, or that of the named tab or node.
func (x *trial) withContext(ctx context.Context, name string, f func(*message.Realm, node.Context) error) error {
	kind, id := node.GlobalScope, ""
	if name != "global" {
		saved, err := x.find(name)
		if err != nil {
			return err
		}
		kind, id = node.FlowScope, idOf(saved)
		if saved["type"] != "tab" {
			if id, err = x.running(id); err != nil {
				return fmt.Errorf("%s: %w", describe(saved), err)
			}
			if kindName, _ := saved["type"].(string); !strings.HasPrefix(kindName, "subflow:") {
				kind = node.NodeScope
			}
		}
	}
	var failure error
	if err := x.engine.WithContext(ctx, kind, id, func(realm *message.Realm, c node.Context) { failure = f(realm, c) }); err != nil {
		return err
	}
	return failure
}
