package server

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/server/auth"
	"duckflow/runtime/storage/settings"
)

const users = `type: "credentials", users: [{username: "ann", password: "` + quack + `", permissions: "*"}, {username: "bob", password: "` + quack + `", permissions: "read"}]`

// quack is the hash of that password.
const quack = "$2b$04$HYIvmn4FRj0ntJSBCvlYdenBi3wo4XLZR88bysnNKVeyKdMuke21u"

func (p peer) tryLogin(name, password, scope string) reply {
	return p.with("Content-Type", "application/x-www-form-urlencoded").
		ask("POST /auth/token", "client_id=node-red-admin&grant_type=password&scope="+scope+"&username="+name+"&password="+password)
}

func (p peer) as(token string) peer { return p.with("Authorization", "Bearer "+token) }

func (p peer) token(name, scope string) string {
	return p.tryLogin(name, "quack", scope).field("access_token")
}

func TestEveryRouteNeedsItsPermission(t *testing.T) {
	s := start(t, "adminAuth: {"+users+"}")
	reader, narrowed := s.as(s.token("bob", "")), s.as(s.token("ann", "read"))
	for _, route := range s.admin.router.Routes() {
		request := route.Method + " " + strings.NewReplacer(":", "", "*", "").Replace(route.Path)
		if strings.HasPrefix(route.Path, "/auth/") || route.Path == "/comms" {
			continue
		}
		s.expect(401, request)
		s.as("guess").expect(401, request)
		for _, p := range []peer{reader, narrowed} {
			assert.Equal(t, route.Method != http.MethodGet, p.ask(request).status == 401, request)
		}
	}
	assert.Equal(t, "x", s.as(s.token("ann", "*")).expect(200, "POST /extra/x").body)
	assert.Equal(t, http.StatusForbidden, s.tryLogin("bob", "quack", "*").status)
	assert.Equal(t, `{"permissions":"read","username":"bob"}`, reader.expect(200, "GET /settings").field("user"))
	s.expect(401, "GET /metrics")
	reader.get("/metrics")
	s.get("/healthz")
}

func TestSessions(t *testing.T) {
	s := start(t, "adminAuth: {"+users+`, tokens: [{token: "fixed", user: "ann", scope: ["flows.read"]}]}`)
	ann, bob := s.token("ann", ""), s.token("bob", "")
	s = s.restart()
	assert.NotContains(t, s.file(".config.duckflow-sessions.json"), ann)
	s.as("fixed").get("/flows")
	s.as("fixed").expect(401, "GET /settings")

	stranger, _ := s.dial()
	stranger.send(`{"subscribe":"notification/#"}`)
	assert.JSONEq(t, `{"auth":"fail"}`, stranger.await(""))
	editor, _ := s.dial()
	editor.send(`{"auth":"` + bob + `"}`)
	editor.await(`{"auth":"ok"}`)
	s.as(bob).expect(200, "POST /auth/revoke", `{"token":"`+bob+`"}`)
	s.as(bob).expect(401, "GET /flows")
	s.as(ann).deploy(endpoint("a", count))
	assert.JSONEq(t, `{"auth":"fail"}`, editor.await(""), "a revoked session hears nothing more")

	writeFile(t, filepath.Join(s.dir, "settings.js"), strings.Replace(s.file("settings.js"), `"`+quack+`"`, `hash("new")`, 1))
	s.restart().as(ann).expect(401, "GET /flows")
}

func TestLoginAttemptsAreLimited(t *testing.T) {
	s := start(t, "adminAuth: {"+users+"}")
	for range 5 {
		assert.Equal(t, http.StatusForbidden, s.tryLogin("ann", "wrong", "").status)
	}
	assert.Equal(t, http.StatusTooManyRequests, s.tryLogin("ann", "quack", "").status)
	assert.Equal(t, http.StatusOK, s.tryLogin("bob", "quack", "").status)
}

func TestVisitorsMayRead(t *testing.T) {
	s := start(t, "adminAuth: {"+users+`, default: {permissions: "read"}}`)
	assert.Equal(t, `{"anonymous":true,"permissions":"read"}`, s.expect(200, "GET /settings").field("user"))
	s.expect(401, "POST /flows", "[]")
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	s := start(t, `adminHosts: "flows.test", httpAdminCors: {origin: "https://friend.test"}`)
	s.deploy(endpoint("a", count))
	for _, header := range [][]string{
		{"Origin", "https://evil.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Host", "evil.test"}, {"Host", "evil.test", "Origin", "http://evil.test"}, {"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "no-cors"},
	} {
		other := s.with(header...)
		other.expect(403, "GET /flows")
		other.expect(403, "POST /flows", "[]")
		_, status := other.dial()
		assert.Equal(t, http.StatusForbidden, status, header)
		other.get("/a")
	}
	for _, header := range [][]string{{"Origin", s.url}, {"Host", "localhost:1"}, {"Host", "[::1]:1"}, {"Host", "Flows.test", "Origin", "https://flows.test"}} {
		s.with(header...).get("/flows")
	}
	friend := s.with("Origin", "https://friend.test")
	for _, request := range []string{"GET /flows", "OPTIONS /flows"} {
		assert.Equal(t, "https://friend.test", friend.ask(request).header.Get("Access-Control-Allow-Origin"))
	}
	assert.Empty(t, friend.ask("OPTIONS /a").header.Get("Access-Control-Allow-Origin"))
	start(t, `httpAdminCors: {origin: "*"}`).with("Origin", "https://evil.test").expect(403, "GET /flows")
}

func TestTheNetworkNeedsALogin(t *testing.T) {
	for fields, allowed := range map[string]bool{
		`uiHost: "::1"`: true, `uiHost: "0.0.0.0"`: false, `uiHost: "::", disableEditor: true`: false,
		`uiHost: "0.0.0.0", adminAuth: {` + users + `}`:                                   true,
		`uiHost: "0.0.0.0", adminAuth: {` + users + `, default: {permissions: "read"}}`:   true,
		`uiHost: "0.0.0.0", adminAuth: {` + users + `, default: {permissions: ["*"]}}`:    false,
		`uiHost: "0.0.0.0", adminAuth: {default: {permissions: ["read", "flows.write"]}}`: false,
	} {
		s := must(settings.Load(settings.Source{File: filepath.Join(userDir(t, fields), "settings.js")}))
		err := NewSite(s, nil, nil, auth.NewLogin(s.AdminAuth, start(t, "").admin.Flows.Dir), nil).checkExposure()
		assert.Equal(t, allowed, err == nil, fields)
	}
}
