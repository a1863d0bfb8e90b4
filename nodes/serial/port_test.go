//go:build unix

package serial

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/internal/peertest"
)

// plugIn makes a pseudo-terminal appear at path, and returns the device's end.
func plugIn(t *testing.T, path string) *os.File {
	device, terminal, err := pty.Open()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = device.Close(), terminal.Close() })
	_ = os.Remove(path)
	require.NoError(t, os.Symlink(terminal.Name(), path))
	return device
}

func flowOn(path, fields string) string {
	return fmt.Sprintf(`[
		{"id":"p","type":"serial-port","serialport":%q,"serialbaud":"9600"%s},
		{"id":"in","type":"serial in","serial":"p","wires":[["out"]]},
		{"id":"write","type":"serial out","serial":"p","wires":[]},
		{"id":"ask","type":"serial request","serial":"p","wires":[["outAsk"]]},
		{"id":"control","type":"serial control","serial":"p","wires":[["outControl"]]}]`, path, fields)
}

func start(t *testing.T, fields string) (f peertest.Flow, device *os.File, path string) {
	path = filepath.Join(t.TempDir(), "tty")
	device = plugIn(t, path)
	f = peertest.Start(t, Types(), flowOn(path, fields))
	f.AwaitStatus("in", "green")
	return f, device, path
}

func say(t *testing.T, device *os.File, text string) {
	_, err := device.WriteString(text)
	require.NoError(t, err)
}

func expect(t *testing.T, device *os.File, want string) {
	got := make([]byte, len(want))
	_, err := io.ReadFull(device, got)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func TestInAndOut(t *testing.T) {
	f, device, path := start(t, `,"addchar":"\\r"`)
	say(t, device, "21.5 °C\n\xff\n")
	assert.Equal(t, []string{`{"payload":"21.5 °C\n","port":"` + path + `"}`, `{"payload":"�\n","port":"` + path + `"}`}, f.AwaitMessages("out", 2))

	f.Send("write", `{payload:"a"}`, `{payload:{b:1}}`, `{payload:7,baudrate:"19200"}`, `{topic:"none"}`, `{payload:new Uint8Array([0,255])}`, `{payload:"x",baudrate:"fast"}`)
	expect(t, device, "a\r{\"b\":1}\r7\r\x00\xff\r")
	assert.Contains(t, f.Log(), "Baudrate is invalid")
}

func TestBuffersAfterSilence(t *testing.T) {
	f, device, _ := start(t, `,"bin":"bin","out":"interbyte","newline":"20","addchar":false`)
	say(t, device, "\x01\x02")
	assert.Equal(t, []string{`{"type":"Buffer","data":[1,2]}`}, f.AwaitPayloads("out", 1))
}

func TestRequestsTakeTurns(t *testing.T) {
	f, device, path := start(t, `,"addchar":true`)
	f.Queue("ask", `{payload:"one",topic:"t"}`, `{payload:"two",timeout:1000}`, `{payload:"three",timeout:10}`)
	expect(t, device, "one\n")
	say(t, device, "1\nunasked\n")
	expect(t, device, "two\n")
	say(t, device, "par")
	got := strings.Join(f.AwaitMessages("outAsk", 3), "\n")
	got = regexp.MustCompile(`"request_msgid":"\w+"`).ReplaceAllString(strings.ReplaceAll(got, path, "P"), "ID")
	assert.Equal(t, `{"topic":"t","request_payload":"one",ID,"payload":"1\n","port":"P","status":"OK"}
{"timeout":1000,"request_payload":"two",ID,"port":"P","payload":"par","status":"ERR_TIMEOUT"}
{"timeout":10,"request_payload":"three",ID,"port":"P","status":"ERR_TIMEOUT"}`, got)
	assert.Equal(t, []string{`"1\n"`, `"unasked\n"`}, f.Payloads("out"))
}

func TestRequestSetsCount(t *testing.T) {
	f, device, _ := start(t, `,"out":"count","newline":"8"`)
	f.Queue("ask", `{payload:"?",count:2}`)
	expect(t, device, "?")
	say(t, device, "abc")
	assert.Equal(t, []string{`"ab"`}, f.AwaitPayloads("outAsk", 1))
}

func TestUnpluggedPortReturns(t *testing.T) {
	f, device, path := start(t, "")
	require.NoError(t, os.Remove(path))
	require.NoError(t, device.Close())
	f.AwaitStatus("in", "red")
	f.Send("write", `{payload:"lost"}`)
	assert.Contains(t, f.Log(), errNotOpen.Error())

	device = plugIn(t, path)
	f.AwaitStatus("in", "green")
	say(t, device, "back\n")
	assert.Equal(t, []string{`"back\n"`}, f.AwaitPayloads("out", 1))
}

func TestRedeployReopensAndKeepsEarlyWrites(t *testing.T) {
	f, device, path := start(t, "")
	for i := range 5 {
		f.Deploy(flowOn(path, ""))
		f.Send("write", fmt.Sprintf(`{payload:%d}`, i))
	}
	expect(t, device, "01234")
}

func TestControl(t *testing.T) {
	f, _, _ := start(t, "")
	f.Send("control", `{payload:{enabled:false}}`)
	f.AwaitStatus("in", "grey")
	other := filepath.Join(t.TempDir(), "other")
	device := plugIn(t, other)
	f.Send("control", fmt.Sprintf(`{payload:{serialport:%q,serialbaud:"4800"}}`, other))
	f.AwaitStatus("in", "green")
	assert.Equal(t, `{"serialport":"`+other+`","serialbaud":4800,"databits":8,"parity":"none","stopbits":1,"dtr":"none","rts":"none","cts":"none","dsr":"none","enabled":true}`,
		f.Payloads("outControl")[1])
	say(t, device, "hello\n")
	assert.Equal(t, []string{`"hello\n"`}, f.AwaitPayloads("out", 1))
}

func TestLongStreamKeepsOrder(t *testing.T) {
	f, device, _ := start(t, "")
	var text strings.Builder
	var want []string
	for i := range 20_000 {
		fmt.Fprintln(&text, i)
		want = append(want, fmt.Sprintf(`"%d\n"`, i))
	}
	say(t, device, text.String())
	assert.Equal(t, want, f.AwaitPayloads("out", len(want)))
}
