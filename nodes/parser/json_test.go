package parser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/runtime/engine/flowtest"
)

func TestJSON(t *testing.T) {
	local := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(local, []byte("{}"), 0o600))
	checkConversions(t, "json", []conversion{
		{msg: `{payload: '\ufeff{"a":[1]}\r\n'}`, payload: `{"a":[1]}`},
		{msg: `{payload: new Uint8Array([91, 49, 93])}`, payload: `[1]`},
		{msg: `{payload: null}`, payload: `"null"`},
		{fields: `"pretty":true`, msg: `{payload: {a: 1}}`, payload: `"{\n    \"a\": 1\n}"`},
		{fields: `"action":"obj"`, msg: `{payload: {a: 1}}`, payload: `{"a":1}`},
		{fields: `"action":"str"`, msg: `{payload: "not JSON"}`, payload: `"not JSON"`},
		{fields: `"property":"payload.a"`, msg: `{payload: {a: "1"}}`, payload: `{"a":1}`},
		{msg: `{payload: "{a"}`, err: "Unexpected token 'a'"},
		{msg: `{payload: "[".repeat(1e5)}`, err: "10000 levels"},
		{msg: `(() => { const o = {}; o.o = o; return {payload: o} })()`, err: "circular"},
		{msg: `{payload: '"ab"', schema: {pattern: "^(?=a)"}}`, payload: `"ab"`},
		{fields: `"action":"str"`, msg: `{payload: "1", schema: {type: "string"}}`, err: "data must be string"},
		{msg: `{payload: 1, schema: {type: "nothing"}}`, err: "failed to compile schema"},
		{msg: `{payload: 1, schema: {$ref: "file://` + filepath.ToSlash(local) + `"}}`, err: "failed to compile schema"},
		{msg: `{payload: ["a".repeat(50) + "!"], schema: {items: {pattern: "^(?=(a+)+$)"}}}`, err: "limit of 1s"},
	})
}

func TestJSONSchemaErrors(t *testing.T) {
	f := flowtest.Start(t, append(Types(), common.Types()...), `[
		{"id":"n","type":"json","wires":[["out"]]}, {"id":"c","type":"catch","wires":[["outError"]]}]`)
	const schema = `{required: ["z"], properties: {b: {minimum: 3}, a: {items: {type: "string"}}}}`
	f.Send("n", `{payload: {z: 0}, schema: `+schema+`}`, `{payload: {a: [1, "", 2], b: 1}, schema: `+schema+`}`)
	assert.Equal(t, []string{`{"payload":"{\"z\":0}"}`}, f.Messages("out"))
	caught := f.Messages("outError")
	require.Len(t, caught, 1)
	assert.Contains(t, caught[0], "JSON Schema error: data must have required property 'z', data/b must be >= 3, data/a/0 must be string, data/a/2 must be string")
	assert.Contains(t, caught[0],
		`{"instancePath":"/b","schemaPath":"#/properties/b/minimum","keyword":"minimum","params":{"comparison":">=","limit":3},"message":"must be >= 3"}`)
}
