package modbus

import (
	"fmt"
	"io"
	"log"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/simonvetter/modbus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/internal/peertest"
	"duckflow/test/freeport"
)

// memory is a device with 100 of everything. Register n starts as n, and every
// other input is on. Unit 9 is slow.
type memory struct {
	mu    sync.Mutex
	coils [100]bool
	words [100]uint16
}

func access[T any](m *memory, table []T, address, quantity uint16, write []T) ([]T, error) {
	if int(address+quantity) > len(table) {
		return nil, modbus.ErrIllegalDataAddress
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	copy(table[address:], write)
	return append([]T(nil), table[address:address+quantity]...), nil
}

func (m *memory) HandleCoils(r *modbus.CoilsRequest) ([]bool, error) {
	return access(m, m.coils[:], r.Addr, r.Quantity, r.Args)
}

func (m *memory) HandleDiscreteInputs(r *modbus.DiscreteInputsRequest) (inputs []bool, _ error) {
	for i := range r.Quantity {
		inputs = append(inputs, (r.Addr+i)%2 == 0)
	}
	return inputs, nil
}

func (m *memory) HandleHoldingRegisters(r *modbus.HoldingRegistersRequest) ([]uint16, error) {
	if r.UnitId == 9 {
		time.Sleep(time.Second)
	}
	return access(m, m.words[:], r.Addr, r.Quantity, r.Args)
}

func (m *memory) HandleInputRegisters(r *modbus.InputRegistersRequest) ([]uint16, error) {
	return access(m, m.words[:], r.Addr, r.Quantity, nil)
}

func serve(t *testing.T, port string) (stop func()) {
	m := &memory{}
	for i := range m.words {
		m.words[i] = uint16(i)
	}
	server, err := modbus.NewServer(&modbus.ServerConfiguration{URL: "tcp://127.0.0.1:" + port, Logger: log.New(io.Discard, "", 0)}, m)
	require.NoError(t, err)
	require.NoError(t, server.Start())
	stop = func() { _ = server.Stop() }
	t.Cleanup(stop)
	return stop
}

func overTCP(port string) string {
	return `"clienttype":"tcp","tcpHost":"127.0.0.1","tcpPort":"` + port + `"`
}

func start(t *testing.T, client string, more ...string) peertest.Flow {
	return peertest.Start(t, Types(), `[`+strings.Join(append(more,
		`{"id":"c","type":"modbus-client","unit_id":"1",`+client+`}`,
		`{"id":"get","type":"modbus-flex-getter","server":"c","emptyMsgOnFail":true,"wires":[["out"],[]]}`,
		`{"id":"put","type":"modbus-flex-write","server":"c","showErrors":true,"wires":[[],["outPut"]]}`), ",")+`]`)
}

func startWithServer(t *testing.T, more ...string) peertest.Flow {
	port := freeport.Text(t)
	serve(t, port)
	return start(t, overTCP(port), more...)
}

func first(messages []string) string {
	return regexp.MustCompile(`"messageId":"[0-9a-f]{24}"`).ReplaceAllString(messages[0], "ID")
}

// everyFunction needs a device like memory.
func everyFunction(t *testing.T, f peertest.Flow) {
	f.Send("put",
		`{payload:{fc:5,address:1,quantity:1,value:true}}`,
		`{payload:'{"fc":"15","address":"3","quantity":"2","value":"[1,0]"}'}`,
		`{payload:{fc:6,address:10,quantity:1,value:65535}}`,
		`{payload:{fc:16,unitid:1,address:11,quantity:2,value:[258,7]}}`)
	require.Equal(t, []string{`{"address":1,"state":true}`, `{"address":3,"length":2}`, `{"address":10,"value":65535}`, `{"address":11,"length":2}`},
		f.Payloads("outPut"), f.Log())
	f.Send("get", `{payload:{fc:1,quantity:5}}`, `{payload:{fc:2,quantity:3}}`, `{payload:{address:9,quantity:4}}`,
		`{payload:{address:500}}`, `{payload:{fc:4,address:40,quantity:2}}`)
	assert.Equal(t, []string{
		`[false,true,false,true,false,false,false,false]`, `[true,false,true,false,false,false,false,false]`, `[9,65535,258,7]`, `""`, `[40,41]`,
	}, f.Payloads("out"))
	assert.Contains(t, f.Log(), "Modbus exception 2: Illegal data address")
}

func TestEveryFunction(t *testing.T) { everyFunction(t, startWithServer(t)) }

func TestReadPolls(t *testing.T) {
	f := startWithServer(t, `{"id":"poll","type":"modbus-read","name":"meter","server":"c","unitid":"","dataType":"HoldingRegister",
		"adr":"2","quantity":"2","rate":"20","rateUnit":"ms","wires":[["outValues"],["outRaw"]]}`)
	response := `{"data":[2,3],"buffer":{"type":"Buffer","data":[0,2,0,3]}}`
	input := `"input":{"topic":"polling","from":"meter","payload":{"unitid":"","fc":3,"address":"2","quantity":"2",ID},` +
		`"queueLengthByUnitId":{"unitId":1,"queueLength":0},"queueUnitId":1,"unitId":1},"sendingNodeId":"poll"}`
	assert.Equal(t, `{"topic":"polling","payload":[2,3],"responseBuffer":`+response+`,`+input, first(f.AwaitMessages("outValues", 3)))
	assert.Equal(t, `{"topic":"polling","payload":`+response+`,"values":[2,3],`+input, first(f.AwaitMessages("outRaw", 1)))
}

func TestGetterAndWriterKeepProperties(t *testing.T) {
	f := startWithServer(t,
		`{"id":"w","type":"modbus-write","server":"c","unitid":"2","dataType":"HoldingRegister","adr":"5","quantity":"1","keepMsgProperties":true,"wires":[["g","outWrote"],["show"]]}`,
		`{"id":"show","type":"modbus-response","wires":[]}`,
		`{"id":"g","type":"modbus-getter","server":"c","unitid":"2","dataType":"InputRegister","adr":"5","quantity":"1","wires":[["outGot"],[]]}`)
	f.Send("w", `{payload:"77",mine:1}`)
	request := `"payload":{"value":"77","unitid":"2","fc":6,"address":5,"quantity":"1",ID}`
	queue := `"queueLengthByUnitId":{"unitId":2,"queueLength":0},"queueUnitId":2,"unitId":2`
	assert.Equal(t, `{`+request+`,"mine":1,"topic":"w",ID,"responseBuffer":{"address":5,"value":77},"input":{"topic":"w",ID,`+request+`,`+queue+`}}`,
		first(f.Messages("outWrote")))
	assert.Equal(t, `{"topic":"w",ID,"payload":[77],`+queue+`,"modbusRequest":{"value":"77","unitid":"2","fc":4,"address":"5","quantity":"1",ID},`+
		`"responseBuffer":{"data":[77],"buffer":{"type":"Buffer","data":[0,77]}}}`, first(f.Messages("outGot")))
	assert.Equal(t, `{"address":5,"value":77}`, f.Statuses("show")[0].Text)
}

func TestBadWritesChangeNothing(t *testing.T) {
	f := startWithServer(t)
	for payload, want := range map[string]string{
		`{fc:3,address:1,quantity:1,value:5}`:       "FC Not Valid",
		`{fc:6,quantity:1,value:5}`:                 "Address Not Valid",
		`{fc:16,address:1,value:[5]}`:               "Quantity Not Valid",
		`{fc:6,address:1,value:-1}`:                 "from 0 to 65535, not -1",
		`{fc:6,address:1,value:"high"}`:             "from 0 to 65535, not high",
		`{fc:16,address:1,quantity:2,value:[5]}`:    "the quantity is 2, but the payload has 1",
		`{fc:16,address:1,quantity:124,value:[5]}`:  "quantity out of range for FC16",
		`{fc:6,address:1,unitid:256,value:5}`:       "UnitId 256 is not valid",
		`{fc:5,address:1,quantity:1,valeu:"false"}`: "a coil takes true or false",
	} {
		f.Send("put", `{payload:`+payload+`}`)
		assert.Contains(t, f.Log(), want)
	}
	f.Send("get", `{payload:{address:1}}`)
	assert.Equal(t, []string{"[1]"}, f.Payloads("out"))
	assert.Empty(t, f.Payloads("outPut"))
}

func TestSilentUnitDoesNotFailTheQueue(t *testing.T) {
	port := freeport.Text(t)
	serve(t, port)
	f := start(t, overTCP(port)+`,"clientTimeout":"500"`)
	f.Send("get", `{payload:{unitid:9}}`, `{payload:{address:3}}`)
	assert.Equal(t, []string{`""`, `[3]`}, f.Payloads("out"))
	assert.Contains(t, f.Log(), "Timed out")
}

func TestReconnects(t *testing.T) {
	port := freeport.Text(t)
	f := start(t, overTCP(port))
	f.Send("get", `{payload:{}}`)
	assert.Contains(t, f.Messages("out")[0], "Port Not Open")

	for i := range 2 { // the second time, the device has hung up on an idle connection
		stop := serve(t, port)
		f.AwaitStatus("get", "green")
		f.Send("get", fmt.Sprintf(`{payload:{address:%d}}`, i))
		assert.Equal(t, []string{fmt.Sprintf("[%d]", i)}, f.Payloads("out"))
		stop()
	}
}
