package tcp

import (
	"crypto/tls"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/network/socket/sockettest"
)

func asking(port int, fields string) string {
	return fmt.Sprintf(`{"id":"r","type":"tcp request","server":"127.0.0.1","port":"%d","ret":"string",%s,"wires":[["out"]]}`, port, fields)
}

func TestRequestEndings(t *testing.T) {
	for fields, want := range map[string]string{
		`"out":"time","splitc":"10"`:   `ab;c\nd`,
		`"out":"time","splitc":0`:      `ab;c\nd`,
		`"out":"count","splitc":"2"`:   `ab`,
		`"out":"count","splitc":"0"`:   `a`,
		`"out":"char","splitc":";"`:    `ab;`,
		`"out":"char","splitc":"0x3B"`: `ab;`,
		`"out":"char","splitc":"\\n"`:  `ab;c\n`,
	} {
		listener, port := sockettest.Listen(t, 0)
		f := start(t, asking(port, fields))
		for range 2 {
			f.Queue("r", `{topic:"t",payload:12}`)
			conn := accept(t, listener)
			hear(t, conn, "12")
			say(t, conn, "ab;c\nd")
			f.Wait()
			assert.Equal(t, []string{`{"topic":"t","payload":"` + want + `"}`}, f.Messages("out"), fields)
			hearLast(t, conn, "")
		}
	}
}

func TestRequestThatWantsNoAnswer(t *testing.T) {
	for _, fields := range []string{`"out":"immed","splitc":" "`, `"out":"time","splitc":"-1"`} {
		listener, port := sockettest.Listen(t, 0)
		start(t, asking(port, fields)).Send("r", `{payload:"a"}`, `{payload:"b"}`)
		hearLast(t, accept(t, listener), "ab")
	}
}

func TestRequestStaysConnectedUntilReset(t *testing.T) {
	listener, port := sockettest.Listen(t, 0)
	f := start(t, `{"id":"r","type":"tcp request","server":"","port":"","out":"sit","ret":"string","newline":"\\n","wires":[["out"]]}`)
	ask := fmt.Sprintf(`{host:"127.0.0.1",port:%d,payload:"?"}`, port)
	f.Queue("r", ask, ask)
	conn := accept(t, listener)
	hear(t, conn, "??")
	say(t, conn, "a\nb\n")
	assert.Equal(t, []string{`"a"`, `"b"`}, f.AwaitPayloads("out", 2))
	f.Send("r", fmt.Sprintf(`{reset:"127.0.0.1:%d"}`, port))
	hearLast(t, conn, "")
	f.Queue("r", ask)
	hear(t, accept(t, listener), "?")
}

func TestRequestFailures(t *testing.T) {
	listener, port := sockettest.Listen(t, 0)
	f := start(t, asking(port, `"out":"count","splitc":"9"`), catcher)
	f.Queue("r", `{payload:"?"}`)
	conn := accept(t, listener)
	hear(t, conn, "?")
	say(t, conn, "abc")
	require.NoError(t, conn.Close())
	assert.Contains(t, f.Await("outError", 1)[0].JSON, "ended after 3 bytes")
	require.NoError(t, listener.Close())
	f.Send("r", `{payload:1}`, `{payload:2}`)
	failed := f.Messages("outError")
	require.Len(t, failed, 2)
	assert.Contains(t, failed[1], fmt.Sprintf("connect failed 127.0.0.1:%d", port))
}

func TestRequestVerifiesTheServer(t *testing.T) {
	listener, port := sockettest.Listen(t, 0)
	identity := sockettest.NewIdentity(t)
	f := start(t, asking(port, `"out":"count","splitc":2,"tls":"tls"`), identity.Node(), catcher)
	f.Queue("r", `{payload:"?"}`)
	require.Error(t, tls.Server(accept(t, listener), sockettest.NewIdentity(t).Config).Handshake())
	f.Await("outError", 1)
	f.Queue("r", `{payload:"?"}`)
	conn := tls.Server(accept(t, listener), identity.Config)
	hear(t, conn, "?")
	say(t, conn, "ok")
	assert.Equal(t, []string{`"ok"`}, f.AwaitPayloads("out", 1))
}
