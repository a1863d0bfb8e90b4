// Package nodetest runs one core node between sinks, for table-driven tests.
package nodetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"duckflow/nodes/common"
	"duckflow/nodes/function"
	"duckflow/nodes/sequence"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/node"
)

// Limit is how many messages a node may hold in these tests.
const Limit = 10

// Start runs a node with the id n and the given JSON members. Its outputs lead
// to the sinks out0 to out2, its errors to outError and its completions to
// outDone. others are more nodes, as JSON; the tab defines ROOM.
func Start(t testing.TB, kind, fields string, others ...string) *flowtest.Flow {
	t.Helper()
	if !strings.Contains(fields, `"wires"`) {
		fields += `,"wires":[["out0"],["out1"],["out2"]]`
	}
	nodes := append([]string{
		fmt.Sprintf(`{"id":"n","type":%q,%s}`, kind, strings.TrimPrefix(fields, ",")),
		`{"id":"catch","type":"catch","wires":[["outError"]]}`,
		`{"id":"complete","type":"complete","scope":["n"],"wires":[["outDone"]]}`,
	}, others...)
	flow := `[{"id":"tab","type":"tab","env":[{"name":"ROOM","type":"str","value":"hall"}]}`
	for _, saved := range nodes {
		flow += `,{"z":"tab",` + saved[1:]
	}
	return flowtest.Start(t, slices.Concat(common.Types(), function.Types(), sequence.Types()), flow+"]", func(o *engine.Options) {
		o.Services = append(o.Services, node.HoldLimit(Limit))
	})
}

// Payloads returns a message for each JavaScript expression.
func Payloads(values ...string) (msgs []string) {
	for _, v := range values {
		msgs = append(msgs, "{payload: "+v+"}")
	}
	return msgs
}

// Numbered returns n messages from a format in which %[1]d counts from 0.
func Numbered(n int, format string) (msgs []string) {
	for i := range n {
		msgs = append(msgs, fmt.Sprintf(format, i))
	}
	return msgs
}

// Case is a node's settings, its input, and what must come of it.
type Case struct {
	Name, Fields string
	In           []string
	// Want is the payloads from the first output, and Second those from the
	// second, as JSON joined by spaces. With Timed each ends in @milliseconds.
	Want, Second string
	Timed        bool
	// Whole makes Want whole messages.
	Whole bool
	// Error is part of the one error that is expected, if any.
	Error string
}

// Run checks each case on a node of the given kind. An input that is a duration,
// such as "2s", lets that time pass.
func Run(t *testing.T, kind string, cases []Case, others ...string) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			f := Start(t, kind, c.Fields, others...)
			start := feed(f, c.In)
			assert.Equal(t, c.Want, c.show(f.Take("out0"), start))
			assert.Equal(t, c.Second, c.show(f.Take("out1"), start))
			if errs := f.Messages("outError"); c.Error == "" {
				assert.Empty(t, errs)
			} else if assert.Len(t, errs, 1) {
				assert.Contains(t, errs[0], c.Error)
			}
		})
	}
}

// feed returns the time at which it began.
func feed(f *flowtest.Flow, in []string) time.Time {
	f.Send("catch", "{}")
	start := f.Take("outError")[0].At
	var burst []string
	for _, step := range in {
		if d, err := time.ParseDuration(step); err == nil {
			f.Queue("n", burst...)
			f.Advance(d)
			burst = nil
		} else {
			burst = append(burst, step)
		}
	}
	f.Send("n", burst...)
	return start
}

func (c Case) show(arrivals []flowtest.Arrival, start time.Time) string {
	shown := make([]string, len(arrivals))
	for i, a := range arrivals {
		if shown[i] = a.Payload; c.Whole {
			shown[i] = a.JSON
		}
		if c.Timed {
			shown[i] += fmt.Sprintf("@%d", a.At.Sub(start).Milliseconds())
		}
	}
	return strings.Join(shown, " ")
}
