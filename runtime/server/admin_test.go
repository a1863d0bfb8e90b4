package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestContext(t *testing.T) {
	s := start(t, `contextStorage: {a: {module: "memory"}, b: {module: "memory"}}, functionGlobalContext: {given: 1}`)
	s.deploy(endpoint("f", `context.set("n", 1); flow.set("o", {list: [1], text: "t"}); flow.set('"a.b"', 2, "b"); global.set("bad", {get x() { throw 1 }})`))
	s.get("/f")
	for path, want := range map[string]string{
		"node/f":                   `{"a":{"n":{"msg":"1","format":"number"}},"b":{}}`,
		"flow/tab/o.text":          `{"format":"string[1]","msg":"t"}`,
		"flow/tab?store=b":         `{"b":{"a.b":{"msg":"2","format":"number"}}}`,
		"flow/tab?keysOnly":        `{"a":{"keys":[{"key":"o"}]},"b":{"keys":[{"key":"a.b"}]}}`,
		"flow/tab/o?keysOnly":      `{"a":{"format":"object","keys":[{"format":"array[1]","key":"list","length":1},{"key":"text"}]}}`,
		"global/given?store=b":     `{"format":"number","msg":"1","store":"b"}`,
		"node/not-yet-deployed/id": `{}`,
	} {
		assert.Equal(t, want, s.get("/context/"+path), path)
	}
	assert.Equal(t, "error", s.expect(200, "GET /context/global/bad").field("format"))
	s.expect(404, "GET /context/global?store=c")
	s.expect(204, "DELETE /context/node/f/n")
	assert.Equal(t, `{"a":{},"b":{}}`, s.get("/context/node/f"))
}

func TestNodeSets(t *testing.T) {
	s := start(t, `nodesExcludes: ["90-exec.js"]`)
	listed := s.get("/nodes")
	assert.Contains(t, listed, `"types":["http in","http response"]`)
	assert.NotContains(t, listed, `"csv"`, "this engine lacks it")
	assert.NotContains(t, listed, `"exec"`)
	assert.True(t, s.admin.Palette.Disabled("exec"))
	assert.Equal(t, "node-red", s.expect(200, "GET /nodes/node-red").field("name"))
	s.expect(404, "GET /nodes/other")
	s.expect(400, "POST /nodes", `{"module":"x"}`)

	assert.Equal(t, "false", s.expect(200, "PUT /nodes/node-red/httpin", `{"enabled":false}`).field("enabled"))
	s = s.restart()
	s.deploy(endpoint("a", count))
	s.expect(404, "GET /a")
	assert.Equal(t, "type_in_use", s.expect(400, "PUT /nodes/node-red/function", `{"enabled":false}`).field("code"))
}

func TestLibraryAndPreferences(t *testing.T) {
	s := start(t, "")
	assert.Equal(t, "[]", s.get("/library/local/flows/"))
	s.expect(204, "POST /library/local/flows/mine/a", `[{"id":"n","type":"t","credentials":{"p":"x"}}]`)
	assert.Equal(t, `["mine"]`, s.get("/library/local/flows"))
	assert.Equal(t, `[{"id":"n","type":"t"}]`, s.get("/library/local/flows/mine/a"))
	s.expect(204, "POST /library/local/functions/f.js", `{"name":"two\nlines","outputs":2,"text":"return msg"}`)
	assert.Equal(t, `[{"fn":"f.js","name":"two\nlines","outputs":"2"}]`, s.get("/library/local/functions/"))
	assert.Equal(t, "return msg", s.get("/library/local/functions/f.js"))
	s.expect(404, "GET /library/local/flows/none")
	for _, request := range []string{"GET /library/local/flows/../../settings.js", "GET /library/local/%2e%2e/settings.js", "POST /library/local/functions/../../settings.js"} {
		s.expect(400, request, "{}")
	}

	s.expect(204, "POST /settings/user", `{"editor":{"a":1,"b":2}}`)
	s.expect(204, "POST /settings/user", `{"editor":{"a":null,"c":3}}`)
	assert.Equal(t, `{"editor":{"b":2,"c":3}}`, s.restart().get("/settings/user"))
}
