//go:build integration

package tcp

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/network/socket/sockettest"
	"duckflow/test/freeport"
)

func TestIntegrationCurlOverTLS(t *testing.T) {
	port := freeport.Number(t)
	f := start(t, listening(port, `"datatype":"utf8","newline":"\\r\\n","tls":"tls"`, "out"), replier, sockettest.NewIdentity(t).Node())
	var body []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		body, err = exec.CommandContext(t.Context(), "curl", "-sSk", "--noproxy", "*", fmt.Sprintf("https://127.0.0.1:%d/x", port)).Output()
		ended <- err
	}()
	assert.Equal(t, `"GET /x HTTP/1.1"`, f.AwaitPayloads("out", 1)[0])
	f.Send("reply", `{payload:"HTTP/1.0 200 OK\r\n\r\nhello"}`, `{reset:true}`)
	require.NoError(t, <-ended)
	assert.Equal(t, "hello", string(body))
}
