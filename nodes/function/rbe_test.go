package function_test

import (
	"testing"

	"duckflow/nodes/internal/nodetest"
)

func TestFilter(t *testing.T) {
	steps := nodetest.Payloads("0", "2", "3", "'7 V'", "8")
	topics := []string{"{topic: 'a', payload: 1}", "{topic: 'b', payload: 1}", "{topic: 'a', reset: true}", "{topic: 'a', payload: 1}", "{topic: 'b', payload: 1}"}
	nodetest.Run(t, "rbe", []nodetest.Case{
		{Name: "changes", In: nodetest.Payloads("1", "1", "'1'", "{a: 1, b: 2}", "{b: 2, a: 1}", "null", "null"), Want: `1 "1" {"a":1,"b":2} null`},
		{Name: "dates", In: nodetest.Payloads("[new Date(0)]", "[new Date(0)]", "[new Date(1)]"), Want: `["1970-01-01T00:00:00.000Z"] ["1970-01-01T00:00:00.001Z"]`},
		{Name: "ignore the first", Fields: `"func":"rbei"`, In: nodetest.Payloads("1", "1", "2"), Want: "2"},
		{Name: "by topic", In: topics, Want: "1 1 1"},
		{Name: "all topics", Fields: `"septopics":false`, In: topics, Want: "1 1"},
		{Name: "deadband", Fields: `"func":"deadband","gap":"2"`, In: steps, Want: `0 3 "7 V"`},
		{Name: "deadband or equal", Fields: `"func":"deadbandEq","gap":"2"`, In: steps, Want: `0 2 "7 V"`},
		{Name: "against the last input", Fields: `"func":"deadband","gap":"2","inout":"in"`, In: steps, Want: `0 "7 V"`},
		{Name: "percent", Fields: `"func":"deadband","gap":"10%"`, In: nodetest.Payloads("100", "109", "111"), Want: "100 111"},
		{Name: "narrowband", Fields: `"func":"narrowband","gap":"2"`, In: steps, Want: "0 2 3"},
		{Name: "narrowband from a start", Fields: `"func":"narrowbandEq","gap":"2","start":"6"`, In: steps, Want: `"7 V" 8`},
	})
}
