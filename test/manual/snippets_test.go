//go:build integration

package manual

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// snippets put the blocks that are only a part of something to work. The keys are as in [elsewhere].
var snippets = map[string]func(*shell, block){
	"docs/duckdb.md msg.beforeProc": func(s *shell, b block) {
		s.cd("examples/csv-to-parquet")
		printed := s.runWith("flow.json", "transform", "duckdbfunc", b.text)
		assert.Contains(s, printed, `"value":[{"warmest":21.6}]`)
		assert.Contains(s, printed, `"value":[{"Count":144}]`)
	},
	`docs/iceberg.md {"type": "and"`: func(s *shell, b block) {
		printed := s.runWith("flow.json", "iceberg-logs.read", "icebergFilter", b.text)
		assert.Contains(s, printed, `"value":[{"event_time":"2023-04-12T07:00:00.000Z","level":"warning","message":"The disk is nearly full"}]`)
	},
	`docs/import-export.md {"type": "duckdb import"`: func(s *shell, b block) {
		for _, year := range []string{"2024", "2025", "2026"} {
			s.write("exports/"+year+"-01.csv", "item,price\nbolt,2\n")
		}
		assert.JSONEq(s, `[{"Count":2}]`, s.through(b.text, `{"payload":0}`, "payload"))
	},
	`docs/jsonata.md {"room"`: jsonata(`{"topic":"home/hall","payload":[{"ok":true,"t":20},{"ok":false,"t":99},{"ok":true,"t":21.5}]}`,
		`{"room":"hall","mean":20.8,"at":"…:…"}`),
	"docs/jsonata.md $moment": jsonata(`{"payload":"31/01/2026 10:20"}`, `"2026-02-01T10:00:00.000Z"`),
	`docs/parsers.md [{"instancePath"`: func(s *shell, b block) {
		msg := `{"payload":"{\"temp\":61}","schema":{"properties":{"temp":{"maximum":60}}}}`
		assert.JSONEq(s, b.text, s.through(`{"type":"json"}`, msg, "schemaError"))
	},
	"docs/testing.md replies:": func(s *shell, b block) {
		s.write("forecast.json", `[{"id":"fetch","type":"http request","name":"Fetch forecast","wires":[[]]}]`)
		s.write("forecast.test.yaml", b.text+`flow: forecast.json
steps: [{to: fetch, payloads: [1, 2, 3]}]
expect: [{from: fetch, messages: [{statusCode: 503}, {payload: {temp: 21}}, {statusCode: 200}]}]`)
		s.run("duckflow test forecast.test.yaml", "")
	},
	"docs/settings.md module.exports":                                  logins,
	"docs/architecture.md package function\n\nimport (\n\t\"testing\"": addedNode,
}

// runWith runs a flow once with one field of a node replaced.
func (s *shell) runWith(flow, id, field, value string) string {
	var nodes []map[string]any
	require.NoError(s, json.Unmarshal([]byte(read(s.T, s.dir, flow)), &nodes))
	i := slices.IndexFunc(nodes, func(n map[string]any) bool { return n["id"] == id })
	require.Contains(s, nodes[i], field)
	nodes[i][field] = value
	s.write("changed.json", s.json(nodes))
	return s.run("duckflow run changed.json --once", "")
}

func (s *shell) json(v any) string {
	text, err := json.Marshal(v)
	require.NoError(s, err)
	return string(text)
}

// through gives one node a message, and returns a property of what it sends or fails with.
func (s *shell) through(node, msg, property string) string {
	s.write("through.json", fmt.Sprintf(`[
		{"id":"db","type":"duckdb"},
		{"id":"start","type":"inject","wires":[["make"]]},
		{"id":"make","type":"function","func":%s,"wires":[["node"]]},
		{"id":"node","wires":[["show"]],%s,
		{"id":"catch","type":"catch","wires":[["show"]]},
		{"id":"show","type":"debug","active":true,"tosidebar":true,"complete":%q}]`, s.json("return "+msg), node[1:], property))
	printed := s.run("duckflow run through.json --once", "")
	var line struct{ Value json.RawMessage }
	require.NoError(s, json.Unmarshal([]byte(printed), &line), printed)
	return string(line.Value)
}

func jsonata(msg, result string) func(*shell, block) {
	return func(s *shell, b block) {
		change := `{"type":"change","rules":[{"t":"set","p":"payload","pt":"msg","tot":"jsonata","to":` + s.json(b.text) + `}]}`
		s.expect(result, s.through(change, msg, "payload"), b.text)
	}
}

func logins(s *shell, b block) {
	hash := strings.TrimSpace(s.run("duckflow hash-pw", "secret\n"))
	s.write("guarded/settings.js", strings.ReplaceAll(b.text, "OUTPUT OF duckflow hash-pw", hash))
	s.serve("duckflow serve --userDir guarded", func(url string) {
		status, _ := s.request(http.MethodGet, url+"/flows", "", "")
		assert.Equal(s, http.StatusUnauthorized, status)
		for user, scope := range map[string]string{"admin": "*", "guest": "read"} {
			_, answer := s.request(http.MethodPost, url+"/auth/token", "", s.json(map[string]string{
				"client_id": "node-red-admin", "grant_type": "password", "scope": scope, "username": user, "password": "secret",
			}))
			tokens := captures(`"access_token":"([^"]+)"`, answer)
			require.Len(s, tokens, 1, answer)
			status, _ = s.request(http.MethodGet, url+"/flows", tokens[0], "")
			assert.Equal(s, http.StatusOK, status, user)
			status, _ = s.request(http.MethodPost, url+"/flows", tokens[0], "[]")
			assert.Equal(s, user == "admin", status == http.StatusNoContent, "%s deploys: %d", user, status)
		}
	})
}

// addedNode runs the page's test of the page's node, with both laid over the tree.
func addedNode(s *shell, _ block) {
	entry := captures("`(\\{Name: [^`]+)`", readPage(s.T, "docs/architecture.md").prose)
	require.Len(s, entry, 1)
	const list = "return []node.Type{"
	s.write("nodes/function/types.go", strings.Replace(read(s.T, root, "nodes/function/types.go"), list, list+entry[0]+",", 1))
	replace := map[string]string{}
	for _, name := range []string{"shout.go", "shout_test.go", "types.go"} {
		replace["nodes/function/"+name] = filepath.Join(s.dir, "nodes/function", name)
	}
	s.write("overlay.json", s.json(map[string]any{"Replace": replace}))
	command := exec.Command("go", "test", "-overlay", s.dir+"/overlay.json", "-vet=off", "-v", "-run", "^TestShout$", "./nodes/function")
	command.Dir, command.Env = root, append(command.Environ(), "GOPROXY=off")
	printed, err := command.CombinedOutput()
	require.NoError(s, err, "%s", printed)
	assert.Contains(s, string(printed), "--- PASS: TestShout")
}
