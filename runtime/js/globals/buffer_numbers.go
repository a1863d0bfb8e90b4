package globals

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// numberFormat is how a number lies in a Buffer.
type numberFormat struct {
	kind      string // UInt, Int, BigUInt, BigInt or Float
	size      int    // 0 if the caller passes it
	bigEndian bool
}

func (l *Library) installBufferNumbers() {
	l.installNumber("UInt8", numberFormat{kind: "UInt", size: 1})
	l.installNumber("Int8", numberFormat{kind: "Int", size: 1})
	for _, order := range []string{"LE", "BE"} {
		bigEndian := order == "BE"
		for _, kind := range []string{"UInt", "Int"} {
			l.installNumber(kind+order, numberFormat{kind, 0, bigEndian})
			l.installNumber(kind+"16"+order, numberFormat{kind, 2, bigEndian})
			l.installNumber(kind+"32"+order, numberFormat{kind, 4, bigEndian})
			l.installNumber("Big"+kind+"64"+order, numberFormat{"Big" + kind, 8, bigEndian})
		}
		l.installNumber("Float"+order, numberFormat{"Float", 4, bigEndian})
		l.installNumber("Double"+order, numberFormat{"Float", 8, bigEndian})
	}
}

func (l *Library) installNumber(name string, f numberFormat) {
	l.bufferMethod("read"+name, func(b []byte, c native.Call) goja.Value {
		field, _ := l.field(b, f, c.Argument(0), c.Argument(1))
		var bits uint64
		for i, c := range field {
			bits |= uint64(c) << f.shift(i, len(field))
		}
		return f.value(bits, len(field))
	})
	l.bufferMethod("write"+name, func(b []byte, c native.Call) goja.Value {
		field, end := l.field(b, f, c.Argument(1), c.Argument(2))
		bits := l.bits(f, c.Argument(0), len(field))
		for i := range field {
			field[i] = byte(bits >> f.shift(i, len(field)))
		}
		return message.Int(end)
	})
	if alias := strings.Replace(name, "UInt", "Uint", 1); alias != name {
		for _, verb := range []string{"read", "write"} {
			message.SetHidden(l.BufferPrototype(), verb+alias, l.BufferPrototype().Get(verb+name))
		}
	}
}

// field returns the bytes of one number, and the offset after them.
func (l *Library) field(b []byte, f numberFormat, offset, byteLength goja.Value) ([]byte, int) {
	size := f.size
	if size == 0 {
		if size = int(byteLength.ToInteger()); size < 1 || size > 6 {
			panic(l.outOfRange("byteLength", ">= 1 and <= 6", byteLength))
		}
	}
	if len(b) < size {
		panic(l.Error("RangeError", "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds"))
	}
	start := l.index(offset, "offset", 0, len(b)-size)
	return b[start : start+size], start + size
}

func (f numberFormat) shift(i, size int) int {
	if f.bigEndian {
		return 8 * (size - 1 - i)
	}
	return 8 * i
}

func (f numberFormat) value(bits uint64, size int) goja.Value {
	switch f.kind {
	case "UInt":
		return message.Int(int64(bits))
	case "Int":
		spare := 64 - 8*size
		return message.Int(int64(bits<<spare) >> spare)
	case "BigUInt":
		return message.BigInt(new(big.Int).SetUint64(bits))
	case "BigInt":
		return message.BigInt(big.NewInt(int64(bits)))
	}
	if size == 4 {
		return message.Number(float64(math.Float32frombits(uint32(bits))))
	}
	return message.Number(math.Float64frombits(bits))
}

func (l *Library) bits(f numberFormat, v goja.Value, size int) uint64 {
	switch f.kind {
	case "Float":
		if size == 4 {
			return uint64(math.Float32bits(float32(v.ToFloat())))
		}
		return math.Float64bits(v.ToFloat())
	case "BigUInt", "BigInt":
		n, ok := message.AsBigInt(v)
		switch {
		case !ok:
			panic(l.wrongType("value", "of type bigint", v))
		case f.kind == "BigUInt" && n.IsUint64():
			return n.Uint64()
		case f.kind == "BigInt" && n.IsInt64():
			return uint64(n.Int64())
		}
		panic(l.outOfRange("value", "within 64 bits", v))
	}
	low, high := int64(0), int64(1)<<(8*size)-1
	if f.kind == "Int" {
		low, high = -(high+1)/2, high/2
	}
	n := v.ToNumber()
	if n.ToFloat() < float64(low) || n.ToFloat() > float64(high) {
		panic(l.outOfRange("value", fmt.Sprintf(">= %d and <= %d", low, high), n))
	}
	return uint64(n.ToInteger())
}
