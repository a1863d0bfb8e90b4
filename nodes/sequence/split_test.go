package sequence_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/nodes/internal/nodetest"
)

func TestSplit(t *testing.T) {
	const bytes, stream = "new Uint8Array", `,"stream":true`
	buffers := func(lists ...string) string {
		return `{"type":"Buffer","data":[` + strings.Join(lists, `]} {"type":"Buffer","data":[`) + "]}"
	}
	nodetest.Run(t, "split", []nodetest.Case{
		{Name: "lines", In: nodetest.Payloads(`'a\n\nb'`, "5"), Want: `"a" "" "b"`},
		{Name: "length", Fields: `"splt":2,"spltType":"len"`, In: nodetest.Payloads("'abcdé'"), Want: `"ab" "cd" "é"`},
		{Name: "runs of an array", Fields: `"arraySplt":"2"`, In: nodetest.Payloads("[1, 2, 3]", "[]"), Want: "[1,2] [3]"},
		{Name: "object", In: nodetest.Payloads("{a: 1, b: [2]}"), Want: "1 [2]"},
		{Name: "buffer", Fields: `"splt":"[0]","spltType":"bin"`, In: nodetest.Payloads(bytes + "([1, 0, 2, 3])"), Want: buffers("1", "2,3")},
		{Name: "stream of text", Fields: `"splt":"\\r\\n"` + stream, In: nodetest.Payloads("'a'", `'b\r'`, `'\nc\r\nd'`), Want: `"ab" "c"`},
		{Name: "stream by length", Fields: `"splt":"3","spltType":"len"` + stream, In: nodetest.Payloads("'a'", "'b'", "'cdefg'"), Want: `"abc" "def"`},
		{Name: "stream of buffers", Fields: `"splt":"2","spltType":"len"` + stream, In: nodetest.Payloads(bytes+"([1, 2, 3])", bytes+"([4])"), Want: buffers("1,2", "3,4")},
		{Name: "endless piece", Fields: stream, In: nodetest.Payloads("'x'.repeat(65 << 20)", `'a\n'`), Want: `"a"`, Error: "64 MiB"},
		{Name: "null", In: nodetest.Payloads("null"), Error: "cannot be split"},
		{Name: "bad length", Fields: `"splt":"0","spltType":"len"`, In: nodetest.Payloads("1"), Error: "invalid split length"},
	})
}

func TestSplitDescribesItsParts(t *testing.T) {
	f := nodetest.Start(t, "split", `"addname":"topic","property":"data"`)
	f.Send("n", "{data: {a: 1, b: 2}, parts: {id: 'outer'}}")
	assert.Regexp(t, `^\{"data":2,"parts":\{"parts":\{"id":"outer"},"id":"\w{16}","property":"data","type":"object","key":"b","count":2,"index":1},"topic":"b"}$`,
		f.Messages("out0")[1])
}

func TestSplitMessagesShareNothing(t *testing.T) {
	f := nodetest.Start(t, "split", `"wires":[["f"]]`,
		`{"id":"f","type":"function","func":"msg.payload = ++msg.payload.n + ++msg.extra.n; return msg","wires":[["out0"]]}`)
	f.Send("n", "{payload: Array(2000).fill({n: 0}), extra: {n: 0}}")
	assert.Equal(t, slices.Repeat([]string{"2"}, 2000), f.Payloads("out0"))
}

func TestLongSequencesKeepTheirParts(t *testing.T) {
	f := nodetest.Start(t, "split", `"wires":[["s"]]`,
		`{"id":"s","type":"sort","order":"descending","wires":[["j"]]}`, `{"id":"j","type":"join","wires":[["out0"]]}`)
	want := nodetest.Numbered(2000, "%d")
	f.Send("n", "{payload: ["+strings.Join(want, ",")+"]}")
	slices.Reverse(want)
	assert.Equal(t, []string{"[" + strings.Join(want, ",") + "]"}, f.Payloads("out0"))
}

func TestJoinUndoesSplit(t *testing.T) {
	var cases []nodetest.Case
	for _, fields := range []string{`"splt":","`, `"splt":"3","spltType":"len","arraySplt":3`, `"splt":"[44]","spltType":"bin"`} {
		for _, json := range []string{`"a,,b😀c😀,"`, `[1,[2],{"a":3},null,5,6,7,8,9,10,11,12]`, `{"b":1,"a":[2]}`} {
			cases = append(cases, nodetest.Case{Name: fields + json, Fields: fields + `,"wires":[["j"]]`, In: nodetest.Payloads(json), Whole: true, Want: `{"payload":` + json + "}"})
		}
	}
	nodetest.Run(t, "split", cases, `{"id":"j","type":"join","wires":[["out0"]]}`)
}
