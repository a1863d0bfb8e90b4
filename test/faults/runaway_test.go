//go:build faults && linux

package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	timedOut    = "ERR_SCRIPT_EXECUTION_TIMEOUT"
	outOfMemory = "ERR_SCRIPT_OUT_OF_MEMORY"
	overflowed  = "Maximum call stack size exceeded"
	backtracks  = `/^(a|aa)+$/.test("a".repeat(99) + "!")`
	hoards      = `const all = []; for (;;) all.push({n: all.length})`
)

func proc(body string) fields {
	return transform(`msg.procQuery = "SELECT 1"; msg.proc = function f(row) { ` + body + ` }`)
}

// watchAnswers requires /healthz and the editor's API to answer until stop is called.
func (d *device) watchAnswers() (stop func()) {
	return repeat(func() {
		for _, path := range []string{"/healthz", "/flows", "/metrics"} {
			assert.Equal(d.t, 200, d.get(path).status, path)
		}
		time.Sleep(200 * time.Millisecond)
	})
}

func TestRunawayCode(t *testing.T) {
	type runaway struct {
		node fields
		want string
	}
	for limit, cases := range map[int][]runaway{
		1: {
			{function(`for (;;) {}`), timedOut},
			{function(`await new Promise(() => setTimeout(() => { for (;;) {} }))`), timedOut},
			{function(`const again = () => Promise.resolve().then(again); return again()`), timedOut + "|" + outOfMemory},
			{proc(`for (;;) {}`), timedOut},
			{jsonata(`($f := function($n) { $f($n + 1) }; $f(0))`), "timed out after 1000ms"},
		},
		// These are not stopped by time, however slow the machine is.
		50: {
			{function(`const f = () => 1 + f(); f()`), overflowed},
			{function(`await new Promise(() => setTimeout(function f() { f() }))`), overflowed},
			{function(`const f = async () => { await f() }; await f()`), overflowed},
			{proc(`return f(row)`), overflowed},
			{jsonata(`($f := function($n) { 1 + $f($n + 1) }; $f(0))`), "D1011|U1001"},
			{function(hoards), outOfMemory},
			{function(`const all = []; for (;;) all.push(0.5)`), outOfMemory},
			{function(`const all = []; for (;;) all.push(Buffer.alloc(1e7, 1))`), outOfMemory},
			{function(`const all = new Map(); for (;;) all.set(all.size, "x".repeat(1000))`), outOfMemory},
			{function(`for (;;) node.send({payload: "x".repeat(1e5)})`).with("wires", [][]string{{"sink0"}}), outOfMemory},
			{function(`await new Promise(() => setTimeout(() => { ` + hoards + ` }))`), outOfMemory},
			{function(`const all = []; for (;;) all.push(await Array(1000).fill(0))`), outOfMemory},
			{proc(hoards), outOfMemory},
			{jsonata(`[1..10000].{"all": [1..100000]}`), "memory"},
			{jsonata(`($f := function($s) { $f($s & $s) }; $f("x"))`), "memory|MiB"},
			{function(backtracks), "regular expression ran for more than"},
			{jsonata(`$match($pad("", 99, "a") & "!", /^(a|aa)+$/)`), "regular expression ran for more than"},
			{function(`new ArrayBuffer(2 ** 40)`), "the limit is"},
			{function(`Buffer.alloc(1e9, 1)`), "size"},
			{function(`const a = []; a.push(a); a.flat(Infinity)`), "10000 levels"},
			{function(`let s = "x"; for (let i = 0; i < 40; i++) s += s; s.indexOf("y")`), "Invalid string length"},
			{function(`"x".repeat(5e8).split("")`), "Invalid string length"},
			{function(`const a = []; a[4e9] = 1; [...a]`), "Invalid array length"},
			{function(`Array(3e7).fill(0)`), "Invalid array length"},
			{function(`let a = [1]; for (;;) a = [...a, ...a]`), "Invalid array length|" + outOfMemory},
			{function(`let a = "x".repeat(1e6); for (i = 0; i < 30; i++) a = [a, a]; JSON.stringify(a)`), "limit"},
		},
	} {
		for _, c := range cases {
			t.Run(fmt.Sprint(cmp.Or(c.node["func"], c.node["duckdbfunc"], any(asJSON(c.node["rules"])))), func(t *testing.T) {
				d := newDevice(t, t.TempDir(), withDatabase(ping(), endpoint("run", c.node), chain("sink", function(""))))
				d.start("-D", fmt.Sprint("globalFunctionTimeout=", limit))
				defer d.watchAnswers()()
				assert.Regexp(t, c.want, d.post("/run", fields{}).body)
				assert.Equal(t, "pong", d.post("/ping", fields{}).body)
				d.checkPeakMemory()
			})
		}
	}
}

func TestTheDefaultTimeLimit(t *testing.T) {
	t.Parallel()
	d := serve(t, endpoint("run", function(`for (;;) {}`)))
	defer d.watchAnswers()()
	assert.Contains(t, d.post("/run", fields{}).body, "timed out after 10000ms")
}

// Without the redeploy's interrupt, each backlog here would outlast the test's patience.
func TestRedeployStopsARunaway(t *testing.T) {
	for name, stuck := range map[string]fields{
		"a loop": function(`for (;;) {}`), "a regular expression": function(backtracks),
		"JSONata": jsonata(`($f := function($n) { $f($n + 1) }; $f(0))`),
	} {
		t.Run(name, func(t *testing.T) {
			d := serve(t, chain("run", once(), function(`node.warn("sending"); return [Array.from({length: 1000}, () => ({}))]`), stuck))
			d.until("it runs away", func() bool { return strings.Contains(d.log(), "sending") })
			began := time.Now()
			d.must(d.deploy(ping(), "full"))
			assert.Equal(t, "pong", d.post("/ping", fields{}).body)
			t.Logf("the deploy took %v", time.Since(began))
		})
	}
}

// A getter that throws is a Go panic in the node that reads it.
func TestPanicFailsOneMessage(t *testing.T) {
	d := serve(t, endpoint("run",
		function(`const bad = msg.payload.bad; msg.payload = {get a() { if (bad) throw new Error("boom"); return 1 }}; msg.inner = msg.payload; msg.payload = "x"; return msg`),
		fields{"type": "switch", "property": "inner.a", "rules": []fields{{"t": "nnull"}}}))
	d.client.Timeout = time.Second // The message cannot be copied for the catch node, so it gets no answer.
	require.False(t, d.post("/run", fields{"bad": true}).ok())
	d.client.Timeout = patience
	assert.Equal(t, "x", d.post("/run", fields{}).body)
	d.until("the error is counted", func() bool { return d.nodeMetric("errors_total", "run2") > 0 })
}

func TestHostileInput(t *testing.T) {
	const deep = 100_000
	parser := func(kind string) flow {
		return endpoint(kind+"-text", fields{"type": kind, "property": "payload"}, function(`msg.payload = "parsed"; return msg`))
	}
	d := serve(t, slices.Concat(ping(), parser("json"), parser("yaml"), parser("xml")))
	aliases, entities := "a0: &a0 [x, x, x, x, x, x, x, x]\n", `<!DOCTYPE a [<!ENTITY e0 "xxxxxxxx">`
	for i := range 12 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
		entities += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 9))
	}
	brackets := strings.Repeat("[", deep) + strings.Repeat("]", deep)
	selfContaining := `[{"id":"s","type":"subflow","in":[],"out":[]},{"id":"inner","type":"subflow:s","z":"s","x":0,"y":0,"wires":[]},
		{"id":"t","type":"tab"},{"id":"outer","type":"subflow:s","z":"t","x":0,"y":0,"wires":[]}]`
	for _, c := range []struct{ path, kind, body, want string }{
		{"/ping", "application/json", brackets, "10,?000"},
		{"/ping", "application/json", `"` + strings.Repeat("x", 6<<20) + `"`, "5 MiB|5242880"},
		{"/json-text", "text/plain", brackets, "10,?000"},
		{"/yaml-text", "text/plain", brackets, "10,?000"},
		{"/yaml-text", "text/plain", aliases, "64 MiB"},
		{"/xml-text", "text/plain", strings.Repeat("<a>", deep) + strings.Repeat("</a>", deep), "10,?000"},
		{"/xml-text", "text/plain", entities + "]><a>&e12;</a>", "(?i)entity"},
		{"/flows", "application/json", `[{"id":"a","type":"comment","info":` + brackets + `}]`, "10,?000"},
		{"/flows", "application/json", selfContaining, "contains itself"},
		{"/flows", "application/json", `[{"id":"a","type":"comment","info":"` + strings.Repeat("x", 6<<20) + `"}]`, "5 MiB|5242880"},
	} {
		r := d.request("POST", c.path, c.body, "Content-Type", c.kind)
		assert.GreaterOrEqual(t, r.status, 400, "%s %.30s", c.path, c.body)
		assert.Regexp(t, c.want, r.body[:min(len(r.body), 1000)], "%s %.30s", c.path, c.body)
	}
	assert.Equal(t, "pong", d.post("/ping", fields{}).body)
	d.checkPeakMemory()
}
