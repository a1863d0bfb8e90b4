package express

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/routes"
)

// maxUnsent is how far a streamed response may run ahead of its client.
const maxUnsent = 16 << 20

var errAnswered = errors.New("the request has already been answered")

// Response is the answer to a [Request]. The loop fills it without ever
// waiting, and [Response.Deliver] writes it.
type Response struct {
	request *Request
	ready   chan struct{}

	// The loop's until started, then read-only.
	status  int
	header  http.Header
	started bool
	tagged  bool // it gets an ETag
	file    string

	mu     sync.Mutex
	unsent []byte
	ended  bool
	gone   bool
}

// NewResponse returns the empty response to q.
func NewResponse(q *Request) *Response {
	return &Response{request: q, ready: make(chan struct{}, 1), status: http.StatusOK, header: http.Header{}}
}

// Response returns msg.res.
func (c *Classes) Response(s *Response) *message.Object { return c.response.New(s) }

// ResponseOf returns the response behind msg.res.
func ResponseOf(res message.Value) (*Response, bool) { return message.HostValue[*Response](res) }

// SetStatus sets the status code.
func (s *Response) SetStatus(code int) error {
	switch {
	case s.started:
		return errAnswered
	case code < 200 || code > 999:
		return fmt.Errorf("%d is not a status code for a response", code)
	}
	s.status = code
	return nil
}

// SetHeader replaces a header with a value, or with each element of an array.
func (s *Response) SetHeader(name string, value message.Value) error {
	return s.setHeader(name, flatten([]message.Value{value})...)
}

func (s *Response) setHeader(name string, values ...string) error {
	if s.started {
		return errAnswered
	}
	name = http.CanonicalHeaderKey(name)
	for i, value := range values {
		if err := link.CheckHeader(name, value); err != nil {
			return err
		}
		if name == "Content-Type" && isText(value) {
			values[i] = withCharset(value)
		}
	}
	s.header[name] = values
	return nil
}

func (s *Response) appendHeader(name string, values ...string) error {
	return s.setHeader(name, append(s.header.Values(name), values...)...)
}

func isText(contentType string) bool {
	mediaType := mediaTypeOf(contentType)
	return strings.HasPrefix(mediaType, "text/") || mediaType == "application/json" || mediaType == "application/javascript"
}

func withCharset(contentType string) string {
	if strings.Contains(strings.ToLower(contentType), "charset=") {
		return contentType
	}
	return contentType + "; charset=utf-8"
}

// Send ends the response with a string as HTML, a Buffer as bytes or anything
// else as JSON, unless a content type is set.
func (s *Response) Send(v message.Value) error {
	if text, ok := message.AsString(v); ok {
		return s.sendText("text/html; charset=utf-8", []byte(text))
	}
	if data, ok := message.AsBytes(v); ok {
		if !s.started && s.header["Content-Type"] == nil {
			s.header.Set("Content-Type", "application/octet-stream")
		}
		return s.finish(bytes.Clone(data))
	}
	if message.IsNullish(v) {
		return s.write(nil, true)
	}
	return s.sendJSON(v)
}

func (s *Response) sendJSON(v message.Value) error {
	text, err := message.JSONFormat{}.Append(nil, v)
	if err != nil {
		return err
	}
	return s.sendText("application/json; charset=utf-8", text)
}

var notInCallback = regexp.MustCompile(`[^\[\]\w$.]`)

// SendJSONP ends the response with JSON, as a script if the query names a callback.
func (s *Response) SendJSONP(v message.Value) error {
	field := s.request.query.children["callback"]
	if field == nil || len(field.values) == 0 || field.values[0] == "" || s.started {
		return s.sendJSON(v)
	}
	text, err := message.ToJSON(v)
	if err != nil {
		return err
	}
	callback := notInCallback.ReplaceAllString(field.values[0], "")
	s.header.Set("X-Content-Type-Options", "nosniff")
	s.header.Set("Content-Type", "text/javascript")
	return s.sendText("", fmt.Appendf(nil, "/**/ typeof %s === 'function' && %[1]s(%s);", callback, text))
}

func (s *Response) sendText(defaultType string, text []byte) error {
	if s.started {
		return errAnswered
	}
	if chosen := s.header.Get("Content-Type"); chosen != "" {
		defaultType = withCharset(chosen)
	}
	s.header["Content-Type"] = []string{defaultType}
	return s.finish(text)
}

func (s *Response) finish(body []byte) error {
	if s.started {
		return errAnswered
	}
	s.tagged = true
	return s.write(body, true)
}

// Refuse answers with an error in place of whatever was set, unless it is too late.
func (s *Response) Refuse(status int, why string) {
	if s.started {
		return
	}
	s.status, s.header = status, http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "X-Content-Type-Options": {"nosniff"}}
	if status == http.StatusServiceUnavailable {
		s.header.Set("Retry-After", "1")
	}
	_ = s.write([]byte(why+"\n"), true)
}

// write takes over data.
func (s *Response) write(data []byte, last bool) error {
	s.started = true
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ended:
		return errAnswered
	case s.gone:
	case len(s.unsent) > maxUnsent:
		return fmt.Errorf("the client is more than %d MB behind", maxUnsent>>20)
	case s.unsent == nil:
		s.unsent = data
	default:
		s.unsent = append(s.unsent, data...)
	}
	s.ended = last
	select {
	case s.ready <- struct{}{}:
	default:
	}
	return nil
}

func (s *Response) take(leaving bool) (data []byte, ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, s.unsent, s.gone = s.unsent, nil, leaving
	return data, s.ended
}

// Deliver writes the response as the flow produces it, until it ends, the
// client leaves or abandoned is closed.
func (s *Response) Deliver(w http.ResponseWriter, abandoned <-chan struct{}) {
	defer s.take(true)
	for first := true; ; first = false {
		select {
		case <-s.ready:
		case <-s.request.http.Context().Done():
			return
		case <-abandoned:
			if len(s.ready) == 0 {
				if first {
					routes.Unavailable(w, "the flow stopped before it answered")
				}
				return
			}
			<-s.ready
		}
		data, ended := s.take(false)
		if first && !s.writeHead(w, data, ended) {
			return
		}
		if _, err := w.Write(data); err != nil || ended || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}

// writeHead reports whether a body is to follow.
func (s *Response) writeHead(w http.ResponseWriter, data []byte, whole bool) bool {
	r, header := s.request.http, w.Header()
	maps.Copy(header, s.header)
	if s.file != "" {
		serveFile(w, r, s.file)
		return false
	}
	if header["Content-Type"] == nil || s.status == http.StatusNoContent {
		header["Content-Type"] = nil // Keeps net/http from guessing one.
	}
	if whole {
		// Headers copied from another response may describe another body.
		delete(header, "Transfer-Encoding")
		header["Content-Length"] = []string{strconv.Itoa(len(data))}
	}
	if s.tagged && header["Etag"] == nil {
		sum := sha1.Sum(data)
		header["Etag"] = []string{`W/"` + strconv.FormatInt(int64(len(data)), 16) + "-" + base64.RawStdEncoding.EncodeToString(sum[:]) + `"`}
	}
	if s.tagged && s.status < 300 && isFresh(r, header.Get("Etag")) {
		w.WriteHeader(http.StatusNotModified)
		return false
	}
	w.WriteHeader(s.status)
	return true
}

func isFresh(r *http.Request, etag string) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && etag != "" &&
		strings.Contains(r.Header.Get("If-None-Match"), strings.TrimPrefix(etag, "W/")) &&
		!strings.Contains(r.Header.Get("Cache-Control"), "no-cache")
}
