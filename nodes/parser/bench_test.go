package parser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func convert(b *testing.B, f *flowtest.Flow, payload message.Value, times int) {
	const batch = 100
	for ; times > 0; times -= batch {
		require.NoError(b, f.Engine.Deliver(b.Context(), "n", func(r *message.Realm) (msgs []*message.Object) {
			for range min(times, batch) {
				msg := r.NewMessage()
				message.Set(msg, "payload", payload)
				msgs = append(msgs, msg)
			}
			return msgs
		}))
	}
	f.Wait()
}

// BenchmarkParsers converts readings from each format and back.
func BenchmarkParsers(b *testing.B) {
	for _, format := range []struct{ name, fields, head, row, between, tail string }{
		{"csv", `"spec":"rfc","hdrin":true,"hdrout":"all","multi":"mult"`, "id,name,temp,ok\n", "%d,sensor-%d,%d.25,true\n", "", ""},
		{"json", `"action":""`, "[", `{"id":%d,"name":"sensor-%d","temp":%d.25,"ok":true}`, ",", "]"},
		{"yaml", `"name":""`, "", "- id: %d\n  name: sensor-%d\n  temp: %d.25\n  ok: true\n", "", ""},
		{"xml", `"name":""`, "<all>", `<r id="%d"><name>sensor-%d</name><temp>%d.25</temp><ok>true</ok></r>`, "", "</all>"},
		{"html", `"tag":"td.t","ret":"text"`, "<table>", `<tr id="%d"><td>sensor-%d</td><td class="t">%d.25</td></tr>`, "", "</table>"},
	} {
		for _, count := range []int{1, 50_000} {
			rows := make([]string, count)
			for i := range rows {
				rows[i] = fmt.Sprintf(format.row, i, i%100, i%40)
			}
			input := message.String(format.head + strings.Join(rows, format.between) + format.tail)
			var output message.Value
			keep := node.Type{Name: "keep", New: func(node.Host) (node.Node, error) {
				return node.ReceiverFunc(func(msg *message.Object) error {
					output = message.Get(msg, "payload")
					return nil
				}), nil
			}}
			f := flowtest.Start(b, append(Types(), keep), fmt.Sprintf(
				`[{"id":"n","type":%q,%s,"wires":[["k"]]},{"id":"k","type":"keep","wires":[]}]`, format.name, format.fields))
			for _, direction := range []string{"parse", "print"} {
				if direction == "print" {
					if format.name == "html" {
						continue
					}
					convert(b, f, input, 1)
					input = output
				}
				b.Run(fmt.Sprintf("%s/%s/%d", format.name, direction, count), func(b *testing.B) {
					b.ReportAllocs()
					convert(b, f, input, b.N)
				})
			}
		}
	}
}
