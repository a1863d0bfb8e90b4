package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/contextstore"
	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const plant = `[{"id":"t","type":"tab","label":"Tab","env":[{"name":"V","type":"str","value":"1"}]},
	{"id":"cfg","type":"config","setting":"cfg1"},
	{"id":"a","z":"t","type":"part","setting":"a1","x":1,"wires":[["b"]]},
	{"id":"b","z":"t","type":"part","config":"cfg","wires":[[]]},
	{"id":"c","z":"u","type":"part","d":false,"wires":[]},
	{"id":"s","type":"subflow"},{"id":"p","z":"s","type":"part","setting":"p1","wires":[]},{"id":"q","z":"s","type":"part","wires":[]},
	{"id":"i","z":"u","type":"subflow:s","env":[{"name":"W","type":"str","value":"w1"}],"wires":[]}]`

func TestWhatADeployRestarts(t *testing.T) {
	for name, c := range map[string]struct{ old, edit, nodes, flows string }{
		"nothing":        {"", "", "", ""},
		"a move":         {`"x":1`, `"x":2`, "", ""},
		"a tab's label":  {`"Tab"`, `"Renamed"`, "", ""},
		"a setting":      {"a1", "a2", "-a +a", "-a -b +a +b"},
		"a wire":         {`[["b"]]`, `[["c"]]`, "", "-a -b -c +a +b +c"},
		"a config node":  {"cfg1", "cfg2", "-b -cfg +cfg +b", "-a -b -cfg +cfg +a +b"},
		"a tab's env":    {`"value":"1"`, `"value":"2"`, "-a -b +a +b", "-a -b +a +b"},
		"disabling":      {`"d":false`, `"d":true`, "removed c", "removed c"},
		"a subflow":      {"p1", "p2", "-i-p +i-p", "-i-p -i-q +i-p +i-q"},
		"instance's env": {"w1", "w2", "-i-p -i-q +i-p +i-q", "-i-p -i-q +i-p +i-q"},
	} {
		t.Run(name, func(t *testing.T) {
			for mode, want := range map[engine.Mode]string{engine.ModifiedNodes: c.nodes, engine.ModifiedFlows: c.flows} {
				b := start(t, plant)
				b.deploy(mode, strings.Replace(plant, c.old, c.edit, 1), nil)
				assert.Equal(t, want, strings.Join(b.takeEvents(), " "), "mode %d", mode)
			}
		})
	}
}

func TestNewCredentialsRestartANode(t *testing.T) {
	b := start(t, plant)
	for _, want := range [][]string{{"-c", "+c"}, nil} {
		b.deploy(engine.ModifiedNodes, plant, flow.Credentials{"c": {"password": "new"}})
		assert.Equal(t, want, b.takeEvents())
	}
}

func TestAFullDeploySaysWhatIsRemoved(t *testing.T) {
	b := start(t, `[{"id":"kept","type":"config"},{"id":"gone","type":"config"},{"id":"a","type":"part","wires":[]}]`)
	kept, gone := b.hosts["kept"], b.hosts["gone"]
	b.Deploy(`[{"id":"kept","type":"config"}]`)
	assert.Equal(t, []string{"removed a", "-kept", "removed gone", "+kept"}, b.takeEvents())
	assert.True(t, kept.Restarting())
	assert.False(t, gone.Restarting())

	require.NoError(t, b.Engine.Stop(t.Context()))
	assert.Equal(t, []string{"-kept"}, b.takeEvents())
	assert.False(t, b.hosts["kept"].Restarting())
}

type resource struct{ closed *atomic.Int32 }

func (r resource) Close() error {
	r.closed.Add(1)
	return nil
}

func TestASharedResourceLastsAsLongAsTheEngine(t *testing.T) {
	b, closed := start(t, plant), new(atomic.Int32)
	b.onLoop(func() { node.Shared(b.hosts["cfg"], func() resource { return resource{closed} }) })
	b.Deploy(plant)
	assert.Zero(t, closed.Load())
	require.NoError(t, b.Engine.Close(t.Context()))
	assert.EqualValues(t, 1, closed.Load())
}

func TestAKeptNodeSendsAlongItsNewWires(t *testing.T) {
	counter := `[` + script("f", `n = (typeof n === 'undefined' ? 0 : n) + 1; return {payload: n}`) + `,"wires":[["%s"]]},
		{"id":"out1","type":"sink","wires":[]},{"id":"out2","type":"sink","wires":[]}]`
	b := start(t, fmt.Sprintf(counter, "out1"))
	b.Send("f", `{}`)
	b.deploy(engine.ModifiedNodes, fmt.Sprintf(counter, "out2"), nil)
	b.Send("f", `{}`)
	assert.Equal(t, []string{"1"}, b.Payloads("out1"))
	assert.Equal(t, []string{"2"}, b.Payloads("out2"))
}

func TestRedeploysUnderLoadLoseNothing(t *testing.T) {
	const line = `[{"id":"source","type":"part","wires":[["a"]]},{"id":"a","type":"part","version":%d,"wires":[["b"]]},
		{"id":"b","type":"part","wires":[["c"]]},{"id":"c","type":"part","version":%[1]d,"wires":[["out"]]},{"id":"out","type":"sink","wires":[]}]`
	b := start(t, fmt.Sprintf(line, 0))
	source := b.hosts["source"]
	ctx, stop := context.WithCancel(t.Context())
	var want []string
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			_ = source.Admit(context.Background(), func() {
				msg := source.Realm().NewMessage()
				message.Set(msg, "payload", message.Int(len(want)))
				want = append(want, fmt.Sprint(len(want)))
				source.Send(msg)
			})
		}
	}()
	for version := 1; version <= 50 || b.metrics("out").Messages < 100; version++ {
		b.deploy(engine.ModifiedNodes, fmt.Sprintf(line, version), nil)
	}
	stop()
	<-done
	b.Wait()
	assert.Equal(t, want, b.Payloads("out"))
}

func TestADeployStopsRunawayCode(t *testing.T) {
	b := start(t, `[`+script("f", `for (;;) {}`)+`,"wires":[]}]`)
	b.Queue("f", strings.Split(strings.Repeat("{} ", 20)+"{}", " ")...)
	b.Deploy(plant)
	assert.Contains(t, b.Log(), "Script execution was interrupted")
	assert.NotContains(t, b.Log(), "timed out after 10000ms")
	assert.Contains(t, b.takeEvents(), "+a")
}

func TestADeployCutsAnEndlessCycle(t *testing.T) {
	b := start(t, `[{"id":"x","type":"part","wires":[["x"]]}]`)
	b.Queue("x", `{}`)
	b.Deploy(`[]`)
	assert.Contains(t, b.Log(), "still going round a cycle")
	assert.NotContains(t, b.Log(), "did not finish in time")
}

func TestStopCancelsWhatOutlastsItsDeadline(t *testing.T) {
	b := start(t, `[{"id":"s","type":"slow","wires":[]}]`)
	b.Queue("s", `{}`)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, b.Engine.Stop(ctx), context.DeadlineExceeded)
	assert.Contains(t, b.Log(), "cancelled")
	assert.Empty(t, b.Engine.Metrics())
}

func TestContextOutlastsDeploysAndRestartsButNotItsNode(t *testing.T) {
	dir := t.TempDir()
	onDisk := func(o *engine.Options) { o.Context.Stores = []contextstore.Store{{Name: "file", Dir: dir}} }
	counter := `[` + script("f", `for (const c of [context, flow, global]) c.set('n', (c.get('n') || 0) + 1);
		return {payload: [context.get('n'), flow.get('n'), global.get('n')]}`) + `,"z":"t","d":false,"wires":[["out"]]}]`
	count := func(b *bench) string { b.Send("f", `{}`); return b.Payloads("out")[0] }

	b := start(t, counter, onDisk)
	assert.Equal(t, "[1,1,1]", count(b))
	b.Deploy(strings.Replace(counter, `"d":false`, `"d":true`, 1))
	require.NoError(t, b.Engine.Close(t.Context()))

	require.NoError(t, start(t, `[]`, onDisk).Engine.Close(t.Context())) // another flow file deletes nothing
	b = start(t, counter, onDisk)
	assert.Equal(t, "[2,2,2]", count(b))
	require.NoError(t, b.Engine.WithContext(t.Context(), node.NodeScope, "f", func(_ *message.Realm, c node.Context) {
		assert.Equal(t, []string{"n"}, c.Keys(""))
	}))
	b.Deploy(`[]`)
	require.NoError(t, b.Engine.Close(t.Context()))
	assert.NoDirExists(t, dir+"/t")
	assert.Equal(t, "[1,1,3]", count(start(t, counter, onDisk)))
}
