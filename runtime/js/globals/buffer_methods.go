package globals

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// bufferMethod gives Buffer a method that gets its receiver's memory.
func (l *Library) bufferMethod(name string, f func(b []byte, c native.Call) goja.Value) {
	l.Method(l.BufferPrototype(), name, func(c native.Call) goja.Value { return f(l.bytes(c.This, "this"), c) })
}

func (l *Library) installBufferMethods() {
	for _, name := range []string{"toString", "toLocaleString"} {
		l.bufferMethod(name, func(b []byte, c native.Call) goja.Value {
			name := c.Argument(0)
			if !message.IsUndefined(name) {
				name = message.String(name.String())
			}
			return l.encodingOf(name).decode(span(b, c.Argument(1), c.Argument(2)))
		})
	}
	for _, name := range []string{"utf8", "ucs2", "latin1", "ascii", "hex", "base64", "base64url"} {
		e, _ := findEncoding(name)
		l.bufferMethod(name+"Slice", func(b []byte, c native.Call) goja.Value {
			return e.decode(span(b, c.Argument(0), c.Argument(1)))
		})
		l.bufferMethod(name+"Write", func(b []byte, c native.Call) goja.Value {
			return l.write(b, native.Call{Arguments: []goja.Value{c.Argument(0), c.Argument(1), c.Argument(2), message.String(name)}})
		})
	}
	l.bufferMethod("toJSON", func(b []byte, _ native.Call) goja.Value {
		data := make([]goja.Value, len(b))
		for i, c := range b {
			data[i] = message.Int(int(c))
		}
		o := l.NewObject()
		message.Set(o, "type", message.String("Buffer"))
		message.Set(o, "data", l.NewArray(data))
		return o
	})
	l.bufferMethod("inspect", func(b []byte, _ native.Call) goja.Value { return message.String(inspectBytes("Buffer", b)) })
	l.bufferMethod("equals", func(b []byte, c native.Call) goja.Value {
		return message.Bool(bytes.Equal(b, l.bytes(c.Argument(0), "otherBuffer")))
	})
	l.bufferMethod("compare", func(b []byte, c native.Call) goja.Value {
		target := span(l.bytes(c.Argument(0), "target"), c.Argument(1), c.Argument(2))
		return message.Int(bytes.Compare(span(b, c.Argument(3), c.Argument(4)), target))
	})
	l.bufferMethod("copy", l.copyBuffer)
	l.bufferMethod("write", l.write)
	l.bufferMethod("fill", l.fillBuffer)
	l.bufferMethod("indexOf", func(b []byte, c native.Call) goja.Value { return message.Int(l.search(b, c, false)) })
	l.bufferMethod("lastIndexOf", func(b []byte, c native.Call) goja.Value { return message.Int(l.search(b, c, true)) })
	l.bufferMethod("includes", func(b []byte, c native.Call) goja.Value { return message.Bool(l.search(b, c, false) >= 0) })
	for _, width := range []int{2, 4, 8} {
		l.bufferMethod(fmt.Sprint("swap", 8*width), func(b []byte, c native.Call) goja.Value {
			if len(b)%width != 0 {
				panic(l.Error("RangeError", "ERR_INVALID_BUFFER_SIZE", "Buffer size must be a multiple of %d-bits", 8*width))
			}
			for word := range slices.Chunk(b, width) {
				slices.Reverse(word)
			}
			return c.This
		})
	}
	// Unlike a Uint8Array's, a Buffer's slice shares its memory.
	message.SetHidden(l.BufferPrototype(), "slice", l.BufferPrototype().Get("subarray"))
}

func span(b []byte, start, end goja.Value) []byte {
	from := clamp(start, 0, len(b))
	return b[from:max(from, clamp(end, len(b), len(b)))]
}

// index is for an optional whole number that must lie within 0 and limit.
func (l *Library) index(v goja.Value, name string, fallback, limit int) int {
	if message.IsUndefined(v) {
		return fallback
	}
	n, ok := message.AsNumber(v)
	switch {
	case !ok:
		panic(l.wrongType(name, "of type number", v))
	case n != math.Floor(n):
		panic(l.outOfRange(name, "an integer", v))
	case n < 0 || n > float64(limit):
		panic(l.outOfRange(name, fmt.Sprintf(">= 0 and <= %d", limit), v))
	}
	return int(n)
}

func (l *Library) copyBuffer(b []byte, c native.Call) goja.Value {
	target := l.bytes(c.Argument(0), "target")
	for i, name := range []string{"targetStart", "sourceStart", "sourceEnd"} {
		if c.Argument(i+1).ToInteger() < 0 {
			panic(l.outOfRange(name, ">= 0", c.Argument(i+1)))
		}
	}
	return message.Int(copy(span(target, c.Argument(1), message.Undefined), span(b, c.Argument(2), c.Argument(3))))
}

// twoAndEncoding reads the arguments (value[, a[, b]][, encoding]).
func twoAndEncoding(c native.Call) (a, b, name goja.Value) {
	switch {
	case goja.IsString(c.Argument(1)):
		return message.Undefined, message.Undefined, c.Argument(1)
	case goja.IsString(c.Argument(2)):
		return c.Argument(1), message.Undefined, c.Argument(2)
	}
	return c.Argument(1), c.Argument(2), c.Argument(3)
}

func (l *Library) write(b []byte, c native.Call) goja.Value {
	if !goja.IsString(c.Argument(0)) {
		panic(l.wrongType("string", "of type string", c.Argument(0)))
	}
	offset, length, name := twoAndEncoding(c)
	room := b[l.index(offset, "offset", 0, len(b)):]
	e := l.encodingOf(name)
	encoded := e.encode(c.Argument(0))
	n := min(len(encoded), len(room), l.index(length, "length", len(b), len(b)))
	// Part of a character is never written.
	for n < len(encoded) && n > 0 && (e == encUTF8 && !utf8.RuneStart(encoded[n]) || e == encUTF16 && n%2 == 1) {
		n--
	}
	return message.Int(copy(room, encoded[:n]))
}

func (l *Library) fillBuffer(b []byte, c native.Call) goja.Value {
	offset, end, name := twoAndEncoding(c)
	from, to := l.index(offset, "offset", 0, math.MaxInt32), l.index(end, "end", len(b), len(b))
	if from < to {
		l.fill(b[from:to], c.Argument(0), name)
	}
	return c.This
}

// pattern returns the bytes that a string, a buffer or a number stands for.
func (l *Library) pattern(v, encodingName goja.Value) []byte {
	if goja.IsString(v) {
		return l.encodingOf(encodingName).encode(v)
	}
	if b, ok := viewedBytes(v); ok {
		return b
	}
	return []byte{toByte(v)}
}

func (l *Library) fill(b []byte, v, encodingName goja.Value) {
	pattern := l.pattern(v, encodingName)
	if len(pattern) == 0 {
		if !goja.IsString(v) || v.ToBoolean() {
			panic(l.Error("TypeError", "ERR_INVALID_ARG_VALUE", "The argument 'value' is invalid"))
		}
		pattern = []byte{0}
	}
	for done := copy(b, pattern); done < len(b); {
		done += copy(b[done:], b[:done])
	}
}

func (l *Library) search(b []byte, c native.Call, backwards bool) int {
	if kind := message.KindOf(c.Argument(0)); kind != message.KindString && kind != message.KindNumber && kind != message.KindBuffer {
		panic(l.wrongType("value", "one of type number or string or an instance of Buffer or Uint8Array", c.Argument(0)))
	}
	offset, _, name := twoAndEncoding(c)
	needle := l.pattern(c.Argument(0), name)
	from := offset.ToInteger()
	if backwards && math.IsNaN(offset.ToFloat()) {
		from = int64(len(b))
	} else if from < 0 {
		from += int64(len(b))
	}
	start := int(min(max(from, 0), int64(len(b))))
	if backwards {
		if from < 0 && len(needle) > 0 {
			return -1
		}
		return bytes.LastIndex(b[:min(start+len(needle), len(b))], needle)
	}
	if found := bytes.Index(b[start:], needle); found >= 0 {
		return start + found
	}
	return -1
}
