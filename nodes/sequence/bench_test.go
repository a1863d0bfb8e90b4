package sequence_test

import (
	"testing"

	"duckflow/nodes/sequence"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func BenchmarkSequences(b *testing.B) {
	const splitAndJoin = `[{"id":"n","type":"split","wires":[["j"]]},{"id":"j","type":"join","wires":[["end"]]},{"id":"end","type":"end"}]`
	const sort = `[{"id":"n","type":"sort","targetType":"msg","wires":[["end"]]},{"id":"end","type":"end"}]`
	for _, c := range []struct{ name, flow, item string }{
		{"split and join numbers", splitAndJoin, "i"},
		{"split and join objects", splitAndJoin, "({id: i, name: 'n' + i, value: i / 7})"},
		{"sort numbers", sort, "i * 7919 % 10007"},
		{"sort text", sort, "String(i * 7919 % 10007)"},
	} {
		b.Run(c.name, func(b *testing.B) {
			arrived := 0
			end := node.Type{Name: "end", New: func(node.Host) (node.Node, error) {
				return node.ReceiverFunc(func(*message.Object) error { arrived++; return nil }), nil
			}}
			f := flowtest.Start(b, append(sequence.Types(), end), c.flow)
			f.Send("n", "{payload: [], _: void (items = Array.from({length: 100000}, (_, i) => "+c.item+"))}")
			arrived = 0
			b.ReportAllocs()
			for b.Loop() {
				f.Send("n", "{payload: items.toReversed()}")
			}
			if arrived != b.N {
				b.Fatalf("%d of %d messages arrived", arrived, b.N)
			}
		})
	}
}
