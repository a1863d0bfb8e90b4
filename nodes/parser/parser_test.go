package parser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/format/xml"
	"duckflow/runtime/message"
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

func TestALongCSVTextPrintsAsJSON(t *testing.T) {
	f := start(t, `"type":"csv","spec":"rfc","hdrin":true,"multi":"mult","strings":true`)
	f.Send("n", `{payload: "n,q\n" + Array.from({length: 5000}, (_, i) => i + ',"""' + i + '"\n').join("")}`)
	records := make([]string, 5000)
	for i := range records {
		records[i] = fmt.Sprintf(`{"n":%d,"q":"\"%[1]d"}`, i)
	}
	assert.Equal(t, []string{"[" + strings.Join(records, ",") + "]"}, f.Payloads("out"))
}

func TestACopyOfALargeTextsElementSharesItsLists(t *testing.T) {
	realm := message.NewRealm()
	parsed, err := xml.Parse(realm, "<a><r><b>1</b></r></a>"+strings.Repeat(" ", message.LargeText), xml.ReadOptions(realm.NewObject()))
	require.NoError(t, err)
	element := message.At(message.Get(message.Get(parsed.(*message.Object), "a").(*message.Object), "r").(*message.Object), 0).(*message.Object)
	assert.Same(t, message.Get(realm.ShallowCopy(element), "b"), message.Get(element, "b"))
}
