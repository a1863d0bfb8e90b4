// Package comms is the editor's websocket: debug lines, node statuses and
// notifications. Nothing that publishes ever waits for a browser.
package comms

import (
	"context"
	"log/slog"
	"path"
	"slices"
	"sync"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Hub is an engine's observer that passes on what it sees to each open editor.
type Hub struct {
	maxLength int

	mu       sync.Mutex
	clients  []*client
	retained map[string]any
}

// NewHub returns a hub that shows up to maxLength characters of a string.
func NewHub(maxLength int) *Hub { return &Hub{maxLength: maxLength, retained: map[string]any{}} }

type debugLine struct {
	ID       string `json:"id,omitempty"`
	Z        string `json:"z,omitempty"`
	Alias    string `json:"_alias,omitempty"`
	Path     string `json:"path,omitempty"`
	Type     string `json:"type,omitempty"`
	Name     string `json:"name,omitempty"`
	Topic    string `json:"topic,omitempty"`
	Property string `json:"property,omitempty"`
	Level    int    `json:"level,omitempty"`
	Shown
}

// Node-RED's log levels, which colour a line.
const (
	levelError = 20
	levelWarn  = 30
)

func lineFrom(from node.Info) debugLine {
	line := debugLine{ID: from.ID, Z: from.Flow, Alias: from.Alias, Name: from.Name}
	// The editor can label only a path that starts at a tab.
	if within := path.Dir(from.Path); within != "global" && within != "/" && within != "." {
		line.Path = within
	}
	return line
}

// Debug encodes the value only if a browser has room for it.
func (h *Hub) Debug(from node.Info, d node.Debug) {
	if !h.wantsDebug() {
		return
	}
	line := lineFrom(from)
	line.Property, line.Shown = d.Property, Show(d.Value, h.maxLength)
	if !message.IsNullish(d.Topic) {
		line.Topic = Show(d.Topic, h.maxLength).Msg
	}
	h.publishDebug(line)
}

// wantsDebug counts the line as lost if it returns false.
func (h *Hub) wantsDebug() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.ContainsFunc(h.clients, (*client).hasRoom) {
		return true
	}
	for _, c := range h.clients {
		c.dropped++
	}
	return false
}

func (h *Hub) publishDebug(line debugLine) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.clients {
		c.queueDebug(line)
	}
}

type badge struct {
	Text  string `json:"text,omitempty"`
	Fill  string `json:"fill,omitempty"`
	Shape string `json:"shape,omitempty"`
}

// Status keeps each node's badge for editors that open later.
func (h *Hub) Status(from node.Info, status node.Status) {
	shown := badge{shorten(status.Text, h.maxLength), status.Fill, status.Shape}
	if shown == (badge{}) {
		h.Retain("status/"+from.ID, nil)
	} else {
		h.Retain("status/"+from.ID, shown)
	}
}

// Progress shows nothing: nodes put theirs in their status.
func (h *Hub) Progress(node.Info, node.Progress) {}

// Retain tells each editor, now and when it opens, a topic's latest value,
// which must not change afterwards. Nil clears it.
func (h *Hub) Retain(topic string, data any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if data != nil {
		h.retained[topic] = data
	} else if _, had := h.retained[topic]; had {
		delete(h.retained, topic)
		data = struct{}{}
	} else {
		return
	}
	h.announce(topic, data)
}

// Publish tells each open editor of an event. A slow one gets only a topic's latest.
func (h *Hub) Publish(topic string, data any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.announce(topic, data)
}

func (h *Hub) announce(topic string, data any) {
	for _, c := range h.clients {
		c.queueLatest(topic, data)
	}
}

// Logs returns a handler that writes to next, and also shows nodes' warnings
// and errors in the debug sidebar.
func (h *Hub) Logs(next slog.Handler) slog.Handler {
	return slog.NewMultiHandler(next, sidebarLog{hub: h})
}

type sidebarLog struct {
	hub  *Hub
	from node.Info
}

func (s sidebarLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (s sidebarLog) WithGroup(string) slog.Handler                    { return s }

func (s sidebarLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		if from, ok := attr.Value.Any().(node.Info); ok {
			s.from = from
		}
	}
	return s
}

func (s sidebarLog) Handle(_ context.Context, record slog.Record) error {
	if !s.hub.wantsDebug() {
		return nil
	}
	text, line := record.Message, lineFrom(s.from)
	for attr := range record.Attrs {
		text += " " + attr.String()
	}
	line.Type, line.Level, line.Shown = s.from.Type, levelWarn, Show(message.String(text), s.hub.maxLength)
	if record.Level >= slog.LevelError {
		line.Level = levelError
	}
	s.hub.publishDebug(line)
	return nil
}
