package common_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/node"
)

func startDebug(t *testing.T, fields string) *flowtest.Flow {
	return flowtest.Start(t, common.Types(), `[{"id":"d","type":"debug",`+fields+`,"wires":[]}]`)
}

func TestDebugShows(t *testing.T) {
	for fields, want := range map[string][]string{
		`"name":""`:                                         {`{"a":1}`},
		`"complete":"false","console":"false"`:              {`{"a":1}`},
		`"complete":true`:                                   {`{"payload":{"a":1},"_msgid":"m"}`},
		`"complete":"payload.a"`:                            {`1`},
		`"complete":"no.such.thing"`:                        {`undefined`},
		`"complete":"payload.a + 1","targetType":"jsonata"`: {`2`},
		`"active":false`:                                    nil,
		`"tosidebar":false`:                                 nil,
	} {
		f := startDebug(t, fields)
		f.Send("d", `{payload:{a:1},_msgid:"m"}`)
		assert.Equal(t, want, f.Payloads("d"), fields)
		assert.Empty(t, f.Log())
	}
}

func TestDebugIsToggled(t *testing.T) {
	f := startDebug(t, `"active":false`)
	require.NoError(t, f.Engine.SetActive(t.Context(), "d", true))
	f.Send("d", `{payload:1}`)
	require.NoError(t, f.Engine.SetActive(t.Context(), "d", false))
	f.Send("d", `{payload:2}`)
	assert.Equal(t, []string{"1"}, f.Payloads("d"))
}

func TestDebugLogs(t *testing.T) {
	f := startDebug(t, `"console":"true"`)
	f.Send("d", `{payload:"hello"}`, `{payload:{a:{b:{c:{d:'e'}}}}}`)
	assert.Contains(t, f.Log(), "{ c: { d: 'e' } }")
	assert.Contains(t, f.Log(), "msg=hello")
}

func TestDebugStatus(t *testing.T) {
	f := startDebug(t, `"tostatus":true,"statusType":"auto"`)
	f.Send("d", `{payload:7}`, `{payload:7}`, `{payload:"x".repeat(40)}`, `{payload:{fill:"green",shape:"ring",text:"up"}}`,
		`{error:{message:"broke"}}`, `{status:{text:"seen"}}`, `{status:{text:"own",source:{id:"d"}}}`)
	assert.Equal(t, []node.Status{
		{Fill: "grey", Shape: "dot", Text: "7"},
		{Fill: "grey", Shape: "dot", Text: strings.Repeat("x", 32) + "..."},
		{Fill: "green", Shape: "ring", Text: "up"},
		{Fill: "red", Shape: "dot", Text: "broke"},
		{Fill: "grey", Shape: "ring", Text: "seen"},
	}, f.Statuses("d"))

	f = startDebug(t, `"tostatus":true,"statusType":"msg","statusVal":"topic"`)
	f.Send("d", `{payload:7,topic:"t"}`)
	assert.Equal(t, []node.Status{{Fill: "grey", Shape: "dot", Text: "t"}}, f.Statuses("d"))
}

func TestDebugCountsWithoutFloodingTheEditor(t *testing.T) {
	f := startDebug(t, `"tostatus":true,"statusType":"counter"`)
	f.Send("d", `{}`, `{}`, `{}`)
	assert.Equal(t, []node.Status{{Fill: "blue", Shape: "ring", Text: "0"}, {Fill: "blue", Shape: "ring", Text: "3"}}, f.Statuses("d"))
}
