package memory_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/memory"
	"duckflow/runtime/message"
)

func TestWeightsAreCloseToWhatTheHeapShows(t *testing.T) {
	for _, code := range []string{
		`({_msgid: "a" + i, payload: i})`,
		`({payload: "x".repeat(20000) + i})`,
		`({payload: new Uint8Array(20000)})`,
		`({payload: Array.from({length: 200}, (_, j) => ({id: j, name: "n" + j, tags: [j]}))})`,
		`({payload: new Map(Array.from({length: 20}, (_, j) => [j, "x".repeat(2000)]))})`,
		`(o => o.self = o)({payload: "x".repeat(5000)})`,
	} {
		realm := message.NewRealm()
		runtime.GC()
		before := memory.Live()
		all, err := realm.VM().RunString(`Array.from({length: 300}, (_, i) => ` + code + `)`)
		require.NoError(t, err)
		runtime.GC()
		each, weight := (memory.Live()-before)/300, realm.Weigh(message.At(all.(*message.Object), 0))
		assert.InDelta(t, 1.25, float64(weight)/float64(each), 0.85, "%s weighs %d and takes %d", code, weight, each)
	}
}

func TestOneHeavyMessageCountsOnce(t *testing.T) {
	realm, light, heavy := message.NewRealm(), message.String("x"), message.String(strings.Repeat("x", 1<<20))
	for at := range 200 {
		var scale memory.Scale
		for i := range 1000 {
			if v := map[bool]message.Value{true: heavy, false: light}[i == at]; scale.Due() {
				scale.Weigh(realm, v, i)
			}
		}
		assert.Less(t, scale.Bytes(1000), 2<<20)
	}
}

func TestSharedDataIsNoReasonToRefuse(t *testing.T) {
	assert.False(t, memory.Limit(4<<30).Hogged(1<<40))
	assert.True(t, memory.Limit(1024).Hogged(1024))
	assert.False(t, memory.Limit(1024).Hogged(10))
}
