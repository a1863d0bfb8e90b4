package tester_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/nodes/function"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/tester"
)

const flowFile = `[
	{"id":"t","type":"tab","label":"Main"},
	{"id":"in","z":"t","type":"radio","name":"Sensor","wires":[["f"]]},
	{"id":"f","z":"t","type":"function","name":"Double","outputs":1,"wires":[["d","send"]],
	 "func":"if (msg.payload === 'bad') throw new Error('no good'); if (msg.topic === 'echo') return msg; node.status({text: msg.payload}); flow.set('n', (flow.get('n') || 0) + 1); msg.payload = {n: msg.payload * 2, unit: env.get('UNIT')}; return msg"},
	{"id":"d","z":"t","type":"debug","name":"Shown","active":false,"wires":[]},
	{"id":"send","z":"t","type":"radio","name":"Uplink","wires":[["gauge"]]},
	{"id":"gauge","z":"t","type":"ui_gauge","wires":[]},
	{"id":"tick","z":"t","type":"inject","name":"Tick","crontab":"0 * * * *","payloadType":"date","wires":[[]]},
	{"id":"size","z":"t","type":"function","name":"Size","func":"return {payload: Buffer.isBuffer(msg.payload) && msg.payload.length}","wires":[[]]},
	{"id":"spin","z":"t","type":"function","name":"Spin","func":"setTimeout(() => node.send(msg), 1000)","wires":[["spin"]]},
	{"id":"save","z":"t","type":"save","wires":[]}
]`

func types(t *testing.T) []node.Type {
	return append(append(common.Types(), function.Types()...),
		node.Type{Name: "radio", Network: true, New: func(node.Host) (node.Node, error) {
			t.Error("a network node was made")
			return nil, nil
		}},
		node.Type{Name: "save", New: func(node.Host) (node.Node, error) {
			return node.ReceiverFunc(func(*message.Object) error {
				text, err := os.ReadFile("flow.json")
				if err != nil {
					return err
				}
				return os.WriteFile("saved.txt", text, 0o644)
			}), nil
		}})
}

func run(t *testing.T, text string, options tester.Options) (dir string, results []tester.Result, err error) {
	dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "flow.json"), []byte(flowFile), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.test.yaml"), []byte(text), 0o644))
	options.Types = types(t)
	results, err = tester.Run(t.Context(), filepath.Join(dir, "a.test.yaml"), options)
	return dir, results, err
}

func failures(t *testing.T, text string) string {
	_, results, err := run(t, "flow: flow.json\n"+text, tester.Options{})
	require.NoError(t, err)
	require.Len(t, results, 1)
	return strings.Join(results[0].Failures, "\n")
}

func TestPasses(t *testing.T) {
	for name, text := range map[string]string{
		"network nodes are fed and observed": `
env: {UNIT: V}
steps: [{from: Sensor, payloads: [1, 2]}]
expect:
  - {at: Uplink, payloads: [{n: 2, unit: V}, {n: 4.0, ...: true}]}
  - {from: Sensor, payloads: [1, 2]}
  - {at: ui_gauge, payloads: []}`,
		"replies": `
replies: {Uplink: [{statusCode: 500}, {statusCode: 200}]}
steps: [{to: Uplink, payloads: [a, b, c]}]
expect: [{at: gauge, messages: [{payload: a, statusCode: 500}, {statusCode: 200}, {statusCode: 200}]}]`,
		"context and status": `
steps: [{context: Main, values: {n: 10}}, {to: Double, msg: {payload: 4}}]
expect: [{context: Main, values: {n: 11}}, {status: Double, values: {text: "4"}}]`,
		"schedules": `
start: 2026-01-01T00:30:00Z
schedules: true
steps: [{wait: 2h}]
expect: [{from: Tick, messages: [{topic: ""}, {}]}]`,
		"clock": `
start: 2026-01-01T00:00:00Z
steps: [{wait: 1s}, {press: Tick}]
expect: [{from: Tick, payloads: [1767225601000]}]`,
		"errors":  "steps: [{to: Double, payloads: [bad]}]\nerrors: [no good]",
		"buffers": "steps: [{to: Size, payloads: [{type: Buffer, data: [1, 2]}]}]\nexpect: [{from: Size, payloads: [2]}]",
		"endless": "steps: [{to: Spin, msg: {}}, {wait: 2s}]\nexpect: [{from: Spin, messages: [{}, {}]}]",
	} {
		t.Run(name, func(t *testing.T) { assert.Empty(t, failures(t, text)) })
	}
}

func TestFailuresSayWhereAndWhat(t *testing.T) {
	for expect, want := range map[string]string{
		`{at: Shown, payloads: [{n: 3}]}`:              "at \"Shown\" (debug d), message 1 (1 expected, 1 arrived), msg.payload.n\n  expected: 3\n  actual:   2",
		`{at: Shown, payloads: [{}]}`:                  "msg.payload.n\n  expected: nothing\n  actual:   2",
		`{at: Shown, payloads: [{n: "2"}]}`:            "expected: \"2\"\n  actual:   2",
		`{at: Shown, payloads: []}`:                    "(0 expected, 1 arrived), msg\n  expected: nothing\n  actual:   {\"payload\":{\"n\":2}}",
		`{from: f, messages: [{}, {topic: x}]}`:        "message 2 (2 expected, 1 arrived), msg\n  expected: {\"topic\":\"x\"}\n  actual:   nothing",
		`{context: global, values: {n: 1}}`:            "\"global\", context.n\n  expected: 1\n  actual:   nothing",
		`{status: Double, values: {text: "other"}}`:    "status.text\n  expected: \"other\"\n  actual:   \"1\"",
		`{context: Nowhere, values: {irrelevant: no}}`: `no node with the id, name or type "Nowhere"`,
	} {
		assert.Contains(t, failures(t, "steps: [{to: Double, payloads: [1]}]\nexpect: ["+expect+"]"), want)
	}
	assert.Contains(t, failures(t, "steps: [{to: Double, payloads: [bad]}]\nexpect: [{at: Shown, payloads: []}]"), "uncaught error: Error: no good")
	assert.Contains(t, failures(t, "errors: [boom]"), `expected an uncaught error with the text "boom"`)
	assert.Contains(t, failures(t, "steps: [{press: Double}]\nerrors: [x]"), "has no button")
}

func TestRefusesAMalformedFile(t *testing.T) {
	const head = "flow: flow.json\n"
	for text, want := range map[string]string{
		"":                                  `"flow" must name`,
		"[1]":                               "a test file cannot be of type array",
		head:                                "expects nothing",
		head + "expects: []":                `unknown field "expects"`,
		head + "steps: 1":                   "steps cannot be of type number",
		head + "steps: [{wait: 5}]":         "5 is not a time",
		head + "steps: [{to: f}]":           "step 1: to, from and at",
		head + "steps: [{to: f, msg: 1}]":   "a message is an object",
		head + "steps: [{to: f, press: f}]": "exactly one of",
		head + "expect: [{at: radio, payloads: []}]":          "fits several nodes; use one of their ids: in, send",
		head + "expect: [{from: f, output: 2, payloads: []}]": "has no output 2",
	} {
		_, _, err := run(t, text, tester.Options{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestReadsJSONAndWindowsFiles(t *testing.T) {
	for _, text := range []string{
		"\ufeff{\r\n\t\"flow\": \"flow.json\", \"steps\": [{\"to\": \"d\", \"msg\": {}}], \"expect\": [{\"at\": \"d\", \"msg\": {}}]}",
		"\ufeffflow: flow.json\r\nsteps:\r\n  - {to: d, msg: {}}\r\nexpect:\r\n  - {at: d, msg: {}}\r\n",
	} {
		_, results, err := run(t, text, tester.Options{})
		require.NoError(t, err)
		assert.Equal(t, []tester.Result{{Name: "test 1", Missing: []string{"ui_gauge"}}}, results)
	}
}

func TestLeavesTheFolderAloneUnlessInPlace(t *testing.T) {
	const text = "flow: flow.json\nsteps: [{to: save, msg: {}}]\nexpect: [{at: save, msg: {}}]"
	for _, inPlace := range []bool{false, true} {
		dir, results, err := run(t, text, tester.Options{InPlace: inPlace})
		require.NoError(t, err)
		assert.Empty(t, results[0].Failures)
		_, err = os.Stat(filepath.Join(dir, "saved.txt"))
		assert.Equal(t, inPlace, err == nil)
	}
}

func TestAFlowThatNeverRestsTimesOut(t *testing.T) {
	_, results, err := run(t, "flow: flow.json\nsteps: [{to: Spin, msg: {}}]\nerrors: [x]", tester.Options{Timeout: 200 * time.Millisecond})
	require.NoError(t, err)
	require.Len(t, results[0].Failures, 1)
	assert.Contains(t, results[0].Failures[0], "still busy after 200ms")
}

func TestAFolderThatHoldsItsOwnCopy(t *testing.T) {
	dir, _, err := run(t, "flow: flow.json\nsteps: [{to: Size, payloads: [1]}]\nexpect: [{from: Size, payloads: [false]}]", tester.Options{})
	require.NoError(t, err)
	t.Setenv("TMPDIR", dir)
	results, err := tester.Run(t.Context(), filepath.Join(dir, "a.test.yaml"), tester.Options{Types: types(t)})
	require.NoError(t, err)
	assert.Empty(t, results[0].Failures)
}
