package express

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"duckflow/runtime/message"
)

type call = message.HostCall

// defineResponse adds Express's methods and Node's. They return the response.
func (c *Classes) defineResponse() {
	for names, method := range map[string]func(*Response, call) error{
		"status":               func(s *Response, c call) error { return s.SetStatus(int(c.Arg(0).ToInteger())) },
		"set header setHeader": func(s *Response, c call) error { return s.setHeaders(c.Arg(0), c.Arg(1)) },
		"append": func(s *Response, c call) error {
			return s.appendHeader(c.Arg(0).String(), flatten(c.Args[min(1, len(c.Args)):])...)
		},
		"removeHeader":      func(s *Response, c call) error { return s.setHeader(c.Arg(0).String()) },
		"type contentType":  func(s *Response, c call) error { return s.setHeader("Content-Type", fullType(c.Arg(0).String())) },
		"vary":              func(s *Response, c call) error { return s.appendHeader("Vary", flatten(c.Args)...) },
		"location":          func(s *Response, c call) error { return s.setLocation(c.Arg(0).String()) },
		"cookie":            func(s *Response, c call) error { return s.SetCookie(c.Arg(0).String(), c.Arg(1), c.Arg(2)) },
		"clearCookie":       func(s *Response, c call) error { return s.SetCookie(c.Arg(0).String(), message.Null, c.Arg(1)) },
		"attachment":        func(s *Response, c call) error { return s.attach(textOr(c.Arg(0), "")) },
		"send":              func(s *Response, c call) error { return s.Send(c.Arg(0)) },
		"json":              func(s *Response, c call) error { return s.sendJSON(c.Arg(0)) },
		"jsonp":             func(s *Response, c call) error { return s.SendJSONP(c.Arg(0)) },
		"write":             func(s *Response, c call) error { return s.write(bytesOf(c.Arg(0)), false) },
		"flushHeaders":      func(s *Response, _ call) error { return s.write(nil, false) },
		"end":               func(s *Response, c call) error { return s.write(bytesOf(c.Arg(0)), true) },
		"sendStatus":        (*Response).sendStatus,
		"redirect":          (*Response).redirect,
		"writeHead":         (*Response).setHead,
		"sendFile sendfile": (*Response).sendFile,
		"download":          (*Response).download,
	} {
		for name := range strings.FieldsSeq(names) {
			c.response.Method(name, func(s *Response, c call) (message.Value, error) { return nil, method(s, c) })
		}
	}
	for _, name := range []string{"get", "getHeader"} {
		c.response.Method(name, func(s *Response, c call) (message.Value, error) {
			values := s.header.Values(c.Arg(0).String())
			return optional(strings.Join(values, ", "), len(values) > 0), nil
		})
	}
	c.response.Accessor("_res", func(s *Response) message.Value { return c.Response(s) }, nil)
	c.response.Accessor("headersSent", func(s *Response) message.Value { return message.Bool(s.started) }, nil)
	c.response.Accessor("statusCode", func(s *Response) message.Value { return message.Int(s.status) },
		func(s *Response, code message.Value) { _ = s.SetStatus(int(code.ToInteger())) })
	for _, name := range []string{"finished", "writableEnded"} {
		c.response.Accessor(name, func(s *Response) message.Value {
			s.mu.Lock()
			defer s.mu.Unlock()
			return message.Bool(s.ended || s.gone)
		}, nil)
	}
}

func textOr(v message.Value, otherwise string) string {
	if message.IsNullish(v) {
		return otherwise
	}
	return v.String()
}

func bytesOf(v message.Value) []byte {
	if data, ok := message.AsBytes(v); ok {
		return bytes.Clone(data)
	}
	return []byte(textOr(v, ""))
}

// setHeaders takes a name and a value, or an object of them.
func (s *Response) setHeaders(nameOrHeaders, value message.Value) error {
	headers, ok := message.AsObject(nameOrHeaders)
	if !ok {
		return s.SetHeader(nameOrHeaders.String(), value)
	}
	for name, value := range message.Entries(headers) {
		if err := s.SetHeader(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (s *Response) setHead(c call) error {
	err := s.SetStatus(int(c.Arg(0).ToInteger()))
	if headers, ok := message.AsObject(c.Arg(max(len(c.Args)-1, 0))); ok && err == nil {
		return s.setHeaders(headers, nil)
	}
	return err
}

func (s *Response) sendStatus(c call) error {
	if err := s.SetStatus(int(c.Arg(0).ToInteger())); err != nil {
		return err
	}
	return s.sendText("text/plain; charset=utf-8", []byte(cmp.Or(http.StatusText(s.status), c.Arg(0).String())))
}

var notInURL = regexp.MustCompile("[^!-~]|[\"<>`{}]")

func (s *Response) setLocation(address string) error {
	if address == "back" {
		address = cmp.Or(s.request.http.Referer(), "/")
	}
	return s.setHeader("Location", notInURL.ReplaceAllStringFunc(address, url.PathEscape))
}

func (s *Response) redirect(c call) error {
	status, address := http.StatusFound, c.Arg(0)
	if code, ok := message.AsNumber(address); ok {
		status, address = int(code), c.Arg(1)
	}
	if err := cmp.Or(s.SetStatus(status), s.setLocation(address.String())); err != nil {
		return err
	}
	s.header.Set("Content-Type", "text/plain; charset=utf-8")
	return s.write(fmt.Appendf(nil, "%s. Redirecting to %s", http.StatusText(status), s.header.Get("Location")), true)
}

func (s *Response) attach(name string) error {
	if name == "" {
		return s.setHeader("Content-Disposition", "attachment")
	}
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(name)})
	return cmp.Or(s.setHeader("Content-Type", fullType(filepath.Ext(name))), s.setHeader("Content-Disposition", disposition))
}

func (s *Response) download(c call) error {
	name, named := message.AsString(c.Arg(1))
	if !named {
		name = c.Arg(0).String()
	}
	return cmp.Or(s.attach(name), s.sendFile(c))
}

func (s *Response) sendFile(c call) error {
	file := c.Arg(0).String()
	switch {
	case s.started:
		return errAnswered
	case slices.Contains(strings.Split(filepath.ToSlash(file), "/"), ".."):
		return errors.New(`the path of a file to send may not contain ".."`)
	}
	if options, ok := message.AsObject(c.Arg(max(len(c.Args)-1, 0))); ok {
		file = filepath.Join(textOr(message.Get(options, "root"), ""), file)
	}
	s.file = cmp.Or(file, ".")
	return s.write(nil, true)
}

func serveFile(w http.ResponseWriter, r *http.Request, path string) {
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil && !info.IsDir() {
			http.ServeContent(w, r, path, info.ModTime(), file)
			return
		}
	}
	w.Header().Del("Content-Disposition")
	http.NotFound(w, r)
}
