package storage

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func TestReadWholeFile(t *testing.T) {
	for fields, want := range map[string]string{
		`"format":"utf8","encoding":"cp1252"`: `"€"`,
		`"format":"utf8"`:                     "\"\ufffd\"",
		`"format":""`:                         `{"type":"Buffer","data":[128]}`,
	} {
		f := start(t, `"type":"file in","filename":"",`+fields)
		put(t, "file", "\x80")
		f.Send("n", `{filename: "file\n"}`)
		assert.Equal(t, []string{`{"filename":"file","payload":` + want + `}`}, f.Messages("out"))
	}
}

func TestWholeFilesAndFailuresKeepTheirOrder(t *testing.T) {
	f := start(t, `"type":"file in","filename":"","format":"utf8"`)
	put(t, "small", "a")
	put(t, "large", strings.Repeat("a", 5<<20))
	var want, got []string
	for i := range 300 {
		name := []string{"small", "small", "missing"}[i%3]
		if i%100 == 50 {
			name = "large"
		}
		want = append(want, name)
		f.Queue("n", `{filename: "`+name+`"}`)
	}
	f.Wait()
	for _, text := range f.Messages("out") {
		got = append(got, strings.SplitN(text, `"`, 5)[3])
	}
	assert.Equal(t, want, got)
}

func TestReadLines(t *testing.T) {
	f := start(t, `"type":"file in","filename":"file","format":"lines"`)
	put(t, "file", "a\r\n")
	f.Send("n", `{_msgid: "m", topic: "t", other: 1}`)
	assert.Equal(t, []string{
		`{"topic":"t","filename":"file","payload":"a\r","parts":{"index":0,"ch":"\n","type":"string","id":"m"}}`,
		`{"topic":"t","filename":"file","payload":"","parts":{"index":1,"count":2,"ch":"\n","type":"string","id":"m"}}`,
	}, f.Messages("out"))

	long := "a" + strings.Repeat("é", chunkSize)
	put(t, "file", long+"\n"+long)
	f.Send("n", `{}`)
	assert.Equal(t, []string{`"` + long + `"`, `"` + long + `"`}, f.Payloads("out"))
}

func TestReadChunks(t *testing.T) {
	f := start(t, `"type":"file in","filename":"file","format":"stream","allProps":true`)
	put(t, "file", strings.Repeat("a", chunkSize+1))
	f.Send("n", `{_msgid: "m", other: 1}`)
	assert.Equal(t, []string{
		`{"other":1,"filename":"file","payload":{"type":"Buffer","data":[97]},"parts":{"index":1,"count":2,"ch":"","type":"buffer","id":"m"}}`,
	}, f.Messages("out")[1:])

	put(t, "file", strings.Repeat("a", chunkSize))
	f.Send("n", `{_msgid: "m"}`)
	assert.Equal(t, []string{`{"parts":{"index":1,"count":1,"ch":"","type":"buffer","id":"m"}}`}, f.Messages("out")[1:])
}

func TestReadErrors(t *testing.T) {
	f := start(t, `"type":"file in","filename":"file"`)
	f.Send("n", `{payload: 1}`)
	assert.Equal(t, []string{`{"filename":"file","error":{"name":"Error","message":"ENOENT: no such file or directory, open 'file'",` +
		`"errno":-2,"code":"ENOENT","syscall":"open","path":"file"}}`}, f.Messages("out"))

	for format, want := range map[string]string{"utf8": "limit of 512 MiB", "lines": "limit of 64 MiB"} {
		f = start(t, `"type":"file in","filename":"file","sendError":false,"format":"`+format+`"`)
		put(t, "file", "")
		require.NoError(t, os.Truncate("file", 512<<20+1))
		f.Send("n", `{}`)
		assert.Empty(t, f.Take("out"))
		assert.Contains(t, f.Log(), want)
	}
}

func TestLinesWaitForASlowNode(t *testing.T) {
	const lines = 50_000
	t.Chdir(t.TempDir())
	put(t, "file", strings.Repeat("a line\n", lines-1))
	var arrived atomic.Int64
	var release func()
	stuck := node.Type{Name: "stuck", New: func(h node.Host) (node.Node, error) {
		var held []node.Work
		released := false
		release = func() {
			h.Post(func() {
				released = true
				for _, work := range held {
					work.End(nil)
				}
			})
		}
		return node.ReceiverFunc(func(*message.Object) error {
			if arrived.Add(1); !released {
				held = append(held, h.Begin())
			}
			return nil
		}), nil
	}}
	f := flowtest.Start(t, append(Types(), stuck), `[
		{"id":"n","type":"file in","filename":"file","format":"lines","wires":[["s"]]}, {"id":"s","type":"stuck","wires":[]}]`)
	f.Queue("n", `{}`)
	require.Eventually(t, func() bool { return arrived.Load() > 0 }, time.Minute, time.Millisecond)
	assert.Never(t, func() bool { return arrived.Load() > lines/5 }, 300*time.Millisecond, 10*time.Millisecond)
	release()
	f.Wait()
	assert.EqualValues(t, lines, arrived.Load())
}
