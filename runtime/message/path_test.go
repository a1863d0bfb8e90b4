package message_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/message"
)

func TestPathGet(t *testing.T) {
	r := message.NewRealm()
	msg := evaluate(t, r, "{a: {'b c': [1, {d: 2}], t: 3}, topic: 't', at: 1}").(*message.Object)
	for expr, want := range map[string]string{
		`msg.a["b c"][1].d`: "2", `a['b c'].0`: "1", "a[msg.topic]": "3", `a["b c"][msg.at].d`: "2", "topic.length": "1", "a.none": "",
	} {
		path, err := message.ParseMessagePath(expr)
		require.NoError(t, err, expr)
		v, err := path.Get(msg)
		require.NoError(t, err, expr)
		assert.Equal(t, want, asJSON(t, v), expr)
	}
	for expr, want := range map[string]string{"a.none.x": "reading 'x'", "a[msg.none]": "msg.none is undefined"} {
		path, _ := message.ParsePath(expr)
		_, err := path.Get(msg)
		assert.ErrorContains(t, err, want)
	}
}

func TestPathSet(t *testing.T) {
	r := message.NewRealm()
	for _, c := range []struct {
		expr, value, want string
		stored            bool
	}{
		{"x.y[1].z", "1", `{"a":[1,2],"x":{"y":[null,{"z":1}]}}`, true},
		{"a[0]", "undefined", `{"a":[2]}`, true},
		{"x.y", "undefined", `{"a":[1,2]}`, false},
		{"a[0].x", "1", `{"a":[1,2]}`, false},
		{"__proto__.polluted", "1", `{"a":[1,2],"__proto__":{"polluted":1}}`, true},
		{"constructor.prototype.polluted", "1", `{"a":[1,2],"constructor":{"prototype":{"polluted":1}}}`, true},
	} {
		msg := evaluate(t, r, "{a: [1, 2]}").(*message.Object)
		path, err := message.ParsePath(c.expr)
		require.NoError(t, err)
		stored, err := path.Set(r, msg, evaluate(t, r, c.value))
		require.NoError(t, err)
		assert.Equal(t, c.stored, stored, c.expr)
		assert.Equal(t, c.want, asJSON(t, msg), c.expr)
	}
	assert.False(t, message.Has(r.NewObject(), "polluted"))
}

func TestMalformedPaths(t *testing.T) {
	for _, expr := range []string{"", ".a", "a.", "a..b", "a b", "a[", "a[]", "a[b]", "a[0", "a['']", "a['b]", "a[0]b", "a]", strings.Repeat("msg[", 100000)} {
		_, err := message.ParsePath(expr)
		assert.ErrorAs(t, err, new(*message.PathError), expr)
	}
}
