package tcp

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/link"
	"duckflow/nodes/network/socket"
	"duckflow/nodes/network/socket/sockettest"
	"duckflow/test/freeport"
)

const (
	lines   = `"datatype":"utf8","newline":"\\n"`
	replier = `{"id":"reply","type":"tcp out","beserver":"reply","wires":[]}`
	catcher = `{"id":"catch","type":"catch","wires":[["outError"]]}`
)

func start(t *testing.T, nodes ...string) *sockettest.Flow {
	return sockettest.Start(t, Types(), "["+strings.Join(nodes, ",")+"]")
}

func listening(port int, fields, to string) string {
	return fmt.Sprintf(`{"id":"in","type":"tcp in","server":"server","port":"%d",%s,"wires":[[%q]]}`, port, fields, to)
}

func adopt(t *testing.T, conn net.Conn, err error) *net.TCPConn {
	t.Helper()
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(sockettest.Patience)))
	return conn.(*net.TCPConn)
}

func connect(t *testing.T, port int) *net.TCPConn {
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	return adopt(t, conn, err)
}

func accept(t *testing.T, listener net.Listener) *net.TCPConn {
	conn, err := listener.Accept()
	return adopt(t, conn, err)
}

func say(t *testing.T, conn io.Writer, text string) {
	t.Helper()
	_, err := io.WriteString(conn, text)
	require.NoError(t, err)
}

func hear(t *testing.T, conn io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(conn, got)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func hearLast(t *testing.T, conn io.Reader, want string) {
	t.Helper()
	got, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func TestInFormats(t *testing.T) {
	for fields, want := range map[string][]string{
		`"datatype":"buffer","newline":"\\n"`: {`{"type":"Buffer","data":[97,13,10,10,98]}`},
		`"datatype":"base64"`:                 {`"YQ0KCmI="`},
		lines:                                 {`"a\r"`, `""`, `"b"`},
		`"datatype":"utf8","newline":"\\r\\n","trim":true`: {`"a\r\n"`, `"\nb"`},
		lines + `,"datamode":"single"`:                     {`"a\r\n\nb"`},
	} {
		port := freeport.Number(t)
		f, conn := start(t, listening(port, fields, "out")), connect(t, port)
		say(t, conn, "a\r\n\nb")
		require.NoError(t, conn.Close())
		assert.Equal(t, want, f.AwaitPayloads("out", len(want)), fields)
	}
}

func TestInNamesThePeer(t *testing.T) {
	port := freeport.Number(t)
	f := start(t, listening(port, lines+`,"topic":"t"`, "out"), `{"id":"s","type":"status","wires":[["outStatus"]]}`)
	conn := connect(t, port)
	say(t, conn, "a\n")
	peer := fmt.Sprintf(`"ip":"127.0.0.1","port":%d,"_session":{"type":"tcp","id":"[0-9a-f]{16}"}`, conn.LocalAddr().(*net.TCPAddr).Port)
	assert.Regexp(t, `^{"topic":"t","payload":"a",`+peer+`}$`, f.Await("out", 1)[0].JSON)
	require.NoError(t, conn.Close())
	statuses := f.Await("outStatus", 2)
	assert.Regexp(t, `"text":"1 connection","event":"connect",`+peer, statuses[0].JSON)
	assert.Regexp(t, `"text":"0 connections","event":"disconnect",`+peer, statuses[1].JSON)
}

func TestReplyReachesAPeerThatHasFinishedSending(t *testing.T) {
	port := freeport.Number(t)
	f := start(t, listening(port, `"datamode":"single"`, "g"), `{"id":"g","type":"gate","wires":[["reply"]]}`, replier)
	conn, other := connect(t, port), connect(t, port)
	say(t, conn, "hello")
	require.NoError(t, conn.CloseWrite())
	f.Until("the request", func() bool { return f.Held.Load() == 1 })
	f.Open()
	hearLast(t, conn, "hello")
	f.AwaitStatus("in", "1 connection")
	f.Send("reply", `{payload:"to all"}`, `{reset:true}`)
	hearLast(t, other, "to all")
}

func TestInServesTLS(t *testing.T) {
	port, identity := freeport.Number(t), sockettest.NewIdentity(t)
	start(t, listening(port, `"tls":"tls"`, "reply"), replier, identity.Node())
	identity.Config.ServerName = "127.0.0.1"
	conn := tls.Client(connect(t, port), identity.Config)
	say(t, conn, "secret")
	hear(t, conn, "secret")
}

func TestInPausesAndLosesNothing(t *testing.T) {
	const total = 100_000
	port := freeport.Number(t)
	f := start(t, listening(port, lines, "g"), `{"id":"g","type":"gate","wires":[["out"]]}`)
	w := bufio.NewWriter(connect(t, port))
	go func() {
		for i := range total {
			fmt.Fprintln(w, i)
		}
		assert.NoError(t, w.Flush())
	}()
	f.Until("a backlog", func() bool { return f.Held.Load() >= 2048 })
	time.Sleep(100 * time.Millisecond)
	assert.Less(t, f.Held.Load(), int64(5000))
	f.Open()
	for i, payload := range f.AwaitPayloads("out", total) {
		require.Equal(t, `"`+strconv.Itoa(i)+`"`, payload)
	}
}

func TestInRefusesAnEndlessLine(t *testing.T) {
	port := freeport.Number(t)
	f := start(t, listening(port, lines, "out"))
	_, err := connect(t, port).Write(make([]byte, 2*socket.MaxFrame))
	require.Error(t, err)
	f.AwaitLog("larger than the limit of 32 MiB")
	say(t, connect(t, port), "next\n")
	assert.Equal(t, []string{`"next"`}, f.AwaitPayloads("out", 1))
}

func TestAPeerThatReadsNoRepliesDoesNotStopTheOthers(t *testing.T) {
	t.Parallel()
	port := freeport.Number(t)
	f := start(t, listening(port, `"datatype":"buffer"`, "reply"), replier)
	deaf := connect(t, port)
	for chunk, err := bytes.Repeat([]byte{1}, 1<<20), error(nil); err == nil; {
		_, err = deaf.Write(chunk)
	}
	f.AwaitLog("it has read nothing for 15s")
	conn := connect(t, port)
	say(t, conn, "next")
	hear(t, conn, "next")
}

func TestInWaitsForItsPortAndGivesItUp(t *testing.T) {
	taken, port := sockettest.Listen(t, 0)
	f := start(t, listening(port, lines, "out"))
	f.AwaitStatus("in", "cannot listen")
	require.NoError(t, taken.Close())
	f.AwaitStatus("in", "")
	for range 20 {
		say(t, connect(t, port), "a\n")
		f.Await("out", 1)
		f.Deploy("[" + listening(port, lines, "out") + "]")
	}
}

func TestInClosesAnIdleConnection(t *testing.T) {
	port := freeport.Number(t)
	sockettest.Start(t, Types(), "["+listening(port, lines, "out")+"]", link.Settings{SocketHost: "127.0.0.1", SocketTimeout: 20})
	hearLast(t, connect(t, port), "")
}

func TestInClientReconnects(t *testing.T) {
	port := freeport.Number(t)
	f := start(t, fmt.Sprintf(`{"id":"in","type":"tcp in","server":false,"host":"127.0.0.1","port":%d,%s,"wires":[["out","reply"]]}`, port, lines), replier)
	f.AwaitStatus("in", "common.status.disconnected")
	listener, _ := sockettest.Listen(t, port)
	for _, word := range []string{"one", "two"} {
		conn := accept(t, listener)
		say(t, conn, word+"\n")
		hear(t, conn, word)
		assert.Regexp(t, `^{"payload":"`+word+`","_session":`, f.Await("out", 1)[0].JSON)
		require.NoError(t, conn.Close())
	}
}
