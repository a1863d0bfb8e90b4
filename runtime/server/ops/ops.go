// Package ops is what supervisors see: /healthz, Prometheus metrics, and
// systemd's readiness and watchdog. None of it waits for the engine's loop.
package ops

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"duckflow/runtime/engine"
	"duckflow/runtime/message"
)

// stallLimit is well above the time after which runaway JavaScript is interrupted.
const stallLimit = 30 * time.Second

// Monitor watches one engine.
type Monitor struct {
	// Registry takes further collectors, which must not need the loop.
	Registry *prometheus.Registry

	engine  *engine.Engine
	metrics func() http.Handler
	// asked is when the loop got the question that it has not yet answered.
	asked atomic.Pointer[time.Time]
}

// New returns a monitor that costs nothing until it is asked.
func New(e *engine.Engine) *Monitor {
	m := &Monitor{Registry: prometheus.NewRegistry(), engine: e}
	m.metrics = sync.OnceValue(func() http.Handler {
		m.Registry.MustRegister(newNodeCollector(e), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
			prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "duckflow_loop_stall_seconds", Help: "How long the loop has left a probe unanswered."},
				func() float64 { return m.stall().Seconds() }))
		return promhttp.HandlerFor(m.Registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, DisableCompression: true})
	})
	return m
}

// stall returns how long the loop has ignored the last question, and asks a
// new one if it has answered.
func (m *Monitor) stall() time.Duration {
	now := time.Now()
	if m.asked.CompareAndSwap(nil, &now) {
		go func() {
			if m.engine.Do(context.Background(), func(*message.Realm) {}) == nil {
				m.asked.Store(nil)
			}
		}()
	} else if asked := m.asked.Load(); asked != nil {
		return max(now.Sub(*asked), 0)
	}
	return 0
}

// ServeHealth answers 200, or 503 if the loop is stuck.
func (m *Monitor) ServeHealth(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	status := "ok"
	if m.stall() > stallLimit {
		status = "stalled"
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"status": status})
}

// ServeMetrics answers in Prometheus's format.
func (m *Monitor) ServeMetrics(w http.ResponseWriter, r *http.Request) { m.metrics().ServeHTTP(w, r) }

// Supervise tells systemd that the service is ready, feeds its watchdog while
// the loop answers, and says that it is stopping when ctx ends. Without
// systemd it only waits.
func (m *Monitor) Supervise(ctx context.Context) {
	notify := func(state string) { _, _ = daemon.SdNotify(false, state) }
	notify(daemon.SdNotifyReady)
	defer notify(daemon.SdNotifyStopping)
	limit, _ := daemon.SdWatchdogEnabled(false)
	for feed := time.Tick(limit / 3); ; { // It never ticks if there is no limit.
		select {
		case <-ctx.Done():
			return
		case <-feed:
			if m.stall() == 0 {
				notify(daemon.SdNotifyWatchdog)
			}
		}
	}
}
