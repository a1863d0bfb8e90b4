package httprequest

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket/sockettest"
	"duckflow/runtime/node"
	"duckflow/test/freeport"
)

// seen is a request as the server saw it.
type seen struct {
	Method, URI, Host, Body string
	Header                  http.Header
}

func answer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch r.URL.Path {
	case "/move":
		code, _ := strconv.Atoi(r.FormValue("code"))
		w.Header()["Set-Cookie"] = []string{"a=b%20c; Path=/; HttpOnly"}
		w.Header().Set("Location", r.FormValue("to"))
		w.WriteHeader(code)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/hang":
		<-r.Context().Done()
	case "/drop":
		panic(http.ErrAbortHandler)
	case "/none":
		w.WriteHeader(http.StatusNoContent)
	case "/text":
		w.Header()["Date"], w.Header()["X-A"] = nil, []string{"1", "2"}
		_, _ = io.WriteString(w, "é")
	case "/endless":
		for _, err := w.Write(nil); err == nil; {
			_, err = w.Write(make([]byte, 4096))
		}
	default:
		_ = json.NewEncoder(w).Encode(seen{r.Method, r.RequestURI, r.Host, string(body), r.Header})
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

type rig struct {
	*sockettest.Flow
	t *testing.T
}

func start(t *testing.T, fields string, more ...string) rig {
	nodes := append(slices.Clip(more), `{"id":"r","type":"http request","method":"use","ret":"obj",`+fields+`"wires":[["out"]]}`, `{"id":"c","type":"catch","wires":[["outError"]]}`)
	return rig{sockettest.Start(t, []node.Type{Type()}, "["+strings.Join(nodes, ",")+"]", link.Settings{HTTPRequestMaxSize: 1 << 20}), t}
}

func (r rig) ask(url, fields string) string {
	r.t.Helper()
	r.Send("r", fmt.Sprintf(`{url:%q,%s}`, url, fields))
	sent := r.Messages("out")
	require.Len(r.t, sent, 1, url)
	return sent[0]
}

func (r rig) echo(url, fields string) seen {
	r.t.Helper()
	var msg struct{ Payload seen }
	text := r.ask(url, fields)
	require.NoError(r.t, json.Unmarshal([]byte(text), &msg), text)
	return msg.Payload
}

func TestResponses(t *testing.T) {
	url := serve(t, answer)
	assert.Regexp(t, `^{"url":"[^"]+","statusCode":200,"headers":{"content-length":"2","content-type":"text/plain; charset=utf-8","x-a":"1, 2",`+
		`"x-node-red-request-node":"\w{8}"},"responseUrl":"`+url+`/text","payload":"é","redirectList":\[\],"retry":0}$`, start(t, `"ret":"txt",`).ask(url+"/text", ""))
	assert.Contains(t, start(t, `"ret":"bin",`).ask(url+"/text", ""), `"payload":{"type":"Buffer","data":[195,169]}`)
	r := start(t, "")
	assert.Contains(t, r.ask(url+"/none", ""), `"payload":{}`)
	assert.Contains(t, r.ask(url+"/text", ""), `"payload":"é"`)
	assert.Contains(t, r.Log(), "JSON parse error")
}

func TestBodies(t *testing.T) {
	url, r := serve(t, answer), start(t, "")
	const form = "application/x-www-form-urlencoded"
	for fields, want := range map[string][2]string{
		`payload:"é"`: {"é", ""}, `payload:5`: {"5", ""}, `payload:new Uint8Array([65])`: {"A", ""}, ``: {"", ""},
		`payload:{a:1}`: {`{"a":1}`, "application/json"}, `payload:null`: {"null", "application/json"},
		`payload:{a:[1,2],"b c":"é!",o:{}},headers:{"content-TYPE":"` + form + `"}`: {"a=1&a=2&b%20c=%C3%A9!&o=", form},
	} {
		got := r.echo(url, `method:"post",`+fields)
		assert.Equal(t, want, [2]string{got.Body, got.Header.Get("Content-Type")}, fields)
		assert.Equal(t, strconv.Itoa(len(want[0])), got.Header.Get("Content-Length"))
	}
	assert.Empty(t, r.echo(url, `payload:{a:1}`).Body)
	assert.Equal(t, `{"a":1}`, start(t, `"paytoqs":"body",`).echo(url, `payload:{a:1}`).Body)
	for _, mode := range []string{`"query"`, "true"} {
		assert.Equal(t, "/?x=1&a=b%20c", start(t, `"paytoqs":`+mode+`,`).echo(url+"?x=1", `payload:{a:"b c"}`).URI)
	}
}

func TestMultipart(t *testing.T) {
	got := start(t, "").echo(serve(t, answer), `method:"POST",headers:{"Content-Type":"multipart/form-data"},
		payload:{a:"x",o:{n:1},skip:null,"f\r\nX: 1":{value:new Uint8Array([70]),options:{filename:"d/x.png"}}}`)
	request := &http.Request{Header: got.Header, Body: io.NopCloser(strings.NewReader(got.Body))}
	require.NoError(t, request.ParseMultipartForm(1<<20))
	assert.Equal(t, map[string][]string{"a": {"x"}, "o": {`{"n":1}`}}, request.MultipartForm.Value)
	file := request.MultipartForm.File["f%0D%0AX: 1"][0]
	assert.Equal(t, []any{"x.png", "image/png", int64(1)}, []any{file.Filename, file.Header.Get("Content-Type"), file.Size})
}

func TestURLs(t *testing.T) {
	url, r := serve(t, answer), start(t, "")
	for given, want := range map[string]string{
		"/a b/é/../x%2F?q=a b&p=20%&r=%41#f": "/a%20b/x%2F?q=a%20b&p=20%25&r=%41", "?to=a://b": "/?to=a://b", "/a\r\nb": "/ab",
	} {
		assert.Equal(t, want, r.echo(strings.TrimPrefix(url, "http://")+given, "").URI)
	}
	assert.Equal(t, "/1/y/z", start(t, `"url":"`+url+`/{{a.n}}/{{{b}}}",`).echo("", `a:{n:1},b:"y/z"`).URI)
	r.Send("r", `{}`, `{url:"ftp://127.0.0.1"}`)
	assert.Regexp(t, "No url specified.*non-http transport", strings.Join(r.Messages("outError"), ""))
}

func TestHeadersAndCookies(t *testing.T) {
	got := start(t, `"headers":[{"keyType":"Accept","valueType":"text/plain"},{"keyType":"msg","keyValue":"k","valueType":"msg","valueValue":"v"},
		{"keyType":"other","keyValue":"gone","valueType":"other","valueValue":""}],`).echo(serve(t, answer),
		`k:"X-K",v:7,headers:{accept:"no",Gone:1,host:"name","user-agent":"me",l:[1,2],cookie:"x=1; a=2"},cookies:{a:"b c",d:{value:"e/f",encode:false},n:null}`)
	assert.Equal(t, "name", got.Host)
	assert.Equal(t, http.Header{"Accept": {"text/plain"}, "X-K": {"7"}, "User-Agent": {"me"}, "L": {"1", "2"}, "Cookie": {"x=1; a=b%20c; d=e/f"}}, got.Header)
}

func TestAResponsesHeadersAreNotSentOn(t *testing.T) {
	url := serve(t, answer)
	r := start(t, "", `{"id":"first","type":"http request","wires":[["r"]]}`)
	r.Send("first", `{url:"`+url+`"}`)
	assert.Contains(t, r.Payloads("out")[0], `"Header":{"User-Agent":["duckflow"]}`)
	assert.Equal(t, http.Header{"User-Agent": {"duckflow"}, "A": {"1"}}, r.echo(url, `headers:{a:1,"x-node-red-request-node":"stale"}`).Header)
}

func TestRedirects(t *testing.T) {
	url, r := serve(t, answer), start(t, `"credentials":{"user":"u","password":"p"},`)
	const post = `method:"POST",payload:"x",cookies:{k:"v"},headers:{"X-Api-Key":"k",Accept:"a"}`
	for code, want := range map[string]string{"301": "POST x", "303": "GET ", "307": "POST x"} {
		got := r.echo(url+"/move?to=/&code="+code, post)
		assert.Equal(t, want, got.Method+" "+got.Body)
		assert.Equal(t, []string{"Basic dTpw", "k", "k=v; a=b%20c"}, []string{got.Header.Get("Authorization"), got.Header.Get("X-Api-Key"), got.Header.Get("Cookie")})
	}
	other := strings.Replace(url, "127.0.0.1", "localhost", 1)
	assert.Equal(t, http.Header{"Accept": {"a"}, "Content-Length": {"1"}, "User-Agent": {"duckflow"}}, r.echo(url+"/move?code=307&to="+other, post).Header)
	const cookies = `{"a":{"Path":"/","value":"b c"}}`
	assert.Contains(t, r.ask(url+"/move?code=302&to=/", ""), `"redirectList":[{"location":"/","cookies":`+cookies+`}]`)
	assert.Contains(t, r.ask(url+"/move?code=302&to=/", "followRedirects:false"), `"responseCookies":`+cookies)
}

func TestCredentials(t *testing.T) {
	url, r := serve(t, answer), start(t, "")
	assert.Equal(t, "Basic dTpw", r.echo(strings.Replace(url, "//", "//u:p@", 1), "").Header.Get("Authorization"))
	assert.Empty(t, r.echo(url, "").Header.Get("Authorization"), "a URL's login is for that request alone")
	assert.Equal(t, "Bearer t", start(t, `"authType":"bearer","credentials":{"password":"t"},`).echo(url, "").Header.Get("Authorization"))
}

func TestFailures(t *testing.T) {
	url, r := serve(t, answer), start(t, "")
	closed := fmt.Sprintf("127.0.0.1:%d", freeport.Number(t))
	for _, c := range [][3]string{
		{"u:secret@" + closed, "", "ECONNREFUSED"},
		{url + "/hang", "requestTimeout:20", "ETIMEDOUT"},
		{url + "/drop", "", "ECONNRESET"},
		{url + "/loop", "", "ERR_TOO_MANY_REDIRECTS"},
		{url + "/endless", "", "ERR_RESPONSE_TOO_LARGE"},
		{url, `headers:{a:"x\r\nb: 1"}`, "ERR_INVALID_CHAR"},
		{url, `cookies:{a:{value:"x\r\nb: 1",encode:false}}`, "ERR_INVALID_CHAR"},
		{url, `headers:{"a:\n":1}`, "ERR_INVALID_HTTP_TOKEN"},
		{url, `method:"GET / HTTP/1.1\r\n"`, "ERR_INVALID_HTTP_TOKEN"},
	} {
		sent := r.ask(c[0], c[1])
		assert.Contains(t, sent, `"statusCode":"`+c[2]+`"`)
		assert.NotRegexp(t, `"payload":"[^"]*secret`, sent)
		assert.Len(t, r.Messages("outError"), 1)
	}
	r = start(t, `"senderr":true,`)
	r.Send("r", `{url:"`+closed+`"}`)
	assert.Empty(t, r.Messages("out"))
	assert.Contains(t, r.Messages("outError")[0], "RequestError: connect ECONNREFUSED "+closed)
}

func secure(t *testing.T, config *tls.Config) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(answer))
	server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestTLS(t *testing.T) {
	identity, r := sockettest.NewIdentity(t), start(t, "")
	url := secure(t, identity.Config)
	assert.Equal(t, "GET", r.echo(url, "rejectUnauthorized:false").Method)
	assert.Contains(t, r.ask(url, ""), "DEPTH_ZERO_SELF_SIGNED_CERT")
	identity.Config.ClientAuth = tls.RequireAndVerifyClientCert
	assert.Equal(t, "GET", start(t, `"tls":"tls",`, identity.Node()).echo(secure(t, identity.Config)[len("https://"):], "").Method)
}

func TestProxies(t *testing.T) {
	// The proxy answers by itself, so the name is never looked up.
	const beyond = "http://beyond.invalid/x"
	proxy, direct := serve(t, answer), serve(t, answer)
	r := start(t, `"proxy":"p",`, `{"id":"p","type":"http proxy","url":"`+proxy+`","noproxy":["`+direct[7:]+`"],"credentials":{"username":"u","password":"p"}}`)
	got := r.echo(beyond, "")
	assert.Equal(t, []string{beyond, "Basic dTpw"}, []string{got.URI, got.Header.Get("Proxy-Authorization")})
	assert.Equal(t, "/", r.echo(direct, "").URI)
	t.Setenv("http_proxy", proxy)
	t.Setenv("no_proxy", "elsewhere.invalid")
	assert.Equal(t, beyond, start(t, "").echo(beyond, "").URI)
}

func TestRequestsAreBoundedAndShareConnections(t *testing.T) {
	var arrived atomic.Int32
	var connections sync.Map
	release := make(chan struct{})
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		connections.Store(r.RemoteAddr, true)
		arrived.Add(1)
		<-release
	})
	r := start(t, `"ret":"txt","persist":true,`)
	r.Queue("r", slices.Repeat([]string{`{url:"` + url + `"}`}, 1000)...)
	r.Until("the first requests", func() bool { return arrived.Load() >= maxInFlight })
	close(release)
	r.Wait()
	assert.Len(t, r.Messages("out"), 1000)
	count := 0
	for range connections.Range {
		count++
	}
	assert.Less(t, count, 2*maxInFlight)
}

func TestADeployCancelsWhatHangs(t *testing.T) {
	t.Parallel()
	url, r := serve(t, answer), start(t, "")
	r.Queue("r", slices.Repeat([]string{`{url:"` + url + `/hang"}`}, maxInFlight+1)...)
	r.Deploy("[]")
	r.Wait()
	assert.Empty(t, r.Messages("out"))
}
