package common_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
)

// live lets inject nodes fire by themselves, from a Friday noon.
func live(o *engine.Options) {
	o.Manual, o.Epoch = false, time.Date(2026, 1, 2, 12, 0, 0, 0, time.Local)
}

func TestInjectProperties(t *testing.T) {
	for name, c := range map[string]struct{ fields, want string }{
		"old layout":    {`"payload":"5","payloadType":"num","topic":"t"`, `{"payload":5,"topic":"t"}`},
		"no type":       {`"payload":"5","topic":""`, `{"payload":"5","topic":""}`},
		"no properties": {`"props":[],"payload":"5"`, `{}`},
		"props": {
			`"props":[{"p":"payload"},{"p":"topic","vt":"str"},{"p":"a.b","v":"[1]","vt":"json"},{"p":"c","v":"a.b[0]","vt":"msg"},{"p":""}],
			 "payload":"true","payloadType":"bool","topic":"t"`,
			`{"payload":true,"topic":"t","a":{"b":[1]},"c":1}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := flowtest.Start(t, common.Types(), `[{"id":"i","type":"inject",`+c.fields+`,"wires":[["out"]]}]`)
			f.Press("i")
			assert.Equal(t, []string{c.want}, f.Messages("out"))
		})
	}
}

func TestInjectFailsAtEachPress(t *testing.T) {
	f := flowtest.Start(t, common.Types(), `[{"id":"i","type":"inject","payload":"{","payloadType":"json","wires":[["out"]]},
		{"id":"c","type":"catch","wires":[["outError"]]}]`)
	f.Press("i")
	assert.Empty(t, f.Take("out"))
	assert.Contains(t, f.Messages("outError")[0], "SyntaxError")
}

func TestInjectTakesTheEditorsProperties(t *testing.T) {
	f := flowtest.Start(t, common.Types(), `[{"id":"i","type":"inject","payload":"saved","props":[{"p":"payload"}],"wires":[["out"]]}]`)
	for _, body := range []string{`{"__user_inject_props__":[{"p":"n","v":"2","vt":"num"}]}`, `{"other":1}`, ``} {
		require.NoError(t, f.Engine.PressWith(t.Context(), "i", []byte(body)))
	}
	f.Wait()
	assert.Equal(t, []string{`{"n":2}`, `{"payload":"saved"}`, `{"payload":"saved"}`}, f.Messages("out"))
	assert.ErrorIs(t, f.Engine.PressWith(t.Context(), "out", nil), engine.ErrNoNode)
}

func TestInjectSchedules(t *testing.T) {
	for name, c := range map[string]struct {
		fields string
		over   time.Duration
		want   []string
	}{
		"once":           {`"once":true,"repeat":""`, time.Hour, []string{"Fri 12:00:00.1"}},
		"once, repeated": {`"once":true,"onceDelay":"2","repeat":"60"`, 2 * time.Minute, []string{"Fri 12:00:02", "Fri 12:01:02"}},
		"interval":       {`"repeat":0.5`, 1200 * time.Millisecond, []string{"Fri 12:00:00.5", "Fri 12:00:01"}},
		"weekdays":       {`"crontab":"30 08 * * 1,0"`, 96 * time.Hour, []string{"Sun 08:30:00", "Mon 08:30:00"}},
		"between times":  {`"crontab":"*/30 13-13 * * *"`, 3 * time.Hour, []string{"Fri 13:00:00", "Fri 13:30:00"}},
		"seconds":        {`"crontab":"*/20 * * * * *"`, 50 * time.Second, []string{"Fri 12:00:20", "Fri 12:00:40"}},
		"day or weekday": {`"crontab":"0 0 3 * 1"`, 72 * time.Hour, []string{"Sat 00:00:00", "Mon 00:00:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			flow := `[{"id":"i","type":"inject",` + c.fields + `,"wires":[["out"]]}]`
			f := flowtest.Start(t, common.Types(), flow, live)
			f.Advance(c.over)
			var times []string
			for _, a := range f.Take("out") {
				times = append(times, a.At.Format("Mon 15:04:05.9"))
			}
			assert.Equal(t, c.want, times)

			manual := flowtest.Start(t, common.Types(), flow)
			manual.Advance(c.over)
			assert.Empty(t, manual.Take("out"))
		})
	}
}

func TestInjectNamesAnInvalidSchedule(t *testing.T) {
	f := flowtest.Start(t, common.Types(), `[{"id":"i","type":"inject","crontab":"61 * * * *","wires":[]}]`)
	assert.Contains(t, f.Log(), `invalid schedule \"61 * * * *\"`)
}
