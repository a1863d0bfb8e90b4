package server

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"

	"duckflow/editor"
	"duckflow/nodes/common"
	"duckflow/nodes/function"
	"duckflow/nodes/network"
	"duckflow/runtime/engine"
	"duckflow/runtime/routes"
	"duckflow/runtime/server/auth"
	"duckflow/runtime/server/comms"
	"duckflow/runtime/server/deploy"
	"duckflow/runtime/server/ops"
	"duckflow/runtime/storage"
	"duckflow/runtime/storage/settings"
)

const patience = time.Minute

// peer is a running duckflow or Node-RED, and the headers to ask it with.
type peer struct {
	t      *testing.T
	url    string
	header []string
	client http.RoundTripper
}

type instance struct {
	peer
	dir   string
	admin *Admin
	stop  func()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// userDir returns a directory whose settings.js has the given fields.
func userDir(t *testing.T, fields string) string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "settings.js"), `const hash = pw => require("bcryptjs").hashSync(pw, 4); module.exports = {`+fields+"}")
	return dir
}

func start(t *testing.T, fields string) *instance { return serve(t, userDir(t, fields)) }

func serve(t *testing.T, path string) *instance {
	s := must(settings.Load(settings.Source{File: filepath.Join(path, "settings.js"), Defines: []string{"uiPort=0", "userDir=" + path}}))
	hub, table := comms.NewHub(s.DebugMaxLength), &routes.Table{CORS: s.NodeCORS}
	log := slog.New(hub.Logs(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})))
	dir, types, files := must(storage.Open(s, log)), slices.Concat(common.Types(), function.Types(), network.Types()), editor.FromArchive(nil, 0)
	palette := must(NewPalette(files.NodeSets(), types, s, dir))
	e := engine.New(engine.Options{Types: types, Logger: log, Observer: hub, Services: []any{table}, Context: must(s.Context())})
	site := NewSite(s, table, ops.New(e), auth.NewLogin(s.AdminAuth, dir), log)
	flows := must(deploy.Open(deploy.Config{Engine: e, Dir: dir, Routes: table, Log: log, Retain: hub.Retain, Disabled: palette.Disabled}))
	admin := must(NewAdmin(site, AdminConfig{Flows: flows, Hub: hub, Editor: files, Palette: palette}))
	admin.Handle(http.MethodPost, "/extra/:name", "data.write", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.PathValue("name"))
	}))
	require.NoError(t, site.Listen())
	require.NoError(t, flows.Start(s.SafeMode, true))
	site.Serve()
	stop := sync.OnceFunc(func() { require.NoError(t, site.Close(func() error { return e.Close(context.Background()) })) })
	t.Cleanup(stop)
	return &instance{peer{t: t, url: strings.TrimSuffix(site.URL(), s.AdminRoot)}, path, admin, stop}
}

func (i *instance) restart() *instance {
	i.stop()
	return serve(i.t, i.dir)
}

func (i *instance) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(i.dir, name))
	return string(text)
}

// with adds headers, by name and value.
func (p peer) with(header ...string) peer {
	p.header = slices.Concat(p.header, header)
	return p
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) field(name string) string {
	var object storage.Node
	_ = json.Unmarshal([]byte(r.body), &object)
	return cmp.Or(object.Text(name), string(object.Get(name)))
}

func (p peer) headers() http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	for i := 0; i < len(p.header); i += 2 {
		header.Set(p.header[i], p.header[i+1])
	}
	return header
}

// ask takes a request such as "GET /flows".
func (p peer) ask(request string, body ...string) reply {
	p.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	r := must(http.NewRequestWithContext(ctx, method, p.url+path, strings.NewReader(strings.Join(body, ""))))
	r.Header = p.headers()
	r.Host = r.Header.Get("Host")
	response, err := cmp.Or(p.client, http.DefaultTransport).RoundTrip(r)
	require.NoError(p.t, err)
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

// expect returns the answer if it has the given status.
func (p peer) expect(status int, request string, body ...string) reply {
	p.t.Helper()
	r := p.ask(request, body...)
	require.Equal(p.t, status, r.status, "%s: %s", request, r.body)
	return r
}

func (p peer) get(path string) string {
	p.t.Helper()
	return p.expect(http.StatusOK, "GET "+path).body
}

func (p peer) deploy(nodes ...string) {
	p.t.Helper()
	p.expect(http.StatusNoContent, "POST /flows", `[{"id":"tab","type":"tab","label":"T"},`+strings.Join(nodes, ",")+"]")
}

// endpoint is the nodes that answer a request for /NAME by running code.
func endpoint(name, code string) string {
	return endpointWith(name, `"method":"get","url":"/`+name+`"`, code)
}

func endpointWith(name, fields, code string) string {
	const place = `"z":"tab","x":1,"y":1,`
	return `{"id":"` + name + `-in","type":"http in",` + place + fields + `,"wires":[["` + name + `"]]},` +
		`{"id":"` + name + `","type":"function",` + place + `"outputs":1,"func":` + string(storage.Compact(code+"; return msg")) + `,"wires":[["` + name + `-out"]]},` +
		`{"id":"` + name + `-out","type":"http response",` + place + `"wires":[]}`
}

type socket struct {
	*websocket.Conn
	t *testing.T
}

// dial returns the handshake's status too.
func (p peer) dial() (socket, int) {
	conn, response, _ := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(p.url, "http")+"/comms", p.headers())
	require.NotNil(p.t, response)
	defer response.Body.Close()
	if conn != nil {
		p.t.Cleanup(func() { _ = conn.Close() })
	}
	return socket{conn, p.t}, response.StatusCode
}

func (s socket) send(text string) {
	require.NoError(s.t, s.WriteMessage(websocket.TextMessage, []byte(text)))
}

// await returns the first frame that holds text.
func (s socket) await(text string) string {
	s.t.Helper()
	require.NoError(s.t, s.SetReadDeadline(time.Now().Add(patience)))
	for {
		_, frame, err := s.ReadMessage()
		require.NoError(s.t, err, "waiting for %s", text)
		if strings.Contains(string(frame), text) {
			return string(frame)
		}
	}
}
