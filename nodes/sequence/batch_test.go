package sequence_test

import (
	"testing"

	"duckflow/nodes/internal/nodetest"
)

func TestBatch(t *testing.T) {
	const joined = `,"wires":[["j"]]`
	five := nodetest.Numbered(5, "{payload: %d}")
	part := func(topic, id, payload string) string {
		return "{topic: '" + topic + "', payload: " + payload + ", parts: {id: " + id + ", index: 0, count: 1}}"
	}
	const concat = `"mode":"concat","topics":[{"topic":"a"},{"topic":"b"}]` + joined
	nodetest.Run(t, "batch", []nodetest.Case{
		{Name: "count", Fields: `"count":"2"` + joined, In: five, Want: "[0,1] [2,3]"},
		{Name: "overlap", Fields: `"count":3,"overlap":1` + joined, In: five, Want: "[0,1,2] [2,3,4]"},
		{Name: "reset", Fields: `"count":2` + joined, In: []string{five[0], "{reset: 1}", five[1], five[2]}, Want: "[1,2]"},
		{Name: "end of a sequence", Fields: `"count":2,"honourParts":true` + joined, In: nodetest.Numbered(3, "{payload: %[1]d, parts: {index: %[1]d, count: 3}}"), Want: "[0,1] [2]"},
		{Name: "bad overlap", Fields: `"count":2,"overlap":2`, In: five[:1], Error: "overlap"},
		{Name: "interval", Fields: `"mode":"interval","interval":10` + joined, In: []string{five[0], five[1], "25s", five[2]}, Timed: true, Want: "[0,1]@10000 [2]@30000"},
		{Name: "empty interval", Fields: `"mode":"interval","interval":1,"allowEmptySequence":true`, In: []string{"2500ms"}, Timed: true, Want: "null@1000 null@2000"},
		{Name: "limit", Fields: `"mode":"interval","interval":0`, In: nodetest.Numbered(nodetest.Limit+1, "{payload: %d}"), Error: "too many"},
		{Name: "concat", Fields: concat, In: []string{part("b", "1", "1"), part("b", "2", "2"), part("c", "3", "3"), part("a", "4", "4"), part("a", "5", "5")}, Want: "[4,1] [5,2]"},
		{Name: "concat without parts", Fields: concat, In: []string{"{topic: 'a'}"}, Error: "no parts"},
	}, `{"id":"j","type":"join","wires":[["out0"]]}`)
}
