package sequence_test

import (
	"testing"

	"duckflow/nodes/internal/nodetest"
)

func TestSort(t *testing.T) {
	const array = `"targetType":"msg"`
	sequence := nodetest.Numbered(3, "{payload: 'bca'[%[1]d], n: -%[1]d, parts: {id: 1, index: %[1]d, count: 3}}")
	nodetest.Run(t, "sort", []nodetest.Case{
		{Name: "elements", Fields: array, In: nodetest.Payloads("[10, 9, undefined, -1]", "['10', '9']", "[3, '2', 1n]", "'not an array'"), Want: `[-1,9,10,null] ["10","9"] [1,"2",3]`},
		{Name: "as numbers", Fields: array + `,"as_num":true,"order":"descending"`, In: nodetest.Payloads("['9', 'x', '10']"), Want: `["10","9","x"]`},
		{Name: "stable by key", Fields: array + `,"msgKeyType":"jsonata","msgKey":"$ % 2","order":"descending"`, In: nodetest.Payloads("[1, 2, 3, 4]"), Want: "[1,3,2,4]"},
		{Name: "sequence", Fields: `"targetType":"seq"`, In: sequence, Want: `"a" "b" "c"`},
		{Name: "sequence by property", Fields: `"seqKey":"n"`, In: sequence, Want: `"a" "c" "b"`},
		{Name: "a failing key", Fields: `"seqKey":"payload + 1","seqKeyType":"jsonata"`, In: sequence, Error: "number"},
		{Name: "limit", In: nodetest.Numbered(nodetest.Limit+1, "{parts: {id: 1, index: %d}}"), Error: "too many"},
	})
}
