package common_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/nodes/common"
	"duckflow/runtime/engine/flowtest"
)

func TestLinksJoinTabsWhicheverEndNamesTheOther(t *testing.T) {
	f := flowtest.Start(t, common.Types(), `[
		{"id":"from","z":"t1","type":"link out","links":["a","gone"],"wires":[]},
		{"id":"a","z":"t2","type":"link in","links":["from"],"wires":[["outA"]]},
		{"id":"b","z":"t3","type":"link in","links":["from"],"wires":[["outB"]]}]`)
	f.Send("from", `{payload:1}`)
	assert.Equal(t, []string{`{"payload":1,"_event":"node:from"}`}, f.Messages("outA"))
	assert.Equal(t, []string{"1"}, f.Payloads("outB"))
}

func TestLinkCallsNest(t *testing.T) {
	f := flowtest.Start(t, common.Types(), `[
		{"id":"call","type":"link call","links":["first"],"wires":[["out"]]},
		{"id":"first","type":"link in","wires":[["again"]]},
		{"id":"again","type":"link call","links":"second","wires":[["back"]]},
		{"id":"second","type":"link in","wires":[["back"]]},
		{"id":"back","type":"link out","mode":"return","links":[],"wires":[]},
		{"id":"done","type":"complete","scope":["call"],"wires":[["outDone"]]}]`)
	f.Send("call", `{payload:1}`)
	assert.Equal(t, []string{`{"payload":1,"_event":"node:back"}`}, f.Messages("out"))
	assert.Len(t, f.Take("outDone"), 1)

	f.Send("back", `{payload:2}`)
	assert.Contains(t, f.Log(), "no link call to return to")
}

func TestDynamicLinkCall(t *testing.T) {
	f := flowtest.Start(t, common.Types(), `[
		{"id":"call","z":"t1","type":"link call","linkType":"dynamic","timeout":"3600","links":[],"wires":[["out"]]},
		{"id":"catch","z":"t1","type":"catch","wires":[["outError"]]},
		{"id":"near","z":"t1","type":"link in","name":"both","wires":[["outNear"]]},
		{"id":"far","z":"t2","type":"link in","name":"both","wires":[["outFar"]]},
		{"id":"x","z":"t2","type":"link in","name":"twice","wires":[]},
		{"id":"y","z":"t3","type":"link in","name":"twice","wires":[]}]`)
	for target, want := range map[string]string{"both": "timeout", "far": "timeout", "twice": "Multiple link-in nodes", "none": "not found"} {
		f.Send("call", `{target:"`+target+`"}`)
		assert.Contains(t, f.Messages("outError")[0], want)
	}
	assert.Len(t, f.Take("outNear"), 1)
	assert.Len(t, f.Take("outFar"), 1)
	assert.Empty(t, f.Take("out"))
}
