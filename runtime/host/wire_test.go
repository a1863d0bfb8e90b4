package host

import (
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/runtime/message"
)

func evaluate(t testing.TB, realm *message.Realm, source string) message.Value {
	v, err := realm.VM().RunString("(" + source + ")")
	require.NoError(t, err)
	return v
}

func TestValuesSurviveTheWire(t *testing.T) {
	realm := message.NewRealm()
	shared := newHandles(realm, func(uint32) {})
	for source, holds := range map[string]string{
		`[-0, 2 ** 31, -(2 ** 31), 0.5, NaN]`:        `Object.is(v[0], -0) && v[1] === 2 ** 31 && v[2] === -(2 ** 31) && v[3] === 0.5 && isNaN(v[4])`,
		`{b: undefined, a: null, "é": "😀"}`:          `Object.keys(v).join() === "b,a,é" && v.b === undefined && v.a === null && v["é"] === "😀"`,
		`[-(2n ** 70n), new Date(7), new Date(NaN)]`: `v[0] === -(2n ** 70n) && v[1].getTime() === 7 && isNaN(v[2].getTime())`,
		`new Map([[1, new Set([/a/g])]])`:            `String([...v.get(1)][0]) === "/a/g"`,
		`new Int16Array([1, -2, 3]).subarray(1)`:     `v instanceof Int16Array && v.join() === "-2,3"`,
		`Object.assign(new TypeError("t"), {n: 1})`:  `String(v) === "TypeError: t" && v.n === 1`,
		`((a) => (a.push(a, {a}), a))([])`:           `v[0] === v && v[1].a === v`,
	} {
		e := encoder{handles: shared}
		require.NoError(t, e.record(evaluate(t, realm, source)))
		d := decoder{handles: shared, in: e.out, keys: map[string]string{}}
		result, err := realm.Apply(evaluate(t, realm, "(v) => "+holds).(*message.Object), message.Undefined, d.record(nil))
		require.NoError(t, err)
		require.True(t, result.ToBoolean(), source)
		require.Empty(t, d.in)
	}
}

func TestARecordThatFailsLeavesNothing(t *testing.T) {
	realm := message.NewRealm()
	e := encoder{handles: newHandles(realm, func(uint32) {})}
	require.NoError(t, e.record(message.True))
	deep := evaluate(t, realm, `Array(2000).fill().reduce((inner) => [inner], 0)`)
	require.ErrorContains(t, e.record(deep), "1000 levels")
	throwing := evaluate(t, realm, `{a: 1, get b() { throw 1 }}`)
	require.Error(t, realm.Try(func() error { return e.record(throwing) }))
	require.Equal(t, []byte{1, tagTrue}, e.out)
}
