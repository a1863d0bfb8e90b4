package parser

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/engine/flowtest"
)

// start runs one node, "n", with the given fields.
func start(t testing.TB, fields string) *flowtest.Flow {
	return flowtest.Start(t, Types(), fmt.Sprintf(`[{"id":"n","wires":[["out"]],%s}]`, fields))
}

// conversion is a node's fields, a message, and the payload or the error that comes of it.
type conversion struct{ fields, msg, payload, err string }

func checkConversions(t *testing.T, nodeType string, conversions []conversion) {
	for _, c := range conversions {
		fields := `"type":"` + nodeType + `"`
		if c.fields != "" {
			fields += "," + c.fields
		}
		f := start(t, fields)
		f.Send("n", c.msg)
		if c.err == "" {
			assert.Equal(t, []string{c.payload}, f.Payloads("out"), "%s %s %s", c.fields, c.msg, f.Log())
		} else {
			assert.Empty(t, f.Payloads("out"), c.msg)
			assert.Contains(t, f.Log(), c.err, c.msg)
		}
	}
}

func TestAMessageWithoutThePropertyPassesThrough(t *testing.T) {
	for _, nodeType := range Types() {
		f := start(t, `"type":"`+nodeType.Name+`"`)
		f.Send("n", `{topic: "t"}`)
		assert.Equal(t, []string{`{"topic":"t"}`}, f.Messages("out"), nodeType.Name)
	}
}
