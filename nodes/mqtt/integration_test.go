//go:build integration

package mqtt

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/internal/peertest"
	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/test/freeport"
)

// mosquitto is Debian's broker, with a listener for each transport.
type mosquitto struct {
	t                        *testing.T
	dir, plain, tls, ws, wss string
	process                  *exec.Cmd
}

func startMosquitto(t *testing.T, settings string) *mosquitto {
	m := &mosquitto{t: t, dir: t.TempDir(), plain: freeport.Text(t), tls: freeport.Text(t), ws: freeport.Text(t), wss: freeport.Text(t)}
	m.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=broker",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem")
	me, err := user.Current()
	require.NoError(t, err)
	secure := fmt.Sprintf("certfile %[1]s/cert.pem\nkeyfile %[1]s/key.pem", m.dir)
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "conf"), []byte(strings.Join([]string{
		"user " + me.Username, "allow_anonymous true", "max_queued_messages 0", "set_tcp_nodelay true",
		"persistence true", "persistence_location " + m.dir + "/", settings,
		"listener " + m.tls + " 127.0.0.1", secure,
		"listener " + m.ws + " 127.0.0.1", "protocol websockets", "socket_domain ipv4",
		"listener " + m.wss + " 127.0.0.1", "protocol websockets", "socket_domain ipv4", secure,
		"listener " + m.plain + " 127.0.0.1", "",
	}, "\n")), 0o600))
	m.start()
	return m
}

func (m *mosquitto) start() {
	m.process = peertest.Run(m.t, "/usr/sbin/mosquitto", "-c", filepath.Join(m.dir, "conf"))
	peertest.AwaitPort(m.t, m.plain)
}

func (m *mosquitto) restart() {
	require.NoError(m.t, m.process.Process.Signal(syscall.SIGTERM))
	require.NoError(m.t, m.process.Wait())
	m.start()
}

func (m *mosquitto) run(program string, args ...string) string {
	cmd := exec.Command(program, args...)
	cmd.Dir = m.dir
	output, err := cmd.CombinedOutput()
	require.NoError(m.t, err, string(output))
	return string(output)
}

func (m *mosquitto) client(program string, args ...string) string {
	return m.run(program, append([]string{"-h", "127.0.0.1", "-p", m.plain, "-V", "5"}, args...)...)
}

func (m *mosquitto) address() string { return `"broker":"127.0.0.1","port":"` + m.plain + `"` }

func (m *mosquitto) flow(broker string, nodes ...string) peertest.Flow {
	return peertest.Start(m.t, append(Types(), link.TLSType()), flowOf(broker, nodes...))
}

// subscribed returns once the broker has answered what was sent after the subscriptions.
func subscribed(f peertest.Flow) { f.Send("pub", `{topic:"sync",payload:"",qos:1}`) }

func TestIntegrationEveryVersionTransportAndQoS(t *testing.T) {
	m := startMosquitto(t, "")
	trust := `{"id":"tls","type":"tls-config","ca":"` + m.dir + `/cert.pem"}`
	for _, broker := range []string{
		m.address(), `"broker":"127.0.0.1","usetls":true,"tls":"tls","port":` + m.tls,
		`"broker":"ws://127.0.0.1:` + m.ws + `/mqtt"`, `"broker":"wss://127.0.0.1:` + m.wss + `","usetls":true,"tls":"tls"`,
	} {
		for _, version := range []string{"3", "4", "5"} {
			f := m.flow(broker+`,"protocolVersion":"`+version+`"`, trust, publisher, listening(`"topic":"t/#","wires":[["out"]]`))
			for qos := range 3 {
				f.Send("pub", fmt.Sprintf(`{topic:"t/%d",qos:%[1]d,payload:"x".repeat(%[1]d*5000)}`, qos))
				want := fmt.Sprintf(`{"topic":"t/%d","payload":"%s","qos":%[1]d,"retain":false`, qos, strings.Repeat("x", qos*5000))
				assert.True(t, strings.HasPrefix(f.AwaitMessages("out", 1)[0], want), broker, version, qos)
			}
			f.Deploy(`[]`)
			assert.NotContains(t, f.Log(), "level=WARN")
		}
	}
	m.flow(`"broker":"mqtts://127.0.0.1:`+m.tls+`"`, publisher).AwaitLog("certificate")
}

func TestIntegrationVersion5Properties(t *testing.T) {
	m := startMosquitto(t, "")
	f := m.flow(m.address()+`,"protocolVersion":5`, publisher, listening(`"topic":"ask","datatype":"auto-detect","rap":true,"wires":[["out","reply"]]`),
		`{"id":"reply","type":"mqtt out","broker":"b","topic":"kept","retain":"true","contentType":"text/plain","userProps":"{\"n\":1}","wires":[]}`)
	subscribed(f)
	m.client("mosquitto_pub", "-t", "ask", "-m", "1", "-r", "-q", "1", "-D", "publish", "response-topic", "re", "-D", "publish", "correlation-data", "A",
		"-D", "publish", "content-type", "application/json", "-D", "publish", "payload-format-indicator", "1", "-D", "publish", "user-property", "k", "v")
	assert.Equal(t, []string{`{"topic":"ask","payload":1,"qos":1,"retain":true,"responseTopic":"re","correlationData":{"type":"Buffer","data":[65]},` +
		`"contentType":"application/json","payloadFormatIndicator":true,"userProperties":{"k":"v"},"_topic":"ask"}`}, f.AwaitMessages("out", 1))
	assert.Equal(t, "1 text/plain re n:1\n", m.client("mosquitto_sub", "-t", "kept", "-C", "1", "-W", "30", "-F", "%p %C %R %P"))

	f.Send("pub", `{topic:"ask",payload:2,topicAlias:1}`, `{topic:"ask",payload:3,topicAlias:1}`, `{topic:"ask",payload:4,topicAlias:999}`, `{responseTopic:"ask",payload:5}`)
	assert.Equal(t, []string{"2", "3", "4", "5"}, f.AwaitPayloads("out", 4))
}

func TestIntegrationOverlappingAndSharedSubscriptions(t *testing.T) {
	m := startMosquitto(t, "")
	subscriber := func(id, fields string) string {
		return `{"id":"` + id + `","type":"mqtt in","broker":"b","qos":"1",` + fields + `,"wires":[["out` + id + `"]]}`
	}
	var flows []peertest.Flow
	for range 2 {
		f := m.flow(m.address()+`,"protocolVersion":5`, publisher,
			subscriber("All", `"topic":"t/#"`), subscriber("Others", `"topic":"t/a","nl":true`), subscriber("Shared", `"topic":"$share/g/t/+","nl":true`))
		subscribed(f)
		flows = append(flows, f)
	}
	flows[0].Send("pub", `{topic:"t/a",payload:1,qos:1}`, `{topic:"t/a",payload:2,qos:1}`)
	assert.Len(t, flows[1].AwaitPayloads("outOthers", 2), 2)
	for _, f := range flows {
		assert.Equal(t, []string{`"1"`, `"2"`}, f.AwaitPayloads("outAll", 2))
		assert.Len(t, f.AwaitPayloads("outShared", 1), 1)
	}
	assert.Empty(t, flows[0].Payloads("outOthers"))
}

func TestIntegrationWillAndRefusals(t *testing.T) {
	m := startMosquitto(t, "max_packet_size 1000")
	f := m.flow(m.address()+`,"protocolVersion":5,"clientid":"me","willTopic":"will","willPayload":"dead","willRetain":true,"willMsg":{"contentType":"text/plain","delay":"0"}`, publisher)
	f.Send("pub", `{topic:"t",payload:"x".repeat(2000),qos:1}`, `{topic:"$SYS/x",payload:1,qos:1}`)
	assert.Contains(t, f.Log(), "the broker accepts 1000")
	assert.Contains(t, f.Log(), "the broker refused the message")
	m.client("mosquitto_pub", "-i", "me", "-t", "takeover", "-n")
	assert.Equal(t, "dead text/plain\n", m.client("mosquitto_sub", "-t", "will", "-C", "1", "-W", "30", "-F", "%p %C"))

	locked := startMosquitto(t, "allow_anonymous false")
	for _, version := range []string{"4", "5"} {
		locked.flow(locked.address()+`,"protocolVersion":`+version, publisher).AwaitLog("Connection Refused: Not")
	}
}

// stream is a source of numbered messages of 1 KB, and a node that ticks them off.
type stream struct {
	seen   []bool
	count  atomic.Int64
	effort time.Duration
}

func (s *stream) start(t *testing.T, broker string, qos int) peertest.Flow {
	types := append(Types(), node.Type{Name: "source", New: s.newSource}, node.Type{Name: "tally", New: func(node.Host) (node.Node, error) { return s, nil }})
	consumer := peertest.Start(t, types, flowOf(broker+persistent, publisher, listening(`"topic":"t","wires":[["tally"]]`), `{"id":"tally","type":"tally","wires":[]}`))
	subscribed(consumer)
	peertest.Start(t, types, flowOf(broker+`,"clientid":"source","cleansession":false`, `{"id":"source","type":"source","wires":[["pub"]]}`,
		fmt.Sprintf(`{"id":"pub","type":"mqtt out","broker":"b","topic":"t","qos":"%d","wires":[]}`, qos))).Queue("source", `{}`)
	return consumer
}

func (s *stream) newSource(h node.Host) (node.Node, error) {
	var next int
	var pour func()
	pour = func() {
		for ; next < len(s.seen); next++ {
			if h.Congested() {
				h.WhenClear(pour)
				return
			}
			msg := h.Realm().NewMessage()
			message.Set(msg, "payload", message.String(fmt.Sprintf("%01024d", next)))
			h.Send(msg)
		}
	}
	return node.ReceiverFunc(func(*message.Object) error { pour(); return nil }), nil
}

func (s *stream) Receive(msg *message.Object) error {
	n, err := strconv.Atoi(message.Get(msg, "payload").String())
	if !s.seen[n] {
		s.seen[n] = true
		s.count.Add(1)
	}
	if n%10 == 0 {
		time.Sleep(10 * s.effort)
	}
	return err
}

func (s *stream) await(t *testing.T, count int) {
	peertest.Until(t, fmt.Sprint(count, " messages"), func() bool { return s.count.Load() >= int64(count) })
}

func TestIntegrationBrokerRestartLosesNothing(t *testing.T) {
	for _, version := range []string{"4", "5"} {
		m, s := startMosquitto(t, ""), &stream{seen: make([]bool, 20_000), effort: 20 * time.Microsecond}
		s.start(t, m.address()+`,"sessionExpiry":"600","protocolVersion":`+version, 1)
		for _, count := range []int{500, 8000} {
			s.await(t, count)
			m.restart()
		}
		s.await(t, len(s.seen))
	}
}

// DUCKFLOW_SOAK=1 runs it at full size, which takes some minutes.
func TestIntegrationSlowNodeLevelsOffInMemory(t *testing.T) {
	count, effort := 60_000, 100*time.Microsecond
	if os.Getenv("DUCKFLOW_SOAK") != "" {
		count, effort = 200_000, time.Millisecond
	}
	for qos := range 2 {
		t.Run(fmt.Sprint("QoS ", qos), func(t *testing.T) {
			m, s := startMosquitto(t, "max_inflight_messages 0"), &stream{seen: make([]bool, count), effort: effort}
			f := s.start(t, m.address(), qos)
			var peak uint64
			for step := range 20 {
				s.await(t, (step+1)*count/20)
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				peak = max(peak, stats.HeapAlloc)
			}
			t.Logf("peak heap %d MB", peak>>20)
			assert.Less(t, peak, uint64(32<<20))
			assert.NotContains(t, f.Log(), "level=WARN")
		})
	}
}
