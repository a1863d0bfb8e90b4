package check

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/host/npm"
	"duckflow/runtime/node"
	"duckflow/runtime/routes"
)

// checkSettings has each native node read its settings and compile its code.
func (c *checker) checkSettings(ctx context.Context, graph *flow.Graph) error {
	if len(graph.Nodes) == 0 {
		return nil
	}
	for _, n := range graph.Nodes {
		if npm.Libs(n) != nil {
			delete(n.Fields, "libs") // Its code compiles here as it would there.
		}
	}
	var mu sync.Mutex
	log := recorder{record: func(from node.Info, severity Severity, message string) {
		mu.Lock()
		defer mu.Unlock()
		// A config node may only advise. Any other warns of a rule or property that it must do without.
		if !slices.ContainsFunc(c.Types, func(t node.Type) bool { return t.Name == from.Type && t.Config }) {
			severity = Error
		}
		if id := cmp.Or(from.Alias, from.ID); c.report.Types[from.Type] != Missing {
			c.add(id, severity, message)
		}
	}}
	e := engine.New(engine.Options{Types: c.Types, Logger: slog.New(log), Observer: log, Services: []any{&routes.Table{}, node.Inspection(true)}})
	return errors.Join(e.Inspect(ctx, graph, c.Credentials), e.Close(ctx))
}

// recorder turns what an engine logs into problems, and ignores what it shows.
type recorder struct {
	record func(from node.Info, severity Severity, message string)
	from   node.Info
	at     string
}

func (recorder) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (r recorder) WithGroup(string) slog.Handler                  { return r }

func (r recorder) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		if from, ok := attr.Value.Any().(node.Info); ok {
			r.from = from
		} else if attr.Key == "at" && attr.Value.String() != "" {
			r.at = " (" + attr.Value.String() + ")"
		}
	}
	return r
}

func (r recorder) Handle(_ context.Context, record slog.Record) error {
	severity := Warning
	if record.Level >= slog.LevelError {
		severity = Error
	}
	for attr := range record.Attrs {
		if attr.Key == "flow" { // A variable of a tab, group or subflow.
			r.from = node.Info{ID: attr.Value.String()}
		}
	}
	r.record(r.from, severity, record.Message+r.at)
	return nil
}

func (recorder) Debug(node.Info, node.Debug)       {}
func (recorder) Status(node.Info, node.Status)     {}
func (recorder) Progress(node.Info, node.Progress) {}
