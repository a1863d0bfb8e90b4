package tcp

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/network/socket/sockettest"
	"duckflow/runtime/engine"
	"duckflow/test/freeport"
)

func writing(role string, port int, fields string) string {
	return fmt.Sprintf(`{"id":"w","type":"tcp out","beserver":%q,"host":"127.0.0.1","port":%d%s,"wires":[]}`, role, port, fields)
}

func TestOutClientWritesWhatCameBeforeItConnected(t *testing.T) {
	listener, port := sockettest.Listen(t, 0)
	f := start(t, writing("client", port, `,"base64":true`))
	f.Send("w", `{payload:"aG k"}`, `{payload:null}`, `{payload:5}`, `{payload:new Uint8Array([33])}`)
	hear(t, accept(t, listener), "hi5!")
}

func TestOutClientCanCloseAfterEachMessage(t *testing.T) {
	listener, port := sockettest.Listen(t, 0)
	start(t, writing("client", port, `,"end":true`)).Send("w", `{payload:1}`, `{payload:2}`, `{payload:3}`)
	for _, want := range []string{"1", "2", "3"} {
		hearLast(t, accept(t, listener), want)
	}
}

func TestOutClientFailsMessagesUntilItReconnects(t *testing.T) {
	port := freeport.Number(t)
	f := start(t, writing("client", port, ""), catcher)
	f.Send("w", `{payload:"early"}`)
	assert.Regexp(t, "not connected.*refused", f.Messages("outError")[0])
	listener, _ := sockettest.Listen(t, port)
	conn := accept(t, listener)
	f.Send("w", `{payload:"late"}`)
	hear(t, conn, "late")
	require.NoError(t, conn.Close())
	f.AwaitStatus("w", "common.status.disconnected")
	f.Send("w", `{payload:"kept"}`)
	hear(t, accept(t, listener), "kept")
}

func TestOutBoundsItsQueue(t *testing.T) {
	listener, port := sockettest.Listen(t, 0)
	f := start(t, writing("client", port, ""), catcher)
	f.Queue("w", slices.Repeat([]string{`{payload:{toString:() => "x".repeat(1<<20)}}`}, 70)...)
	for _, refused := range f.Await("outError", 6) {
		assert.Contains(t, refused.JSON, "the limit of 64 MiB")
	}
	_, err := io.CopyN(io.Discard, accept(t, listener), 64<<20)
	require.NoError(t, err)
}

func TestASlowServerSlowsARelay(t *testing.T) {
	const total = 150 << 20
	listener, port := sockettest.Listen(t, 0)
	from := freeport.Number(t)
	f := start(t, listening(from, `"datatype":"buffer"`, "g"), `{"id":"g","type":"gate","wires":[["w"]]}`, writing("client", port, ""))
	f.Open()
	source := connect(t, from)
	go func() {
		for chunk, sent := make([]byte, 1<<20), 0; sent < total; sent += len(chunk) {
			_, _ = source.Write(chunk)
		}
	}()
	// With 64 KiB messages, a paused source stays so down to a backlog of about 500.
	f.Until("a backlog", func() bool {
		return slices.ContainsFunc(f.Engine.Metrics(), func(m engine.Metrics) bool { return m.Node.ID == "w" && m.Queued > 450 })
	})
	_, err := io.CopyN(io.Discard, accept(t, listener), total)
	require.NoError(t, err)
	assert.Empty(t, f.Log())
}

func TestOutServerBroadcastsPastAStalledClient(t *testing.T) {
	port := freeport.Number(t)
	f := start(t, writing("server", port, ""))
	f.Send("w", `{payload:"to nobody"}`)
	conn, _ := connect(t, port), connect(t, port)
	f.AwaitStatus("w", "2 connections")
	f.Send("w", `{payload:"first"}`)
	hear(t, conn, "first")
	for range 100 {
		f.Queue("w", `{payload:new Uint8Array(1<<20)}`)
		_, err := io.CopyN(io.Discard, conn, 1<<20)
		require.NoError(t, err)
	}
	f.AwaitLog("the peer is too slow")
	f.AwaitStatus("w", "1 connection")
}
