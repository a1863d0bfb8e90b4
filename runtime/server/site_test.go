package server

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/message"
)

func (p peer) basic(login string) peer {
	return p.with("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login)))
}

func TestRootsAndBasicLogins(t *testing.T) {
	s := start(t, `httpAdminRoot: "admin", httpNodeRoot: "/api/", httpNodeAuth: {user: "u", pass: hash("p")}`)
	s.expect(404, "GET /flows")
	assert.Contains(t, s.get("/admin/"), "make build")
	s.expect(204, "POST /admin/flows", "["+endpoint("a", "msg.payload = [msg.req.url, msg.req.originalUrl]")+"]")
	assert.Contains(t, s.expect(401, "GET /api/a").header.Get("WWW-Authenticate"), "Basic")
	assert.Equal(t, `["/a","/api/a"]`, s.basic("u:p").get("/api/a"))
	s.basic("u:p").expect(404, "GET /a")
	s.expect(401, "GET /metrics")
	for range 5 {
		s.basic("u:wrong").expect(401, "GET /api/a")
	}
	s.basic("u:p").expect(429, "GET /api/a")
}

func TestStaticFiles(t *testing.T) {
	s := start(t, `httpStatic: [{path: __dirname + "/www", root: "/files"}], httpStaticAuth: {user: "u", pass: "83878c91171338902e0fe0fb97a8c47a"}`)
	for _, name := range []string{"a.txt", "dir/index.html", "bare/b.txt", ".hidden"} {
		writeFile(t, filepath.Join(s.dir, "www", name), name)
	}
	s.expect(401, "GET /files/a.txt")
	user := s.basic("u:p")
	assert.Equal(t, "a.txt", user.get("/files/a.txt"))
	assert.Equal(t, "dir/index.html", user.get("/files/dir/"))
	assert.Equal(t, "/files/dir/", user.expect(301, "GET /files/dir").header.Get("Location"))
	for _, path := range []string{"bare/", ".hidden", "../settings.js", "%2e%2e/settings.js"} {
		user.expect(404, "GET /files/"+path)
	}
}

func TestHTTPS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	pair, dir := donor.TLS.Certificates[0], userDir(t, `https: {key: require("fs").readFileSync(__dirname + "/key"), cert: require("fs").readFileSync(__dirname + "/cert")}`)
	writeFile(t, filepath.Join(dir, "key"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})))
	writeFile(t, filepath.Join(dir, "cert"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	s := serve(t, dir)
	s.client = donor.Client().Transport
	assert.True(t, strings.HasPrefix(s.url, "https://"))
	assert.Equal(t, "[]", s.get("/flows"))

	s.admin.settings.HTTPS.RequestCert, s.admin.settings.HTTPS.CA = true, []string{s.file("cert")}
	assert.Equal(t, tls.RequireAndVerifyClientCert, must(newTLSConfig(s.admin.settings, nil)).ClientAuth)
}

func TestHealthMetricsAndReadsNeedNoLoop(t *testing.T) {
	s := start(t, "")
	s.deploy(endpoint("a", count), endpointWith("any", `"url":"/*"`, count))
	s.get("/a")
	blocked, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	go func() { _ = s.admin.Flows.Engine.Do(t.Context(), func(*message.Realm) { close(blocked); <-release }) }()
	<-blocked
	assert.JSONEq(t, `{"status":"ok"}`, s.get("/healthz"))
	assert.Contains(t, s.get("/metrics"), `duckflow_node_messages_total{flow="tab",id="a",name="",type="function"} 1`)
	for _, path := range []string{"/flows", "/settings", "/nodes", "/diagnostics"} {
		s.get(path)
	}
}

func TestAFlowMayTakeOurPaths(t *testing.T) {
	s := start(t, "")
	s.deploy(endpoint("metrics", `msg.payload = "mine"`), endpoint("healthz", `msg.statusCode = 202`), endpointWith("root", `"url":"/"`, `msg.payload = "home"`))
	assert.Equal(t, []string{"mine", "home"}, []string{s.get("/metrics"), s.get("/")})
	s.expect(http.StatusAccepted, "GET /healthz")
}
