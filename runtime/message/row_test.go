package message_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/runtime/message"
	_ "duckflow/test/seeded"
)

func TestRowsBehaveAsPlainObjects(t *testing.T) {
	r := message.NewRealm()
	shared := r.ShallowCopy(evaluate(t, r, "{a: 1, b: 2}").(*message.Object))
	keys := rapid.SampledFrom(strings.Split("a b c d e f g h i j k é toString __proto__", " "))
	rapid.Check(t, func(rt *rapid.T) {
		plain, row := evaluate(t, r, "{a: 1, b: 2}").(*message.Object), r.CloneMessage(shared)
		for i, key := range rapid.SliceOfN(keys, 40, 40).Draw(rt, "keys") {
			switch rapid.IntRange(0, 3).Draw(rt, "step") {
			case 0:
				message.Delete(plain, key)
				message.Delete(row, key)
			case 1:
				earlier := row
				row = r.CloneMessage(row)
				message.Set(earlier, key, message.Null)
			default:
				message.Set(plain, key, message.Int(i))
				message.Set(row, key, message.Int(i))
			}
			require.Equal(rt, asJSON(t, plain), asJSON(t, row))
			require.Equal(rt, message.HasOwn(plain, key), message.OwnOf(row).Has(key))
		}
	})
	assert.JSONEq(t, `{"a":1,"b":2}`, asJSON(t, shared))
}
