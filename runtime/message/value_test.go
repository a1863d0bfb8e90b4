package message_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/message"
)

// evaluate runs JavaScript with the given values as its variables a and b.
func evaluate(t testing.TB, r *message.Realm, source string, values ...message.Value) message.Value {
	t.Helper()
	function, err := r.VM().RunString("(a, b) => (" + source + ")")
	require.NoError(t, err, source)
	v, err := r.Apply(function.(*message.Object), message.Undefined, values)
	require.NoError(t, err, source)
	return v
}

func asJSON(t testing.TB, v message.Value) string {
	t.Helper()
	text, err := message.ToJSON(v)
	require.NoError(t, err)
	return text
}

func TestKindOf(t *testing.T) {
	r := message.NewRealm()
	for source, want := range map[string]message.Kind{
		"undefined": message.KindUndefined, "null": message.KindNull, "false": message.KindBool, "NaN": message.KindNumber,
		"1n": message.KindBigInt, "'é'": message.KindString, "Symbol()": message.KindSymbol, "new (class {})": message.KindObject,
		"[]": message.KindArray, "new Uint8Array": message.KindBuffer, "new Date": message.KindDate, "async () => 1": message.KindFunction,
		"new TypeError": message.KindError, "/a/": message.KindRegExp, "new Map": message.KindMap, "new Set": message.KindSet,
		"new Float32Array": message.KindOther,
	} {
		v := evaluate(t, r, source)
		assert.Equal(t, want, message.KindOf(v), source)
		assert.Equal(t, evaluate(t, r, "typeof a", v).String(), message.TypeOf(v), source)
	}
}

func TestOperatorsAgreeWithJavaScript(t *testing.T) {
	r := message.NewRealm()
	values := message.Items(evaluate(t, r, `[0, -1.5, NaN, 2n, '', ' 1e3x', '.5', '-Infinity', 'a', '\uffff', '😀', true, null, undefined,
		[], [2], {length: 1}, new Date(1), new Uint8Array(1), new (class { get length() { return 1 } })]`).(*message.Object))
	for _, a := range values {
		assert.Equal(t, evaluate(t, r, "Number(a)", a).String(), message.Number(message.ToFloat(a)).String(), a)
		assert.Equal(t, evaluate(t, r, "parseFloat(a)", a).String(), message.Number(message.ParseFloat(a)).String(), a)
		for _, key := range []string{"length", "0", "toString"} {
			if o, ok := a.(*message.Object); ok {
				assert.Equal(t, evaluate(t, r, "Object.hasOwn(a, b)", a, message.String(key)).ToBoolean(), message.HasOwn(o, key), "%v has %s", a, key)
			}
		}
		for _, b := range values {
			order, ordered := r.Compare(a, b)
			assert.Equal(t, evaluate(t, r, "a < b", a, b).ToBoolean(), ordered && order < 0, "%v < %v", a, b)
			assert.Equal(t, evaluate(t, r, "a >= b", a, b).ToBoolean(), ordered && order >= 0, "%v >= %v", a, b)
		}
	}
}

func TestEqual(t *testing.T) {
	r := message.NewRealm()
	for pair, want := range map[string]bool{
		"{a: 1, b: [2]}, {b: [2], a: 1}": true, "{a: 1}, {a: 1, b: 2}": false, "{a: undefined}, {b: 1}": false, "[1], {0: 1}": false, "1, '1'": false,
		"new Uint8Array([1]), new Uint8Array([1])": true, "new Date(1), new Date(2)": false,
	} {
		both := evaluate(t, r, "["+pair+"]").(*message.Object)
		assert.Equal(t, want, message.Equal(message.At(both, 0), message.At(both, 1)), pair)
	}
}

func TestDatesKeepNanosecondsUntilChanged(t *testing.T) {
	r, instant := message.NewRealm(), time.Unix(1700000000, 123456789)
	date := r.Clone(r.NewDate(instant))
	got, _ := message.AsTime(date)
	assert.True(t, instant.Equal(got))
	evaluate(t, r, "a.setMilliseconds(5)", date)
	got, _ = message.AsTime(date)
	assert.Equal(t, 5_000_000, got.Nanosecond())
}
