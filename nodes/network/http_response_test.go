package network

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
)

// responder runs the code in each request's query before answering.
func responder(t *testing.T, outFields string) func(code string, header ...string) reply {
	e := startEndpoint(t, "", `if (new Function("msg", "res", "Buffer", msg.payload.code)(msg, msg.res, Buffer) === undefined) return msg`, outFields)
	return func(code string, header ...string) reply {
		return e.ask("GET", "/x?code="+url.QueryEscape(code), "", header...)
	}
}

func TestPayloadKinds(t *testing.T) {
	run := responder(t, "")
	const html, json = "text/html; charset=utf-8", "application/json; charset=utf-8"
	for payload, want := range map[string][2]string{
		`"é"`: {"é", html}, "1.5": {"1.5", html}, "true": {"true", json}, "null": {"null", json}, "undefined": {"", ""},
		"{a: [2n ** 64n]}": {`{"a":[18446744073709551616]}`, json}, `Buffer.from("<a>")`: {"<a>", "application/octet-stream"},
	} {
		r := run("msg.payload = " + payload)
		assert.Equal(t, want, [2]string{r.body, r.header.Get("Content-Type")}, payload)
	}
	etag := run(`msg.payload = "a"`).header.Get("ETag")
	assert.Equal(t, http.StatusNotModified, run(`msg.payload = "a"`, "If-None-Match", etag).status)
	assert.Equal(t, http.StatusOK, run(`msg.payload = "b"`, "If-None-Match", etag).status)
	assert.Equal(t, http.StatusInternalServerError, run("msg.payload.self = msg.payload").status)
}

func TestStatusHeadersAndCookies(t *testing.T) {
	const code = `msg.payload = "text"; msg.statusCode = "202"; msg.headers = {"x-a": "msg", "X-B": [1, 2], "content-type": "text/csv", "content-length": 1};
		msg.cookies = {plain: "a b;", full: {value: {n: 1}, httpOnly: true, sameSite: "lax", path: "/p"}, gone: null}`
	r := responder(t, `"statusCode":"","headers":{"X-A":"node"},`)(code)
	assert.Equal(t, reply{http.StatusAccepted, r.header, "text"}, r)
	assert.Equal(t, []string{"node"}, r.header["X-A"])
	assert.Equal(t, []string{"1", "2"}, r.header["X-B"])
	assert.Equal(t, "text/csv; charset=utf-8", r.header.Get("Content-Type"))
	assert.Equal(t, []string{"plain=a%20b%3B; Path=/", "full=j%3A%7B%22n%22%3A1%7D; Path=/p; HttpOnly; SameSite=Lax",
		"gone=; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT"}, r.header["Set-Cookie"])
	assert.Equal(t, http.StatusTeapot, responder(t, `"statusCode":"418",`)(code).status)
}

func TestMessageTextCannotStartAHeader(t *testing.T) {
	run := responder(t, "")
	for _, code := range []string{`msg.headers = {a: "1\r\nX-Evil: 1"}`, `msg.headers = {"a\r\nX-Evil": 1}`, `msg.cookies = {"a\r\nX-Evil": 1}`,
		`msg.cookies = {a: {value: "\r\nX-Evil: 1", encode: false}}`, `msg.cookies = {a: {value: 1, path: "/\r\nX-Evil: 1"}}`} {
		r := run(code)
		assert.Equal(t, http.StatusInternalServerError, r.status, code)
		assert.Empty(t, r.header.Get("X-Evil"))
	}
	assert.Equal(t, "/a%0D%0AX-Evil:%201", run(`return res.redirect("/a\r\nX-Evil: 1")`).header.Get("Location"))
}

func TestResponseMethods(t *testing.T) {
	run := responder(t, "")
	r := run(`return res.status(201).set({"X-A": 1}).type("csv").send("a,b")`)
	assert.Equal(t, reply{http.StatusCreated, r.header, "a,b"}, r)
	assert.Equal(t, "text/csv; charset=utf-8", r.header.Get("Content-Type"))
	r = run(`const raw = res._res; raw.writeHead(206, {"X-A": "b"}); raw.write("one"); return raw.end("two")`)
	assert.Equal(t, reply{http.StatusPartialContent, r.header, "onetwo"}, r)
	assert.Equal(t, "b", r.header.Get("X-A"))
	assert.Equal(t, "Not Found", run(`return res.sendStatus(404)`).body)
	assert.Contains(t, run(`return res.download("http_response.go")`).body, "type httpResponse")
	assert.Equal(t, "first", run(`res.send("first")`).body, "the node's own answer comes too late")
}
