package engine_test

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/function"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/memory"
	"duckflow/runtime/message"
)

func TestABacklogPausesOnlyTheSourcesUpstream(t *testing.T) {
	b := start(t, `[{"id":"source","type":"part","wires":[["link"]]},{"id":"link","type":"link out","links":["in"],"wires":[]},
		{"id":"in","type":"link in","wires":[["s"]]},{"id":"s","type":"slow","wires":[]},{"id":"other","type":"part","wires":[["out"]]}]`)
	source := b.hosts["source"]
	b.onLoop(func() {
		for range 3000 {
			source.Send(source.Realm().NewMessage())
		}
	})
	b.onLoop(func() {
		assert.True(t, source.Congested())
		assert.False(t, b.hosts["other"].Congested())
		source.WhenClear(func() { b.note("resumed") })
	})
	assert.EqualValues(t, 3000, b.metrics("s").Queued)
	assert.Empty(t, b.takeEvents())
	b.finish(nil)
	assert.Equal(t, []string{"resumed"}, b.takeEvents())
	assert.Zero(t, b.metrics("s").Queued)
}

func TestLargeMessagesPauseASourceSooner(t *testing.T) {
	b := start(t, `[{"id":"source","type":"part","wires":[["s"]]},{"id":"s","type":"slow","wires":[]}]`)
	source, sent := b.hosts["source"], 0
	b.onLoop(func() {
		for payload := message.String(strings.Repeat("x", 4<<20)); !source.Congested(); sent++ {
			msg := source.Realm().NewMessage()
			message.Set(msg, "payload", payload)
			source.Send(msg)
		}
	})
	assert.InDelta(t, 16, sent, 1, "which come to 64 MiB")
	b.finish(nil)
}

func TestAQueueOfLargeMessagesIsRefusedWhenMemoryIsShort(t *testing.T) {
	b := start(t, `[`+script("burst", `return [Array.from({length: 100}, () => ({payload: Buffer.alloc(1e5)}))]`)+`,"wires":[["p"]]},
		{"id":"p","type":"part","wires":[]}]`, func(o *engine.Options) { o.Services = append(o.Services, memory.Limit(1<<18)) })
	runtime.GC()
	b.Send("burst", `{}`)
	assert.Positive(t, b.metrics("p").Refused)
	assert.EqualValues(t, 100, b.metrics("p").Messages+b.metrics("p").Refused)
	assert.Contains(t, b.Log(), "memory is short")
}

func TestASlowBacklogDoesNotHoldUpACaller(t *testing.T) {
	b := start(t, `[{"id":"p","type":"part","wires":[]}]`)
	h := b.hosts["p"]
	var answered atomic.Bool
	left, began := 600, make(chan struct{})
	h.Post(func() {
		h.Soon(func() { close(began) })
		for range left {
			h.Soon(func() {
				if left--; !answered.Load() {
					time.Sleep(100 * time.Millisecond)
				}
			})
		}
	})
	<-began
	b.onLoop(func() {
		answered.Store(true)
		assert.Positive(t, left)
	})
}

func TestACycleThatDoublesLevelsOff(t *testing.T) {
	b := start(t, `[`+script("f", `if (++msg.payload < 20) return msg`)+`,"wires":[["a","b"]]},
		{"id":"a","type":"part","wires":[["f"]]},{"id":"b","type":"part","wires":[["f"]]}]`)
	b.Send("f", `{payload:0}`)
	assert.Less(t, b.metrics("f").Messages, int64(140_000), "of the million that there would be")
	assert.Positive(t, b.metrics("f").Refused)
	assert.Equal(t, 1, strings.Count(b.Log(), "multiply in a cycle"))
}

func TestALargeBurstPassesThroughACycle(t *testing.T) {
	b := start(t, `[`+script("burst", `return [Array.from({length: 50000}, () => ({payload: 0}))]`)+`,"wires":[["retry"]]},`+
		script("retry", `if (++msg.payload < 5) return msg`)+`,"wires":[["retry"]]}]`)
	b.Send("burst", `{}`)
	assert.EqualValues(t, 5*50_000, b.metrics("retry").Messages)
	assert.Empty(t, b.Log())
}

func TestACycleDoesNotStarveTimers(t *testing.T) {
	b := start(t, `[`+script("spin", `if (!flow.get('stop')) return msg`)+`,"wires":[["spin"]]},`+
		script("stop", `setTimeout(() => flow.set('stop', true), 5)`)+`,"wires":[]}]`, func(o *engine.Options) { o.VirtualTime = false })
	b.Queue("spin", `{}`)
	b.Send("stop", `{}`)
	assert.Zero(t, b.metrics("spin").Queued)
}

func TestMetricsDoNotNeedTheLoop(t *testing.T) {
	b := start(t, `[{"id":"a","type":"part","wires":[["out"]]}]`)
	release, sent := make(chan struct{}), make(chan struct{})
	h := b.hosts["a"]
	h.Post(func() { h.Send(h.Realm().NewMessage()); close(sent); <-release })
	<-sent
	assert.EqualValues(t, 1, b.metrics("out").Queued)
	close(release)
}

func BenchmarkFiveChangeNodes(b *testing.B) {
	const change = `"type":"change","rules":[{"t":"set","p":"topic","pt":"msg","to":"x","tot":"str"}]`
	f := flowtest.Start(b, function.Types(), `[{"id":"1",`+change+`,"wires":[["2"]]},{"id":"2",`+change+`,"wires":[["3"]]},
		{"id":"3",`+change+`,"wires":[["4"]]},{"id":"4",`+change+`,"wires":[["5"]]},{"id":"5",`+change+`,"wires":[]}]`)
	batch, sent, began := make([]*message.Object, 1000), 0, time.Now()
	for ; b.Loop(); sent += len(batch) {
		require.NoError(b, f.Engine.Deliver(b.Context(), "1", func(realm *message.Realm) []*message.Object {
			for i := range batch {
				batch[i] = realm.NewMessage()
				message.Set(batch[i], "payload", message.Int(i))
			}
			return batch
		}))
		require.NoError(b, f.Engine.WaitIdle(b.Context()))
	}
	b.ReportMetric(float64(sent)/time.Since(began).Seconds(), "msg/s")
}
