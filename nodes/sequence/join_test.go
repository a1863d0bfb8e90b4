package sequence_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/nodes/internal/nodetest"
)

func TestJoinManual(t *testing.T) {
	const manual = `"mode":"custom",`
	topics := []string{"{topic: 'a', payload: 1}", "{topic: 'a', payload: 2}", "{topic: 'b', payload: 3}", "{topic: 'a', payload: 4}"}
	nodetest.Run(t, "join", []nodetest.Case{
		{Name: "array", Fields: manual + `"count":"2"`, In: nodetest.Payloads("1", "undefined", "2", "3"), Want: "[1,2]"},
		{Name: "string", Fields: manual + `"count":3,"build":"string","joiner":"\\t"`, In: nodetest.Payloads("'a'", "null", "2"), Want: `"a\t\t2"`},
		{Name: "buffer", Fields: manual + `"count":2,"build":"buffer","joiner":"[0]","joinerType":"bin"`, In: nodetest.Payloads("'a'", "5", "[1]"), Want: `{"type":"Buffer","data":[97,0,1]}`, Error: "Cannot join number"},
		{Name: "object", Fields: manual + `"count":2,"build":"object"`, In: topics, Want: `{"a":2,"b":3}`},
		{Name: "accumulate", Fields: manual + `"count":2,"build":"object","accumulate":true`, In: topics, Want: `{"a":2,"b":3} {"a":4,"b":3}`},
		{Name: "merged", Fields: manual + `"count":2,"build":"merged"`, In: nodetest.Payloads("{a: 1}", "7", "{a: 2, b: 3}"), Want: `{"a":2,"b":3}`},
		{Name: "later properties win", Fields: manual + `"count":""`, In: []string{"{payload: 1, a: 1, b: 1}", "{b: 2, complete: true}"}, Whole: true, Want: `{"payload":[1],"a":1,"b":2}`},
		{Name: "reset", Fields: manual + `"count":2`, In: []string{"{payload: 1}", "{reset: 1}", "{payload: 2}", "{payload: 3}"}, Want: "[2,3]"},
		{Name: "timeout", Fields: manual + `"timeout":"2"`, In: []string{"{payload: 1}", "1s", "{payload: 2, restartTimeout: true}"}, Timed: true, Want: "[1,2]@3000"},
		{Name: "parts count", Fields: manual + `"count":""`, In: nodetest.Numbered(2, "{payload: %d, parts: {id: 'a', count: 2}}"), Want: "[0,1]"},
		{Name: "parts ignored", Fields: manual + `"count":"","useparts":false`, In: nodetest.Numbered(2, "{payload: %d, parts: {id: 'a', count: 2}}")},
		{Name: "limit", Fields: manual + `"count":""`, In: append(nodetest.Numbered(nodetest.Limit+1, "{payload: %d}"), "{payload: 'x', complete: 1}"), Want: `["x"]`, Error: "too many"},
	})
}

func TestJoinSequences(t *testing.T) {
	shuffled := []string{
		"{payload: 'c', parts: {id: 1, index: 2}}", "{payload: 'x', parts: {id: 2, index: 0}}",
		"{payload: 'a', parts: {id: 1, index: 0, count: 3}}", "{payload: 'b', parts: {id: 1, index: 1}}",
	}
	const reduce = `"mode":"reduce","reduceExp":"$A & payload & $I","reduceInit":">","reduceInitType":"str"`
	nodetest.Run(t, "join", []nodetest.Case{
		{Name: "out of order", In: shuffled, Want: `["a","b","c"]`},
		{Name: "reduce", Fields: reduce, In: shuffled, Want: `">a0b1c2"`},
		{Name: "from the right", Fields: reduce + `,"reduceRight":true,"reduceFixup":"$A & '/' & $N"`, In: shuffled, Want: `">c2b1a0/3"`},
		{Name: "a failing step", Fields: `"mode":"reduce","reduceExp":"payload + 1"`, In: shuffled, Error: "number"},
		{Name: "an absurd index", In: []string{"{parts: {id: 1, index: 1e15, count: 1e16}}"}, Error: "too many"},
		{Name: "the oldest gives way", In: append(nodetest.Numbered(nodetest.Limit, "{payload: 'old %[1]d', parts: {id: 'stale%[1]d', index: 0}}"), shuffled[1]), Error: `"old 0"`},
	})
}

func TestJoinCompletesItsPartsAtTheEnd(t *testing.T) {
	f := nodetest.Start(t, "join", `"mode":"custom","count":2`)
	f.Send("n", "{payload: 1}")
	assert.Empty(t, f.Payloads("outDone"))
	f.Send("n", "{payload: 2}")
	assert.Equal(t, []string{"1", "2"}, f.Payloads("outDone"))
}
