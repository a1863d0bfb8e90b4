package message_test

import (
	"testing"

	"duckflow/runtime/message"
)

func BenchmarkJSON(b *testing.B) {
	for name, source := range map[string]string{
		"nested":  `{id: 4711, customer: {name: 'Zoë Müller 李', tags: ['a', 'b']}, lines: Array.from({length: 5}, (_, k) => ({sku: 'S' + k, price: k + 0.25, note: null}))}`,
		"records": `Array.from({length: 1e5}, (_, k) => ({id: k, name: 'né ' + k % 1000, price: k * 7919 % 10007 / 4, note: null}))`,
	} {
		r := message.NewRealm()
		v := r.Clone(evaluate(b, r, source))
		text, _ := message.ToJSON(v)
		b.Run("print/"+name, func(b *testing.B) {
			for b.Loop() {
				_, _ = message.ToJSON(v)
			}
		})
		b.Run("parse/"+name, func(b *testing.B) {
			for b.Loop() {
				_, _ = r.ParseJSON(text)
			}
		})
		b.Run("clone/"+name, func(b *testing.B) {
			for b.Loop() {
				r.Clone(v)
			}
		})
	}
}
