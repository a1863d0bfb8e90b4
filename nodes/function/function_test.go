package function_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/function"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type functionFields map[string]any

// functionFlow numbers the nodes f, g, h…, wires each to out and out2 unless
// it says otherwise, and sends errors to outError and completions to outDone.
func functionFlow(t testing.TB, nodes ...functionFields) string {
	t.Helper()
	flow := []functionFields{{"id": "tab", "type": "tab"}}
	for i, fields := range nodes {
		saved := functionFields{"id": string(rune('f' + i)), "type": "function", "z": "tab", "outputs": 2, "wires": [][]string{{"out"}, {"out2"}}}
		maps.Copy(saved, fields)
		flow = append(flow, saved)
	}
	flow = append(flow, functionFields{"id": "watch", "type": "watch", "z": "tab", "wires": [][]string{{"outError"}, {"outDone"}}})
	text, err := json.Marshal(flow)
	require.NoError(t, err)
	return string(text)
}

func startFunctions(t testing.TB, nodes ...functionFields) *flowtest.Flow {
	t.Helper()
	watch := node.Type{Name: "watch", New: func(h node.Host) (node.Node, error) {
		h.Watch(node.Watch{Event: node.Errors})
		h.Watch(node.Watch{Event: node.Completions, Nodes: []string{"f"}})
		return node.ReceiverFunc(func(msg *message.Object) error {
			if !message.Has(msg, "error") {
				h.SendTo(1, msg)
				return nil
			}
			message.Set(msg, "payload", message.Path{{Key: "error"}, {Key: "message"}}.Lookup(msg))
			h.Send(msg)
			return nil
		}), nil
	}}
	return flowtest.Start(t, append(function.Types(), watch), functionFlow(t, nodes...))
}

func TestFunctionSends(t *testing.T) {
	for _, c := range []struct {
		code          string
		first, second []string
	}{
		{`msg.payload++; return msg`, []string{"2"}, nil},
		{`return null`, nil, nil},
		{``, nil, nil},
		{`return [null, msg]`, nil, []string{"1"}},
		{`return [[{payload: 1}, null, {payload: 2}], {payload: 3}, {payload: 4}]`, []string{"1", "2"}, []string{"3"}},
		{`node.send(msg); msg.payload = 2; node.send(msg, false); msg.payload = 3`, []string{"1", "3"}, nil},
		{`(async () => { await 0; node.send({payload: 0}); await 0; node.send({payload: 2}) })(); return msg`, []string{"0", "1", "2"}, nil},
		{`setTimeout(function () { this.send(msg) })`, []string{"1"}, nil},
		{`return {payload: /(y+)-(M+)/.test("yy-M") && RegExp.$1 + RegExp.$2 + RegExp.$3 + ("ab".match(/a(b)/), RegExp.$1)}`, []string{`"yyMb"`}, nil},
		{`return Promise.resolve(msg)`, []string{"1"}, nil},
		{`msg.payload = await (Promise.resolve(5)); return msg`, []string{"5"}, nil},
		{`await new Promise(r => setTimeout(r, 60000)); node.send([null, msg]); return msg`, []string{"1"}, []string{"1"}},
		{`"use strict"; undeclared = 7; const flow = 1; return {payload: undeclared + flow} // end`, []string{"8"}, nil},
		{`return {payload: [node.id, node.outputCount, node.path]}`, []string{`["f",2,"tab/f"]`}, nil},
		{`return {payload: Buffer.from("hi").toString("base64")}`, []string{`"aGk="`}, nil},
	} {
		t.Run(c.code, func(t *testing.T) {
			f := startFunctions(t, functionFields{"func": c.code})
			f.Send("f", `{payload: 1}`)
			assert.Equal(t, c.first, f.Payloads("out"))
			assert.Equal(t, c.second, f.Payloads("out2"))
			assert.Len(t, f.Take("outDone"), 1)
			assert.Empty(t, f.Log())
		})
	}
}

func TestFunctionErrors(t *testing.T) {
	for code, want := range map[string]string{
		`throw new Error("boom")`:                                               `"Error: boom"`,
		`throw TypeError("boom")`:                                               `"TypeError: boom"`,
		`class E extends Error {}; throw new E("boom")`:                         `"Error: boom"`,
		`class E extends Error { constructor() { super("own") } }; throw new E`: `"Error: own"`,
		`throw "text"`:                                      `"text"`,
		`throw {a: 1}`:                                      `"{\"a\":1}"`,
		`await 0; throw new Error("later")`:                 `"Error: later"`,
		`node.error("mine", msg)`:                           `"mine"`,
		`node.done("failed"); return; node.done()`:          `"failed"`,
		`setTimeout(() => { throw new Error("timer") })`:    `"Error: timer"`,
		`Promise.reject(new Error("unhandled"))`:            `"Error: unhandled"`,
		`missing`:                                           `"ReferenceError: missing is not defined (line 1, col 1)"`,
		"await 0\n\n  missing":                              `"ReferenceError: missing is not defined (line 3, col 3)"`,
		"\nlet a = ;":                                       `"SyntaxError: Unexpected token ; (line 2, col 9)"`,
		"if (msg) {":                                        `"SyntaxError: Unexpected end of input (line 1)"`,
		"function again() {\nreturn again() + 1 }\nagain()": `"RangeError: Maximum call stack size exceeded (line 2, col 13)"`,
	} {
		t.Run(code, func(t *testing.T) {
			f := startFunctions(t, functionFields{"func": code})
			f.Send("f", `{}`)
			assert.Equal(t, []string{want}, f.Payloads("outError"))
		})
	}
}

func TestFunctionLogNamesTheLine(t *testing.T) {
	f := flowtest.Start(t, function.Types(), `[{"id": "f", "type": "function", "func": "\nthrow new Error('boom')"}]`)
	f.Send("f", `{}`)
	assert.Regexp(t, `msg="Error: boom".* at="line 2, col 7"`, f.Log())
}

func TestFunctionRefusesWhatIsNoMessage(t *testing.T) {
	f := startFunctions(t, functionFields{"func": `return [[5, Buffer.alloc(1), msg]]`})
	f.Send("f", `{payload: 1}`)
	assert.Equal(t, []string{"1"}, f.Payloads("out"))
	assert.Contains(t, f.Log(), "a message of type number")
	assert.Contains(t, f.Log(), "a message of type Buffer")
}

func TestFunctionRepliesBelongToTheirMessage(t *testing.T) {
	f := startFunctions(t,
		functionFields{"func": `setTimeout(() => { node.send({}); node.done() }, msg.payload)`, "wires": [][]string{{"g"}}},
		functionFields{"func": `return {payload: msg._msgid}`})
	f.Send("f", `{_msgid: "slow", payload: 20}`, `{_msgid: "quick", payload: 10}`)
	assert.Equal(t, []string{`"quick"`, `"slow"`}, f.Payloads("out"))
	assert.Equal(t, []string{"10", "20"}, f.Payloads("outDone"))
}

func TestFunctionScopesAreSeparate(t *testing.T) {
	f := startFunctions(t,
		functionFields{
			"initialize": `count = 0; URL = "mine"; Array.prototype.extra = 1; global.set("next", () => ++count)`,
			"func":       `await 0; globalThis.late = 1; return {payload: [++count, URL, [].extra]}`,
		},
		functionFields{"func": `let keys = ""; for (k in [0]) keys += k
			return {payload: [typeof count, typeof late, global.get("next")(), keys]}`})
	f.Send("f", `{}`)
	f.Send("g", `{}`)
	f.Send("f", `{}`)
	assert.Equal(t, []string{`[1,"mine",1]`, `["undefined","undefined",2,"0"]`, `[3,"mine",1]`}, f.Payloads("out"))
}

func TestFunctionPrototypesAreSeparate(t *testing.T) {
	nodes := []functionFields{{
		"initialize": `Array.prototype.last = function () { return this.at(-1) }
			String.prototype.trim = () => "mine"
			Object.assign(Number.prototype, {half() { return this / 2 }})
			Object.defineProperty(Array.prototype, "first", {get() { return this[0] }})
			Date.prototype.year = Date.prototype.getUTCFullYear
			global.set("last", list => list.last())`,
		"func": `return {payload: [[1, 2].last(), " a".trim(), (4).half(), [3].first]}`,
	}, {
		"func": `const own = []; own.last = 1; for (k in new Date()) own.push(k)
			return {payload: [typeof [].last, " a".trim(), typeof (4).half, typeof [3].first, new Date(0).year(), global.get("last")([5]), Object.keys(own)]}`,
	}}
	f := startFunctions(t, nodes...)
	for range 2 {
		f.Send("f", `{}`)
		f.Send("g", `{}`)
		assert.Equal(t, []string{`[2,"mine",2,3]`, `["undefined","a","undefined","undefined",1970,5,["last"]]`}, f.Payloads("out"))
		f.Deploy(functionFlow(t, nodes...))
	}
	assert.Empty(t, f.Log())
}

func TestFunctionLifecycle(t *testing.T) {
	f := startFunctions(t, functionFields{
		"initialize": `await new Promise(r => setTimeout(r, 1000)); context.set("n", 10); setInterval(() => node.send([null, {}]), 1000)`,
		"func":       `node.status("busy"); msg.payload += context.get("n"); return msg`,
		"finalize":   `node.warn("stopping"); node.send({})`,
	})
	f.Send("f", `{payload: 1}`, `{payload: 2}`)
	assert.Equal(t, []string{"11", "12"}, f.Payloads("out"))
	f.Advance(3 * time.Second)
	assert.Len(t, f.Take("out2"), 3)

	f.Deploy(`[]`)
	assert.Contains(t, f.Log(), "stopping")
	assert.Contains(t, f.Log(), "Cannot send from close function")
	assert.Equal(t, []node.Status{{Text: "busy"}, {Text: "busy"}, {}}, f.Statuses("f"))
}

func TestFunctionTimeout(t *testing.T) {
	f := startFunctions(t, functionFields{"timeout": "0.02", "func": `while (msg.payload) {}; return msg`})
	f.Send("f", `{payload: 1}`, `{payload: 0}`)
	require.Len(t, f.Take("out"), 1)
	assert.Contains(t, f.Payloads("outError")[0], "Script execution timed out after 20ms")
}

func TestFunctionLibsAreRefused(t *testing.T) {
	f := startFunctions(t, functionFields{"func": `return msg`, "libs": []functionFields{{"var": "os", "module": "os"}}})
	assert.Contains(t, f.Log(), `the module \"os\" cannot be loaded`)
}

func BenchmarkThreeFunctions(b *testing.B) {
	f := flowtest.Start(b, function.Types(), `[
		{"id": "source", "type": "function", "wires": [["f"]], "func":
			"const n = Math.min(msg.left, 1000); for (let i = 0; i < n; i++) node.send({payload: i, topic: 't'}, false)"},
		{"id": "f", "type": "function", "wires": [["g"]], "func": "msg.payload = msg.payload * 2 + 1; return msg"},
		{"id": "g", "type": "function", "wires": [["h"]], "func": "return {topic: msg.topic, payload: {value: Math.round(msg.payload / 3)}}"},
		{"id": "h", "type": "function", "wires": [[]], "func": "context.set('n', (context.get('n') || 0) + 1); return msg"}]`)
	b.ReportAllocs()
	for left := b.N; left > 0; left -= 1000 {
		f.Send("source", fmt.Sprintf("{left: %d}", left))
	}
}
