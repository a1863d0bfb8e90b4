package yaml

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"

	"duckflow/runtime/message"
)

// A longer key must be marked with a question mark.
const maxImplicitKey = 1024

// Print returns v as a YAML document in block style. An object that occurs
// twice is written once, with an anchor; properties that are undefined are
// left out.
func Print(v message.Value) (string, error) {
	if message.IsUndefined(v) {
		return "", nil
	}
	// Shared objects are rare, so they are found by printing, and only then
	// does it take a second pass to give them anchors.
	p := printer{out: make([]byte, 0, 256)}
	if p.value(v, 0, atStart); len(p.anchors) > 0 && p.err == nil {
		p = printer{out: p.out[:0], anchors: p.anchors}
		p.value(v, 0, atStart)
	}
	if p.err != nil {
		return "", p.err
	}
	return string(append(p.out, '\n')), nil
}

// position is what precedes a value on its line.
type position uint8

const (
	atStart   position = iota
	afterDash          // a collection may begin on the same line
	afterKey
)

type printer struct {
	out     []byte
	seen    message.ObjectSet
	anchors map[*message.Object]int
	err     error
}

func (p *printer) newline(level int) {
	p.out = append(p.out, '\n')
	for range level {
		p.out = append(p.out, "  "...)
	}
}

func (p *printer) word(at position, text string) {
	if at != atStart {
		p.out = append(p.out, ' ')
	}
	p.out = append(p.out, text...)
}

func (p *printer) value(v message.Value, level int, at position) {
	if message.TooLong(len(p.out)) {
		p.err = message.ErrTooLong
	}
	kind := message.KindOf(v)
	if kind == message.KindObject || kind == message.KindArray {
		p.collection(v.(*message.Object), kind, level, at)
		return
	}
	switch p.word(at, ""); kind {
	case message.KindUndefined, message.KindNull:
		p.out = append(p.out, "null"...)
	case message.KindBool, message.KindBigInt:
		p.out = append(p.out, v.String()...)
	case message.KindNumber:
		p.out = appendNumber(p.out, v.ToFloat())
	case message.KindString:
		p.text(v.String(), max(level, 1))
	case message.KindBuffer:
		data, _ := message.AsBytes(v)
		p.out = base64.StdEncoding.AppendEncode(append(p.out, "!!binary "...), data)
	default:
		if t, ok := message.AsTime(v); ok {
			p.out = message.AppendISOTime(p.out, t)
		} else {
			p.err = fmt.Errorf("this %s has no YAML form", kind)
		}
	}
}

func appendNumber(b []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(b, ".nan"...)
	case math.IsInf(f, 1):
		return append(b, ".inf"...)
	case math.IsInf(f, -1):
		return append(b, "-.inf"...)
	case f == 0 && math.Signbit(f):
		return append(b, "-0.0"...)
	}
	start := len(b)
	b = message.AppendNumber(b, f)
	// YAML 1.1 readers take 1e-7 for a string.
	if e := bytes.Index(b[start:], []byte("e-")); e >= 0 && !bytes.Contains(b[start:], []byte(".")) {
		b = slices.Insert(b, start+e, '.')
	}
	return b
}

func (p *printer) collection(o *message.Object, kind message.Kind, level int, at position) {
	if level >= message.MaxDepth {
		p.err = message.ErrTooDeep
		return
	}
	number, shared := p.anchors[o]
	if !p.seen.Add(o) {
		if !shared {
			if p.anchors == nil {
				p.anchors = map[*message.Object]int{}
			}
			p.anchors[o] = len(p.anchors)
		}
		p.word(at, "*ref_"+strconv.Itoa(number))
		return
	}
	if shared {
		p.word(at, "&ref_"+strconv.Itoa(number))
		at = afterKey
	}
	if kind == message.KindArray {
		p.sequence(o, level, at)
	} else {
		p.mapping(o, level, at)
	}
}

// entry begins a collection's entry; each after the first is afterKey.
func (p *printer) entry(level int, at position) {
	if at == afterKey {
		p.newline(level)
	} else {
		p.word(at, "")
	}
}

func (p *printer) sequence(array *message.Object, level int, at position) {
	n, start := message.Len(array), len(p.out)
	if n == 0 {
		p.word(at, "[]")
	}
	for i := 0; i < n && p.err == nil; i, at = i+1, afterKey {
		p.entry(level, at)
		p.out = append(p.out, '-')
		p.value(message.At(array, i), level+1, afterDash)
		p.out = message.Reserve(p.out, start, i+1, n)
	}
}

func (p *printer) mapping(o *message.Object, level int, at position) {
	start := len(p.out)
	for key, v := range message.Entries(o) {
		if message.IsUndefined(v) || p.err != nil {
			continue
		}
		p.entry(level, at)
		keyStart, valueAt := len(p.out), afterKey
		if p.oneLine(key); len(p.out)-keyStart > maxImplicitKey {
			p.out = slices.Insert(p.out, keyStart, '?', ' ')
			p.newline(level)
			valueAt = afterDash
		}
		p.out = append(p.out, ':')
		p.value(v, level+1, valueAt)
		at = afterKey
	}
	if len(p.out) == start {
		p.word(at, "{}")
	}
}
