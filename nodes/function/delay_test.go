package function_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/nodes/function"
	"duckflow/nodes/internal/nodetest"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/node"
)

func TestDelay(t *testing.T) {
	const hour = `"pauseType":"delay","timeout":"1","timeoutUnits":"hours"`
	three := nodetest.Payloads("1", "2", "3")
	then := func(more ...string) []string { return slices.Concat(three, more) }
	nodetest.Run(t, "delay", []nodetest.Case{
		{Name: "fixed", Fields: hour, In: nodetest.Payloads("1", "2"), Timed: true, Want: "1@3600000 2@3600000"},
		{Name: "flush", Fields: hour, In: then("1s", "{flush: 2}"), Timed: true, Want: "1@1000 2@1000 3@3600000"},
		{Name: "reset", Fields: hour, In: then("{reset: true}", "{payload: 4}"), Want: "4"},
		{Name: "variable", Fields: `"pauseType":"delayv","timeout":2`, In: []string{"{payload: 1}", "{payload: 2, delay: '50'}"}, Timed: true, Want: "2@50 1@2000"},
		{Name: "random", Fields: `"pauseType":"random","randomFirst":"7","randomLast":"7.9","randomUnits":"milliseconds"`, In: nodetest.Payloads("1"), Timed: true, Want: "1@7"},
		{Name: "limit", Fields: hour, In: append(nodetest.Numbered(nodetest.Limit+1, "{payload: %d}"), "{flush: 1}", "{reset: 1}"), Want: "0", Error: "TOO_MANY_PENDING"},
	})

	const rate = `"pauseType":"rate","rate":"2","rateUnits":"second","outputs":2`
	topics := []string{"{topic: 'a', payload: 1}", "{topic: 'b', payload: 2}", "{topic: 'a', payload: 3}"}
	nodetest.Run(t, "delay", []nodetest.Case{
		{Name: "rate", Fields: rate, In: then("5s", "{payload: 4}"), Timed: true, Want: "1@0 2@500 3@1000 4@5000"},
		{Name: "per several units", Fields: rate + `,"nbRateUnits":"3"`, In: nodetest.Payloads("1", "2"), Timed: true, Want: "1@0 2@1500"},
		{Name: "to the front", Fields: rate, In: then("{payload: 4, toFront: true}"), Want: "1 4 2 3"},
		{Name: "msg.rate", Fields: rate + `,"allowrate":true`, In: []string{"{payload: 1}", "{payload: 2, rate: 30}"}, Timed: true, Want: "1@0 2@30"},
		{Name: "rate flush", Fields: rate, In: then("100ms", "{flush: 1}"), Timed: true, Want: "1@0 2@100 3@600"},
		{Name: "rate reset", Fields: rate, In: then("{reset: 1}", "{payload: 4}"), Timed: true, Want: "1@0 4@0"},
		{Name: "rate limit", Fields: rate, In: append(nodetest.Numbered(nodetest.Limit+2, "{payload: %d}"), "{reset: 1}"), Want: "0", Error: "too many"},
		{Name: "drop", Fields: rate + `,"drop":true`, In: then("500ms", "{payload: 4}"), Want: "1 4", Second: "2 3"},
		{Name: "burst", Fields: `"pauseType":"burst","rate":2,"nbRateUnits":1,"outputs":2`, In: then("1s", "{payload: 4}"), Want: "1 2 4", Second: "3"},
		{Name: "a topic at a time", Fields: `"pauseType":"queue","rate":1,"outputs":2`, In: topics, Timed: true, Want: "3@1000 2@2000", Second: "1@0"},
		{Name: "all topics", Fields: `"pauseType":"timed","rate":1`, In: append([]string{"2300ms"}, topics...), Timed: true, Want: "3@3000 2@3000"},
		{Name: "topic flush", Fields: `"pauseType":"queue","rate":1`, In: append(topics, "{flush: 99}"), Timed: true, Want: "3@0 2@0"},
	})
}

func TestIdleRateLimiterKeepsNoFlowAlive(t *testing.T) {
	f := nodetest.Start(t, "delay", `"pauseType":"rate","rate":1,"rateUnits":"hour"`)
	f.Send("n", "{payload: 1}")
	f.Send("catch", "{}")
	assert.Equal(t, f.Take("out0")[0].At, f.Take("outError")[0].At)
}

func TestDelayCompletesWhatItSends(t *testing.T) {
	f := nodetest.Start(t, "delay", `"pauseType":"delay","timeout":5`)
	f.Send("n", "{payload: 1}")
	assert.Equal(t, f.Take("out0")[0].At, f.Take("outDone")[0].At)
	assert.Equal(t, []node.Status{{Fill: "blue", Shape: "dot", Text: "1"}, {Fill: "blue", Shape: "dot", Text: "0"}}, f.Statuses("n"))
}

func TestLongBacklogsKeepTheirMessages(t *testing.T) {
	for _, mode := range []string{"delay", "rate"} {
		f := flowtest.Start(t, function.Types(), `[{"id":"n","type":"delay","pauseType":"`+mode+`","timeout":1,"rate":1,"wires":[["out"]]}]`)
		f.Send("n", nodetest.Numbered(1500, "{payload: {n: %d}}")...)
		assert.Equal(t, nodetest.Numbered(1500, `{"payload":{"n":%d}}`), f.Messages("out"))
	}
}

func TestUncaughtOverflowIsCountedButLoggedOnce(t *testing.T) {
	f := flowtest.Start(t, function.Types(), `[{"id":"n","type":"delay","pauseType":"delay","wires":[]}]`,
		func(o *engine.Options) { o.Services = []any{node.HoldLimit(1)} })
	f.Send("n", nodetest.Numbered(50, "{payload: %d}")...)
	assert.EqualValues(t, 49, f.Engine.Uncaught())
	assert.Equal(t, 1, strings.Count(f.Log(), "too many pending messages"))
}
