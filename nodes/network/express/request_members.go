package express

import (
	"cmp"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"duckflow/runtime/message"
)

// defineRequest adds the members that are computed only when a flow asks.
func (c *Classes) defineRequest() {
	for name, get := range map[string]func(*Request) any{
		"path":        func(q *Request) any { return q.path() },
		"baseUrl":     func(q *Request) any { return q.match.Root },
		"ip":          func(q *Request) any { return q.ip() },
		"ips":         func(*Request) any { return []any{} },
		"protocol":    func(q *Request) any { return q.protocol() },
		"secure":      func(q *Request) any { return q.http.TLS != nil },
		"hostname":    func(q *Request) any { return (&url.URL{Host: q.http.Host}).Hostname() },
		"httpVersion": func(q *Request) any { return strings.TrimPrefix(q.http.Proto, "HTTP/") },
		"xhr": func(q *Request) any {
			return strings.EqualFold(q.http.Header.Get("X-Requested-With"), "XMLHttpRequest")
		},
		"route":      func(q *Request) any { return map[string]any{"path": q.route} },
		"socket":     (*Request).socket,
		"connection": (*Request).socket,
		"client":     (*Request).socket,
		"rawHeaders": (*Request).rawHeaders,
		"_parsedUrl": (*Request).parsedURL,
	} {
		c.request.Accessor(name, func(q *Request) message.Value { return c.realm.From(get(q)) }, nil)
	}
	for _, name := range []string{"get", "header"} {
		c.request.Method(name, func(q *Request, call message.HostCall) (message.Value, error) {
			return optional(q.header(call.Arg(0).String())), nil
		})
	}
	c.request.Method("is", func(q *Request, call message.HostCall) (message.Value, error) {
		if q.http.ContentLength == 0 && q.http.Header["Content-Length"] == nil {
			return message.Null, nil
		}
		return q.is(flatten(call.Args)), nil
	})
	c.request.Method("accepts", func(q *Request, call message.HostCall) (message.Value, error) {
		return q.accepts(flatten(call.Args)), nil
	})
	c.request.Method("param", func(_ *Request, call message.HostCall) (message.Value, error) {
		for _, source := range []string{"params", "body", "query"} {
			if v := (message.Path{{Key: source}, {Key: call.Arg(0).String()}}).Lookup(call.This); !message.IsNullish(v) {
				return v, nil
			}
		}
		return call.Arg(1), nil
	})
}

func (q *Request) socket() any {
	remote, _ := netip.ParseAddrPort(q.http.RemoteAddr)
	socket := map[string]any{"remoteAddress": q.ip(), "remotePort": remote.Port(), "encrypted": q.http.TLS != nil}
	if local, ok := q.http.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		socket["localAddress"], socket["localPort"] = local.IP.String(), local.Port
	}
	return socket
}

func (q *Request) rawHeaders() any {
	var raw []any
	for _, name := range q.headerNames() {
		raw = append(raw, name, optional(q.header(name)))
	}
	return raw
}

func (q *Request) parsedURL() any {
	whole := q.underRoot(q.http.URL.RequestURI())
	parsed := map[string]any{"pathname": q.path(), "path": whole, "href": whole, "query": nil, "search": nil}
	if query := q.http.URL.RawQuery; query != "" {
		parsed["query"], parsed["search"] = query, "?"+query
	}
	return parsed
}

// flatten gives the text of each value, and of each element of an array.
func flatten(values []message.Value) (texts []string) {
	for _, v := range values {
		items := []message.Value{v}
		if array, ok := message.AsArray(v); ok {
			items = message.Items(array)
		}
		for _, item := range items {
			texts = append(texts, item.String())
		}
	}
	return texts
}

// fullType turns an extension such as "json" into a media type.
func fullType(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	// The system's table may lack these.
	switch name = strings.TrimPrefix(name, "."); name {
	case "text", "txt":
		return "text/plain"
	case "csv":
		return "text/csv"
	case "xml":
		return "application/xml"
	case "urlencoded":
		return "application/x-www-form-urlencoded"
	case "multipart":
		return "multipart/*"
	}
	return cmp.Or(mediaTypeOf(mime.TypeByExtension("."+name)), "application/octet-stream")
}

func (q *Request) is(types []string) message.Value {
	actual := mediaTypeOf(q.http.Header.Get("Content-Type"))
	for _, name := range types {
		if fits, _ := path.Match(fullType(name), actual); fits && strings.Contains(name, "*") {
			return message.String(actual)
		} else if fits {
			return message.String(name)
		}
	}
	return message.False
}

// accepts returns the offer that the client prefers, or false.
func (q *Request) accepts(offers []string) message.Value {
	best, bestQuality := message.False, 0.0
	for accepted := range strings.SplitSeq(cmp.Or(q.http.Header.Get("Accept"), "*/*"), ",") {
		wanted, params, _ := mime.ParseMediaType(accepted)
		quality, _ := strconv.ParseFloat(cmp.Or(params["q"], "1"), 64)
		i := slices.IndexFunc(offers, func(offer string) bool {
			fits, _ := path.Match(wanted, fullType(offer))
			return fits
		})
		if i >= 0 && quality > bestQuality {
			best, bestQuality = message.String(offers[i]), quality
		}
	}
	return best
}
