package server

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const count = "msg.payload = globalThis.n = (globalThis.n ?? 0) + 1"

func TestDeployModesAndRevisions(t *testing.T) {
	s := start(t, "")
	assert.Equal(t, "[]", s.get("/flows"))
	s.deploy(endpoint("a", count), endpoint("b", count))
	s.get("/a")
	s.get("/b")
	s.with("Node-RED-Deployment-Type", "nodes").deploy(endpoint("a", count), endpoint("b", count+"+100"))
	assert.Equal(t, []string{"2", "101"}, []string{s.get("/a"), s.get("/b")})

	v2 := s.with("Node-RED-API-Version", "v2")
	before := v2.expect(200, "GET /flows")
	assert.Equal(t, "version_mismatch", v2.expect(409, "POST /flows", `{"rev":"stale","flows":[]}`).field("code"))
	assert.Equal(t, before.field("rev"), v2.expect(200, "POST /flows", before.body).field("rev"))
	assert.Equal(t, "1", s.get("/a"), "a full deploy")
	assert.Equal(t, before.body, s.restart().with("Node-RED-API-Version", "v2").get("/flows"))
}

func TestABadDeployChangesNothing(t *testing.T) {
	s := start(t, `apiMaxLength: "2kb"`)
	s.deploy(endpoint("a", count))
	saved := s.file("flows.json")
	for _, body := range []string{"", "null", "{}", "[1]", `[{"id":"a"}]`, `[{"id":"a","type":"t"}`,
		`[{"id":"s","type":"subflow"},{"id":"i","type":"subflow:s","z":"s","wires":[]},{"id":"j","type":"subflow:s","wires":[]}]`} {
		s.expect(400, "POST /flows", body)
	}
	assert.Contains(t, s.expect(413, "POST /flows", "["+strings.Repeat(" ", 3000)+"]").body, "apiMaxLength")
	s.with("Node-RED-API-Version", "v3").expect(400, "POST /flows", "[]")

	blocker := filepath.Join(s.dir, ".flows.json.new", "x")
	require.NoError(t, os.MkdirAll(blocker, 0o755))
	assert.Contains(t, s.expect(500, "POST /flows", "[]").body, "could not be saved")
	assert.Equal(t, saved, s.file("flows.json"))
	assert.Equal(t, "1", s.get("/a"))
	require.NoError(t, os.Remove(blocker))
	s.expect(204, "POST /flows", "[]")
}

func TestNoRequestIs404DuringDeploys(t *testing.T) {
	s := start(t, "")
	s.deploy(endpoint("a", count))
	var deploys sync.WaitGroup
	deploys.Go(func() {
		for range 10 {
			s.deploy(endpoint("a", count))
		}
	})
	for range 300 {
		require.NotEqual(t, http.StatusNotFound, s.ask("GET /a").status)
	}
	deploys.Wait()
}

func TestStopStartSafeModeAndReload(t *testing.T) {
	s := start(t, "")
	s.deploy(endpoint("a", count))
	s.expect(200, "POST /flows/state", `{"state":"stop"}`)
	s.deploy(endpoint("a", count))
	s = s.restart()
	assert.Equal(t, `{"state":"stop"}`, s.get("/flows/state"))
	s.expect(404, "GET /a")
	s.expect(400, "POST /flows/state", `{"state":"go"}`)
	s.expect(200, "POST /flows/state", `{"state":"start"}`)
	assert.Equal(t, "1", s.get("/a"))

	writeFile(t, filepath.Join(s.dir, "settings.js"), "module.exports = {safeMode: true, runtimeState: {enabled: false}}")
	s = s.restart()
	s.expect(404, "GET /a")
	s.expect(405, "POST /flows/state", `{"state":"start"}`)
	writeFile(t, filepath.Join(s.dir, "flows.json"), "["+endpoint("b", count)+"]")
	s.with("Node-RED-Deployment-Type", "reload").expect(204, "POST /flows")
	assert.Equal(t, "1", s.get("/b"))
}

func TestTabs(t *testing.T) {
	s := start(t, "")
	s.deploy(endpoint("kept", count), `{"id":"proxy","type":"http proxy"}`)
	s.get("/kept")
	id := s.expect(200, "POST /flow", `{"label":"New","nodes":[`+endpoint("a", count)+`],"configs":[{"id":"c","type":"tls-config"}]}`).field("id")
	assert.Equal(t, "1", s.get("/a"))
	tab := s.expect(200, "GET /flow/"+id)
	assert.Equal(t, []string{"New", `[{"id":"c","type":"tls-config","z":"` + id + `"}]`}, []string{tab.field("label"), tab.field("configs")})
	assert.Contains(t, s.expect(400, "POST /flow", tab.body).body, "duplicate id")

	s.expect(200, "PUT /flow/"+id, `{"label":"Newer","nodes":[`+endpoint("b", count)+`]}`)
	s.expect(404, "GET /a")
	s.get("/b")
	const global = `{"id":"global","configs":[{"id":"g","type":"tls-config"}],"subflows":[{"id":"s","type":"subflow","nodes":[{"id":"n","type":"comment","x":1,"z":"s"}]}]}`
	s.expect(200, "PUT /flow/global", global)
	assert.Equal(t, global, s.get("/flow/global"))
	s.expect(204, "DELETE /flow/"+id)
	for _, method := range []string{"GET", "PUT", "DELETE"} {
		s.expect(404, method+" /flow/"+id, "{}")
	}
	assert.Equal(t, "2", s.get("/kept"), "other tabs run on")
}

func TestCredentialsStayInside(t *testing.T) {
	s := start(t, "")
	deploy := func(password, variable string) {
		s.deploy(`{"id":"p","type":"http proxy","credentials":{"username":"ann","password":"`+password+`"}}`,
			`{"id":"tls","type":"tls-config","credentials":{"keydata":"`+password+`"}}`,
			`{"id":"g","type":"global-config","env":[{"name":"KEY","type":"cred"}],"credentials":{"map":{"KEY":"`+variable+`","has_KEY":true}}}`,
			endpoint("key", `msg.payload = env.get("KEY")`))
	}
	deploy("hunter2", "hunter3")
	deploy("__PWRD__", "__PWRD__")
	s = s.restart()
	assert.Equal(t, "hunter3", s.get("/key"))
	assert.Equal(t, "hunter2", s.admin.Flows.Saved().Credentials["p"]["password"])
	assert.Equal(t, `{"has_password":true,"username":"ann"}`, s.get("/credentials/http-proxy/p"))
	for _, path := range []string{"/flows", "/flow/global", "/settings", "/diagnostics", "/credentials/x/tls", "/credentials/global-config/g", "/credentials/tab/p"} {
		assert.NotContains(t, s.get(path), "hunter", path)
	}
	for _, entry := range must(os.ReadDir(s.dir)) {
		assert.NotContains(t, s.file(entry.Name()), "hunter", entry.Name())
	}
	deploy("", "other")
	assert.Equal(t, `{"has_password":false,"username":"ann"}`, s.get("/credentials/http-proxy/p"))
	s.deploy(endpoint("a", count))
	assert.Empty(t, s.restart().admin.Flows.Saved().Credentials)
}

func TestInjectDebugAndStatus(t *testing.T) {
	s := start(t, "")
	s.deploy(`{"id":"i","type":"inject","z":"tab","props":[{"p":"payload"}],"payload":"hi","payloadType":"str","wires":[["f"]]}`,
		`{"id":"f","type":"function","z":"tab","func":"node.status({text: 'seen'}); node.warn('odd'); return msg","wires":[["d"]]}`,
		`{"id":"d","type":"debug","z":"tab","name":"D","active":false,"wires":[]}`, `{"id":"u","type":"mystery","z":"tab","wires":[]}`)
	editor, _ := s.dial()
	editor.send(`{"subscribe":"notification/#"}`)
	editor.await(`"types":["mystery"]`)
	s.expect(200, "POST /debug/d/enable")
	s.expect(200, "POST /inject/i")
	assert.Contains(t, editor.await(`"hi"`), `{"topic":"debug","data":{"id":"d","z":"tab","path":"tab","name":"D","property":"payload","msg":"hi","format":"string[2]"}}`)
	s.expect(201, "POST /debug/disable", `{"nodes":["d"]}`)
	s.expect(200, "POST /inject/i")
	assert.NotContains(t, editor.await(`{"id":"f","z":"tab","path":"tab","type":"function","level":30,"msg":"odd"`), `"hi"`)
	s.expect(404, "POST /inject/none")

	later, _ := s.dial()
	later.send(`{"subscribe":"status/#"}`)
	later.await(`{"topic":"status/f","data":{"text":"seen"}}`)
}
