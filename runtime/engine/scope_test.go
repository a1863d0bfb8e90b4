package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/node"
)

// nested has a tab, a group, an instance of "outer" and in that one of "inner",
// which holds the function.
func nested(code, innerExtra, more string) string {
	return `[{"id":"gc","type":"global-config","env":[{"name":"LEVEL","type":"str","value":"global"},{"name":"KEY","type":"cred"}],"credentials":{"map":{"KEY":"k"}}},
		{"id":"t","type":"tab","label":"Tab","env":[{"name":"LEVEL","type":"str","value":"tab"},{"name":"ALIAS","type":"env","value":"${N}-${HOME}"},
			{"name":"N","type":"num","value":"5"},{"name":"ON","type":"bool","value":"true"},{"name":"LIST","type":"json","value":"[1]"},
			{"name":"BYTES","type":"bin","value":"[7]"}]},
		{"id":"g","type":"group","z":"t","name":"Group","env":[{"name":"LEVEL","type":"str","value":"group"}]},
		{"id":"outer","type":"subflow","in":[{"wires":[{"id":"i2"}]}],"out":[{"wires":[{"id":"i2","port":0}]}],
			"env":[{"name":"LEVEL","type":"str","value":"default"},{"name":"TOKEN","type":"cred"}],"credentials":{"TOKEN":"template"}},
		{"id":"inner","type":"subflow","in":[{"wires":[{"id":"f"}]}],"out":[{"wires":[{"id":"f","port":0}]}],
			"env":[{"name":"LEVEL","type":"env","value":"LEVEL"}]` + innerExtra + `},
		` + script("f", code) + `,"z":"inner","name":"F","wires":[[]]},
		{"id":"i2","z":"outer","type":"subflow:inner","name":"I2","wires":[[]]},
		{"id":"i1","z":"t","g":"g","type":"subflow:outer","env":[{"name":"LEVEL","type":"str","value":"instance"}],"wires":[["out"]]}` + more + `]`
}

func home(o *engine.Options) {
	o.LookupEnv = func(name string) (string, bool) { return "/home", name == "HOME" }
}

func TestEnvAtEveryLevel(t *testing.T) {
	b := start(t, nested(`const v = env.get(msg.payload); env.get('LIST').push(2); return {payload: v}`, "", ""), home)
	for name, want := range map[string]string{
		"LEVEL": `"instance"`, "$parent.$parent.LEVEL": `"group"`, "$parent.$parent.$parent.LEVEL": `"tab"`,
		"$parent.$parent.$parent.$parent.LEVEL": `"global"`, "HOME": `"/home"`, "NONE": "undefined",
		"N": "5", "ON": "true", "LIST": "[1]", "ALIAS": `"5-/home"`, "BYTES": `{"type":"Buffer","data":[7]}`,
		"KEY": `"k"`, "TOKEN": `"template"`,
		"NR_NODE_ID": `"i1-i2-f"`, "NR_NODE_NAME": `"F"`, "NR_NODE_PATH": `"t/i1/i2/f"`,
		"NR_SUBFLOW_ID": `"i1-i2"`, "NR_SUBFLOW_NAME": `"I2"`, "NR_SUBFLOW_PATH": `"t/i1/i2"`,
		"NR_GROUP_ID": `"g"`, "NR_GROUP_NAME": `"Group"`, "NR_FLOW_ID": `"t"`, "NR_FLOW_NAME": `"Tab"`,
	} {
		b.Send("i1", `{payload:"`+name+`"}`)
		assert.Equal(t, []string{want}, b.Payloads("out"), name)
	}
}

func TestAnExpressionSeesTheOuterVariables(t *testing.T) {
	b := start(t, `[{"id":"gc","type":"global-config","env":[{"name":"A","type":"num","value":2}]},
		{"id":"t","type":"tab","env":[{"name":"B","type":"jsonata","value":"$env('A') * 3"},{"name":"BAD","type":"json","value":"{"}]},
		{"id":"i","z":"t","type":"inject","payload":"${B}","payloadType":"num","topic":"$(NONE)","wires":[["out"]]}]`)
	b.Press("i")
	assert.Equal(t, []string{`{"payload":6,"topic":"$(NONE)"}`}, b.Messages("out"))
	assert.Contains(t, b.Log(), "environment variable BAD")
}

func TestEachInstanceHasItsOwnContextAndReachesItsParents(t *testing.T) {
	count := `for (const key of ['n', '$parent.$parent.n']) flow.set(key, (flow.get(key) || 0) + 1);
		context.set('n', (context.get('n') || 0) + 1);
		return {payload: [context.get('n'), flow.get('n'), flow.get('$parent.$parent.n')]}`
	b := start(t, nested(count, "", `,{"id":"j1","z":"t","type":"subflow:outer","wires":[["out"]]}`))
	b.Send("i1", `{}`, `{}`)
	b.Send("j1", `{}`)
	assert.Equal(t, []string{"[1,1,1]", "[2,2,2]", "[1,1,3]"}, b.Payloads("out"))
}

func TestErrorsAndStatusesLeaveASubflow(t *testing.T) {
	const watchers = `,{"id":"c","z":"t","type":"catch","scope":["i1"],"wires":[["outError"]]},
		{"id":"s","z":"t","type":"status","scope":["i1"],"wires":[["outStatus"]]}`
	const code = `node.status({text: 1}); node.error('no', msg); return msg`

	b := start(t, nested(code, "", watchers))
	b.Send("i1", `{}`)
	assert.Equal(t, []string{`{"error":{"message":"no","source":{"id":"i1-i2-f","type":"function","name":"F","count":1}}}`}, b.Messages("outError"))
	assert.Equal(t, []string{`{"status":{"text":"1","source":{"id":"i1-i2-f","type":"function","name":"F"}}}`}, b.Messages("outStatus"))

	// A catch node inside takes the error, and a status output speaks for the instance.
	b = start(t, nested(code, `,"status":{"wires":[{"id":"f","port":0}]}`, watchers+`,{"id":"own","z":"outer","type":"catch","scope":["i2"],"wires":[]}`))
	b.Send("i1", `{payload:"up"}`, `{payload:{fill:"red"}}`, `{payload:12}`, `{status:{text:"seen"}}`, `{}`)
	assert.Empty(t, b.Take("outError"))
	assert.Zero(t, b.Engine.Uncaught())
	assert.Equal(t, []node.Status{{Text: "up"}, {Fill: "red"}, {Text: "12"}, {Text: "seen"}}, b.Statuses("i1-i2"))
	assert.Equal(t, `{"status":{"text":"up","source":{"id":"i1-i2","type":"subflow:inner","name":"I2"}}}`, b.Messages("outStatus")[0])
}

func TestEachInstanceHasItsOwnConfigNodes(t *testing.T) {
	b := start(t, `[]`)
	b.deploy(engine.Full, `[{"id":"s","type":"subflow"},{"id":"shared","type":"config"},
		{"id":"cfg","z":"s","type":"config"},{"id":"p","z":"s","type":"part","config":"cfg","wires":[]},
		{"id":"q","z":"s","type":"part","config":"${CHOICE}","wires":[]},
		{"id":"a","type":"subflow:s","env":[{"name":"CHOICE","type":"conf-type","value":"shared"}],"wires":[]},
		{"id":"b","type":"subflow:s","env":[{"name":"CHOICE","type":"conf-type","value":"gone"}],"wires":[]}]`, nil)
	assert.Equal(t, []string{"+shared", "+a-cfg", "+a-p", "+a-q", "+b-cfg", "+b-p"}, b.takeEvents())
	assert.Contains(t, b.Log(), `no enabled node has the id \"gone\"`)
}

func TestCredentials(t *testing.T) {
	b := start(t, `[]`, home)
	b.deploy(engine.Full, `[{"id":"p","type":"part","credentials":{"user":"inline","password":"old"},"wires":[]}]`,
		flow.Credentials{"p": {"password": "${HOME}"}})
	b.onLoop(func() {
		var secrets, settings map[string]any
		require.NoError(t, b.hosts["p"].Credentials(&secrets))
		require.NoError(t, b.hosts["p"].Decode(&settings))
		assert.Equal(t, map[string]any{"user": "inline", "password": "/home"}, secrets)
		assert.NotContains(t, settings, "credentials")
	})
}
