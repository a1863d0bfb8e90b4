package websocket

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/network/socket"
	"duckflow/nodes/network/socket/sockettest"
	"duckflow/runtime/routes"
	"duckflow/test/freeport"
)

type served struct {
	*sockettest.Flow
	t     *testing.T
	table *routes.Table
	url   string
}

func listenerFlow(whole bool, wires string) string {
	return fmt.Sprintf(`[{"id":"l","type":"websocket-listener","path":"ws/a","wholemsg":"%t"},
		{"id":"in","type":"websocket in","server":"l","client":"","wires":[[%s]]},
		{"id":"g","type":"gate","wires":[["out"]]},
		{"id":"w","type":"websocket out","server":"l","wires":[]}]`, whole, wires)
}

func serve(t *testing.T, whole bool, wires string) served {
	table := &routes.Table{}
	_, err := table.Add("GET", "/*", func(w http.ResponseWriter, _ *http.Request, _ routes.Match) { w.WriteHeader(http.StatusTeapot) })
	require.NoError(t, err)
	server := httptest.NewServer(table)
	t.Cleanup(server.Close)
	return served{sockettest.Start(t, Types(), listenerFlow(whole, wires), table), t, table, server.URL + "/ws/a"}
}

func (s served) dial(protocols ...string) *websocket.Conn {
	ws, _, err := (&websocket.Dialer{Subprotocols: protocols}).Dial("ws"+s.url[4:], nil) //nolint:bodyclose // The dialer has read the body.
	return adopt(s.t, ws, err)
}

func adopt(t *testing.T, ws *websocket.Conn, err error) *websocket.Conn {
	require.NoError(t, err)
	t.Cleanup(func() { _ = ws.Close() })
	require.NoError(t, ws.NetConn().SetDeadline(time.Now().Add(sockettest.Patience)))
	return ws
}

func say(t *testing.T, ws *websocket.Conn, text string) {
	require.NoError(t, ws.WriteMessage(websocket.TextMessage, []byte(text)))
}

func hear(t *testing.T, ws *websocket.Conn, kind int, pattern string) {
	t.Helper()
	gotKind, data, err := ws.ReadMessage()
	require.NoError(t, err)
	assert.Equal(t, kind, gotKind)
	assert.Regexp(t, "^"+pattern+"$", string(data))
}

func TestListenerRepliesAndBroadcasts(t *testing.T) {
	s := serve(t, false, `"out","w"`)
	a, b := s.dial("p", "q"), s.dial()
	assert.Equal(t, "p", a.Subprotocol())
	s.AwaitStatus("w", "connected 2")
	say(t, a, "hi")
	hear(t, a, websocket.TextMessage, "hi")
	assert.Regexp(t, `^{"payload":"hi","_session":{"type":"websocket","id":"\w{16}"}}$`, s.Await("out", 1)[0].JSON)
	require.NoError(t, a.WriteMessage(websocket.BinaryMessage, []byte("b")))
	hear(t, a, websocket.BinaryMessage, "b")
	s.Send("w", `{payload:""}`, `{}`, `{payload:"gone",_session:{type:"websocket",id:"x"}}`, `{payload:{a:1}}`, `{payload:0}`)
	for _, ws := range []*websocket.Conn{a, b} {
		hear(t, ws, websocket.TextMessage, `{"a":1}`)
		hear(t, ws, websocket.TextMessage, `0`)
		require.NoError(t, ws.Close())
	}
	s.AwaitStatus("in", "common.status.disconnected")
}

func TestListenerLeavesPlainRequestsAlone(t *testing.T) {
	response, err := http.Get(serve(t, false, "").url)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusTeapot, response.StatusCode)
}

func TestWholeMessages(t *testing.T) {
	ws := serve(t, true, `"w"`).dial()
	for sent, want := range map[string]string{
		`{"a":1,"_session":"forged"}`: `"a":1`, `5`: `"payload":5`, `null`: `"payload":null`, `{not`: `"payload":"{not"`,
	} {
		say(t, ws, sent)
		hear(t, ws, websocket.TextMessage, `{`+want+`,"_msgid":"\w+"}`)
	}
}

func TestBadFramesEndTheirConnection(t *testing.T) {
	s := serve(t, false, `"out"`)
	ws := s.dial()
	// Only the header of a masked frame of MaxFrame+1 bytes is sent.
	_, err := ws.NetConn().Write([]byte{0x82, 0xff, 0, 0, 0, 0, socket.MaxFrame >> 24, 0, 0, 1, 0, 0, 0, 0})
	require.NoError(t, err)
	_, _, err = ws.ReadMessage()
	assert.True(t, websocket.IsCloseError(err, websocket.CloseMessageTooBig), err)
	s.AwaitLog("larger than the limit")
	ws = s.dial()
	say(t, ws, "\xff")
	_, _, err = ws.ReadMessage()
	assert.True(t, websocket.IsCloseError(err, websocket.CloseInvalidFramePayloadData), err)
}

func TestAPausedConnectionAnswersPingsAndLosesNothing(t *testing.T) {
	const total = 10_000
	s := serve(t, false, `"g"`)
	ws, pongs := s.dial(), make(chan string, 1000)
	ws.SetPongHandler(func(data string) error { pongs <- data; return nil })
	go func() { _, _, _ = ws.ReadMessage() }()
	go func() {
		for i := range total {
			assert.NoError(t, ws.WriteMessage(websocket.TextMessage, []byte(strconv.Itoa(i))))
		}
		assert.NoError(t, ws.WriteMessage(websocket.PingMessage, []byte("mine")))
	}()
	s.Until("a pong", func() bool { return len(pongs) > 0 })
	assert.Less(t, s.Held.Load(), int64(5000))
	s.Open()
	for i, payload := range s.AwaitPayloads("out", total) {
		require.Equal(t, fmt.Sprintf(`"%d"`, i), payload)
	}
	s.Until("the ping's own pong", func() bool { return len(pongs) > 0 && <-pongs == "mine" })
}

func TestAPeerThatReadsNoRepliesDoesNotStopTheOthers(t *testing.T) {
	t.Parallel()
	s := serve(t, false, `"w"`)
	for deaf, chunk := s.dial(), make([]byte, 1<<16); deaf.WriteMessage(websocket.BinaryMessage, chunk) == nil; {
		continue
	}
	s.AwaitLog("too slow")
	ws := s.dial()
	say(t, ws, "next")
	hear(t, ws, websocket.TextMessage, "next")
}

func TestADeployClosesConnectionsAndKeepsThePath(t *testing.T) {
	s := serve(t, false, `"w"`)
	ws := s.dial()
	s.AwaitStatus("in", "connected 1")
	s.Deploy(listenerFlow(false, `"w"`))
	_, _, err := ws.ReadMessage()
	assert.True(t, websocket.IsCloseError(err, websocket.CloseGoingAway), err)
	ws = s.dial()
	say(t, ws, "again")
	hear(t, ws, websocket.TextMessage, "again")
	s.Deploy(`[{"id":"a","type":"websocket-listener","path":"/x"},{"id":"b","type":"websocket-listener","path":"x"}]`)
	s.AwaitLog("two WebSocket listeners")
}

type visit struct {
	ws     *websocket.Conn
	header http.Header
}

func remote(t *testing.T) (*httptest.Server, func() visit) {
	visits := make(chan visit, 10)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := (&websocket.Upgrader{}).Upgrade(w, r, nil); err == nil {
			visits <- visit{ws, r.Header}
		}
	}))
	t.Cleanup(server.Close)
	return server, func() (v visit) {
		select {
		case v = <-visits:
		case <-time.After(sockettest.Patience):
			t.Fatal("the client did not connect")
		}
		return visit{adopt(t, v.ws, nil), v.header}
	}
}

func dialing(t *testing.T, fields string, more ...string) *sockettest.Flow {
	return sockettest.Start(t, Types(), "["+strings.Join(append(more, `{"id":"c",`+fields+`},
		{"id":"in","type":"websocket in","client":"c","wires":[["out"]]},
		{"id":"w","type":"websocket out","client":"c","wires":[]}`), ",")+"]")
}

func TestClientReconnectsOverTLS(t *testing.T) {
	t.Setenv("WS_KEY", "k")
	server, next := remote(t)
	identity := sockettest.NewIdentity(t)
	server.TLS = identity.Config
	server.StartTLS()
	f := dialing(t, `"type":"websocket-client","path":"wss://u:p@`+server.Listener.Addr().String()+`","tls":"tls","subprotocol":"a, b",
		"headers":[{"keyType":"other","keyValue":"X-Key","valueType":"env","valueValue":"WS_KEY"}]`, identity.Node())
	for range 2 {
		f.Queue("w", `{payload:"up"}`)
		v := next()
		assert.Equal(t, []string{"k", "Basic dTpw", "a, b"}, []string{v.header.Get("X-Key"), v.header.Get("Authorization"), v.header.Get("Sec-WebSocket-Protocol")})
		hear(t, v.ws, websocket.TextMessage, "up")
		say(t, v.ws, "down")
		assert.Equal(t, []string{`"down"`}, f.AwaitPayloads("out", 1))
		require.NoError(t, v.ws.Close())
		f.AwaitStatus("w", "common.status.disconnected")
	}
}

func TestClientDropsASilentServer(t *testing.T) {
	server, next := remote(t)
	server.Start()
	f := dialing(t, `"type":"websocket-listener","hb":"0.05","path":"ws`+server.URL[4:]+`"`)
	next()
	next()
	assert.Contains(t, f.Log(), "did not answer a ping")
}

func TestClientFailures(t *testing.T) {
	fields := fmt.Sprintf(`"type":"websocket-client","path":"ws://127.0.0.1:%d"`, freeport.Number(t))
	f := dialing(t, fields, `{"id":"catch","type":"catch","wires":[["outError"]]}`)
	f.Send("w", `{payload:1}`)
	assert.Contains(t, f.Messages("outError")[0], "not connected")
	dialing(t, fields+`,"headers":[{"keyType":"Accept","valueType":"other","valueValue":"a\r\nb: c"}]`).AwaitLog("Invalid character in header")
}
