package storage

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"duckflow/nodes/internal/syserr"
	"duckflow/runtime/message"
)

const (
	chunkSize = 64 << 10
	// linesPiece is how much text becomes messages in one turn of the loop.
	linesPiece = 4 << 10
	maxLine    = 64 << 20
)

// serve runs off the loop.
func (n *fileIn) serve(r *read) {
	err := n.readFile(r)
	if err == nil {
		return
	}
	fail := func() { n.fail(r, syserr.Describe(err, r.path)) }
	if n.format == "lines" || n.format == "stream" {
		n.host.Post(fail)
	} else {
		_ = n.whole.Put(fail, 0) // If that fails, Close has finished r.
	}
}

// readFile finishes r unless it returns an error.
func (n *fileIn) readFile(r *read) error {
	if err := n.whole.AwaitRoom(); err != nil {
		return err
	}
	file, err := os.Open(r.path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(n.ctx, func() { _ = file.Close() })()
	switch n.format {
	case "lines":
		return n.readLines(r, file)
	case "stream":
		return n.readChunks(r, file)
	}
	return n.readWhole(r, file)
}

// emit runs send on the loop once the nodes downstream have room.
func (n *fileIn) emit(r *read, last bool, send func()) error {
	return n.host.Admit(n.ctx, func() {
		if last {
			n.finish(r, send)
		} else {
			r.work.Continue(send)
		}
	})
}

func (n *fileIn) readWhole(r *read, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var content bytes.Buffer
	limit := int64(message.MaxText())
	if info.Size() <= limit {
		content.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := content.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
			return err
		}
	}
	if max(info.Size(), int64(content.Len())) > limit {
		return fmt.Errorf("%s is larger than the limit of %d MiB for one message; read it by line or as a stream", r.path, limit>>20)
	}
	var payload message.Value
	size := content.Len()
	if n.format == "utf8" {
		text, err := n.charset.Decode(content.Bytes())
		if err != nil {
			return err
		}
		payload, content = message.String(text), bytes.Buffer{}
	}
	return n.whole.Put(func() {
		n.finish(r, func() {
			if payload == nil {
				payload = n.host.Realm().NewBuffer(content.Bytes())
			}
			message.Set(r.msg, "payload", payload)
			n.host.Send(r.msg)
		})
	}, size)
}

func (n *fileIn) readChunks(r *read, file *os.File) error {
	for {
		chunk := make([]byte, chunkSize)
		size, err := io.ReadFull(file, chunk)
		if errors.Is(err, io.EOF) {
			return n.emit(r, true, func() { n.sendEnd(r) })
		}
		last := errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		if err := n.emit(r, last, func() { n.sendPart(r, n.host.Realm().NewBuffer(chunk[:size]), last) }); err != nil || last {
			return err
		}
	}
}

func (n *fileIn) readLines(r *read, file *os.File) error {
	text := n.charset.Reader(bufio.NewReaderSize(file, chunkSize))
	piece := make([]byte, linesPiece)
	var unended []byte
	for {
		size, err := text.Read(piece)
		end := bytes.LastIndexByte(piece[:size], '\n')
		if end >= 0 {
			lines := string(unended) + string(piece[:end])
			if err := n.emit(r, false, func() { n.sendLines(r, lines) }); err != nil {
				return err
			}
			unended = unended[:0]
		}
		switch unended = append(unended, piece[end+1:size]...); {
		case len(unended) > maxLine:
			return fmt.Errorf("%s has a line longer than the limit of %d MiB; read it as a stream", r.path, maxLine>>20)
		case errors.Is(err, io.EOF):
			return n.emit(r, true, func() { n.sendPart(r, message.String(string(unended)), true) })
		case err != nil:
			return err
		}
	}
}

func (n *fileIn) sendLines(r *read, lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		n.sendPart(r, message.String(line), false)
	}
}
