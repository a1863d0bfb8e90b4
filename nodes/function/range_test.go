package function_test

import (
	"testing"

	"duckflow/nodes/internal/nodetest"
)

func TestRange(t *testing.T) {
	const tenfold = `"minin":"0","maxin":"10","minout":0,"maxout":100,`
	nodetest.Run(t, "range", []nodetest.Case{
		{Name: "scale", Fields: tenfold + `"action":"scale"`, In: nodetest.Payloads("12", "'2.5'", "3n", "'x'", "undefined"), Want: "120 25 30 undefined"},
		{Name: "clamp", Fields: tenfold + `"action":"clamp"`, In: nodetest.Payloads("-1", "12"), Want: "0 100"},
		{Name: "roll", Fields: tenfold + `"action":"roll"`, In: nodetest.Payloads("-1", "12"), Want: "90 20"},
		{Name: "drop", Fields: tenfold + `"action":"drop"`, In: nodetest.Payloads("-1", "10", "12"), Want: "100"},
		{Name: "halves round up", Fields: tenfold + `"round":true`, In: nodetest.Payloads("0.25", "-0.25"), Want: "3 -2"},
		{Name: "reversed", Fields: `"minin":10,"maxin":0,"minout":0,"maxout":1,"action":"clamp","property":"payload.v"`, In: nodetest.Payloads("{v: 20}"), Want: `{"v":0}`},
	})
}
