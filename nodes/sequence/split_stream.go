package sequence

import (
	"bytes"
	"fmt"
	"strings"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const maxCarried = 64 << 20

var errCarryTooLong = fmt.Errorf("the stream has an unfinished piece of more than %d MiB, which was dropped", maxCarried>>20)

// carry is what a split node in streaming mode keeps between messages.
type carry struct {
	index int
	// The unfinished piece: of a Buffer, of text cut at a delimiter, and of
	// text cut by length, which counts UTF-16 units.
	data, text []byte
	chunks     []message.Value
	chunksLen  int
	// unfinished are the messages to complete when that piece is sent.
	unfinished []*message.Object
}

// cut starts a run of pieces; count is shown only outside a stream.
func (n *splitNode) cut(msg *message.Object, kind string, count int) *stencil {
	describe(msg, "type", message.String(kind))
	if n.length == 0 {
		describe(msg, "ch", n.shown)
	} else {
		describe(msg, "len", message.Int(n.length))
	}
	if !n.stream {
		n.carry.index = 0
		describe(msg, "count", message.Int(count))
	}
	return n.stencil(msg, n.path.Lookup(msg))
}

func (n *splitNode) sendPiece(out *stencil, piece message.Value) {
	out.send(piece, n.carry.index)
	n.carry.index++
}

// settle completes the messages that have been sent in full, which msg has not
// if some of it is carried over.
func (n *splitNode) settle(out *stencil, carried int) error {
	if out.used {
		hold.Complete(n.host, n.carry.unfinished)
		n.carry.unfinished = nil
	}
	switch {
	case carried == 0:
		n.host.Done(out.last(), nil)
	case carried > maxCarried:
		n.carry = carry{index: n.carry.index}
		return errCarryTooLong
	case n.host.Watched():
		if err := n.limit.Admit(len(n.carry.unfinished), out.last()); err != nil {
			n.carry = carry{index: n.carry.index}
			return err
		}
		n.carry.unfinished = append(n.carry.unfinished, out.last())
	}
	return node.ErrLater
}

// byLength sends the pieces of something size long, and returns where the
// unfinished rest starts.
func (n *splitNode) byLength(out *stencil, size int, piece func(start, end int) message.Value) (rest int) {
	for ; size-rest >= n.length; rest += n.length {
		n.sendPiece(out, piece(rest, rest+n.length))
	}
	if !n.stream && (rest < size || size == 0) {
		n.sendPiece(out, piece(rest, size))
		return size
	}
	return rest
}

func (n *splitNode) piecesIn(size int) int { return (size + n.length - 1) / n.length }

func (n *splitNode) textByLength(msg *message.Object, text message.Value) error {
	c := &n.carry
	c.chunks, c.chunksLen = append(c.chunks, text), c.chunksLen+message.TextLen(text)
	describe(msg, "ch", message.String(""))
	out := n.cut(msg, "string", n.piecesIn(c.chunksLen))
	if c.chunksLen >= n.length || !n.stream || c.chunksLen == 0 {
		text, size := message.JoinText(c.chunks, ""), c.chunksLen
		piece := func(start, end int) message.Value { return message.Substring(text, start, end) }
		rest := n.byLength(out, size, piece)
		c.chunks, c.chunksLen = []message.Value{piece(rest, size)}, size-rest
	}
	return n.settle(out, c.chunksLen)
}

// extend appends more to an unfinished piece, which has no delimiter, and
// reports whether it has one now.
func (n *splitNode) extend(piece *[]byte, more []byte) bool {
	searched := max(0, len(*piece)-len(n.delimiter)+1)
	*piece = append(*piece, more...)
	return bytes.Contains((*piece)[searched:], n.delimiter)
}

func (n *splitNode) textByDelimiter(msg *message.Object, text string) error {
	c, delimiter := &n.carry, string(n.delimiter)
	if n.stream {
		var finished string
		if n.extend(&c.text, []byte(text)) {
			finished = string(c.text)
		}
		return n.streamText(n.cut(msg, "string", 0), finished, delimiter)
	}
	out := n.cut(msg, "string", strings.Count(text, delimiter)+1)
	for piece := range strings.SplitSeq(text, delimiter) {
		n.sendPiece(out, message.String(piece))
	}
	return n.settle(out, 0)
}

// streamText sends the finished pieces of text. Node-RED completes such a
// message at once, whatever is carried over.
func (n *splitNode) streamText(out *stencil, text, delimiter string) error {
	for piece, rest, found := strings.Cut(text, delimiter); found; piece, rest, found = strings.Cut(rest, delimiter) {
		n.sendPiece(out, message.String(piece))
		text = rest
	}
	if out.used {
		n.carry.text = []byte(text)
	}
	if carried := len(n.carry.text); carried > maxCarried {
		return n.settle(out, carried)
	}
	return n.settle(out, 0)
}

func (n *splitNode) splitBuffer(msg *message.Object, more []byte) error {
	c, realm := &n.carry, n.host.Realm()
	var out *stencil
	if n.length > 0 {
		c.data = append(c.data, more...)
		out = n.cut(msg, "buffer", n.piecesIn(len(c.data)))
		c.data = c.data[n.byLength(out, len(c.data), func(start, end int) message.Value { return realm.NewBuffer(c.data[start:end]) }):]
	} else {
		found := n.extend(&c.data, more)
		out = n.cut(msg, "buffer", bytes.Count(more, n.delimiter)+1)
		for found {
			var piece, rest []byte
			if piece, rest, found = bytes.Cut(c.data, n.delimiter); found {
				n.sendPiece(out, realm.NewBuffer(piece))
				c.data = rest
			}
		}
		if !n.stream && len(c.data) > 0 {
			n.sendPiece(out, realm.NewBuffer(c.data))
			c.data = nil
		}
	}
	if out.used {
		c.data = bytes.Clone(c.data) // lets go of the pieces
	}
	return n.settle(out, len(c.data))
}
