// Package express gives flows the msg.req and msg.res that they know from
// Express, on top of net/http. A request is read and its response written on
// the connection's goroutine; only their JavaScript sides live on the loop.
package express

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/routes"
)

// Request is an HTTP request on its way to a flow.
type Request struct {
	http  *http.Request
	route string
	match routes.Match
	query *form
	body  body
}

// NewRequest parses what the route with the given path received, but for the body.
func NewRequest(r *http.Request, route string, match routes.Match) (*Request, error) {
	query, err := parseForm(r.URL.RawQuery)
	return &Request{http: r, route: route, match: match, query: query}, err
}

// Classes makes the JavaScript sides of requests and responses in one realm.
type Classes struct {
	realm    *message.Realm
	request  *message.HostClass[*Request]
	response *message.HostClass[*Response]
}

// NewClasses returns the classes for a realm.
func NewClasses(r *message.Realm) *Classes {
	c := &Classes{r, message.NewHostClass[*Request](r), message.NewHostClass[*Response](r)}
	c.defineRequest()
	c.defineResponse()
	return c
}

// Request returns msg.req, or an error if the body is not what it claims to be.
func (c *Classes) Request(q *Request) (*message.Object, error) {
	r := c.realm
	parsed, err := q.body.value(r)
	if err != nil {
		return nil, err
	}
	req, params := c.request.New(q), r.NewObject()
	for _, param := range q.match.Params {
		message.Set(params, param.Name, optional(param.Value, !param.Absent))
	}
	message.Set(req, "method", message.String(q.http.Method))
	message.Set(req, "url", message.String(q.underRoot(q.http.URL.RequestURI())))
	message.Set(req, "originalUrl", message.String(q.http.RequestURI))
	message.Set(req, "headers", q.headers(r))
	message.Set(req, "params", params)
	message.Set(req, "query", q.query.object(r))
	message.Set(req, "cookies", q.cookies(r))
	message.Set(req, "body", parsed)
	if q.body.kind == multipartBody {
		message.Set(req, "files", q.files(r))
	}
	q.body = body{} // A request that waits long need not hold its body twice.
	return req, nil
}

func optional(text string, present bool) message.Value {
	if !present {
		return message.Undefined
	}
	return message.String(text)
}

func (q *Request) underRoot(path string) string {
	return "/" + strings.TrimPrefix(strings.TrimPrefix(path, q.match.Root), "/")
}

func (q *Request) header(name string) (value string, present bool) {
	separator := ", "
	switch name = http.CanonicalHeaderKey(name); name {
	case "Host":
		return q.http.Host, true
	case "Transfer-Encoding":
		return strings.Join(q.http.TransferEncoding, separator), q.http.TransferEncoding != nil
	case "Referrer":
		name = "Referer"
	case "Cookie":
		separator = "; "
	}
	values, present := q.http.Header[name]
	return strings.Join(values, separator), present
}

// headerNames are sorted, since net/http does not keep their order.
func (q *Request) headerNames() []string {
	names := slices.AppendSeq(append(make([]string, 0, len(q.http.Header)+2), "Host"), maps.Keys(q.http.Header))
	if q.http.TransferEncoding != nil {
		names = append(names, "Transfer-Encoding")
	}
	slices.Sort(names[1:])
	return names
}

func (q *Request) headers(r *message.Realm) *message.Object {
	headers := r.NewObject()
	for _, name := range q.headerNames() {
		message.Set(headers, strings.ToLower(name), optional(q.header(name)))
	}
	return headers
}

// cookies does not use net/http's parser, which drops values that browsers send.
func (q *Request) cookies(r *message.Realm) *message.Object {
	cookies := r.NewObject()
	header, _ := q.header("Cookie")
	for pair := range strings.SplitSeq(header, ";") {
		name, text, found := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !found || message.HasOwn(cookies, name) {
			continue
		}
		text = unescape(strings.Trim(strings.TrimSpace(text), `"`), url.PathUnescape)
		value := message.String(text)
		if encoded, isJSON := strings.CutPrefix(text, "j:"); isJSON {
			if parsed, err := r.ParseJSON(encoded); err == nil {
				value = parsed
			}
		}
		message.Set(cookies, name, value)
	}
	return cookies
}

func (q *Request) files(r *message.Realm) *message.Object {
	files := make([]message.Value, len(q.body.files))
	for i, f := range q.body.files {
		file := r.NewObject()
		message.Set(file, "fieldname", message.String(f.field))
		message.Set(file, "originalname", message.String(f.name))
		message.Set(file, "encoding", message.String(cmp.Or(f.encoding, "7bit")))
		message.Set(file, "mimetype", message.String(cmp.Or(f.mediaType, "text/plain")))
		message.Set(file, "buffer", r.NewBuffer(f.data))
		message.Set(file, "size", message.Int(len(f.data)))
		files[i] = file
	}
	return r.NewArray(files)
}

func (q *Request) path() string { return q.underRoot(q.http.URL.EscapedPath()) }

func (q *Request) ip() string {
	host, _, _ := net.SplitHostPort(q.http.RemoteAddr)
	return host
}

func (q *Request) protocol() string {
	if q.http.TLS != nil {
		return "https"
	}
	return "http"
}
