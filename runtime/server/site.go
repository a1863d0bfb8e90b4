// Package server is duckflow's HTTP side. A [Site] serves the flows' endpoints,
// static files, health and metrics; an [Admin] adds Node-RED's Admin API and
// its editor.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"duckflow/runtime/host"
	"duckflow/runtime/routes"
	"duckflow/runtime/server/auth"
	"duckflow/runtime/server/ops"
	"duckflow/runtime/storage/settings"
)

const (
	headerTimeout = time.Minute
	bodyTimeout   = 5 * time.Minute
	idleTimeout   = 2 * time.Minute
	// lastResponses is how long responses get to be written once the flows have stopped.
	lastResponses = 2 * time.Second
)

// Site is everything on one port.
type Site struct {
	// Host, if not nil, has the routes of npm packages. Set it before serving.
	Host *host.Host

	settings *settings.Settings
	routes   *routes.Table
	monitor  *ops.Monitor
	login    *auth.Login
	log      *slog.Logger
	admin    *Admin

	adminBasic, nodeBasic, staticBasic *auth.Basic

	listener net.Listener
	server   *http.Server
	cancel   context.CancelFunc
}

// NewSite returns a site with no Admin API; [NewAdmin] adds one.
func NewSite(s *settings.Settings, table *routes.Table, monitor *ops.Monitor, login *auth.Login, log *slog.Logger) *Site {
	return &Site{
		settings: s, routes: table, monitor: monitor, login: login, log: log,
		adminBasic: auth.NewBasic(s.AdminBasic), nodeBasic: auth.NewBasic(s.NodeAuth), staticBasic: auth.NewBasic(s.StaticAuth),
	}
}

// Listen takes the port. Connections wait until [Site.Serve].
func (s *Site) Listen() error {
	secure, err := newTLSConfig(s.settings, s.log)
	if err != nil {
		return fmt.Errorf("https: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(s.settings.UIHost, strconv.Itoa(s.settings.UIPort)))
	if err != nil {
		return fmt.Errorf("%w (--port chooses another port)", err)
	}
	if s.listener = listener; secure != nil {
		s.listener = tls.NewListener(listener, secure)
	}
	return nil
}

// Serve starts answering, if [Site.Listen] was called, and logs where.
func (s *Site) Serve() {
	if s.listener == nil {
		return
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.server = &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: idleTimeout,
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelInfo),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() {
		if err := s.server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the HTTP server has stopped", "error", err)
		}
	}()
	s.log.Info("Server now running at " + s.URL())
}

// URL is where the editor is, or else the root of the site.
func (s *Site) URL() string {
	scheme, root := "http", "/"
	if s.settings.HTTPS != nil {
		scheme = "https"
	}
	if s.admin != nil {
		root = s.settings.AdminRoot
	}
	address := *s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return scheme + "://" + address.String() + root
}

// Close takes no more requests, calls stopFlows, and lets its answers go out.
func (s *Site) Close(stopFlows func() error) error {
	if s.server == nil {
		if s.listener != nil {
			defer s.listener.Close()
		}
		return stopFlows()
	}
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		_ = s.server.Shutdown(ctx) // Close follows, whatever this says.
	}()
	err := stopFlows()
	select {
	case <-idle:
	case <-time.After(lastResponses):
	}
	s.cancel()
	_ = s.server.Close() // Its only error is the listener's second close.
	return err
}

// under reports whether a request is within root, which ends in a slash or is "" for off.
func under(r *http.Request, root string) bool {
	return root != "" && (strings.HasPrefix(r.URL.Path, root) || r.URL.Path == root[:len(root)-1])
}

// isPreflight lets OPTIONS through, since a browser sends a preflight without a
// password. Nothing answers OPTIONS with content.
func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.URL.Path != "/metrics" && r.Header.Get("Upgrade") == ""
}

func admits(basic *auth.Basic, w http.ResponseWriter, r *http.Request) bool {
	return isPreflight(r) || basic.Admit(w, r)
}

// ServeHTTP tries the Admin API, then the flows, then files, then npm packages.
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	inAdmin := under(r, s.settings.AdminRoot)
	switch {
	case r.URL.Path == "/healthz" && !s.routes.Has(r, strings.TrimSuffix(s.settings.NodeRoot, "/")):
		s.monitor.ServeHealth(w, r) // It needs no password and waits for no deploy.
	case inAdmin && !admits(s.adminBasic, w, r):
	case inAdmin && s.admin != nil:
		s.admin.router.ServeHTTP(w, r)
	default:
		s.serveRest(w, r)
	}
}

func (s *Site) serveRest(w http.ResponseWriter, r *http.Request) {
	root := strings.TrimSuffix(s.settings.NodeRoot, "/")
	switch {
	case r.URL.Path == "/metrics" && !s.routes.Has(r, root):
		s.serveMetrics(w, r)
	case under(r, s.settings.NodeRoot) && (!s.admitsToFlows(w, r) || s.routes.Serve(w, r, root)):
	case s.serveStatic(w, r):
	case s.servePackageRoutes(w, r, under(r, s.settings.NodeRoot)):
	case s.admin != nil && s.admin.explainMissingEditor(w, r):
	default:
		http.Error(w, "Cannot "+r.Method+" "+r.URL.EscapedPath(), http.StatusNotFound)
	}
}

// admitsToFlows answers a request that it does not admit. The admin routes of
// packages may lie under the same root, and need no password of the flows.
func (s *Site) admitsToFlows(w http.ResponseWriter, r *http.Request) bool {
	if isPreflight(r) {
		return true
	}
	err := s.nodeBasic.Check(r)
	if err != nil && !s.servePackageRoutes(w, r, false) {
		auth.Refuse(w, err)
	}
	return err == nil
}

// serveMetrics is behind the editor's login or, if there is none, the endpoints'.
func (s *Site) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if user, known := s.login.Identify(auth.Token(r)); !known || !user.May("metrics.read") {
		unauthorized(w)
	} else if s.login.Enabled() || s.nodeBasic.Admit(w, r) {
		s.monitor.ServeMetrics(w, r)
	}
}

func unauthorized(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="Users"`)
	http.Error(w, "Unauthorized", http.StatusUnauthorized)
}
