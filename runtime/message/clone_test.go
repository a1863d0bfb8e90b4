package message_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/message"
)

func TestClone(t *testing.T) {
	r := message.NewRealm()
	for source, check := range map[string]string{
		"{x: {y: [1, {z: 2}]}}":                      "a.x.y[1] !== b.x.y[1] && b.x.y[1].z === 2",
		"(o => [o, o])({})":                          "b[0] === b[1] && b[0] !== a[0]",
		"(o => (o.list = [o], o))({})":               "b.list[0] === b",
		"new (class { f() { return 1 } })":           "b.f() === 1",
		"[new Uint8Array([1]), new Int16Array([2])]": "(a[0][0] = a[1][0] = 9, b[0][0] === 1 && b[1][0] === 2)",
		"[new Date(5), /a/g]":                        "b[0] !== a[0] && +b[0] === 5 && b[1].flags === 'g'",
		"new Map([['k', new Set([{}])]])":            "b.get('k') !== a.get('k') && b.get('k').size === 1",
		`JSON.parse('{"__proto__": {"x": 1}}')`:      "b.x === undefined && Object.keys(b)[0] === '__proto__'",
		"Array.from({length: 2000}, (_, i) => (o => (o.self = o, o))({i, n: {2: 0, 1: 0}}))": "b[7] !== a[7] && b[7].self === b[7] && b[7].i === 7 && Object.keys(b[7].n) == '1,2'",
	} {
		original := evaluate(t, r, source)
		assert.True(t, evaluate(t, r, "a !== b && "+check, original, r.Clone(original)).ToBoolean(), source)
	}
}

func TestCloneMessageSharesTheRequest(t *testing.T) {
	r := message.NewRealm()
	plain := evaluate(t, r, "{req: {}, res: {}, payload: {}}").(*message.Object)
	for _, msg := range []*message.Object{plain, r.ShallowCopy(plain)} {
		assert.True(t, evaluate(t, r, "a.req === b.req && a.res === b.res && a.payload !== b.payload", msg, r.CloneMessage(msg)).ToBoolean())
	}
}

func TestCloneRefusesEndlessNesting(t *testing.T) {
	r := message.NewRealm()
	deep := evaluate(t, r, "Array(20000).fill().reduce(inner => ({inner}), {})")
	assert.PanicsWithValue(t, message.ErrTooDeep, func() { r.Clone(deep) })
}
