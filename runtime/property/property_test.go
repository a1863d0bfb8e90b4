package property_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// newSetter makes a node that sets msg.payload to a property, or to the code
// or text of its error.
func newSetter(h node.Host) (node.Node, error) {
	var config struct {
		Kind string `json:"kind"`
		Text string `json:"text"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	// The watchdog reads the engine's limits when a script is made.
	if _, err := js.NewScript(h, js.Options{}); err != nil {
		return nil, err
	}
	get, invalid := property.Compile(h, config.Kind, config.Text)
	return node.ReceiverFunc(func(msg *message.Object) error {
		if err := errors.Join(
			h.Context(node.FlowScope).Set("", "a.b", message.Int(1)),
			h.Context(node.GlobalScope).Set("", "g", message.Get(msg, "payload")),
		); err != nil {
			return err
		}
		v, err := message.Undefined, invalid
		if err == nil {
			v, err = get(msg)
		}
		if coded, ok := errors.AsType[node.Coded](err); ok {
			v = message.String(coded.Code())
		} else if err != nil {
			v = message.String(err.Error())
		}
		message.Set(msg, "payload", v)
		h.Send(msg)
		return nil
	}), nil
}

func evaluate(t *testing.T, kind, text, payload string) flowtest.Arrival {
	f := flowtest.Start(t, []node.Type{{Name: "set", New: newSetter}}, fmt.Sprintf(`[
		{"id": "tab", "type": "tab", "env": [{"name": "PORT", "type": "num", "value": "80"}]},
		{"id": "n", "z": "tab", "type": "set", "kind": %q, "text": %q, "x": 0, "y": 0, "wires": [["out"]]}]`, kind, text),
		func(o *engine.Options) { o.Services = []any{js.Limits{Time: time.Second, HeapGrowth: 32 << 20}} })
	f.Send("n", `{topic: "b", payload: `+payload+`}`)
	arrivals := f.Take("out")
	require.Len(t, arrivals, 1)
	return arrivals[0]
}

func TestKinds(t *testing.T) {
	for _, c := range [][3]string{
		{"str", "1", `"1"`},
		{"num", " 0x10 ", `16`},
		{"bool", "TRUE", `true`},
		{"json", `{"b": 1, "a": 2}`, `{"b":1,"a":2}`},
		{"re", "a+", `"/a+/"`},
		{"bin", `[1, 257, "2"]`, `{"type":"Buffer","data":[1,1,2]}`},
		{"bin", `"é"`, `{"type":"Buffer","data":[195,169]}`},
		{"bin", `1`, `"INVALID_BUFFER_DATA"`},
		{"env", "PORT", `80`},
		{"env", "x${PORT}${UNSET_NAME}", `"x80"`},
		{"msg", "msg.payload", `5`},
		{"flow", "a[msg.topic]", `1`},
		{"global", "g", `5`},
		{"jsonata", "payload + 1", `6`},
		{"jsonata", "[msg.payload, payload]", `[5]`},
		{"jsonata", `[payload, "msg"]`, `[5,"msg"]`},
		{"jsonata", `[$flowContext("a.b"), $globalContext("g"), $flowContext("g"), $env("PORT"), $env("UNSET_NAME")]`, `[1,5,80,""]`},
		{"jsonata", `$moment(payload).utc().add(1, "d").format("D MMM")`, `"2 Jan"`},
		{"jsonata", "payload +", `"S0207"`},
		{"jsonata", `payload + "1"`, `"T2002"`},
	} {
		assert.Equal(t, c[2], evaluate(t, c[0], c[1], "5").Payload, "%s %s", c[0], c[1])
	}
}

func TestTimesAreTheEngines(t *testing.T) {
	millis := func(at time.Time) any { return at.UnixMilli() }
	iso := func(at time.Time) any { return at.UTC().Format(`"2006-01-02T15:04:05.000Z"`) }
	for c, want := range map[[2]string]func(time.Time) any{
		{"date", ""}: millis, {"jsonata", "$millis()"}: millis,
		{"date", "iso"}: iso, {"date", "object"}: iso, {"jsonata", "$now()"}: iso, {"jsonata", "$moment()"}: iso,
		{"date", "YYYY-MM-DD [at] HH:mm"}: func(at time.Time) any { return at.Local().Format(`"2006-01-02 at 15:04"`) },
	} {
		got := evaluate(t, c[0], c[1], "0")
		assert.Equal(t, fmt.Sprint(want(got.At)), got.Payload, c)
	}
}

func TestTheWatchdogCoversExpressions(t *testing.T) {
	assert.Equal(t, `"ERR_SCRIPT_EXECUTION_TIMEOUT"`, evaluate(t, "jsonata", `payload()`, "() => { for (;;) {} }").Payload)
	assert.Equal(t, `"ERR_SCRIPT_OUT_OF_MEMORY"`, evaluate(t, "jsonata", `[1..1e5].$pad("", 1e6)`, "0").Payload)
}
