package httprequest

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"duckflow/nodes/network/express"
	"duckflow/runtime/message"
)

// fill puts a response in the message that asked for it.
func (n *requester) fill(msg *message.Object, r *response) {
	realm := n.host.Realm()
	redirects := make([]message.Value, len(r.redirects))
	for i, header := range r.redirects {
		redirect := realm.NewObject()
		message.Set(redirect, "location", message.String(header.Get("Location")))
		setCookies(realm, redirect, "cookies", header)
		redirects[i] = redirect
	}
	message.Set(msg, "statusCode", message.Int(r.StatusCode))
	message.Set(msg, "headers", r.headers(realm))
	message.Set(msg, "responseUrl", message.String(r.Request.URL.String()))
	message.Set(msg, "payload", n.payload(r))
	message.Set(msg, "redirectList", realm.NewArray(redirects))
	message.Set(msg, "retry", message.Int(0))
	setCookies(realm, msg, "responseCookies", r.Header)
}

func (n *requester) payload(r *response) message.Value {
	realm := n.host.Realm()
	switch {
	case n.Return == "bin":
		return realm.NewBuffer(r.body)
	case n.Return == "obj" && r.StatusCode == http.StatusNoContent:
		return realm.NewObject()
	case n.Return == "obj":
		parsed, err := realm.ParseJSON(strings.TrimPrefix(string(r.body), "\ufeff"))
		if err == nil {
			return parsed
		}
		n.host.Logger().Warn("JSON parse error", "cause", err)
	}
	return message.String(string(r.body))
}

// headers are sorted, since net/http does not keep their order.
func (r *response) headers(realm *message.Realm) *message.Object {
	// net/http takes these two out as it reads them.
	if r.TransferEncoding != nil {
		r.Header["Transfer-Encoding"] = r.TransferEncoding
	}
	if r.Close && r.ProtoAtLeast(1, 1) && r.Header["Connection"] == nil {
		r.Header.Set("Connection", "close")
	}
	headers := realm.NewObject()
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		var value message.Value
		switch values := r.Header[name]; name {
		case "Set-Cookie":
			items := make([]message.Value, len(values))
			for i, text := range values {
				items[i] = message.String(text)
			}
			value = realm.NewArray(items)
		case "Age", "Content-Type", "Etag", "Expires", "Last-Modified", "Location", "Retry-After", "Server":
			value = message.String(values[0])
		default:
			value = message.String(strings.Join(values, ", "))
		}
		message.Set(headers, strings.ToLower(name), value)
	}
	express.Stamp(headers)
	return headers
}

// setCookies sets o[key] to the cookies that header sets, if any: for each, its
// attributes that have values, and then its own value.
func setCookies(realm *message.Realm, o *message.Object, key string, header http.Header) {
	if header["Set-Cookie"] == nil {
		return
	}
	cookies := realm.NewObject()
	for _, line := range header["Set-Cookie"] {
		cookie := realm.NewObject()
		var name string
		var value message.Value
		for part, text := range cookiePairs(line) {
			if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
				text = text[1 : len(text)-1]
			}
			if decoded, err := url.PathUnescape(text); err == nil {
				text = decoded
			}
			if value == nil {
				name, value = part, message.String(text)
			} else if !message.HasOwn(cookie, part) {
				message.Set(cookie, part, message.String(text))
			}
		}
		if name != "" {
			message.Set(cookie, "value", value)
			message.Set(cookies, name, cookie)
		}
	}
	message.Set(o, key, cookies)
}
