package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/test/freeport"
)

const secretEndpoint = `[
	{"id":"tab","type":"tab","env":[{"name":"KEY","type":"cred"}]},
	{"id":"in","type":"http in","z":"tab","url":"/key","wires":[["f"]]},
	{"id":"f","type":"function","z":"tab","func":"msg.payload = env.get('KEY') + global.get('suffix'); return msg","wires":[["out"]]},
	{"id":"out","type":"http response","z":"tab","wires":[]}]`

// supervised runs a command on a user directory as systemd would, and returns
// once it is ready: a way to GET from it, and the next notification.
func supervised(t *testing.T, command *cobra.Command, args func(dir string) []string) (get func(path string) string, notified func() string) {
	dir := t.TempDir()
	port := freeport.Text(t)
	for name, text := range map[string]string{
		"flows.json": secretEndpoint, "flows_cred.json": `{"tab":{"KEY":"k"}}`,
		"settings.js": fmt.Sprintf(`module.exports = {uiPort: %s, functionGlobalContext: {suffix: "!"}, logging: {console: {level: "warn"}}}`, port),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	systemd, err := net.ListenPacket("unixgram", filepath.Join(dir, "n"))
	require.NoError(t, err)
	t.Setenv("NOTIFY_SOCKET", filepath.Join(dir, "n"))
	t.Setenv("WATCHDOG_USEC", "90000")
	notified = func() string {
		state := make([]byte, 64)
		require.NoError(t, systemd.SetReadDeadline(time.Now().Add(time.Minute)))
		n, _, err := systemd.ReadFrom(state)
		require.NoError(t, err)
		return string(state[:n])
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	command.SetArgs(args(dir))
	go func() { ended <- command.ExecuteContext(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, systemd.Close())
		assert.NoError(t, <-ended)
	})
	require.Equal(t, "READY=1", notified())
	return func(path string) string {
		response, err := http.Get("http://127.0.0.1:" + port + path)
		require.NoError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(body))
	}, notified
}

func TestServeWithoutTheEditor(t *testing.T) {
	get, notified := supervised(t, serveCommand(), func(dir string) []string {
		return []string{"-u", dir, "--no-editor", "-D", "functionGlobalContext.suffix=?"}
	})
	assert.Equal(t, "200 k?", get("/key"))
	assert.Contains(t, get("/flows"), "404")
	assert.Equal(t, "WATCHDOG=1", notified())
}

func TestServeInSafeMode(t *testing.T) {
	get, _ := supervised(t, serveCommand(), func(dir string) []string {
		return []string{filepath.Join(dir, "flows.json"), "--userDir", dir, "--safe"}
	})
	assert.Contains(t, get("/key"), "404")
	assert.Contains(t, get("/flows"), `"url":"/key"`)
}

func TestRunServesAUserDirectory(t *testing.T) {
	for _, target := range []string{".", "flows.json"} {
		t.Run(target, func(t *testing.T) {
			get, _ := supervised(t, runCommand(), func(dir string) []string { return []string{filepath.Join(dir, target)} })
			assert.Equal(t, "200 k!", get("/key"))
			assert.Contains(t, get("/metrics"), "duckflow_node_queue_depth")
			assert.Contains(t, get("/flows"), "404")
		})
	}
}
