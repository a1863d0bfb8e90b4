package storage

import (
	"bytes"
	"fmt"
	"runtime"

	"duckflow/runtime/format/charset"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// fileNode writes or deletes files.
type fileNode struct {
	host          node.Host
	filename      filename
	disk          disk
	appendNewline bool
	encodingByMsg bool
	encodingName  string // that charset was found by
	charset       charset.Charset
	writes        queue[*write]
}

// write is one message on its way to the disk.
type write struct {
	msg  *message.Object
	work node.Work
	path string
	data []byte
	err  error
}

func newFile(h node.Host) (node.Node, error) {
	var config struct {
		fileConfig
		Action        action `json:"overwriteFile"`
		AppendNewline bool   `json:"appendNewline"`
		CreateDir     bool   `json:"createDir"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	n := &fileNode{
		host: h, appendNewline: config.AppendNewline, encodingByMsg: config.Encoding == "setbymsg",
		disk: disk{config.Action, config.CreateDir, node.Shared(h, newPathLocks)},
	}
	n.writes.handle = n.store
	var err error
	if n.filename, err = newFilename(h, config.fileConfig); err == nil && !n.encodingByMsg {
		n.charset, err = charset.Lookup(config.Encoding)
	}
	return n, err
}

func (n *fileNode) Receive(msg *message.Object) error {
	name, err := n.filename.of(msg)
	if err != nil {
		return err
	}
	if message.Set(msg, "filename", message.String(name)); name == "" {
		return nil
	}
	w := &write{msg: msg, path: n.filename.path(name)}
	if n.disk.action != remove {
		payload := message.Get(msg, "payload")
		if message.IsUndefined(payload) {
			return nil
		}
		if w.data, err = n.encode(msg, payload); err != nil {
			return fmt.Errorf("%s: %w", n.disk.action.failure(), err)
		}
	}
	w.work = n.host.Begin()
	n.writes.add(w)
	return node.ErrLater
}

func (n *fileNode) encode(msg *message.Object, payload message.Value) (_ []byte, err error) {
	if n.encodingByMsg {
		if err := n.useEncoding(message.Get(msg, "encoding")); err != nil {
			return nil, err
		}
	}
	if data, ok := message.AsBytes(payload); ok {
		if n.charset.IsUTF8() {
			return bytes.Clone(data), nil // a function may change the Buffer meanwhile
		}
		return n.charset.Encode(message.DecodeUTF8(data))
	}
	var text string
	if message.TypeOf(payload) != "object" {
		text = payload.String()
	} else if text, err = message.ToJSON(payload); err != nil {
		return nil, err
	}
	if n.appendNewline && !endsSplitText(msg) {
		text += newline()
	}
	return n.charset.Encode(text)
}

func (n *fileNode) useEncoding(v message.Value) error {
	name := ""
	if v.ToBoolean() {
		name = v.String()
	}
	if name == n.encodingName {
		return nil
	}
	found, err := charset.Lookup(name)
	if err == nil {
		n.encodingName, n.charset = name, found
	}
	return err
}

func newline() string {
	if runtime.GOOS == "windows" {
		return "\r\n"
	}
	return "\n"
}

// endsSplitText reports whether msg is the last line of a text, which had no
// line break after it.
func endsSplitText(msg *message.Object) bool {
	parts, ok := message.Get(msg, "parts").(*message.Object)
	if !ok {
		return false
	}
	count, counted := message.AsNumber(message.Get(parts, "count"))
	return counted && message.Get(parts, "type").String() == "string" && count == message.ToFloat(message.Get(parts, "index"))+1
}

// store runs off the loop.
func (n *fileNode) store(writes []*write) {
	n.disk.apply(writes)
	n.host.Post(func() {
		for _, w := range writes {
			w.work.End(func() {
				if w.err == nil {
					n.host.Send(w.msg)
				} else {
					n.host.Error(w.err, w.msg)
				}
				n.host.Done(w.msg, nil)
			})
		}
	})
}
