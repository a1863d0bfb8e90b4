package mqtt

import (
	"bufio"
	"context"
	"strings"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
)

const toStore = `"topic":"t","qos":"2","wires":[["store"]]`

func startStore(t *testing.T, broker string) *script {
	s, _ := startScript(t, broker, listening(toStore), storeNode)
	s.expect("SUBSCRIBE t")
	return s
}

func TestAcknowledgesInOrderWhenDone(t *testing.T) {
	s := startStore(t, persistent)
	for i, payload := range []string{"first", "slow", "bad", "last"} {
		s.write(publish(i+1, 1, "t", payload))
	}
	s.flow.AwaitPayloads("out", 3)
	s.expect("PUBACK 1")
	s.expectSilence()
	s.store.release()
	s.expect("PUBACK 2", "PUBACK 3", "PUBACK 4")
	assert.Contains(t, s.flow.Log(), "bad data")
}

func TestStorageFailureIsRetriedUnacknowledged(t *testing.T) {
	s := startStore(t, persistent)
	s.store.set(func() { s.store.diskFull = true })
	s.write(publish(1, 1, "t", "a"))
	s.write(publish(2, 1, "t", "b"))
	s.flow.AwaitLog("the disk is full")
	s.expectSilence()
	s.store.set(func() { s.store.diskFull = false })
	s.expect("PUBACK 1", "PUBACK 2")
	assert.ElementsMatch(t, []string{`"a"`, `"b"`}, s.flow.Payloads("out"))
}

func TestQoS2RepeatIsNotDeliveredTwice(t *testing.T) {
	s := startStore(t, persistent)
	m := publish(7, 2, "t", "slow")
	s.write(m)
	s.flow.AwaitPayloads("out", 1)
	require.NoError(t, s.conn.Close())
	s.accept()
	m.Dup = true
	s.write(m)
	s.expect("SUBSCRIBE t")
	s.expectSilence()
	s.store.release()
	s.expect("PUBREC 7")
	s.ack(0x62, 7)
	s.expect("PUBCOMP 7")
	assert.Empty(t, s.flow.Payloads("out"))

	s.write(m) // the id is free again, so this is another message
	s.expect("PUBREC 7")
	assert.Len(t, s.flow.Payloads("out"), 1)
}

// flood writes messages of 1 KB from another goroutine.
func (s *script) flood(count int, qos byte) <-chan error {
	written := make(chan error, 1)
	go func() {
		w := bufio.NewWriter(s.conn)
		for i := range count {
			_ = publish(i+1, qos, "t", "slow"+strings.Repeat(".", 1020)).Write(w)
		}
		written <- w.Flush()
	}()
	return written
}

func TestPausedConnectionStillPings(t *testing.T) {
	s := startStore(t, `,"keepalive":"1"`)
	written := s.flood(8000, 0)
	s.expect("PINGREQ", "PINGREQ", "PINGREQ")
	admitted := len(s.flow.Payloads("out"))
	assert.Less(t, admitted, 3000)
	s.store.release()
	require.NoError(t, <-written)
	assert.Len(t, s.flow.AwaitPayloads("out", 8000-admitted), 8000-admitted)
}

func TestRepublishingDoesNotWaitForItself(t *testing.T) {
	s, _ := startScript(t, "", listening(`"topic":"t","wires":[["pub"]]`), `{"id":"pub","type":"mqtt out","broker":"b","topic":"u","qos":"1","wires":[]}`)
	s.expect("SUBSCRIBE t")
	// Every acknowledgement lies behind the whole flood.
	require.NoError(t, <-s.flood(12_000, 0))
	for range 12_000 {
		s.ack(0x40, s.read().(*packets.PublishPacket).MessageID)
	}
}

func TestOversizeMessageIsReportedAndAcknowledged(t *testing.T) {
	s := startStore(t, persistent)
	s.write(publish(1, 1, "t", strings.Repeat("x", client.MaxPacket)))
	s.write(publish(2, 1, "t", "small"))
	s.expect("PUBACK 1", "PUBACK 2")
	assert.Equal(t, []string{`"small"`}, s.flow.Payloads("out"))
	assert.Contains(t, s.flow.Log(), "past the limit of 64 MiB")
}

func TestRestartingTheSubscriberLosesNothing(t *testing.T) {
	s := startStore(t, persistent)
	s.write(publish(1, 1, "t", "slow"))
	s.flow.AwaitPayloads("out", 1)
	redeploy := func(fields string) error {
		graph, err := flow.Parse([]byte(flowOf(s.address()+persistent, listening(fields), strings.Replace(storeNode, `"wires"`, `"name":"new","wires"`, 1),
			`{"id":"out","type":"sink","wires":[]}`)))
		require.NoError(t, err)
		return s.flow.Engine.DeployWith(context.Background(), engine.Deployment{Graph: graph, Mode: engine.ModifiedNodes})
	}
	deployed := make(chan error)
	go func() { deployed <- redeploy(toStore + `,"name":"new"`) }()
	s.expectSilence()
	s.write(publish(2, 1, "t", "meanwhile"))
	s.expectSilence()
	s.store.release()
	require.NoError(t, <-deployed)
	s.expect("PUBACK 1", "SUBSCRIBE t", "PUBACK 2")
	assert.Equal(t, []string{`"meanwhile"`}, s.flow.Payloads("out"))

	require.NoError(t, redeploy(`"topic":"other","wires":[]`))
	s.expect("SUBSCRIBE other", "UNSUBSCRIBE t")
}

func TestMalformedPacketReconnects(t *testing.T) {
	s := startStore(t, "")
	_, err := s.conn.Write([]byte{0x32, 3, 0, 9, 't'})
	require.NoError(t, err)
	s.accept()
	s.expect("SUBSCRIBE t")
	assert.Contains(t, s.flow.Log(), "malformed packet")
}
