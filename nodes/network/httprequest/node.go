// Package httprequest is the http request node. A request is built on the loop,
// made on a goroutine of its own, and its response read into the message back
// on the loop.
package httprequest

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/mustache"
	"duckflow/runtime/node"
)

const (
	maxInFlight = 128
	// The sources upstream are paused long before either of these is reached.
	maxWaiting      = 100_000
	maxWaitingBytes = 256 << 20
	// Each backlogUnit of a waiting body counts as one message of backlog.
	backlogUnit = 32 << 10

	defaultTimeout = 2 * time.Minute
	defaultMaxSize = 128 << 20
	// Node.js servers close an idle connection after 5 s.
	briefIdle, keptIdle = 4 * time.Second, 5 * time.Minute
)

// Type is the http request node.
func Type() node.Type {
	return node.Type{Name: "http request", Network: true, New: newRequester, Credentials: []node.Credential{
		{Name: "user"}, {Name: "password", Password: true},
	}}
}

type settings struct {
	URL       string           `json:"url"`
	Method    string           `json:"method"`
	Return    string           `json:"ret"`
	PayloadAs string           `json:"paytoqs"`
	TLS       string           `json:"tls"`
	Proxy     string           `json:"proxy"`
	Persist   bool             `json:"persist"`
	AuthType  string           `json:"authType"`
	OnlyCatch bool             `json:"senderr"`
	Headers   []link.HeaderRow `json:"headers"`
}

type login struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

type requester struct {
	settings
	host     node.Host
	login    login
	template *mustache.Template
	headers  []link.Header
	timeout  time.Duration
	maxSize  int64
	// unverified is made for the first message that turns verification off.
	transport, unverified *http.Transport

	ctx          context.Context
	cancel       context.CancelFunc
	waiting      []*job
	waitingBytes int
	inFlight     int
	paused       bool
	busyShown    bool
}

// job is a message whose request is waiting or under way.
type job struct {
	msg     *message.Object
	request *request
	work    node.Work
	weight  []node.Work
}

func newRequester(h node.Host) (node.Node, error) {
	global := link.SettingsOf(h)
	n := &requester{
		host: h, maxSize: cmp.Or(global.HTTPRequestMaxSize, defaultMaxSize),
		timeout: cmp.Or(time.Duration(global.HTTPRequestTimeout)*time.Millisecond, defaultTimeout),
	}
	err := errors.Join(h.Decode(&n.settings), h.Credentials(&n.login))
	if err != nil {
		return nil, err
	}
	if strings.Contains(n.URL, "{{") {
		if n.template, err = mustache.Parse(n.URL); err != nil {
			return nil, err
		}
	}
	for _, row := range n.Headers {
		header, err := row.Compile(h)
		if err != nil {
			return nil, err
		}
		n.headers = append(n.headers, header)
	}
	n.transport = &http.Transport{
		MaxIdleConns: 4 * maxInFlight, MaxIdleConnsPerHost: maxInFlight, IdleConnTimeout: briefIdle,
		MaxResponseHeaderBytes: http.DefaultMaxHeaderBytes, TLSHandshakeTimeout: defaultTimeout,
		DisableCompression: true, Protocols: new(http.Protocols),
	}
	if n.transport.Protocols.SetHTTP1(true); n.Persist {
		n.transport.IdleConnTimeout = keptIdle
	}
	if n.transport.TLSClientConfig, err = link.TLS(h, n.TLS); err != nil {
		return nil, err
	}
	if n.transport.Proxy, err = link.Proxy(h, n.Proxy); err != nil {
		return nil, err
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n, nil
}

func (n *requester) Receive(msg *message.Object) error {
	if len(n.waiting) >= maxWaiting || n.waitingBytes >= maxWaitingBytes {
		return fmt.Errorf("too many requests are waiting: the limit is %d, or %d MiB", maxWaiting, maxWaitingBytes>>20)
	}
	r, err := n.build(msg)
	if failed, ok := errors.AsType[*failure](err); ok {
		n.fail(msg, r, failed)
		return nil
	} else if err != nil {
		return err
	}
	if !n.busyShown {
		n.busyShown = true
		n.host.Status(node.Status{Fill: "blue", Shape: "dot", Text: "httpin.status.requesting"})
	}
	j := &job{msg: msg, request: r, work: n.host.Begin()}
	for range len(r.body) / backlogUnit {
		j.weight = append(j.weight, n.host.Begin())
	}
	n.waiting, n.waitingBytes = append(n.waiting, j), n.waitingBytes+len(r.body)
	n.launch()
	return node.ErrLater
}

// launch starts what it can. Responses are input, so none is asked for while
// the flow has no room for it.
func (n *requester) launch() {
	for len(n.waiting) > 0 && n.inFlight < maxInFlight && !n.paused {
		if n.paused = n.host.Congested(); n.paused {
			n.host.WhenClear(func() {
				n.paused = false
				n.launch()
			})
			return
		}
		j := n.waiting[0]
		n.waiting[0], n.waiting = nil, n.waiting[1:]
		n.waitingBytes -= len(j.request.body)
		n.inFlight++
		go func() {
			response, failed := j.request.do(n.ctx)
			n.host.Post(func() {
				n.inFlight--
				j.end(func() { n.finish(j, response, failed) })
				n.launch()
			})
		}()
	}
}

func (j *job) end(then func()) {
	for _, work := range j.weight {
		work.End(nil)
	}
	j.work.End(then)
}

func (n *requester) finish(j *job, r *response, failed *failure) {
	switch {
	case failed != nil && n.ctx.Err() != nil:
		n.host.Done(j.msg, node.ErrStopped)
		return
	case failed != nil:
		n.fail(j.msg, j.request, failed)
	default:
		if n.fill(j.msg, r); n.inFlight+len(n.waiting) == 0 {
			n.busyShown = false
			n.host.Status(node.Status{})
		}
		n.host.Send(j.msg)
	}
	n.host.Done(j.msg, nil)
}

// fail tells the catch nodes and, unless the dialog says otherwise, sends the
// error on as well.
func (n *requester) fail(msg *message.Object, r *request, failed *failure) {
	var reported error = failed
	status := node.Status{Fill: "red", Shape: "ring", Text: failed.code}
	if failed.code == timedOut {
		reported, status.Text = errors.New("no response from server"), "common.notification.errors.no-response"
	}
	n.host.Error(reported, msg)
	n.busyShown = false
	n.host.Status(status)
	message.Set(msg, "payload", message.String(failed.Error()+" : "+r.url.String()))
	message.Set(msg, "statusCode", message.String(failed.code))
	if !n.OnlyCatch {
		n.host.Send(msg)
	}
}

// transportFor obeys msg.rejectUnauthorized unless the node has a tls-config.
func (n *requester) transportFor(msg *message.Object) *http.Transport {
	given := message.Get(msg, "rejectUnauthorized")
	if n.TLS != "" || message.IsUndefined(given) {
		return n.transport
	}
	switch strings.ToLower(given.String()) {
	case "false":
		if n.unverified == nil {
			n.unverified = n.transport.Clone()
			n.unverified.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
		}
		return n.unverified
	case "true":
	default:
		n.host.Logger().Warn("msg.rejectUnauthorized should be a boolean")
	}
	return n.transport
}

func (n *requester) Close(bool) {
	n.cancel()
	waiting := n.waiting
	n.waiting = nil
	for _, j := range waiting {
		j.end(func() { n.host.Done(j.msg, node.ErrStopped) })
	}
	work := n.host.Begin()
	go func() { // Closing a TLS connection writes to it.
		if n.transport.CloseIdleConnections(); n.unverified != nil {
			n.unverified.CloseIdleConnections()
		}
		n.host.Post(func() { work.End(nil) })
	}()
}
