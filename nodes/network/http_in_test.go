package network

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/function"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/routes"
)

// endpoint is http in at /x/:id? → function → http response.
type endpoint struct {
	*flowtest.Flow
	t     testing.TB
	table *routes.Table
	url   string
}

func startEndpoint(t testing.TB, inFields, code, outFields string, more ...node.Type) endpoint {
	e := endpoint{t: t, table: &routes.Table{MaxBody: 10_000}}
	server := httptest.NewServer(e.table)
	t.Cleanup(server.Close)
	e.url = server.URL
	e.Flow = flowtest.Start(t, slices.Concat(Types(), function.Types(), more), fmt.Sprintf(`[
		{%s "id":"in","type":"http in","url":"/x/:id?","wires":[["code"]]},
		{"id":"code","type":"function","func":%q,"outputs":2,"wires":[["answer"],["slow"]]},
		{"id":"slow","type":"slow","wires":[]},
		{%s "id":"answer","type":"http response","wires":[]}]`, inFields, code, outFields),
		func(o *engine.Options) { o.Services, o.VirtualTime = []any{e.table}, false })
	return e
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (e endpoint) ask(method, path, body string, header ...string) reply {
	request, err := http.NewRequest(method, e.url+path, strings.NewReader(body))
	require.NoError(e.t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(e.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(e.t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

const echoPayload = "msg.payload = [msg.payload]; return msg"

func TestQueries(t *testing.T) {
	e := startEndpoint(t, "", echoPayload, "")
	for query, want := range map[string]string{
		"":                           `{}`,
		"b=1+2&a=%C3%A9&c&bad=%":     `{"b":"1 2","a":"é","c":"","bad":"%"}`,
		"a=1&a=2&l[]=x":              `{"a":["1","2"],"l":["x"]}`,
		"o[k][j]=1&l[2]=b&l[0]=a":    `{"o":{"k":{"j":"1"}},"l":["a","b"]}`,
		"l[99999]=a&__proto__[x]=1":  `{"l":{"99999":"a"}}`,
		"r[0][n]=1&r[0][m]=2&r[1]=3": `{"r":[{"n":"1","m":"2"},"3"]}`,
	} {
		assert.Equal(t, "["+want+"]", e.ask("GET", "/x?"+query, "").body, query)
	}
	assert.Equal(t, http.StatusBadRequest, e.ask("GET", "/x?a"+strings.Repeat("[a]", 40)+"=1", "").status)
	assert.Equal(t, http.StatusRequestEntityTooLarge, e.ask("GET", "/x?"+strings.Repeat("a=1&", 1001), "").status)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

func TestBodies(t *testing.T) {
	const json = "application/json"
	e := startEndpoint(t, `"method":"post",`, echoPayload, "")
	for _, c := range [][3]string{
		{json, `{"b":1,"a":[null]}`, `{"b":1,"a":[null]}`}, {"Application/JSON; charset=utf-8", "\uFEFF[1]", "[1]"}, {json, "", "{}"},
		{"application/x-www-form-urlencoded", "a[b]=c+d", `{"a":{"b":"c d"}}`},
		{"text/csv", "a,b", `"a,b"`}, {"", "a", `"a"`}, {"image/svg+xml", "<a/>", `"<a/>"`}, {"application/x-ndjson", "1", `"1"`},
		{"application/octet-stream", "a", `{"type":"Buffer","data":[97]}`}, {"application/pdf", "\xff", `{"type":"Buffer","data":[255]}`},
	} {
		assert.Equal(t, "["+c[2]+"]", e.ask("POST", "/x", c[1], "Content-Type", c[0]).body, c)
	}
	assert.Equal(t, "[[2]]", e.ask("POST", "/x", gzipped("[2]"), "Content-Type", json, "Content-Encoding", "gzip").body)
	assert.Equal(t, http.StatusBadRequest, e.ask("POST", "/x", `{"a":`, "Content-Type", json).status)

	large := "[" + strings.Repeat(" ", 10_000) + "]"
	for _, r := range []reply{e.ask("POST", "/x", large, "Content-Type", json), e.ask("POST", "/x", gzipped(large), "Content-Type", json, "Content-Encoding", "gzip")} {
		assert.Equal(t, http.StatusRequestEntityTooLarge, r.status)
		assert.Contains(t, r.body, "apiMaxLength")
	}
	raw := startEndpoint(t, `"method":"put","skipBodyParsing":true,`, echoPayload, "")
	assert.Equal(t, `[{"type":"Buffer","data":[123]}]`, raw.ask("PUT", "/x", "{", "Content-Type", json).body)
}

func TestUploads(t *testing.T) {
	e := startEndpoint(t, `"method":"post","upload":true,`, "msg.payload = [msg.payload, msg.req.files]; return msg", "")
	form := strings.ReplaceAll(`--b
Content-Disposition: form-data; name="note"

hi
--b
Content-Disposition: form-data; name="f"; filename="../é.csv"
Content-Type: text/csv

1
--b--`, "\n", "\r\n")
	const kind = "multipart/form-data; boundary=b"
	assert.Equal(t, `[{"note":"hi"},[{"fieldname":"f","originalname":"é.csv","encoding":"7bit","mimetype":"text/csv","buffer":{"type":"Buffer","data":[49]},"size":1}]]`,
		e.ask("POST", "/x", form, "Content-Type", kind).body)
	assert.Equal(t, http.StatusBadRequest, e.ask("POST", "/x", form[:len(form)-8], "Content-Type", kind).status)
}

func TestRequestMembers(t *testing.T) {
	e := startEndpoint(t, "", `const r = RED.util.cloneMessage({copy: msg.req}).copy;
		msg.payload = [r.method, r.url, r.path, r.params, r.cookies, r.headers["x-a"], r.get("X-A"), r.ip, r.connection.remoteAddress, r.accepts("html", "json"), r.route.path];
		return msg`, "")
	assert.Equal(t, `["GET","/x/7?q=1","/x/7",{"id":"7"},{"a":"b c","j":{"n":1}},"v","v","127.0.0.1","127.0.0.1","json","/x/:id?"]`,
		e.ask("GET", "/x/7?q=1", "", "X-A", "v", "Cookie", `a=b%20c; j=j:{"n":1}; a=later`, "Accept", "text/html;q=0.5, application/*").body)
}

func TestABacklogIsRefusedWith503(t *testing.T) {
	var pending []node.Work
	slow := node.Type{Name: "slow", New: func(h node.Host) (node.Node, error) {
		return node.ReceiverFunc(func(*message.Object) error { pending = append(pending, h.Begin()); return nil }), nil
	}}
	e := startEndpoint(t, "", "return [msg, msg.payload.flood ? Array.from({length: 5000}, () => ({})) : null]", "", slow)
	assert.Equal(t, http.StatusOK, e.ask("GET", "/x?flood=1", "").status)
	refused := e.ask("GET", "/x", "")
	assert.Equal(t, http.StatusServiceUnavailable, refused.status)
	assert.Equal(t, "1", refused.header.Get("Retry-After"))
	require.NoError(t, e.Engine.Do(t.Context(), func(*message.Realm) {
		for _, work := range pending {
			work.End(nil)
		}
	}))
	assert.Equal(t, http.StatusOK, e.ask("GET", "/x", "").status)
}

func TestADeployAnswersWhatTheFlowNeverWould(t *testing.T) {
	e := startEndpoint(t, "", `node.warn("kept")`, "")
	go func() {
		assert.Eventually(t, func() bool { return strings.Contains(e.Log(), "kept") }, time.Minute, time.Millisecond)
		e.Deploy("[]")
	}()
	assert.Equal(t, http.StatusServiceUnavailable, e.ask("GET", "/x", "").status)
}

func BenchmarkEndpoint(b *testing.B) {
	e := startEndpoint(b, "", "msg.payload = {id: msg.req.params.id, n: Number(msg.payload.n) + 1}; return msg", "")
	b.ReportAllocs()
	b.RunParallel(func(pb *testing.PB) {
		request := httptest.NewRequest(http.MethodGet, "/x/7?n=1", nil)
		for pb.Next() {
			e.table.ServeHTTP(httptest.NewRecorder(), request)
		}
	})
}
