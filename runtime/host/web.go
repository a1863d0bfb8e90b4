package host

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"duckflow/runtime/routes"
)

const (
	callerHeader   = "X-Duckflow-Caller"
	unroutedHeader = "X-Duckflow-Unrouted"
	// startPatience is how long a request waits for the child to start.
	startPatience = time.Minute
)

// Access says which of the packages' routes the login rules let a request reach.
type Access struct {
	// Admin is RED.httpAdmin. Flows is RED.httpNode and all that is attached to RED.server.
	Admin, Flows bool
}

var errUnrouted = errors.New("no package has the route")

// Active reports whether [Host.Serve] may take a request at all.
func (h *Host) Active() bool { return h.child.Load() != nil || h.expected.Load() || h.nodes.Load() > 0 }

// Serve passes a request to the child, and reports whether it has been answered.
func (h *Host) Serve(w http.ResponseWriter, r *http.Request, access Access) bool {
	if !access.Admin && !access.Flows {
		return false
	}
	h.requests.Add(1)
	defer h.requests.Add(-1)
	ctx, cancel := context.WithTimeout(r.Context(), startPatience)
	defer cancel()
	c, err := h.await(ctx, access.Admin && h.expected.Load())
	if err != nil {
		mayExist := access.Flows && h.nodes.Load() > 0
		if mayExist {
			routes.Unavailable(w, errNoChild.Error())
		}
		return mayExist
	}
	answered := true
	proxy := httputil.ReverseProxy{
		Transport: c.adminRoutes,
		ErrorLog:  slog.NewLogLogger(h.Log.Handler(), slog.LevelDebug),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetXForwarded()
			out := request.Out
			out.URL.Scheme, out.URL.Host, out.URL.RawQuery = "http", "child", request.In.URL.RawQuery
			if out.Header.Del(callerHeader); access.Admin {
				out.Header.Set(callerHeader, "admin")
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if response.Header.Get(unroutedHeader) != "" {
				return errUnrouted
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if answered = !errors.Is(err, errUnrouted); answered {
				http.Error(w, "the Node.js host did not answer", http.StatusBadGateway)
			}
		},
	}
	if access.Flows {
		proxy.Transport = c.everyRoute
	}
	proxy.ServeHTTP(w, r)
	return answered
}

// transport connects to one of the child's two servers, which a letter names.
func (c *child) transport(server byte) *http.Transport {
	return &http.Transport{
		DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "unix", c.socket)
			if err != nil {
				return nil, err
			}
			if _, err = conn.Write(append([]byte{server}, c.secret...)); err == nil {
				_, err = io.ReadFull(conn, make([]byte, 1))
			}
			if err != nil {
				conn.Close()
				return nil, err
			}
			return conn, nil
		},
	}
}
