package serial

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxFrame is the length at which input is split whatever the rule.
const maxFrame = 32768

// splitter cuts input into frames. The port's reader feeds it, so that its
// timing does not depend on how busy the loop is.
type splitter struct {
	start, end int // a byte, or -1
	wait       time.Duration
	onSilence  bool // wait counts from the last byte, not the first
	counting   bool

	mu      sync.Mutex
	length  int
	pending []byte
	due     time.Time
}

func newSplitter(s *settings) (*splitter, error) {
	sp := &splitter{start: -1, end: -1, length: maxFrame, onSilence: s.SplitOn == "interbyte", counting: s.SplitOn == "count"}
	if start := unescape(s.Start); start != "" {
		sp.start = int(start[0])
	}
	switch {
	case s.Split == "":
		sp.length = 1
		return sp, nil
	case cmp.Or(s.SplitOn, "char") == "char":
		sp.end = int(unescape(s.Split)[0])
		return sp, nil
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(s.Split), 64)
	if err != nil || !(n >= 0) {
		return nil, fmt.Errorf("splitting by %s needs a number, not %q", s.SplitOn, s.Split)
	}
	if sp.counting {
		sp.length = max(1, int(n))
	} else {
		sp.wait = time.Duration(max(1, n) * float64(time.Millisecond))
	}
	return sp, nil
}

// feed takes what a read at now gave, which may be nothing. It returns the
// frames that are complete and, if one is to end by time, when.
func (s *splitter) feed(data []byte, now time.Time) (frames []string, due time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range data {
		if len(s.pending) == 0 && s.start >= 0 && int(b) != s.start {
			continue
		}
		if s.wait > 0 && (s.onSilence || len(s.pending) == 0) {
			s.due = now.Add(s.wait)
		}
		if s.pending = append(s.pending, b); int(b) == s.end || len(s.pending) >= s.length {
			frames = append(frames, s.cut())
		}
	}
	if !s.due.IsZero() && !now.Before(s.due) {
		frames = append(frames, s.cut())
	}
	return frames, s.due
}

func (s *splitter) cut() string {
	frame := string(s.pending)
	s.pending, s.due = s.pending[:0], time.Time{}
	return frame
}

// leftover takes the start of a frame, unless time is about to complete it.
func (s *splitter) leftover() (frame string, coming bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.due.IsZero() {
		return "", true
	}
	return s.cut(), false
}

func (s *splitter) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cut()
}

func (s *splitter) setLength(length int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counting {
		s.length = length
	}
}
