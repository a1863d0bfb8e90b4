package mqtt

import (
	"testing"

	v5 "github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/assert"

	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/message"
)

func TestDatatypes(t *testing.T) {
	r := message.NewRealm()
	for _, c := range []struct {
		datatype, contentType, payload, want string
		err                                  error
	}{
		{"utf8", "", "a\xff", `"a�"`, nil},
		{"buffer", "", "1", `{"type":"Buffer","data":[49]}`, nil},
		{"base64", "", "1", `"MQ=="`, nil},
		{"json", "", `{"a":1}`, `{"a":1}`, nil},
		{"json", "", "x", `{"type":"Buffer","data":[120]}`, errNotJSON},
		{"json", "", "\xff", `{"type":"Buffer","data":[255]}`, errNotText},
		{"auto", "", "1", `"1"`, nil},
		{"auto", "application/json", "1", `"1"`, nil},
		{"auto-detect", "", "1", `1`, nil},
		{"auto-detect", "", "on", `"on"`, nil},
		{"auto-detect", "", "\xff", `{"type":"Buffer","data":[255]}`, nil},
		{"auto-detect", "Text/Plain", "1", `"1"`, nil},
		{"auto-detect", "image/png", "1", `{"type":"Buffer","data":[49]}`, nil},
		{"auto-detect", "application/json", "on", `"on"`, errNotJSON},
	} {
		v, err := decodePayload(r, &client.Message{Payload: c.payload, Properties: &v5.Properties{ContentType: c.contentType}}, c.datatype)
		got, _ := message.ToJSON(v)
		assert.Equal(t, c.want, got, c)
		assert.Equal(t, c.err, err, c)
	}
}

func TestDynamicSubscriptions(t *testing.T) {
	s, _ := startScript(t, "", listening(`"inputs":1,"wires":[["out"]]`))
	s.flow.AwaitStatus("in", "green")
	s.flow.Send("in", `{action:"subscribe",topic:["a/+",{topic:"b",qos:"1",datatype:"json"}]}`, `{action:"getSubscriptions"}`,
		`{action:"subscribe",topic:"a#"}`, `{action:"subscribe"}`, `{action:"dance"}`)
	s.expect("SUBSCRIBE a/+", "SUBSCRIBE b")
	s.write(publish(0, 0, "a/1", "1"))
	s.write(publish(0, 0, "b", "2"))
	assert.Equal(t, []string{
		`{"action":"getSubscriptions","topic":"subscriptions","payload":[{"topic":"a/+","qos":2},{"topic":"b","qos":1,"datatype":"json"}]}`,
		`{"topic":"a/1","payload":"1","qos":0,"retain":false}`, `{"topic":"b","payload":2,"qos":0,"retain":false}`,
	}, s.flow.AwaitMessages("out", 3))
	for _, text := range []string{"Invalid topic specified", "msg.topic is missing or invalid", "Invalid action specified"} {
		assert.Contains(t, s.flow.Log(), text)
	}
	s.flow.Send("in", `{action:"unsubscribe",topic:true}`)
	s.expect("UNSUBSCRIBE a/+", "UNSUBSCRIBE b")
}
