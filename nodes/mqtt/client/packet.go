package client

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	v5 "github.com/eclipse/paho.golang/packets"
)

// PUBLISH and its acknowledgements are framed here, for every version: they
// are the hot path, and the codecs allocate a dozen times for each.

const (
	maxRemainingLength = 1<<28 - 1
	qosFlags           = 0b0110
	// maxPublishHead is the most that a topic and a packet id take.
	maxPublishHead = 2 + 65535 + 2
)

var errMalformed = errors.New("the broker sent a malformed packet")

type packet struct {
	kind, flags byte
	body        string
	size        int // more than len(body) if the rest was skipped
}

func readPacket(r *bufio.Reader) (p packet, err error) {
	first, err := r.ReadByte()
	if err != nil {
		return p, err
	}
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return p, err
	}
	p = packet{kind: first >> 4, flags: first & 0xf, size: int(size)}
	if size > maxRemainingLength || size > MaxPacket && p.kind != v5.PUBLISH {
		return p, errMalformed
	}
	kept := p.size
	if kept > MaxPacket {
		kept = maxPublishHead
	}
	var body strings.Builder
	body.Grow(kept)
	for body.Len() < kept {
		part, err := r.Peek(min(kept-body.Len(), r.Size()))
		if err != nil {
			return p, err
		}
		body.Write(part)
		_, _ = r.Discard(len(part))
	}
	p.body = body.String()
	_, err = r.Discard(p.size - kept)
	return p, err
}

// packetBuffered reports whether readPacket would return without waiting.
func packetBuffered(r *bufio.Reader) bool {
	buffered, _ := r.Peek(r.Buffered())
	if len(buffered) < 2 {
		return false
	}
	size, n := binary.Uvarint(buffered[1:])
	return n > 0 && size <= uint64(len(buffered)-1-n)
}

func (p packet) unpack(into v5.Packet) error {
	if err := into.Unpack(bytes.NewBufferString(p.body)); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return nil
}

func uint16At(s string) uint16 { return uint16(s[0])<<8 | uint16(s[1]) }

func parsePublish(p packet, version Version) (*Incoming, error) {
	in := &Incoming{Message: Message{QoS: p.flags & qosFlags >> 1, Retain: p.flags&1 != 0}, dup: p.flags&8 != 0}
	if len(p.body) < 2 || in.QoS > 2 {
		return nil, errMalformed
	}
	topicEnd := 2 + int(uint16At(p.body))
	if len(p.body) < topicEnd+2*int(min(in.QoS, 1)) {
		return nil, errMalformed
	}
	rest := p.body[topicEnd:]
	in.Topic = p.body[2:topicEnd]
	if in.QoS > 0 {
		in.id, rest = uint16At(rest), rest[2:]
	}
	if p.size > len(p.body) {
		in.Oversize = p.size
		return in, nil
	}
	if version == V5 {
		size, n := binary.Uvarint([]byte(rest[:min(4, len(rest))]))
		if in.propertyBytes = int(size); n <= 0 || in.propertyBytes > len(rest)-n {
			return nil, errMalformed
		}
		if size > 0 {
			in.Properties = &v5.Properties{}
			if err := in.Properties.Unpack(bytes.NewBufferString(rest[:n+in.propertyBytes]), v5.PUBLISH); err != nil {
				return nil, fmt.Errorf("%w: %w", errMalformed, err)
			}
		}
		rest = rest[n+in.propertyBytes:]
	}
	in.Payload = rest
	return in, nil
}

// appendPublish frames m, unless the packet would be larger than limit.
func appendPublish(b []byte, m *Message, id uint16, dup bool, version Version, limit int) ([]byte, error) {
	packed, err := m.Properties.Pack(v5.PUBLISH)
	if err != nil {
		return b, err
	}
	properties := appendProperties(nil, packed, version)
	size := 2 + len(m.Topic) + 2*int(min(m.QoS, 1)) + len(properties) + len(m.Payload)
	first := v5.PUBLISH<<4 | m.QoS<<1
	if dup {
		first |= 8
	}
	if m.Retain {
		first |= 1
	}
	framed := binary.AppendUvarint(append(b, first), uint64(size))
	if total := len(framed) - len(b) + size; total > limit {
		return b, fmt.Errorf("the message takes %d bytes, and the broker accepts %d", total, limit)
	}
	framed = appendText(framed, m.Topic)
	if m.QoS > 0 {
		framed = binary.BigEndian.AppendUint16(framed, id)
	}
	return append(append(framed, properties...), m.Payload...), nil
}

func appendText(b []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(len(text))), text...)
}

func appendProperties(b, packed []byte, version Version) []byte {
	if version != V5 {
		return b
	}
	return append(binary.AppendUvarint(b, uint64(len(packed))), packed...)
}

// ackKind is the packet that first answers a PUBLISH.
func ackKind(qos byte) byte {
	if qos == 2 {
		return v5.PUBREC
	}
	return v5.PUBACK
}

func appendAck(b []byte, kind byte, id uint16) []byte {
	first := kind << 4
	if kind == v5.PUBREL {
		first |= 2
	}
	return append(b, first, 2, byte(id>>8), byte(id))
}

// writerTo gives a 3.1.1 packet the method that an MQTT 5 packet has.
type writerTo struct {
	packet interface{ Write(io.Writer) error }
}

func (p writerTo) WriteTo(w io.Writer) (int64, error) { return 0, p.packet.Write(w) }

func encode(p io.WriterTo) ([]byte, error) {
	var b bytes.Buffer
	_, err := p.WriteTo(&b)
	return b.Bytes(), err
}

// reason shortens the codec's "Name - paragraph of the standard" to the name.
func reason(code byte, described string, properties *v5.Properties) string {
	name, _, _ := strings.Cut(described, " - ")
	text := strings.TrimSpace(fmt.Sprintf("%s (code %d)", name, code))
	if properties != nil && properties.ReasonString != "" {
		text += ": " + properties.ReasonString
	}
	return text
}
