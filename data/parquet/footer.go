package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

const magic = "PAR1"

// structure is a Thrift struct of any kind, by field number, so that what we do not know of is kept.
type structure map[int16]field

// field holds a bool, int8, int16, int32, int64, float64, string, list or structure.
type field struct {
	kind  thrift.TType
	value any
}

type list struct {
	kind  thrift.TType
	items []any
}

func get[T any](s structure, number int16) T {
	v, _ := s[number].value.(T)
	return v
}

func (s structure) structures(number int16) (all []structure) {
	for _, item := range get[list](s, number).items {
		child, _ := item.(structure)
		all = append(all, child)
	}
	return all
}

var errFooter = errors.New("the footer is not one that can be copied")

// readFooter returns a file's FileMetaData, and the offset at which it starts.
func readFooter(ctx context.Context, path string, size int64) (structure, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	const longest = 16 << 20
	var tail [8]byte
	_, err = file.ReadAt(tail[:], size-8)
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	start := size - 8 - length
	if err != nil || string(tail[4:]) != magic || length > longest || start < int64(len(magic)) {
		return nil, 0, errFooter
	}
	buffer := thrift.NewTMemoryBuffer()
	if _, err := buffer.ReadFrom(io.NewSectionReader(file, start, length)); err != nil {
		return nil, 0, err
	}
	v, err := decode(ctx, thrift.NewTCompactProtocolConf(buffer, &thrift.TConfiguration{MaxMessageSize: longest}), thrift.STRUCT, 0)
	footer, _ := v.(structure)
	return footer, start, err
}

func decode(ctx context.Context, in *thrift.TCompactProtocol, kind thrift.TType, depth int) (any, error) {
	if depth > thrift.DEFAULT_RECURSION_DEPTH {
		return nil, errFooter
	}
	switch kind {
	case thrift.BOOL:
		return in.ReadBool(ctx)
	case thrift.BYTE:
		return in.ReadByte(ctx)
	case thrift.I16:
		return in.ReadI16(ctx)
	case thrift.I32:
		return in.ReadI32(ctx)
	case thrift.I64:
		return in.ReadI64(ctx)
	case thrift.DOUBLE:
		return in.ReadDouble(ctx)
	case thrift.STRING:
		return in.ReadString(ctx)
	case thrift.LIST:
		kind, count, err := in.ReadListBegin(ctx)
		l := list{kind: kind}
		for err == nil && len(l.items) < count {
			var item any
			item, err = decode(ctx, in, kind, depth+1)
			l.items = append(l.items, item)
		}
		return l, err
	case thrift.STRUCT:
		s := structure{}
		_, _ = in.ReadStructBegin(ctx)
		for {
			_, kind, number, err := in.ReadFieldBegin(ctx)
			if err != nil || kind == thrift.STOP {
				return s, errors.Join(err, in.ReadStructEnd(ctx))
			}
			v, err := decode(ctx, in, kind, depth+1)
			if err != nil {
				return nil, err
			}
			s[number] = field{kind, v}
		}
	}
	return nil, errFooter
}

// encodeFooter returns the end of a file, from its FileMetaData on.
func encodeFooter(ctx context.Context, footer structure) []byte {
	buffer := &thrift.TMemoryBuffer{Buffer: new(bytes.Buffer)}
	encode(ctx, thrift.NewTCompactProtocolConf(buffer, nil), footer)
	return append(binary.LittleEndian.AppendUint32(buffer.Bytes(), uint32(buffer.Len())), magic...)
}

// encode writes to memory, which cannot fail.
func encode(ctx context.Context, out *thrift.TCompactProtocol, v any) {
	switch v := v.(type) {
	case bool:
		_ = out.WriteBool(ctx, v)
	case int8:
		_ = out.WriteByte(ctx, v)
	case int16:
		_ = out.WriteI16(ctx, v)
	case int32:
		_ = out.WriteI32(ctx, v)
	case int64:
		_ = out.WriteI64(ctx, v)
	case float64:
		_ = out.WriteDouble(ctx, v)
	case string:
		_ = out.WriteString(ctx, v)
	case list:
		_ = out.WriteListBegin(ctx, v.kind, len(v.items))
		for _, item := range v.items {
			encode(ctx, out, item)
		}
	case structure:
		_ = out.WriteStructBegin(ctx, "")
		for _, number := range slices.Sorted(maps.Keys(v)) {
			_ = out.WriteFieldBegin(ctx, "", v[number].kind, number)
			encode(ctx, out, v[number].value)
		}
		_ = out.WriteFieldStop(ctx)
		_ = out.WriteStructEnd(ctx)
	}
}
