package function_test

import (
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/stretchr/testify/assert"

	"duckflow/nodes/internal/nodetest"
)

func TestSwitchRules(t *testing.T) {
	values := nodetest.Payloads("5", "'5'", "10", "'abc'", "''", "true", "null", "[]", "{a: 1}")
	var cases []nodetest.Case
	for rule, want := range map[string]string{
		`"t":"eq","v":"5"`:                                    `5 "5"`,
		`"t":"lt","v":"6","vt":"str"`:                         `5 "5" "" true null []`,
		`"t":"gte","v":10,"vt":"num"`:                         `10`,
		`"t":"btwn","v":"10","v2":"5"`:                        `5 "5" 10`,
		`"t":"gt","vt":"prev"`:                                `5 10 true {"a":1}`,
		`"t":"cont","v":"b"`:                                  `"abc" {"a":1}`,
		`"t":"regex","v":"^A","case":true`:                    `"abc"`,
		`"t":"true"`:                                          `true`,
		`"t":"null"`:                                          `null`,
		`"t":"empty"`:                                         `"" []`,
		`"t":"nempty"`:                                        `"5" "abc" {"a":1}`,
		`"t":"hask","v":"a"`:                                  `{"a":1}`,
		`"t":"istype","v":"object","vt":"object"`:             `{"a":1}`,
		`"t":"istype","v":"","vt":"json"`:                     `5 "5" 10 true null`,
		`"t":"jsonata_exp","v":"payload = 10","vt":"jsonata"`: `10`,
	} {
		cases = append(cases, nodetest.Case{Name: rule, Fields: `"property":"payload","rules":[{` + rule + `}]`, In: values, Want: want})
	}
	nodetest.Run(t, "switch", cases)
}

func TestSwitchRouting(t *testing.T) {
	const overlapping = `"property":"payload","rules":[{"t":"gt","v":"0"},{"t":"gt","v":"1"}]`
	sequence := nodetest.Numbered(4, "{payload: %[1]d, parts: {id: 'a', index: %[1]d, count: 4}}")
	nodetest.Run(t, "switch", []nodetest.Case{
		{Name: "all rules", Fields: overlapping, In: sequence, Want: "1 2 3", Second: "2 3"},
		{Name: "first rule", Fields: overlapping + `,"checkall":"false"`, In: sequence, Want: "1 2 3"},
		{Name: "otherwise", Fields: `"property":"payload.a.b","rules":[{"t":"nnull"},{"t":"else"}]`, In: nodetest.Payloads("{a: {b: 1}}", "1"), Want: `{"a":{"b":1}}`, Second: "1"},
		{Name: "head and tail", Fields: `"property":"payload","rules":[{"t":"head","v":"1"},{"t":"tail","v":"2"}]`, In: sequence, Want: "0", Second: "2 3"},
		{Name: "no sequence", Fields: `"property":"payload","rules":[{"t":"head","v":"1"}]`, In: nodetest.Payloads("1"), Error: "msg.parts"},
		{Name: "an error spares the next message", Fields: overlapping, In: nodetest.Payloads("1", "Object.create(null)", "1"), Want: "1 1", Error: "TypeError"},
		{Name: "limit", Fields: overlapping + `,"repair":true`, In: nodetest.Numbered(nodetest.Limit+1, "{parts: {id: 'a', index: %d}}"), Error: "too many"},
	})
	nodetest.Run(t, "switch", []nodetest.Case{{
		Name: "repair", Fields: `"property":"payload","repair":true,"checkall":"false","rules":[{"t":"gt","v":"1"},{"t":"else"}],"wires":[["a"],["b"]]`,
		In: sequence, Want: "[2,3]", Second: "[0,1]",
	}}, `{"id":"a","type":"join","wires":[["out0"]]}`, `{"id":"b","type":"join","wires":[["out1"]]}`)
}

func TestSwitchTakesOneMessageATurn(t *testing.T) {
	const oddsTakeLonger = `"property":"payload % 2","propertyType":"jsonata","rules":[{"t":"eq","v":"0"},{"t":"else"}],"wires":[["out0"],["a"]]`
	others := []string{`{"id":"a","type":"change","rules":[],"wires":[["b"]]}`, `{"id":"b","type":"change","rules":[],"wires":[["out0"]]}`}
	nodetest.Run(t, "switch", []nodetest.Case{{Name: "order", Fields: oddsTakeLonger, In: nodetest.Numbered(6, "{payload: %d}"), Want: "0 2 1 4 3 5"}}, others...)

	f := nodetest.Start(t, "switch", `"property":"payload","rules":[{"t":"nnull"}]`)
	f.Send("n", nodetest.Numbered(3000, "{payload: %d}")...)
	assert.Equal(t, nodetest.Numbered(3000, "%d"), f.Payloads("out0"), "a long backlog keeps its order")
}

func TestSwitchReportsARunawayExpression(t *testing.T) {
	defer func(limit time.Duration) { regexp2.DefaultMatchTimeout = limit }(regexp2.DefaultMatchTimeout)
	regexp2.DefaultMatchTimeout = 200 * time.Millisecond
	nodetest.Run(t, "switch", []nodetest.Case{{
		Name: "backtracking", Fields: `"property":"payload","rules":[{"t":"regex","v":"^(a|aa)+$"},{"t":"else"}]`,
		In: nodetest.Payloads("'a'.repeat(99) + '!'"), Error: "ran for more than",
	}})
}
