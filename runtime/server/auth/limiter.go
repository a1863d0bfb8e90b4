package auth

import (
	"errors"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	window = 10 * time.Minute
	// Failures allowed in one window. The lowest limit needs both the name and
	// the address, so that a stranger cannot lock a user out in five requests.
	perNameAndAddress = 5
	perAddress        = 20
	perName           = 100
	maxTracked        = 10_000
)

// ErrTooMany refuses an attempt without looking at its password.
var ErrTooMany = errors.New("Too many login attempts. Wait 10 minutes and try again")

type limiter struct {
	checking sync.Mutex

	mu       sync.Mutex
	failures map[attempter]tally
}

// attempter is a name, an address or both.
type attempter struct{ name, address string }

type tally struct {
	count int
	since time.Time
}

func newLimiter() *limiter { return &limiter{failures: map[attempter]tally{}} }

// limits gives the failures allowed to each party to a request.
func limits(r *http.Request, name string) map[attempter]int {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	name = digest(name)
	return map[attempter]int{{name, address}: perNameAndAddress, {address: address}: perAddress, {name: name}: perName}
}

// blocks reports whether a request is past a limit.
func (l *limiter) blocks(r *http.Request, name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.failures) == 0 {
		return false
	}
	for who, limit := range limits(r, name) {
		if t := l.failures[who]; t.count >= limit && time.Since(t.since) <= window {
			return true
		}
	}
	return false
}

// try runs one check at a time, so that parallel guesses cannot pass a limit
// and hashing cannot take more than one core from the flows.
func (l *limiter) try(r *http.Request, name string, check func() bool) error {
	l.checking.Lock()
	defer l.checking.Unlock()
	if l.blocks(r, name) {
		return ErrTooMany
	}
	passed := check()
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.failures, func(who attempter, t tally) bool {
		return time.Since(t.since) > window || len(l.failures) > maxTracked && who.address != ""
	})
	for who, limit := range limits(r, name) {
		t := l.failures[who]
		if t.count++; t.count == 1 {
			t.since = time.Now()
		}
		if !passed {
			l.failures[who] = t
		} else if limit == perNameAndAddress {
			delete(l.failures, who)
		}
	}
	if !passed {
		return ErrRefused
	}
	return nil
}
