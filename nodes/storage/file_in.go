package storage

import (
	"context"
	"strings"

	"duckflow/nodes/internal/syserr"
	"duckflow/nodes/link"
	"duckflow/runtime/format/charset"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// fileIn reads files, one at a time so that their lines do not mingle.
type fileIn struct {
	host      node.Host
	filename  filename
	charset   charset.Charset
	format    string
	allProps  bool
	sendError bool

	ctx    context.Context
	cancel context.CancelFunc
	reads  queue[*read]
	open   map[*read]bool
	// whole takes files that are one message each, so that the next is read meanwhile.
	whole *link.Inbox[func()]

	partKeys, lastKeys  *message.Columns
	separator, partType message.Value
}

// read is one message's reading of a file. Only path is for other goroutines.
type read struct {
	path string
	msg  *message.Object
	work node.Work

	model *message.Object // of the messages that carry its parts
	sent  int
}

func newFileIn(h node.Host) (node.Node, error) {
	config := struct {
		fileConfig
		Format    string `json:"format"`
		AllProps  bool   `json:"allProps"`
		SendError bool   `json:"sendError"`
	}{SendError: true}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	n := &fileIn{
		host: h, format: config.Format, allProps: config.AllProps, sendError: config.SendError, open: map[*read]bool{},
		partKeys: message.NewColumns([]string{"index", "ch", "type", "id"}),
		lastKeys: message.NewColumns([]string{"index", "count", "ch", "type", "id"}),
	}
	if n.separator, n.partType = message.String(""), message.String("buffer"); n.format == "lines" {
		n.separator, n.partType = message.String("\n"), message.String("string")
	}
	var err error
	if n.filename, err = newFilename(h, config.fileConfig); err != nil {
		return nil, err
	}
	if n.charset, err = charset.Lookup(config.Encoding); err != nil {
		return nil, err
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.whole = link.NewInbox(n.ctx, h, func(deliver func()) { deliver() })
	n.reads.handle = func(reads []*read) {
		for _, r := range reads {
			n.serve(r)
		}
	}
	return n, nil
}

func (n *fileIn) Receive(msg *message.Object) error {
	name, err := n.filename.of(msg)
	if name == "" {
		return err
	}
	// A name often comes from a command's output, with its line break.
	if strings.ContainsAny(name, "\t\r\n") {
		name = strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(name)
	}
	message.Set(msg, "filename", message.String(name))
	r := &read{path: n.filename.path(name), msg: msg, work: n.host.Begin()}
	n.open[r] = true
	n.reads.add(r)
	return node.ErrLater
}

// cutShortError asks a source that acknowledges messages to offer this one again.
type cutShortError struct{ path string }

func (e cutShortError) Error() string {
	return "the flow stopped before " + e.path + " was read to its end"
}
func (cutShortError) Retryable() bool { return true }

// Close does not wait for the reading goroutine, which a pipe or a device can block.
func (n *fileIn) Close(bool) {
	n.cancel()
	for r := range n.open {
		n.finish(r, func() { n.host.Error(cutShortError{r.path}, r.msg) })
	}
}

func (n *fileIn) finish(r *read, last func()) {
	if n.open[r] {
		delete(n.open, r)
		r.work.End(func() {
			last()
			n.host.Done(r.msg, nil)
		})
	}
}

func (n *fileIn) fail(r *read, err error) {
	n.finish(r, func() {
		n.host.Error(err, r.msg)
		if n.sendError {
			out := n.host.Realm().CloneMessage(r.msg)
			message.Delete(out, "payload")
			message.Set(out, "error", syserr.Value(n.host.Realm(), err))
			n.host.Send(out)
		}
	})
}

// sendPart sends a line or a chunk. Its messages are rows, which cost a
// fraction of plain objects to make and to clone.
func (n *fileIn) sendPart(r *read, payload message.Value, last bool) {
	realm := n.host.Realm()
	if r.model == nil {
		r.model = n.model(r.msg)
	}
	out := realm.CloneMessage(r.model)
	message.Set(out, "payload", payload)
	message.Set(out, "parts", n.parts(r, r.sent+1, last))
	if !n.allProps {
		message.Set(out, "_msgid", message.String(message.NewID()))
	}
	r.sent++
	n.host.Send(out)
}

func (n *fileIn) model(msg *message.Object) *message.Object {
	realm := n.host.Realm()
	model := realm.ShallowCopy(msg)
	if !n.allProps {
		model = realm.NewObject()
		message.Set(model, "topic", message.Get(msg, "topic"))
		message.Set(model, "filename", message.Get(msg, "filename"))
	}
	message.Set(model, "payload", message.Undefined)
	message.Set(model, "parts", message.Undefined)
	message.Set(model, "_msgid", message.Get(msg, "_msgid"))
	return realm.ShallowCopy(model)
}

// parts describes the next part; count is given only with the last.
func (n *fileIn) parts(r *read, count int, last bool) *message.Object {
	index, id := message.Int(r.sent), message.Get(r.model, "_msgid")
	if last {
		return n.host.Realm().NewRow(n.lastKeys, []message.Value{index, message.Int(count), n.separator, n.partType, id})
	}
	return n.host.Realm().NewRow(n.partKeys, []message.Value{index, n.separator, n.partType, id})
}

// sendEnd closes a sequence of chunks whose last one was full.
func (n *fileIn) sendEnd(r *read) {
	if r.sent > 0 {
		out := n.host.Realm().NewObject()
		message.Set(out, "parts", n.parts(r, r.sent, true))
		n.host.Send(out)
	}
}
