package engine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/engine"
)

type storageError struct{ retry bool }

func (storageError) Error() string     { return "disk full" }
func (e storageError) Retryable() bool { return e.retry }

// track sends a message from "source", and notes how its receipt settles.
func (b *bench) track() {
	b.onLoop(func() {
		h := b.hosts["source"]
		h.Track(func() { h.Send(h.Realm().NewMessage()) }, func(retry error) { b.note(fmt.Sprint("settled: ", retry)) })
	})
}

func TestAReceiptCoversAllThatComesOfAMessage(t *testing.T) {
	b := start(t, `[{"id":"source","type":"part","wires":[["out","f"]]},`+script("f", `return [[{}, {}]]`)+`,"wires":[["first"]]},
		{"id":"first","type":"slow","wires":[["bad"]]},{"id":"bad","type":"nonesuch","wires":[]},
		{"id":"c","type":"catch","wires":[["second"]]},{"id":"second","type":"slow","wires":[]}]`)
	b.track()
	assert.EqualValues(t, 2, b.metrics("first").Queued)
	b.finish(nil)
	assert.Empty(t, b.takeEvents())
	b.finish(nil)
	assert.Equal(t, []string{"settled: <nil>"}, b.takeEvents())
}

func TestOnlyAStorageFailureAsksForARetry(t *testing.T) {
	b := start(t, `[{"id":"source","type":"part","wires":[["s"]]},{"id":"s","type":"slow","wires":[]},{"id":"c","type":"catch","wires":[]}]`)
	for err, want := range map[error]string{
		errors.New("bad data"):                     "<nil>",
		storageError{false}:                        "<nil>",
		fmt.Errorf("save: %w", storageError{true}): "save: disk full",
	} {
		b.track()
		b.finish(err)
		assert.Equal(t, []string{"settled: " + want}, b.takeEvents())
	}
}

func TestAMessageThatIsOnlyKeptIsDone(t *testing.T) {
	b := start(t, `[{"id":"source","type":"part","wires":[["d"]]},
		{"id":"d","type":"delay","pauseType":"delay","timeout":"1","timeoutUnits":"hours","wires":[["out"]]}]`)
	b.track()
	assert.Equal(t, []string{"settled: <nil>"}, b.takeEvents())
	assert.Empty(t, b.Take("out"))
}

func TestAnAsyncFunctionHoldsItsReceipt(t *testing.T) {
	for _, ending := range []string{"return msg", "node.send(msg)"} {
		b := start(t, `[{"id":"source","type":"part","wires":[["f"]]},`+
			script("f", `await new Promise(wake => global.set('wake', wake)); `+ending)+`,"wires":[["s"]]},`+
			script("waker", `global.get('wake')()`)+`,"wires":[]},{"id":"s","type":"slow","wires":[]}]`)
		b.track()
		b.Queue("waker", `{}`)
		b.onLoop(func() {})
		assert.Empty(t, b.takeEvents(), ending)
		b.finish(nil)
		assert.Equal(t, []string{"settled: <nil>"}, b.takeEvents(), ending)
	}
}

func TestWhatADeployCutsShortIsRetried(t *testing.T) {
	const caller = `[{"id":"source","type":"part","wires":[["call"]]},{"id":"call","type":"link call","timeout":%d,"links":["in"],"wires":[]},
		{"id":"in","type":"link in","wires":[]}]`
	b := start(t, fmt.Sprintf(caller, 60))
	b.track()
	assert.Empty(t, b.takeEvents())
	b.deploy(engine.ModifiedNodes, fmt.Sprintf(caller, 61), nil)
	assert.Equal(t, []string{"settled: the flow has stopped"}, b.takeEvents())
}

func TestWorkThatIsCancelledByAStopIsRetried(t *testing.T) {
	b := start(t, `[{"id":"source","type":"part","wires":[["s"]]},{"id":"s","type":"slow","wires":[]}]`)
	b.track()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Error(t, b.Engine.Stop(ctx))
	assert.Contains(t, b.takeEvents(), "settled: the flow has stopped")
}
