package common

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"duckflow/runtime/node"
)

// clockCheck is how often a cron schedule looks at the clock, which a device
// without a battery may set long after it starts.
const clockCheck = time.Minute

// schedule fires an inject node by itself: once at the start, at an interval or by cron.
type schedule struct {
	host      node.Host
	fire      func()
	once      bool
	onceDelay time.Duration
	interval  time.Duration
	cron      cron.Schedule

	timer            node.Timer
	waiting, stopped bool
}

func newSchedule(h node.Host, fire func()) (*schedule, error) {
	var saved struct {
		Once      bool    `json:"once"`
		OnceDelay float64 `json:"onceDelay"`
		Repeat    float64 `json:"repeat"`
		Crontab   string  `json:"crontab"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	s := &schedule{host: h, fire: fire, once: saved.Once, onceDelay: seconds(cmp.Or(saved.OnceDelay, 0.1)), interval: seconds(saved.Repeat)}
	if spec := strings.TrimSpace(saved.Crontab); spec != "" && s.interval <= 0 {
		fields := cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow
		if len(strings.Fields(spec)) == 7 {
			fields = fields&^cron.SecondOptional | cron.Second | cron.Year
		}
		extensions := cron.Descriptor | cron.DowNth | cron.DowLast | cron.DomL | cron.DomW | cron.DowOrDom
		var err error
		if s.cron, err = cron.MustNewParser(fields | extensions).Parse(spec); err != nil {
			return nil, fmt.Errorf("invalid schedule %q: %w", spec, err)
		}
	}
	return s, nil
}

// seconds converts a setting, keeping one too large for a Duration at a century.
func seconds(n float64) time.Duration {
	return time.Duration(min(n, 100*365*24*3600) * float64(time.Second))
}

func (s *schedule) Start() {
	switch {
	case s.host.Manual():
	case s.once:
		s.timer = s.host.After(s.onceDelay, func() { s.beat(); s.repeat() })
	default:
		s.repeat()
	}
}

func (s *schedule) repeat() {
	switch {
	case s.interval > 0:
		s.timer = s.host.Every(s.interval, s.beat)
	case s.cron != nil:
		s.awaitCron(s.host.Now())
	}
}

func (s *schedule) awaitCron(now time.Time) {
	due := s.cron.Next(now)
	if due.IsZero() {
		return
	}
	// Every, because a flow that only waits for its next run is idle.
	s.timer = s.host.Every(min(due.Sub(now), clockCheck), func() {
		s.timer.Stop()
		now := s.host.Now()
		if !now.Before(due) {
			s.beat()
		}
		s.awaitCron(now)
	})
}

// beat fires now or, if the flow is behind, as soon as it has caught up.
func (s *schedule) beat() {
	switch {
	case s.waiting:
		s.host.Refuse("a beat was skipped because the flow is behind")
	case s.host.Congested():
		s.waiting = true
		s.host.WhenClear(func() {
			if s.waiting = false; !s.stopped {
				s.fire()
			}
		})
	default:
		s.fire()
	}
}

func (s *schedule) Stop() {
	if s.stopped = true; s.timer != nil {
		s.timer.Stop()
	}
}
