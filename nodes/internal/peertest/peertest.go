// Package peertest runs flows against servers and devices, on the real clock.
package peertest

import (
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/node"
)

const patience = time.Minute

// Flow is a running flow whose messages arrive when a peer sends them.
type Flow struct {
	*flowtest.Flow
	t testing.TB
}

// Start deploys a flow as `run` would.
func Start(t testing.TB, types []node.Type, flowJSON string) Flow {
	t.Helper()
	return Flow{flowtest.Start(t, types, flowJSON, func(o *engine.Options) { o.VirtualTime, o.Manual = false, false }), t}
}

// Until waits for a condition.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		require.True(t, time.Now().Before(limit), "gave up waiting for %s", what)
	}
}

func (f Flow) await(count int, take func() []string) (got []string) {
	f.t.Helper()
	defer func() {
		if len(got) < count {
			f.t.Logf("%d of %d messages came; the log:\n%s", len(got), count, f.Log())
		}
	}()
	Until(f.t, "messages", func() bool { got = append(got, take()...); return len(got) >= count })
	return got
}

// AwaitMessages is Messages, once there are at least count.
func (f Flow) AwaitMessages(id string, count int) []string {
	f.t.Helper()
	return f.await(count, func() []string { return f.Messages(id) })
}

// AwaitPayloads is Payloads, once there are at least count.
func (f Flow) AwaitPayloads(id string, count int) []string {
	f.t.Helper()
	return f.await(count, func() []string { return f.Payloads(id) })
}

// AwaitStatus waits until a node's status has the given colour.
func (f Flow) AwaitStatus(id, fill string) {
	f.t.Helper()
	Until(f.t, id+" to turn "+fill, func() bool {
		shown := f.Statuses(id)
		return len(shown) > 0 && shown[len(shown)-1].Fill == fill
	})
}

// AwaitLog waits until the log holds text.
func (f Flow) AwaitLog(text string) {
	f.t.Helper()
	Until(f.t, "the log to say "+text, func() bool { return strings.Contains(f.Log(), text) })
}

// AwaitPort waits until something listens on a loopback port.
func AwaitPort(t testing.TB, port string) {
	t.Helper()
	Until(t, "port "+port, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
}

// Run starts a program that ends with the test at the latest.
func Run(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(program, args...)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd
}
