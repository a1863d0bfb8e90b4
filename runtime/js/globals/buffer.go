package globals

import (
	"bytes"
	"math"
	"strconv"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// installBuffer is not lazy, because buffers made in Go need their methods.
func (l *Library) installBuffer() {
	class := l.Class("Buffer", l.BufferPrototype(), func(c goja.ConstructorCall) *goja.Object {
		if goja.IsNumber(c.Argument(0)) {
			return l.NewBuffer(l.allocate(c.Argument(0)))
		}
		return l.bufferFrom(native.Call{Arguments: c.Arguments})
	})
	_ = class.SetPrototype(l.Builtin("Uint8Array"))
	message.SetHidden(l.Global, "Buffer", class)
	message.Set(class, "poolSize", message.Int(8192))
	l.Method(class, "from", func(c native.Call) goja.Value { return l.bufferFrom(c) })
	l.Method(class, "of", func(c native.Call) goja.Value { return l.NewBuffer(l.bytesOfList(l.NewArray(c.Arguments))) })
	l.Method(class, "alloc", func(c native.Call) goja.Value {
		b := l.allocate(c.Argument(0))
		if fill := c.Argument(1); !message.IsUndefined(fill) {
			l.fill(b, fill, c.Argument(2))
		}
		return l.NewBuffer(b)
	})
	for _, name := range []string{"allocUnsafe", "allocUnsafeSlow"} {
		l.Method(class, name, func(c native.Call) goja.Value { return l.NewBuffer(l.allocate(c.Argument(0))) })
	}
	l.Method(class, "isBuffer", func(c native.Call) goja.Value { return message.Bool(l.isBuffer(c.Argument(0))) })
	l.Method(class, "isEncoding", func(c native.Call) goja.Value {
		name, _ := message.AsString(c.Argument(0))
		_, known := findEncoding(name)
		return message.Bool(known)
	})
	l.Method(class, "byteLength", l.byteLength)
	l.Method(class, "compare", func(c native.Call) goja.Value {
		return message.Int(bytes.Compare(l.bytes(c.Argument(0), "buf1"), l.bytes(c.Argument(1), "buf2")))
	})
	l.Method(class, "concat", l.concat)
	l.Method(class, "copyBytesFrom", func(c native.Call) goja.Value {
		view, start := c.Argument(0).ToObject(l.VM()), c.Argument(1).ToInteger()
		end := message.Undefined
		if !message.IsUndefined(c.Argument(2)) {
			end = message.Int(start + c.Argument(2).ToInteger())
		}
		b, _ := viewedBytes(l.Must(l.Invoke(view, "subarray", message.Int(start), end)))
		return l.NewBuffer(bytes.Clone(b))
	})
	l.installBufferMethods()
	l.installBufferNumbers()
}

func (l *Library) isBuffer(v goja.Value) bool {
	o, ok := v.(*goja.Object)
	return ok && message.KindOf(o) == message.KindBuffer && l.VM().InstanceOf(o, l.Builtin("Buffer"))
}

func (l *Library) wrongType(name, wanted string, got goja.Value) *goja.Object {
	received := message.KindOf(got).String()
	if !message.IsNullish(got) {
		received = "type " + received
	}
	return l.Error("TypeError", "ERR_INVALID_ARG_TYPE", `The "%s" argument must be %s. Received %s`, name, wanted, received)
}

func (l *Library) outOfRange(name, wanted string, got goja.Value) *goja.Object {
	return l.Error("RangeError", "ERR_OUT_OF_RANGE", `The value of "%s" is out of range. It must be %s. Received %s`, name, wanted, got)
}

// bytes returns the memory of a Buffer or Uint8Array.
func (l *Library) bytes(v goja.Value, name string) []byte {
	b, ok := message.AsBytes(v)
	if !ok {
		panic(l.wrongType(name, "an instance of Buffer or Uint8Array", v))
	}
	return b
}

func asArrayBuffer(v goja.Value) (buffer goja.ArrayBuffer, ok bool) {
	if exports[goja.ArrayBuffer](v) {
		buffer, ok = v.Export().(goja.ArrayBuffer)
	}
	return buffer, ok
}

// viewedBytes returns the memory of an ArrayBuffer or of any view of one.
func viewedBytes(v goja.Value) ([]byte, bool) {
	if b, ok := message.AsBytes(v); ok {
		return b, true
	}
	if buffer, ok := asArrayBuffer(v); ok {
		return buffer.Bytes(), true
	}
	buffer, ok := asArrayBuffer(native.Option(v, "buffer"))
	if !ok {
		return nil, false
	}
	b := buffer.Bytes()
	b = b[clamp(native.Option(v, "byteOffset"), 0, len(b)):]
	return b[:clamp(native.Option(v, "byteLength"), 0, len(b))], true
}

// clamp returns v within 0 and limit, or fallback if it is undefined.
func clamp(v goja.Value, fallback, limit int) int {
	if message.IsUndefined(v) {
		return fallback
	}
	return int(min(max(v.ToInteger(), 0), int64(limit)))
}

func (l *Library) allocate(size goja.Value) []byte {
	n, ok := message.AsNumber(size)
	if !ok {
		panic(l.wrongType("size", "of type number", size))
	}
	if !(n >= 0 && n <= float64(l.room)) {
		panic(l.outOfRange("size", ">= 0 && <= "+strconv.Itoa(l.room), size))
	}
	return make([]byte, int(n))
}

func (l *Library) bufferFrom(c native.Call) *goja.Object {
	source := c.Argument(0)
	if goja.IsString(source) {
		return l.NewBuffer(l.encodingOf(c.Argument(1)).encode(source))
	}
	if b, ok := message.AsBytes(source); ok {
		return l.NewBuffer(bytes.Clone(b))
	}
	if _, ok := asArrayBuffer(source); ok {
		view := l.New("Uint8Array", c.Arguments...)
		_ = view.SetPrototype(l.BufferPrototype())
		return view
	}
	if o, ok := source.(*goja.Object); ok {
		if valueOf, ok := goja.AssertFunction(o.Get("valueOf")); ok {
			if primitive := l.Must(valueOf(o)); goja.IsString(primitive) {
				return l.NewBuffer(l.encodingOf(c.Argument(1)).encode(primitive))
			}
		}
		if message.Has(o, "length") {
			return l.NewBuffer(l.bytesOfList(o))
		}
		if data, ok := message.AsArray(message.Get(o, "data")); ok && message.Get(o, "type").String() == "Buffer" {
			return l.NewBuffer(l.bytesOfList(data))
		}
	}
	panic(l.wrongType("first", "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object", source))
}

func (l *Library) bytesOfList(list *goja.Object) []byte {
	b := l.allocate(message.Int(max(message.Len(list), 0)))
	for i := range b {
		b[i] = toByte(message.At(list, i))
	}
	return b
}

func toByte(v goja.Value) byte {
	f := v.ToFloat()
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 0
	}
	return byte(int64(math.Mod(f, 256)))
}

func (l *Library) byteLength(c native.Call) goja.Value {
	if b, ok := viewedBytes(c.Argument(0)); ok {
		return message.Int(len(b))
	}
	if !goja.IsString(c.Argument(0)) {
		panic(l.wrongType("string", "of type string or an instance of Buffer or ArrayBuffer", c.Argument(0)))
	}
	e, _ := findEncoding(c.Argument(1).String())
	return message.Int(len(e.encode(c.Argument(0))))
}

func (l *Library) concat(c native.Call) goja.Value {
	list, ok := message.AsArray(c.Argument(0))
	if !ok {
		panic(l.wrongType("list", "an instance of Array", c.Argument(0)))
	}
	var parts [][]byte
	total := 0
	for i := range message.Len(list) {
		parts = append(parts, l.bytes(message.At(list, i), "list["+strconv.Itoa(i)+"]"))
		total += len(parts[i])
	}
	size := c.Argument(1)
	if message.IsUndefined(size) || len(parts) == 0 {
		size = message.Int(total)
	}
	joined := l.allocate(size)
	rest := joined
	for _, part := range parts {
		rest = rest[copy(rest, part):]
	}
	return l.NewBuffer(joined)
}
