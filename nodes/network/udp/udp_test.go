package udp

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/network/socket/sockettest"
)

func start(t *testing.T, nodes ...string) *sockettest.Flow {
	return sockettest.Start(t, Types(), "["+strings.Join(nodes, ",")+"]")
}

func loopback(port int) *net.UDPAddr { return &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port} }

func newPeer(t *testing.T) (*net.UDPConn, int) {
	conn, err := net.ListenUDP("udp4", loopback(0))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(sockettest.Patience)))
	return conn, conn.LocalAddr().(*net.UDPAddr).Port
}

func freePort(t *testing.T) int {
	conn, port := newPeer(t)
	require.NoError(t, conn.Close())
	return port
}

func listening(port int, datatype, to string) string {
	return fmt.Sprintf(`{"id":"%s","type":"udp in","port":"%d","datatype":%[1]q,"multicast":"false","wires":[[%[3]q]]}`, datatype, port, to)
}

func send(t *testing.T, from *net.UDPConn, port int, text string) {
	_, err := from.WriteToUDP([]byte(text), loopback(port))
	require.NoError(t, err)
}

func receive(t *testing.T, conn *net.UDPConn) (text string, fromPort int) {
	data := make([]byte, 100)
	n, from, err := conn.ReadFromUDP(data)
	require.NoError(t, err)
	return string(data[:n]), from.Port
}

func TestNodesShareAPort(t *testing.T) {
	port := freePort(t)
	f := start(t, listening(port, "utf8", "out1"), listening(port, "base64", "out2"), listening(port, "buffer", "w"),
		fmt.Sprintf(`{"id":"w","type":"udp out","addr":"","port":"","outport":"%d","multicast":"false","wires":[]}`, port))
	peer, peerPort := newPeer(t)
	for _, text := range []string{"hé", ""} {
		send(t, peer, port, text)
		echo, from := receive(t, peer)
		assert.Equal(t, text, echo)
		assert.Equal(t, port, from)
	}
	assert.Equal(t, fmt.Sprintf(`{"payload":"hé","fromip":"127.0.0.1:%d","ip":"127.0.0.1","port":%[1]d}`, peerPort), f.Await("out1", 2)[0].JSON)
	assert.Equal(t, []string{`"aMOp"`, `""`}, f.AwaitPayloads("out2", 2))
}

func TestOutFailsOnlyTheBadMessage(t *testing.T) {
	peer, port := newPeer(t)
	f := start(t, `{"id":"w","type":"udp out","base64":true,"wires":[]}`, `{"id":"c","type":"catch","wires":[["out"]]}`)
	to := fmt.Sprintf(`ip:"127.0.0.1",port:"%d"`, port)
	f.Send("w", `{payload:1}`, `{payload:1,ip:"127.0.0.1"}`, `{payload:1,ip:"127.0.0.1",port:70000}`,
		`{`+to+`}`, `{payload:"YQ==",`+to+`}`, `{payload:"AAAA".repeat(30000),`+to+`}`, `{payload:"Yg",`+to+`}`)
	failed := f.Messages("out")
	require.Len(t, failed, 4)
	for i, want := range []string{"ip address not set", "port not set", "port number not valid", "too long"} {
		assert.Contains(t, failed[i], want)
	}
	for _, want := range []string{"a", "b"} {
		got, _ := receive(t, peer)
		assert.Equal(t, want, got)
	}
}

func TestOverloadIsCountedAndReported(t *testing.T) {
	port := freePort(t)
	f := start(t, listening(port, "utf8", "g"), `{"id":"g","type":"gate","wires":[["out"]]}`)
	peer, _ := newPeer(t)
	f.Until("a report", func() bool {
		for range 200 {
			send(t, peer, port, "x")
		}
		return strings.Contains(f.Log(), "datagrams are dropped")
	})
	assert.Contains(t, f.Log(), "refused=1")
	f.Open()
	f.Await("out", maxWaiting)
}

func TestInWaitsForItsPort(t *testing.T) {
	taken, port := newPeer(t)
	f := start(t, listening(port, "utf8", "out"))
	f.AwaitStatus("utf8", "cannot listen")
	require.NoError(t, taken.Close())
	f.AwaitStatus("utf8", "")
	peer, _ := newPeer(t)
	send(t, peer, port, "x")
	f.Await("out", 1)
}

func TestMulticastSettings(t *testing.T) {
	member := func(group, iface string) *sockettest.Flow {
		return start(t, fmt.Sprintf(`{"id":"m","type":"udp in","port":%d,"multicast":"true","group":%q,"iface":%q,"wires":[]}`, freePort(t), group, iface))
	}
	member("127.0.0.1", "127.0.0.1").AwaitLog("is not a multicast address")
	member("239.255.0.1", "nonesuch").AwaitLog("interface nonesuch not found")

	p, err := (&ports{host: "127.0.0.1"}).take(endpoint{"udp4", 0}, nil, &group{"239.255.0.1", "127.0.0.1"})
	require.NoError(t, err)
	defer p.conn.Close()
	assert.NoError(t, p.join(group{"239.255.0.1", "127.0.0.1"}), "a second node joins on the same port")
}
