package mqtt

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/nodes/internal/peertest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// script is a 3.1.1 broker that does only what a test tells it to.
type script struct {
	t        testing.TB
	listener net.Listener
	conn     net.Conn
	store    *store
	flow     peertest.Flow
}

func flowOf(broker string, nodes ...string) string {
	return `[` + strings.Join(append(nodes, `{"id":"b","type":"mqtt-broker",`+broker+`}`), ",") + `]`
}

func listening(fields string) string {
	return `{"id":"in","type":"mqtt in","broker":"b",` + fields + `}`
}

const (
	publisher  = `{"id":"pub","type":"mqtt out","broker":"b","wires":[]}`
	storeNode  = `{"id":"store","type":"store","wires":[["out"]]}`
	persistent = `,"clientid":"me","cleansession":false,"autoUnsubscribe":false`
)

func startScript(t testing.TB, broker string, nodes ...string) (*script, *packets.ConnectPacket) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &script{t: t, listener: listener, store: &store{}}
	s.flow = peertest.Start(t, s.store.types(), flowOf(s.address()+broker, nodes...))
	t.Cleanup(func() { _, _ = listener.Close(), s.conn.Close() })
	return s, s.accept()
}

func (s *script) address() string { return `"broker":"mqtt://` + s.listener.Addr().String() + `"` }

func (s *script) accept() *packets.ConnectPacket {
	var err error
	s.conn, err = s.listener.Accept()
	require.NoError(s.t, err)
	connect := s.read().(*packets.ConnectPacket)
	s.write(&packets.ConnackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Connack}, SessionPresent: !connect.CleanSession})
	return connect
}

func (s *script) read() packets.ControlPacket {
	s.t.Helper()
	require.NoError(s.t, s.conn.SetReadDeadline(time.Now().Add(time.Minute)))
	p, err := packets.ReadPacket(s.conn)
	require.NoError(s.t, err)
	return p
}

func (s *script) write(p packets.ControlPacket) { require.NoError(s.t, p.Write(s.conn)) }

func publish(id int, qos byte, topic, payload string) *packets.PublishPacket {
	return &packets.PublishPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: qos}, MessageID: uint16(id), TopicName: topic, Payload: []byte(payload)}
}

func (s *script) ack(firstByte byte, id uint16) {
	_, err := s.conn.Write([]byte{firstByte, 2, byte(id >> 8), byte(id)})
	require.NoError(s.t, err)
}

// expect reads packets, each described as in "PUBACK 1" or "SUBSCRIBE a/b".
func (s *script) expect(want ...string) {
	s.t.Helper()
	for _, wanted := range want {
		p := s.read()
		got, _, _ := strings.Cut(p.String(), ":")
		switch p := p.(type) {
		case *packets.SubscribePacket:
			got += " " + p.Topics[0]
		case *packets.UnsubscribePacket:
			got += " " + p.Topics[0]
		case *packets.PublishPacket:
			got += fmt.Sprintf(" %s %s q%d dup=%t", p.TopicName, p.Payload, p.Qos, p.Dup)
		case *packets.PingreqPacket, *packets.DisconnectPacket:
		default:
			got += fmt.Sprint(" ", p.Details().MessageID)
		}
		require.Equal(s.t, wanted, got)
	}
}

func (s *script) expectSilence() {
	s.t.Helper()
	require.NoError(s.t, s.conn.SetReadDeadline(time.Now().Add(100*time.Millisecond)))
	p, err := packets.ReadPacket(s.conn)
	require.ErrorIs(s.t, err, os.ErrDeadlineExceeded, p)
}

// store is a node that stands for a database. It passes a message on, but keeps
// one that starts with "slow" until release, and fails others as they say.
type store struct {
	mu       sync.Mutex
	host     node.Host
	held     []node.Work
	open     bool
	diskFull bool
}

func (s *store) types() []node.Type {
	return slices.Concat(Types(), common.Types(), []node.Type{{Name: "store", New: func(h node.Host) (node.Node, error) {
		s.set(func() { s.host = h })
		return s, nil
	}}})
}

func (s *store) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *store) Receive(msg *message.Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch payload := message.Get(msg, "payload").String(); {
	case s.diskFull:
		return undelivered{errors.New("the disk is full")}
	case payload == "bad":
		return errors.New("bad data")
	case strings.HasPrefix(payload, "slow") && !s.open:
		s.held = append(s.held, s.host.Begin())
	}
	s.host.Send(msg)
	return nil
}

func (s *store) release() {
	var held []node.Work
	s.set(func() { held, s.held, s.open = s.held, nil, true })
	s.host.Post(func() {
		for _, work := range held {
			work.End(nil)
		}
	})
}
