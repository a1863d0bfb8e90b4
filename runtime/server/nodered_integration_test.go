//go:build integration

package server

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tool runs a script of the repository's npm packages, with its own home directory.
func tool(t *testing.T, home, script string, args ...string) *exec.Cmd {
	path := must(filepath.Abs("../../node_modules/" + script))
	require.FileExists(t, path, "run `npm ci` first")
	command := exec.CommandContext(t.Context(), "node", append([]string{path}, args...)...)
	command.Dir, command.Env = home, append(os.Environ(), "HOME="+home)
	return command
}

// nodeRED runs the real thing, which needs Node.js 22.9 or later, until stop is called.
func nodeRED(t *testing.T, dir string) (p peer, stop func()) {
	command := tool(t, dir, "node-red/red.js", "--userDir", dir, "--port", "0", "--no-telemetry", "-D", "uiHost=127.0.0.1")
	output := must(command.StdoutPipe())
	require.NoError(t, command.Start())
	stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(os.Interrupt)
		_ = command.Wait()
	})
	t.Cleanup(stop)
	var log string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		log += lines.Text() + "\n"
		if url := regexp.MustCompile(`running at (http\S+)/`).FindStringSubmatch(log); url != nil && strings.Contains(log, "Started flows") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return peer{t: t, url: url[1]}, stop
		}
	}
	t.Fatal("Node-RED did not start:\n" + log)
	return
}

func plainDir(t *testing.T, fields string) string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "settings.js"), `module.exports = {flowFile: "flows.json", `+fields+"}")
	return dir
}

// await covers Node-RED's answering before it has started a deploy or written a library entry.
func (p peer) await(path, body string) {
	require.Eventually(p.t, func() bool { return p.ask("GET "+path).body == body }, time.Minute, 20*time.Millisecond, "%s never gave %s", path, body)
}

func TestIntegrationADirectoryGoesBothWays(t *testing.T) {
	for _, secret := range []string{"undefined", `"chosen"`} {
		dir := plainDir(t, `credentialSecret: `+secret+`, contextStorage: {default: {module: "localfilesystem"}}`)
		flows := func(key string) []string {
			return []string{
				`{"id":"g","type":"global-config","env":[{"name":"KEY","type":"cred"}],"credentials":{"map":{"KEY":"` + key + `","has_KEY":true}}}`,
				`{"id":"p","type":"http proxy","url":"http://127.0.0.1:1","noproxy":[],"credentials":{"username":"é","password":"` + key + `"}}`,
				endpoint("key", `msg.payload = env.get("KEY")`), endpoint("visits", `flow.set("n", msg.payload = (flow.get("n") ?? 0) + 1)`),
			}
		}
		v2 := func(p peer) string { return p.with("Node-RED-API-Version", "v2").get("/flows") }
		theirs, stop := nodeRED(t, dir)
		theirs.deploy(flows("first")...)
		theirs.await("/key", "first")
		theirs.get("/visits")
		theirs.expect(204, "POST /library/local/functions/a.js", `{"name":"A","text":"return msg"}`)
		theirs.await("/library/local/functions/a.js", "return msg")
		saved := v2(theirs)
		stop()

		ours := serve(t, dir)
		assert.Equal(t, []string{"first", "2", "return msg"}, []string{ours.get("/key"), ours.get("/visits"), ours.get("/library/local/functions/a.js")})
		assert.JSONEq(t, saved, v2(ours.peer), "even the revision")
		ours.deploy(flows("second")...)
		saved = v2(ours.peer)
		ours.stop()

		theirs, stop = nodeRED(t, dir)
		assert.Equal(t, []string{"second", "3"}, []string{theirs.get("/key"), theirs.get("/visits")})
		assert.JSONEq(t, `{"username":"é","has_password":true}`, theirs.get("/credentials/http-proxy/p"))
		assert.JSONEq(t, saved, v2(theirs))
		stop()
	}
}

func TestIntegrationEndpointsAnswerAlike(t *testing.T) {
	const cors = `httpNodeCors: {origin: "*"}`
	const echo = `const r = msg.req; msg.payload = [msg.payload, r.body, r.params, r.query, r.cookies, r.files, r.url, r.path, r.is("json"), r.hostname]`
	flows := []string{
		endpoint("ready", `msg.payload = "yes"`),
		endpointWith("get", `"method":"get","url":"/get/:a/:b?"`, echo), endpointWith("rest", `"method":"get","url":"/rest/*"`, echo),
		endpointWith("post", `"method":"post","url":"/post"`, echo), endpointWith("upload", `"method":"post","url":"/upload","upload":true`, echo),
		endpointWith("delete", `"method":"delete","url":"/post"`, echo),
		endpointWith("set", `"method":"put","url":"/set"`, `Object.assign(msg, msg.payload)`),
	}
	theirs, _ := nodeRED(t, plainDir(t, cors))
	ours := start(t, cors).peer
	theirs.deploy(flows...)
	ours.deploy(flows...)
	theirs.await("/ready", "yes")
	const json, form = "application/json", "application/x-www-form-urlencoded"
	for _, c := range [][3]string{
		{"GET /get/a%20b?x=1&x=2&o[p][]=3&e=&l[1]=b&l[0]=a&s=a+b"}, {"GET /GET/1/2/"}, {"GET /rest/a/b.c"}, {"HEAD /ready"}, {"OPTIONS /post"},
		{"GET /get/1?callback=f<x>"}, {"DELETE /post"}, {"POST /post", "", "text"}, {"POST /post", json, `{"a":[1]}`}, {"POST /post", json},
		{"POST /post", form, "a[b]=1&c=%C3%A9"}, {"POST /post", "application/xml", "<a/>"}, {"POST /post", "image/png", "x"}, {"POST /post", "application/x-other", "x"},
		{"POST /upload", "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"n[k]\"\r\n\r\n1\r\n--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n2\r\n--b--"},
		{"PUT /set", json, `{"payload":12,"statusCode":"201"}`}, {"PUT /set", json, `{"payload":null}`}, {"PUT /set", json, `{"payload":"","statusCode":204}`},
		{"PUT /set", json, `{"payload":{"a":1},"headers":{"content-type":"text/plain"}}`}, {"PUT /set", json, `{"payload":"x","headers":{"content-type":"image/svg+xml"}}`},
		{"PUT /set", json, `{"payload":"x","cookies":{"a":"b c!","o":{"value":[1],"httpOnly":true,"secure":true},"gone":null}}`},
	} {
		var answers [2][]any
		for i, p := range []peer{theirs, ours} {
			r := p.with("Content-Type", c[1], "Cookie", `a=b%20c; j=j:[1]; q="x"`).ask(c[0], c[2])
			answers[i] = []any{r.status, r.body, r.header.Get("Content-Type"), r.header.Get("Access-Control-Allow-Origin"), r.header["Set-Cookie"]}
		}
		assert.Equal(t, answers[0], answers[1], c)
	}
}

func TestIntegrationTheAdminClientLogsIn(t *testing.T) {
	s, home := start(t, "adminAuth: {"+users+"}"), t.TempDir()
	admin := func(args ...string) *exec.Cmd { return tool(t, home, "node-red-admin/node-red-admin.js", args...) }
	require.NoError(t, admin("target", s.url).Run())
	refused, _ := admin("list").CombinedOutput()
	assert.Contains(t, string(refused), "Not logged in")

	login := admin("login")
	input, output := must(login.StdinPipe()), bufio.NewReader(must(login.StdoutPipe()))
	require.NoError(t, login.Start())
	for _, answer := range []string{"ann\n", "quack\n"} {
		must(output.ReadString(':'))
		must(io.WriteString(input, answer))
	}
	require.NoError(t, input.Close())
	assert.Contains(t, string(must(io.ReadAll(output))), "Logged in")
	require.NoError(t, login.Wait())
	assert.Regexp(t, `node-red/inject +inject +enabled`, string(must(admin("list").Output())))
	assert.Contains(t, string(must(admin("info", "node-red").Output())), "http response")
}
