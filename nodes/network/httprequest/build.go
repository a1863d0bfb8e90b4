package httprequest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"duckflow/nodes/link"
	"duckflow/nodes/network/express"
	"duckflow/runtime/message"
	"duckflow/runtime/mustache"
)

const noOverride = "msg properties cannot override those that the node sets"

// header is a request header, with its name as the flow spelled it.
type header struct {
	name   string
	values []string
}

type headers []header

func (hs headers) get(name string) string {
	for _, h := range hs {
		if strings.EqualFold(h.name, name) {
			return strings.Join(h.values, "; ")
		}
	}
	return ""
}

// set replaces a header or, with no values, removes it.
func (hs *headers) set(name string, values ...string) {
	if *hs = slices.DeleteFunc(*hs, func(h header) bool { return strings.EqualFold(h.name, name) }); len(values) > 0 {
		*hs = append(*hs, header{name, values})
	}
}

func (hs *headers) setValue(name string, value message.Value) {
	if !value.ToBoolean() {
		hs.set(name)
		return
	}
	var texts []string
	for _, item := range itemsOf(value) {
		texts = append(texts, item.String())
	}
	hs.set(name, texts...)
}

// itemsOf returns an array's items, or else the one value.
func itemsOf(v message.Value) []message.Value {
	if array, ok := message.AsArray(v); ok {
		return message.Items(array)
	}
	return []message.Value{v}
}

// build reads a request from msg. With a *failure it still returns the request.
func (n *requester) build(msg *message.Object) (*request, error) {
	address, err := n.address(msg)
	if err != nil {
		return nil, err
	}
	r := &request{
		method: n.methodOf(msg), timeout: n.timeoutOf(msg), maxSize: n.maxSize, transport: n.transportFor(msg),
		follow: !message.HasOwn(msg, "followRedirects") || message.Get(msg, "followRedirects").ToBoolean(),
	}
	if r.url, err = parseURL(address, n.TLS != ""); err != nil {
		return nil, err
	}
	if given, ok := express.Headers(msg); ok {
		for name, value := range message.Entries(given) {
			r.headers.setValue(name, value)
		}
	}
	for _, row := range n.headers {
		if name, value := row(msg); name != "" {
			r.headers.setValue(name, value)
		}
	}
	n.authorize(r)
	if err := cmp.Or(r.takeCookies(msg), n.addPayload(r, message.Get(msg, "payload"))); err != nil {
		return nil, err
	}
	return r, r.check()
}

func (n *requester) address(msg *message.Object) (address string, err error) {
	address = n.URL
	if given := message.Get(msg, "url"); given.ToBoolean() && address == "" {
		address = given.String()
	} else if given.ToBoolean() && given.String() != address {
		n.host.Logger().Warn(noOverride, "property", "url")
	}
	if n.template != nil {
		address, err = n.template.Render(n.host.Realm(), msg, mustache.Options{})
	}
	if address == "" && err == nil {
		err = errors.New("No url specified")
	}
	return address, err
}

func (n *requester) methodOf(msg *message.Object) string {
	given := message.Get(msg, "method")
	switch {
	case n.Method == "use" && given.ToBoolean():
		return strings.ToUpper(given.String())
	case n.Method == "use" || n.Method == "":
		return http.MethodGet
	case given.ToBoolean():
		n.host.Logger().Warn(noOverride, "property", "method")
	}
	return strings.ToUpper(n.Method)
}

func (n *requester) timeoutOf(msg *message.Object) time.Duration {
	given := message.Get(msg, "requestTimeout")
	switch ms := given.ToFloat(); {
	case message.IsUndefined(given):
	case math.IsNaN(ms):
		n.host.Logger().Warn("Timeout value is not a valid number, ignoring")
	case ms < 1:
		n.host.Logger().Warn("Timeout value is negative, ignoring")
	default:
		return time.Duration(min(ms, math.MaxInt32)) * time.Millisecond
	}
	return n.timeout
}

// authorize uses the node's credentials or, where it has none, the URL's.
func (n *requester) authorize(r *request) {
	who := n.login
	if user := r.url.User; user != nil {
		password, _ := user.Password()
		who, r.url.User = login{cmp.Or(who.User, user.Username()), cmp.Or(who.Password, password)}, nil
	}
	switch {
	case who == login{}:
	case n.AuthType == "digest":
		r.digest = &who
	case n.AuthType == "bearer":
		r.headers.set("Authorization", "Bearer "+who.Password)
	default:
		r.headers.set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(who.User+":"+who.Password)))
	}
}

// takeCookies joins the Cookie header and msg.cookies, which wins.
func (r *request) takeCookies(msg *message.Object) error {
	for name, value := range cookiePairs(r.headers.get("Cookie")) {
		r.setCookie(name, value)
	}
	r.headers.set("Cookie")
	cookies, ok := message.AsObject(message.Get(msg, "cookies"))
	if !ok {
		return nil
	}
	for name, value := range message.Entries(cookies) {
		encode := true
		if options, ok := message.AsObject(value); ok {
			value, encode = message.Get(options, "value"), !message.Get(options, "encode").StrictEquals(message.False)
		}
		if message.IsNullish(value) {
			continue
		}
		text := value.String()
		if encode {
			text = express.EscapeComponent(text)
		}
		if name == "" || strings.ContainsAny(name, "=; ") || strings.Contains(text, ";") {
			return fmt.Errorf("the cookie %q has an invalid name or value", name)
		}
		r.setCookie(name, text)
	}
	return nil
}

func (r *request) setCookie(name, value string) {
	if i := slices.IndexFunc(r.cookies, func(c *http.Cookie) bool { return c.Name == name }); i >= 0 {
		r.cookies[i].Value = value
	} else {
		r.cookies = append(r.cookies, &http.Cookie{Name: name, Value: value})
	}
}

// check refuses text that would change the shape of the request.
func (r *request) check() error {
	if !httpguts.ValidHeaderFieldName(r.method) {
		return &failure{code: "ERR_INVALID_HTTP_TOKEN", text: fmt.Sprintf("Method must be a valid HTTP token [%q]", r.method)}
	}
	for _, h := range append(slices.Clip(r.headers), header{"cookie", []string{cookieHeader(r.cookies)}}) {
		if err := link.CheckHeader(h.name, strings.Join(h.values, ",")); err != nil {
			if !httpguts.ValidHeaderFieldName(h.name) {
				return &failure{code: "ERR_INVALID_HTTP_TOKEN", text: err.Error()}
			}
			return &failure{code: "ERR_INVALID_CHAR", text: err.Error()}
		}
	}
	return nil
}
