package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// start runs one node, "n", in a directory of its own.
func start(t *testing.T, fields string) *flowtest.Flow {
	t.Chdir(t.TempDir())
	return flowtest.Start(t, Types(), `[{"id":"n","wires":[["out"]],`+fields+`}]`)
}

func content(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func put(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestAppend(t *testing.T) {
	f := start(t, `"type":"file","filename":"a/log","overwriteFile":"false","appendNewline":true,"createDir":true`)
	f.Send("n", `{payload: "é"}`, `{payload: {a: 1}}`, `{}`, `{payload: new Uint8Array([65])}`, `{payload: 1.5}`,
		`{payload: "last", parts: {type: "string", index: 1, count: 2}}`)
	assert.Equal(t, "é\n{\"a\":1}\nA1.5\nlast", content(t, "a/log"))
	sent := f.Messages("out")
	require.Len(t, sent, 5)
	assert.Equal(t, `{"payload":"é","filename":"a/log"}`, sent[0])

	require.NoError(t, os.Rename("a/log", "a/rotated"))
	f.Send("n", `{payload: true}`)
	assert.Equal(t, "true\n", content(t, "a/log"))
}

func TestWritesKeepTheirOrderAcrossFiles(t *testing.T) {
	f := start(t, `"type":"file","filename":"","overwriteFile":false,"appendNewline":true`)
	var msgs, payloads []string
	var want [3]strings.Builder
	for i := range 3000 {
		msgs, payloads = append(msgs, fmt.Sprintf(`{payload: %d, filename: %d}`, i, i%3)), append(payloads, fmt.Sprint(i))
		fmt.Fprintln(&want[i%3], i)
	}
	f.Send("n", msgs...)
	assert.Equal(t, payloads, f.Payloads("out"))
	for i := range want {
		assert.Equal(t, want[i].String(), content(t, fmt.Sprint(i)))
	}
}

func TestOverwriteSwapsTheWholeFile(t *testing.T) {
	f := start(t, `"type":"file","filename":"link","overwriteFile":true,"encoding":"setbymsg"`)
	put(t, "file", "old")
	require.NoError(t, os.Chmod("file", 0o662))
	require.NoError(t, os.Symlink("file", "link"))
	require.NoError(t, os.Link("file", "reader"))
	f.Send("n", `{payload: "first"}`, `{payload: "é", encoding: "latin1"}`, `{payload: "x", encoding: "none such"}`)
	assert.Equal(t, "\xe9", content(t, "file"))
	assert.Equal(t, "old", content(t, "reader"), "the old content is never written over")
	assert.Len(t, f.Take("out"), 2)
	assert.Contains(t, f.Log(), "Encoding not recognized")
	info, err := os.Stat("file")
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o662), info.Mode())
}

func TestDelete(t *testing.T) {
	f := start(t, `"type":"file","filename":"name","filenameType":"msg","overwriteFile":"delete"`)
	put(t, "file", "")
	require.NoError(t, os.Mkdir("directory", 0o700))
	f.Send("n", `{name: "file"}`, `{name: "file"}`, `{name: "directory"}`, `{}`)
	assert.NoFileExists(t, "file")
	assert.DirExists(t, "directory")
	assert.Len(t, f.Take("out"), 1)
	assert.Contains(t, f.Log(), "failed to delete file: Error: ENOENT: no such file or directory, unlink 'file'")
	assert.Contains(t, f.Log(), "No filename specified")
}

func TestAMissingDirectoryIsNotMadeUnasked(t *testing.T) {
	for _, action := range []string{"true", "false"} {
		f := start(t, `"type":"file","filename":"a/b","overwriteFile":"`+action+`"`)
		f.Send("n", `{payload: 1}`)
		assert.Empty(t, f.Take("out"))
		assert.Contains(t, f.Log(), "ENOENT")
		assert.NoDirExists(t, "a")
	}
}

func TestWorkingDirectory(t *testing.T) {
	directory := t.TempDir()
	f := flowtest.Start(t, Types(), `[{"id":"n","type":"file","filename":"log","wires":[]}]`, func(o *engine.Options) {
		o.Services = append(o.Services, WorkingDirectory(directory))
	})
	f.Send("n", `{payload: 1}`)
	assert.Equal(t, "1", content(t, filepath.Join(directory, "log")))
}

func TestAFullDiskAsksForARetryAndWorkResumes(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	t.Chdir(t.TempDir())
	var retries []error
	source := node.Type{Name: "source", New: func(h node.Host) (node.Node, error) {
		return node.ReceiverFunc(func(msg *message.Object) error {
			h.Track(func() { h.Send(msg) }, func(retry error) { retries = append(retries, retry) })
			return nil
		}), nil
	}}
	f := flowtest.Start(t, append(Types(), source), `[
		{"id":"s","type":"source","wires":[["n"]]}, {"id":"n","type":"file","filename":"log","wires":[["out"]]}]`)
	require.NoError(t, os.Symlink("/dev/full", "log"))
	f.Send("s", `{payload: 1}`)
	require.NoError(t, os.Remove("log"))
	f.Send("s", `{payload: 2}`)
	require.Len(t, retries, 2)
	assert.ErrorContains(t, retries[0], "ENOSPC: no space left on device")
	assert.NoError(t, retries[1])
	assert.Equal(t, []string{"2"}, f.Payloads("out"))
	assert.Equal(t, "2", content(t, "log"))
}
