package comms

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"duckflow/runtime/message"
)

const (
	// A browser gets one frame an interval, and may be this far behind.
	frameInterval  = 50 * time.Millisecond
	linesPerFrame  = 50
	bytesPerFrame  = 64 << 10
	maxQueuedLines = 1000
	maxQueuedBytes = 2 << 20

	heartbeat    = 15 * time.Second
	writeTimeout = 30 * time.Second
	maxIncoming  = 64 << 10
)

type event struct {
	Topic string `json:"topic"`
	Data  any    `json:"data"`
}

// client is one editor. The hub's mutex guards its queues.
type client struct {
	socket *websocket.Conn
	wake   chan struct{}

	lines       []debugLine
	queuedBytes int
	dropped     int
	lastNotice  time.Time
	latest      map[string]any
}

func (c *client) hasRoom() bool {
	return len(c.lines) < maxQueuedLines && c.queuedBytes < maxQueuedBytes
}

func (c *client) queueDebug(line debugLine) {
	if !c.hasRoom() {
		c.dropped++
		return
	}
	c.lines, c.queuedBytes = append(c.lines, line), c.queuedBytes+len(line.Msg)
	c.signal()
}

func (c *client) queueLatest(topic string, data any) {
	c.latest[topic] = data
	c.signal()
}

func (c *client) signal() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// nextFrame empties a part of the queues.
func (h *Hub) nextFrame(c *client) (frame []event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, topic := range slices.Sorted(maps.Keys(c.latest)) {
		frame = append(frame, event{topic, c.latest[topic]})
	}
	clear(c.latest)
	taken := 0
	for size := 0; taken < min(len(c.lines), linesPerFrame) && size < bytesPerFrame; taken++ {
		line := c.lines[taken]
		frame, size, c.queuedBytes = append(frame, event{"debug", line}), size+len(line.Msg), c.queuedBytes-len(line.Msg)
	}
	// The sidebar keeps 100 lines, so the notice must also come last.
	if c.lines = slices.Delete(c.lines, 0, taken); c.dropped > 0 && (len(c.lines) == 0 || len(c.lines) > maxQueuedLines/2 && time.Since(c.lastNotice) > time.Second) {
		text := fmt.Sprintf("%d debug messages were not shown, because they came faster than this page can take them", c.dropped)
		frame = append(frame, event{"debug", debugLine{Name: "duckflow", Level: levelWarn, Shown: Show(message.String(text), len(text))}})
		if c.lastNotice = time.Now(); len(c.lines) == 0 {
			c.dropped = 0
		}
	}
	if len(c.lines) > 0 {
		c.signal()
	}
	return frame
}

// Serve upgrades a request whose origin has been checked, and returns when the
// editor leaves. admits says whether a token, or "" for none, may listen now.
func (h *Hub) Serve(w http.ResponseWriter, r *http.Request, admits func(token string) bool) {
	socket, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return // The upgrader has answered.
	}
	defer socket.Close()
	socket.SetReadLimit(maxIncoming)
	c := &client{socket: socket, wake: make(chan struct{}, 1), latest: map[string]any{}}
	defer h.leave(c)
	requests, done := make(chan request), make(chan struct{})
	defer close(done)
	go c.read(requests, done)
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()

	for token := ""; err == nil; {
		var reply any
		if admits(token) {
			h.join(c)
		}
		select {
		case <-r.Context().Done():
			return
		case asked, open := <-requests:
			if !open {
				return
			}
			if asked.Auth != "" {
				token, reply = asked.Auth, map[string]string{"auth": "ok"}
			}
			h.replay(c, asked.Subscribe)
		case <-beat.C:
			reply = []event{{"hb", time.Now().UnixMilli()}}
		case <-c.wake:
			time.Sleep(frameInterval)
			if frame := h.nextFrame(c); frame != nil {
				reply = frame
			}
		}
		// Checked before each write, since a session can expire or be revoked.
		if !admits(token) {
			_ = c.write(map[string]string{"auth": "fail"})
			return
		}
		if reply != nil {
			err = c.write(reply)
		}
	}
}

type request struct {
	Auth      string `json:"auth"`
	Subscribe string `json:"subscribe"`
}

func (c *client) read(requests chan<- request, done <-chan struct{}) {
	defer close(requests)
	for {
		_, text, err := c.socket.ReadMessage()
		if err != nil {
			return
		}
		var asked request
		if json.Unmarshal(text, &asked) != nil {
			continue
		}
		select {
		case requests <- asked:
		case <-done:
			return
		}
	}
}

func (c *client) write(v any) error {
	_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	return c.socket.WriteJSON(v)
}

func (h *Hub) join(c *client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.clients, c) {
		h.clients = append(h.clients, c)
	}
}

func (h *Hub) leave(c *client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.clients = slices.DeleteFunc(h.clients, func(other *client) bool { return other == c })
}

// replay queues the retained values that an MQTT-style filter selects.
func (h *Hub) replay(c *client, filter string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for topic, data := range h.retained {
		if matches(strings.Split(filter, "/"), strings.Split(topic, "/")) {
			c.queueLatest(topic, data)
		}
	}
}

func matches(filter, topic []string) bool {
	if last := len(filter) - 1; filter[last] == "#" {
		filter, topic = filter[:last], topic[:min(last, len(topic))]
	}
	return slices.EqualFunc(filter, topic, func(f, t string) bool { return f == "+" || f == t })
}
