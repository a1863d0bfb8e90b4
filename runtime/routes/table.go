// Package routes is where nodes put their HTTP endpoints. The command gives
// the engine one [Table] and serves it; a node gets it with [Of].
package routes

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"duckflow/runtime/node"
)

const (
	// DefaultMaxBody is Node-RED's default apiMaxLength.
	DefaultMaxBody = 5 << 20
	// Upgrade is the method of a route that takes only websocket handshakes,
	// and takes them before any other route.
	Upgrade = "WEBSOCKET"
	// maxHold is how long a request waits for a deploy to bring its route back.
	maxHold = 5 * time.Second
)

// Table matches requests to routes as Express does: the first one added wins.
// Set its fields before use; its methods are for any goroutine.
type Table struct {
	// MaxBody limits a body that is parsed; 0 means [DefaultMaxBody].
	MaxBody int64
	// CORS, if set, opens every route to other origins.
	CORS *CORS

	mu      sync.Mutex
	routes  atomic.Pointer[[]*route]
	holding atomic.Pointer[chan struct{}]
}

// Handler answers a request. The request's URL is whole, with httpNodeRoot.
type Handler func(http.ResponseWriter, *http.Request, Match)

// Match says how a request fitted its route.
type Match struct {
	// Root is the prefix under which the table is served, with no final slash.
	Root   string
	Params []Param
}

type route struct {
	method  string
	pattern pattern
	handle  Handler
}

// Of returns the table that a node's endpoints belong in.
func Of(h node.Host) (*Table, error) {
	if table := node.Shared[*Table](h, nil); table != nil {
		return table, nil
	}
	return nil, errors.New("HTTP endpoints are not being served")
}

// Add serves an Express path pattern, such as /users/:id or /files/*, until
// remove is called. An empty method stands for any.
func (t *Table) Add(method, path string, handle Handler) (remove func(), err error) {
	compiled, err := compile(path)
	if err != nil {
		return nil, err
	}
	added := &route{strings.ToUpper(method), compiled, handle}
	t.change(func(routes []*route) []*route { return append(routes, added) })
	return func() {
		t.change(func(routes []*route) []*route {
			return slices.DeleteFunc(routes, func(r *route) bool { return r == added })
		})
	}, nil
}

func (t *Table) change(edit func([]*route) []*route) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changed := edit(slices.Clone(t.current()))
	t.routes.Store(&changed)
}

func (t *Table) current() []*route {
	if routes := t.routes.Load(); routes != nil {
		return *routes
	}
	return nil
}

// Len counts the routes.
func (t *Table) Len() int { return len(t.current()) }

// Hold makes requests that fit no route wait until release is called, so that
// a deploy turns none of them into a 404.
func (t *Table) Hold() (release func()) {
	released := make(chan struct{})
	t.holding.Store(&released)
	return func() {
		t.holding.CompareAndSwap(&released, nil)
		close(released)
	}
}

// ServeHTTP serves the table at the root.
func (t *Table) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !t.Serve(w, r, "") {
		http.NotFound(w, r)
	}
}

// Serve answers a request whose path starts with root, if a route fits it.
func (t *Table) Serve(w http.ResponseWriter, r *http.Request, root string) bool {
	path := strings.TrimPrefix(r.URL.EscapedPath(), root)
	// Read first: a deploy that ends during the search must still be waited for.
	released := t.holding.Load()
	if t.dispatch(w, r, root, path) {
		return true
	}
	if released == nil {
		if released = t.holding.Load(); released == nil {
			return r.Method == http.MethodOptions && t.options(w, r, path)
		}
	}
	select {
	case <-*released:
		return t.Serve(w, r, root)
	case <-r.Context().Done():
	case <-time.After(maxHold):
		Unavailable(w, "the flows are being deployed")
	}
	return true
}

// Has reports whether a route names exactly the path of a request. A
// pattern such as /* does not count, so that it does not hide /healthz.
func (t *Table) Has(r *http.Request, root string) bool {
	path, within := strings.CutPrefix(r.URL.Path, root)
	return within && slices.ContainsFunc(t.current(), func(candidate *route) bool {
		return candidate.pattern.literal == path && (candidate.method == r.Method || candidate.method == "")
	})
}

func (t *Table) dispatch(w http.ResponseWriter, r *http.Request, root, path string) bool {
	upgrade := strings.EqualFold(r.Header.Get("Upgrade"), "websocket")
	return upgrade && t.dispatchAs(Upgrade, w, r, root, path) || t.dispatchAs(r.Method, w, r, root, path)
}

func (t *Table) dispatchAs(method string, w http.ResponseWriter, r *http.Request, root, path string) bool {
	for _, candidate := range t.current() {
		if m := candidate.method; m != method && (m != "" || method == Upgrade) && (m != http.MethodGet || method != http.MethodHead) {
			continue
		}
		params, fits, err := candidate.pattern.match(path)
		switch {
		case !fits:
			continue
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case !t.CORS.Apply(w, r):
			candidate.handle(w, r, Match{root, params})
		}
		return true
	}
	return false
}

func (t *Table) options(w http.ResponseWriter, r *http.Request, path string) bool {
	if t.CORS.Apply(w, r) {
		return true
	}
	var allowed []string
	for _, candidate := range t.current() {
		if _, fits, _ := candidate.pattern.match(path); fits && candidate.method != Upgrade && !slices.Contains(allowed, candidate.method) {
			if allowed = append(allowed, candidate.method); candidate.method == http.MethodGet {
				allowed = append(allowed, http.MethodHead)
			}
		}
	}
	if allowed != nil {
		w.Header().Set("Allow", strings.Join(allowed, ","))
		_, _ = w.Write([]byte(strings.Join(allowed, ",")))
	}
	return allowed != nil
}

// Unavailable answers 503, asking the client to try again.
func Unavailable(w http.ResponseWriter, why string) {
	w.Header().Set("Retry-After", "1")
	http.Error(w, why, http.StatusServiceUnavailable)
}
