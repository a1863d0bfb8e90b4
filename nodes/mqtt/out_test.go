package mqtt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPublishes(t *testing.T) {
	s, _ := startScript(t, "", publisher, `{"id":"done","type":"complete","scope":["pub"],"wires":[["out"]]}`)
	s.flow.Queue("pub", `{topic:"a",payload:{b:1}}`, `{topic:"a/#",payload:1}`, `{topic:"a",payload:null,qos:7}`, `{topic:"a",payload:2,qos:"2"}`)
	s.expect(`PUBLISH a {"b":1} q0 dup=false`, "PUBLISH a  q0 dup=false", "PUBLISH a 2 q2 dup=false")
	s.ack(0x50, 1)
	s.expect("PUBREL 1")
	assert.Equal(t, []string{`"{\"b\":1}"`, `""`}, s.flow.AwaitPayloads("out", 2))
	s.ack(0x70, 1)
	assert.Equal(t, []string{`"2"`}, s.flow.AwaitPayloads("out", 1))
	assert.Contains(t, s.flow.Log(), "Invalid topic specified")
}

func TestWhatOutlastsAConnection(t *testing.T) {
	for broker, later := range map[string][]string{persistent: {"PUBLISH a 3 q1 dup=false"}, "": nil} {
		s, _ := startScript(t, broker, publisher)
		s.flow.Queue("pub", `{topic:"a",payload:1,qos:1}`)
		s.expect("PUBLISH a 1 q1 dup=false")
		require.NoError(t, s.conn.Close())
		s.flow.AwaitLog("the broker closed the connection")
		s.flow.AwaitStatus("pub", "yellow")
		s.flow.Queue("pub", `{topic:"a",payload:2}`, `{topic:"a",payload:3,qos:1}`)
		s.flow.AwaitLog("not connected to the broker")
		s.accept()
		s.expect(append([]string{"PUBLISH a 1 q1 dup=true"}, later...)...)
		s.expectSilence()
	}
}

func TestConnectAndDisconnectActions(t *testing.T) {
	s, connect := startScript(t, `,"compatmode":true,"keepalive":"15","credentials":{"user":"u","password":"p"},
		"birthTopic":"state","birthPayload":"up","closeTopic":"state","closePayload":"down",
		"willTopic":"state","willPayload":"dead","willQos":"1","willRetain":"true"`, publisher)
	assert.Equal(t, []any{"MQIsdp", uint16(15), "u", "p", "dead", byte(1), true, true}, []any{
		connect.ProtocolName, connect.Keepalive, connect.Username, string(connect.Password),
		string(connect.WillMessage), connect.WillQos, connect.WillRetain, connect.CleanSession,
	})
	s.expect("PUBLISH state up q0 dup=false")

	s.flow.Send("pub", `{action:"connect",broker:{clientid:"other"}}`)
	assert.Contains(t, s.flow.Log(), "Disconnect from broker before connecting")
	s.flow.Queue("pub", `{action:"connect",broker:{force:true,clientid:"other",username:"v",will:{},birth:{topic:"hello",payload:{a:1}}}}`)
	s.expect("PUBLISH state down q0 dup=false", "DISCONNECT")
	require.NoError(t, s.conn.Close())
	connect = s.accept()
	assert.Equal(t, []any{"other", "v", false}, []any{connect.ClientIdentifier, connect.Username, connect.WillFlag})
	s.expect(`PUBLISH hello {"a":1} q0 dup=false`)

	s.flow.Queue("pub", `{action:"disconnect"}`)
	s.expect("PUBLISH state down q0 dup=false", "DISCONNECT")
	require.NoError(t, s.conn.Close())
	s.flow.AwaitStatus("pub", "red")
}

func TestAutoUnsubscribe(t *testing.T) {
	for broker, want := range map[string][]string{persistent: {"DISCONNECT"}, `,"clientid":"me","cleansession":false`: {"UNSUBSCRIBE t", "DISCONNECT"}} {
		s := startStore(t, broker)
		stopped := make(chan error)
		go func() { stopped <- s.flow.Engine.Stop(t.Context()) }()
		s.expect(want...)
		require.NoError(t, s.conn.Close())
		require.NoError(t, <-stopped)
	}
}
