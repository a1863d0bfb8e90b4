package tester

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxRecorded keeps a flow that never ends from filling memory before it times out.
const maxRecorded = 1_000_000

// record is what a flow has done during a test. It is the engine's observer.
type record struct {
	watched map[string]bool

	mu       sync.Mutex
	arrivals map[string][][]byte // as JSON, by saved id
	statuses map[string]node.Status
	errors   []string
	log      []string
}

func (r *record) trace(to node.Info, msg *message.Object) {
	if id := savedID(to); r.watched[id] {
		text := snapshot(msg)
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.arrivals[id]) <= maxRecorded {
			r.arrivals[id] = append(r.arrivals[id], text)
		}
	}
}

// take returns what has arrived since it was last called.
func (r *record) take(id string) [][]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer delete(r.arrivals, id)
	return r.arrivals[id]
}

func (r *record) Status(from node.Info, status node.Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statuses[savedID(from)] = status
}

func (r *record) statusOf(id string) map[string]any {
	r.mu.Lock()
	defer r.mu.Unlock()
	status := r.statuses[id]
	return map[string]any{"fill": status.Fill, "shape": status.Shape, "text": status.Text}
}

func (*record) Debug(node.Info, node.Debug)       {}
func (*record) Progress(node.Info, node.Progress) {}

// logHandler keeps errors apart from the rest of the log.
type logHandler struct {
	record *record
	attrs  []slog.Attr
}

func (logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h logHandler) WithGroup(string) slog.Handler                  { return h }

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.record, slices.Concat(h.attrs, attrs)}
}

func (h logHandler) Handle(_ context.Context, entry slog.Record) error {
	attrs := slices.Clone(h.attrs)
	entry.Attrs(func(a slog.Attr) bool { attrs = append(attrs, a); return true })
	line := entry.Message
	if len(attrs) > 0 {
		line = fmt.Sprintf("%s %v", line, attrs)
	}
	h.record.mu.Lock()
	defer h.record.mu.Unlock()
	list := &h.record.log
	if entry.Level >= slog.LevelError {
		list = &h.record.errors
	}
	if len(*list) < maxRecorded {
		*list = append(*list, line)
	}
	return nil
}
