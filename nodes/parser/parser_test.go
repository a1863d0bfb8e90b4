package parser

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/format/xml"
	"duckflow/runtime/memory"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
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

func TestAKeptRecordDoesNotKeepItsText(t *testing.T) {
	for fields, text := range map[string]string{
		`"type":"json"`: `"[" + '{"a":"x","b":1},'.repeat(20000) + '{"a":{"b":"c"}},{"7":"y"}]'`,
		`"type":"csv","spec":"rfc","hdrin":true,"multi":"mult"`: `"a,b\n" + "xxxxxxxxxxxxx,1\n".repeat(20000)`,
		`"type":"csv","hdrin":true,"multi":"mult"`:              `"a,7\n" + "xxxxxxxxxxxxx,1\n".repeat(20000)`,
	} {
		var kept []message.Value
		keeper := node.Type{Name: "keeper", New: func(node.Host) (node.Node, error) {
			return node.ReceiverFunc(func(msg *message.Object) error {
				items := message.Items(message.Get(msg, "payload").(*message.Object))
				kept = append(kept, items[0], items[9], items[len(items)-2], items[len(items)-1])
				return nil
			}), nil
		}}
		f := flowtest.Start(t, append(Types(), keeper), `[{"id":"n","wires":[["k"]],`+fields+`},{"id":"k","type":"keeper"}]`)
		live := func(texts int) int {
			for range texts {
				f.Send("n", `{payload: `+text+`}`)
			}
			runtime.GC()
			return memory.Live()
		}
		before := live(1)
		assert.Less(t, live(10)-before, 10*150_000, "%s: a text has 320,000 bytes", fields)
		assert.Len(t, kept, 44)
	}
}
