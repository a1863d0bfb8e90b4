package comms

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func evaluate(t *testing.T, source string) message.Value {
	v, err := message.NewRealm().VM().RunString("(" + source + ")")
	require.NoError(t, err)
	return v
}

func TestShow(t *testing.T) {
	for source, want := range map[string]Shown{
		`"héllo😀"`:                    {"héll...", "string[7]"},
		"null":                        {"(undefined)", "null"},
		"-Infinity":                   {"-Infinity", "number"},
		"new Uint8Array([1, 255, 3])": {"01ff", "buffer[3]"},
		"[1, 2, 3, 4, 5]":             {`{"__enc__":true,"type":"array","data":[1,2,3,4],"length":5}`, "array[5]"},
		"new Set([1])":                {`{"__enc__":true,"type":"set","data":[1],"length":1}`, "set[1]"},
		"{m: new Map([[1, 2n]])}":     {`{"m":{"__enc__":true,"type":"map","data":{"1":{"__enc__":true,"type":"bigint","data":"2"}},"length":1}}`, "Object"},
		"(o => o.self = o)({})":       {`{"self":"[Circular ~]"}`, "Object"},
		"{longName: undefined}":       {`{"longName":{"__enc__":true,"type":"undefined"}}`, "Object"},
	} {
		assert.Equal(t, want, Show(evaluate(t, source), 4), source)
	}
}

func TestAHugeValueIsCutShort(t *testing.T) {
	for _, source := range []string{
		"Array(40).fill().reduce(a => [a, a], 1)",
		"Array(5000).fill().reduce(a => ({a}), 1)",
		"Array(1e5).fill({text: 'x'.repeat(1e5)})",
	} {
		shown := Show(evaluate(t, source), 1000)
		assert.Less(t, len(shown.Msg), 2*maxShownBytes, source)
		assert.True(t, json.Valid([]byte(shown.Msg)), source)
	}
}

func TestASlowBrowserIsToldWhatItLost(t *testing.T) {
	hub, slow := NewHub(100), &client{wake: make(chan struct{}, 1), latest: map[string]any{}}
	hub.join(slow)
	for i := range maxQueuedLines + 234 {
		hub.Debug(node.Info{ID: "d"}, node.Debug{Value: message.Int(i)})
		hub.Status(node.Info{ID: "d"}, node.Status{Text: message.Int(i).String()})
	}
	var events []event
	for frame := hub.nextFrame(slow); frame != nil; frame = hub.nextFrame(slow) {
		events = append(events, frame...)
	}
	assert.Equal(t, event{"status/d", badge{Text: "1233"}}, events[0], "only the latest status")
	assert.Equal(t, "999", events[len(events)-2].Data.(debugLine).Msg)
	assert.True(t, strings.HasPrefix(events[len(events)-1].Data.(debugLine).Msg, "234 debug messages were not shown"))
}
