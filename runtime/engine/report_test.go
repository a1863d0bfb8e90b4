package engine_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/node"
)

func TestDeliveryIsBreadthFirstAndClones(t *testing.T) {
	b := start(t, `[{"id":"in","type":"part","wires":[["a","gone","out"]]},`+
		script("a", `msg.payload.n++; return msg`)+`,"wires":[["out"]]}]`)
	b.Send("in", `{payload:{n:1}}`, `{payload:{n:10}}`)
	assert.Equal(t, []string{`{"n":1}`, `{"n":10}`, `{"n":2}`, `{"n":11}`}, b.Payloads("out"))
}

func TestCatchScopes(t *testing.T) {
	b := start(t, `[{"id":"g","type":"group","z":"t"},
		{"id":"plain","z":"t","type":"nonesuch","wires":[]},
		{"id":"listed","z":"t","type":"nonesuch","wires":[]},
		{"id":"grouped","z":"t","g":"g","type":"nonesuch","wires":[]},
		{"id":"far","z":"other","type":"nonesuch","wires":[]},
		{"id":"c1","z":"t","type":"catch","uncaught":true,"wires":[["outRest"]]},
		{"id":"c2","z":"t","type":"catch","scope":["listed"],"wires":[["outListed"]]},
		{"id":"c3","z":"t","g":"g","type":"catch","scope":"group","wires":[["outGroup"]]},
		{"id":"c4","z":"t","type":"catch","scope":[],"wires":[["outNone"]]}]`)
	for _, id := range []string{"plain", "listed", "grouped", "far"} {
		b.Send(id, `{payload:"`+id+`"}`)
	}
	assert.Equal(t, []string{
		`{"payload":"plain","error":{"message":"the node type \"nonesuch\" is unknown","source":{"id":"plain","type":"nonesuch","count":1}}}`,
	}, b.Messages("outRest"))
	assert.Equal(t, []string{`"listed"`}, b.Payloads("outListed"))
	assert.Equal(t, []string{`"grouped"`}, b.Payloads("outGroup"))
	assert.Empty(t, b.Take("outNone"))
	assert.EqualValues(t, 1, b.Engine.Uncaught())
}

func TestAnErrorLoopEnds(t *testing.T) {
	b := start(t, `[{"id":"bad","type":"nonesuch","wires":[]},{"id":"c","type":"catch","wires":[["bad","out"]]}]`)
	b.Send("bad", `{}`)
	assert.Len(t, b.Take("out"), 9)
	assert.Contains(t, b.Log(), "keeps failing")
}

func TestAPanicFailsOneMessage(t *testing.T) {
	b := start(t, `[{"id":"p","type":"panic","wires":[]},{"id":"c","type":"catch","wires":[["outError"]]},
		{"id":"d","type":"complete","scope":["p"],"wires":[["out"]]}]`)
	b.Send("p", `{payload:5}`, `{payload:0}`)
	assert.Contains(t, b.Messages("outError")[0], "internal error: runtime error: index out of range")
	assert.Equal(t, []string{`{"payload":0,"complete":{"source":{"id":"p","type":"panic"}}}`}, b.Messages("out"))
	assert.EqualValues(t, 2, b.metrics("p").Messages)
	assert.EqualValues(t, 1, b.metrics("p").Errors)
	assert.Positive(t, b.metrics("p").Time)
}

func TestAWatcherIgnoresTheNodeThatItFeeds(t *testing.T) {
	b := start(t, `[{"id":"a","type":"part","wires":[["out"]]},{"id":"c","type":"complete","scope":["a"],"wires":[["a"]]}]`)
	b.Send("a", `{}`)
	assert.Len(t, b.Take("out"), 1)
}

func TestAGlobalConfigNodeReportsThroughItsUsers(t *testing.T) {
	b := start(t, `[{"id":"cfg","type":"config"},{"id":"user","z":"t","type":"part","config":"cfg","wires":[]},
		{"id":"s","z":"t","type":"status","scope":["user"],"wires":[["outStatus"]]},
		{"id":"c","z":"t","type":"catch","wires":[["outError"]]},
		{"id":"c2","z":"other","type":"catch","wires":[["outOther"]]}]`)
	b.onLoop(func() {
		h := b.hosts["cfg"]
		h.Status(node.Status{Text: "down"})
		h.Error(errors.New("lost"), h.Realm().NewObject())
	})
	assert.Equal(t, []string{`{"status":{"text":"down","source":{"id":"cfg","type":"config"}}}`}, b.Messages("outStatus"))
	assert.Len(t, b.Take("outError"), 1)
	assert.Empty(t, b.Take("outOther"))
}

func TestOnlySomeTypesKeepAnEmptyName(t *testing.T) {
	b := start(t, `[`+script("f", `return msg`)+`,"name":"","wires":[["p"]]},{"id":"p","type":"part","name":"","wires":[]},
		{"id":"c","type":"complete","scope":["f","p"],"wires":[["out"]]}]`)
	b.Send("f", `{}`)
	assert.Equal(t, []string{
		`{"complete":{"source":{"id":"f","type":"function","name":""}}}`, `{"complete":{"source":{"id":"p","type":"part"}}}`,
	}, b.Messages("out"))
}
