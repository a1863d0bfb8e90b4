package function_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/nodes/function"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
)

// BenchmarkChains times one message through each chain of nodes.
func BenchmarkChains(b *testing.B) {
	const change = `"type":"change","rules":[{"t":"set","p":"topic","to":"payload","tot":"msg"}]`
	for name, chain := range map[string][]string{
		"five changes": {change, change, change, change, change},
		"mixed": {
			change,
			`"type":"switch","property":"payload","rules":[{"t":"gte","v":"0","vt":"num"}]`,
			`"type":"range","minin":0,"maxin":1000,"minout":0,"maxout":1`,
			`"type":"template","template":"{{topic}}: {{payload}}"`,
		},
	} {
		b.Run(name, func(b *testing.B) {
			var nodes []string
			for i, fields := range chain {
				nodes = append(nodes, fmt.Sprintf(`{"id":"n%d",%s,"wires":[["n%d"]]}`, i, fields, i+1))
			}
			f := flowtest.Start(b, function.Types(), "["+strings.Join(nodes, ",")+"]")
			b.ReportAllocs()
			b.ResetTimer()
			for left := b.N; left > 0; left -= 500 {
				require.NoError(b, f.Engine.Deliver(b.Context(), "n0", func(r *message.Realm) (msgs []*message.Object) {
					for i := range min(left, 500) {
						msg := r.NewMessage()
						message.Set(msg, "payload", message.Int(i))
						msgs = append(msgs, msg)
					}
					return msgs
				}))
				f.Wait()
			}
			require.Zero(b, f.Engine.Uncaught())
		})
	}
}
