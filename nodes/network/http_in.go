package network

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"duckflow/nodes/network/express"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/routes"
)

// How many requests, and bytes of their bodies, may wait for one node's flow.
const (
	maxUnanswered      = 10_000
	maxUnansweredBytes = 128 << 20
)

// httpIn turns each request for one path into a message.
type httpIn struct {
	host         node.Host
	method, path string
	body         express.BodyOptions
	classes      *express.Classes
	table        *routes.Table

	removeRoute                 func()
	closed                      chan struct{}
	unanswered, unansweredBytes atomic.Int64
}

func newHTTPIn(h node.Host) (node.Node, error) {
	var saved struct {
		URL             string `json:"url"`
		Method          string `json:"method"`
		Upload          bool   `json:"upload"`
		SkipBodyParsing bool   `json:"skipBodyParsing"`
	}
	if err := h.Decode(&saved); err != nil {
		return nil, err
	}
	if saved.URL == "" {
		return nil, errors.New("the URL is missing")
	}
	table, err := routes.Of(h)
	if err != nil {
		h.Logger().Debug(err.Error())
		return struct{}{}, nil
	}
	return &httpIn{
		host: h, table: table, closed: make(chan struct{}),
		method:  strings.ToUpper(cmp.Or(saved.Method, http.MethodGet)),
		path:    "/" + strings.TrimPrefix(saved.URL, "/"),
		body:    express.BodyOptions{Limit: cmp.Or(table.MaxBody, routes.DefaultMaxBody), Raw: saved.SkipBodyParsing, Uploads: saved.Upload},
		classes: node.Shared(h, func() *express.Classes { return express.NewClasses(h.Realm()) }),
	}, nil
}

func (n *httpIn) Start() {
	var err error
	if n.removeRoute, err = n.table.Add(n.method, n.path, n.serve); err != nil {
		n.host.Error(err, nil)
		n.host.Status(node.Status{Fill: "red", Shape: "ring", Text: "invalid URL"})
	}
}

func (n *httpIn) Stop() {
	if n.removeRoute != nil {
		n.removeRoute()
	}
}

func (n *httpIn) Close(bool) { close(n.closed) }

// serve runs on the connection's goroutine.
func (n *httpIn) serve(w http.ResponseWriter, r *http.Request, match routes.Match) {
	size := min(r.ContentLength, maxUnansweredBytes)
	if size < 0 {
		size = 1 << 20 // A guess, for a chunked body.
	}
	defer n.unanswered.Add(-1)
	defer n.unansweredBytes.Add(-size)
	if count, bytes := n.unanswered.Add(1), n.unansweredBytes.Add(size); count > maxUnanswered || bytes-size >= maxUnansweredBytes {
		const why = "10,000 requests, or 128 MiB of them, are already waiting for an answer"
		routes.Unavailable(w, why)
		n.host.Refuse(why)
		return
	}
	request, err := express.NewRequest(r, n.path, match)
	if err == nil && n.method != http.MethodGet {
		err = request.ReadBody(w, n.body)
	}
	if err != nil {
		http.Error(w, err.Error(), express.Status(err))
		return
	}
	response := express.NewResponse(request)
	if !n.host.Post(func() { n.admit(request, response) }) {
		routes.Unavailable(w, node.ErrStopped.Error())
		return
	}
	response.Deliver(w, n.closed)
}

func (n *httpIn) admit(request *express.Request, response *express.Response) {
	select {
	case <-n.closed:
		return
	default:
	}
	if n.host.Congested() {
		response.Refuse(http.StatusServiceUnavailable, "the flow has too long a backlog")
		n.host.Refuse("the flow has too long a backlog, so a request got 503")
		return
	}
	req, err := n.classes.Request(request)
	if err != nil {
		response.Refuse(express.Status(err), err.Error())
		return
	}
	payload := "body"
	if n.method == http.MethodGet {
		payload = "query"
	}
	msg := n.host.Realm().NewMessage()
	message.Set(msg, "req", req)
	message.Set(msg, "res", n.classes.Response(response))
	message.Set(msg, "payload", message.Get(req, payload))
	n.host.Send(msg)
}
