//go:build faults && linux

package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// flood sends messages with payloads of their own, as fast as the loop allows.
func flood(bytes int) []fields {
	return []fields{every(0.001), function(fmt.Sprintf(
		`return [Array.from({length: %d}, () => ({payload: Buffer.alloc(%d, 1), topic: RED.util.generateId()}))]`, max(1, min(1000, 2e6/bytes)), bytes))}
}

// checkLevelsOff waits for a node to refuse, and then lets the overload go on.
func (d *device) checkLevelsOff(refuser, said string) {
	d.t.Helper()
	d.until(refuser+" reports the overload", func() bool { return strings.Contains(d.log(), said) })
	time.Sleep(size(2*time.Second, 20*time.Second))
	assert.Positive(d.t, d.metric("duckflow_node_refused_total", `id="`+refuser))
	assert.Equal(d.t, "pong", d.post("/ping", fields{}).body)
	assert.Less(d.t, len(d.log()), 10<<10, "the log is flooded")
	d.checkPeakMemory()
}

func TestCycleThatDoubles(t *testing.T) {
	for _, bytes := range []int{10, 100_000} {
		t.Run(fmt.Sprint(bytes, " bytes"), func(t *testing.T) {
			d := serve(t, append(ping(), chain("cycle", once(), function(fmt.Sprintf(`return {payload: Buffer.alloc(%d, 1)}`, bytes)),
				function(`return [[msg, msg]]`).with("wires", [][]string{{"cycle2"}}))...))
			d.checkLevelsOff("cycle2", "multiply in a cycle")
		})
	}
}

func TestHolderThatNeverDrains(t *testing.T) {
	delay := fields{"type": "delay", "pauseType": "delay", "timeout": 1, "timeoutUnits": "hours"}
	for name, holders := range map[string][]fields{
		"delay":       {delay},
		"rate limit":  {{"type": "delay", "pauseType": "rate", "rate": 1, "rateUnits": "hour"}},
		"join":        {{"type": "join", "mode": "custom", "build": "array"}},
		"four delays": {delay, delay, delay, delay},
	} {
		for _, bytes := range []int{100, 1_000_000} {
			t.Run(fmt.Sprint(name, " of ", bytes, " bytes"), func(t *testing.T) {
				// The catch node is kept out of it: an error that nothing takes is counted as refused.
				f := append(ping(), fields{"id": "other", "type": "tab"})
				for i, holder := range holders {
					for _, n := range chain(fmt.Sprint("hold", i), append(flood(bytes), holder)...) {
						f = append(f, n.with("z", "other"))
					}
				}
				serve(t, f).checkLevelsOff("hold", "too many pending messages")
			})
		}
	}
}

func TestSourceFasterThanItsSink(t *testing.T) {
	slow := query("exec", "SELECT max(md5(i::TEXT)) FROM range(100000) t(i)")
	for _, bytes := range []int{100, 1_000_000} {
		t.Run(fmt.Sprint("a timer, ", bytes, " bytes"), func(t *testing.T) {
			d := serve(t, withDatabase(ping(), chain("fast", append(flood(bytes), slow)...)))
			d.checkLevelsOff("fast0", "a beat was skipped")
			assert.Zero(t, d.nodeMetric("refused_total", "fast2"))
		})
	}
	t.Run("a query", func(t *testing.T) {
		d := serve(t, withDatabase(chain("fast", once(), query("each", "SELECT i, repeat(md5(i::TEXT), 3) FROM range(3000000) t(i)"), slow)))
		d.until("the sink has work", func() bool { return d.nodeMetric("queue_depth", "fast2") > 1000 })
		time.Sleep(size(2*time.Second, 20*time.Second))
		assert.Less(t, d.nodeMetric("queue_depth", "fast2"), 4000)
		assert.Zero(t, d.metric("duckflow_node_refused_total"))
		d.checkPeakMemory()
	})
}

func TestAllOfABillionRows(t *testing.T) {
	d := serve(t, withDatabase())
	for _, columns := range []string{"i", "i, repeat('x', 1000) || i, [i, i]"} {
		assert.Contains(t, d.sql("SELECT "+columns+" FROM range(1000000000) t(i)").body, "the most that is held in memory")
	}
	assert.Equal(t, 1, d.number("SELECT 1"))
	d.checkPeakMemory()
}
