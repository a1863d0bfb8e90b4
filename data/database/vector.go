package database

import (
	"slices"
	"strings"
	"unsafe"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
)

// vector is a copy of a DuckDB vector in Go's memory.
type vector struct {
	*Type
	valid    []uint64 // a bit for each row; nil if none is NULL
	fixed    []uint64 // values of a fixed width, or where each text ends
	text     string
	children []vector
}

// duckString is DuckDB's string_t: a length, and then the text itself if it
// is short, or else its start and a pointer to it.
type duckString struct {
	length uint32
	prefix [4]byte
	rest   uintptr
}

const inlineLength = 12

func (s *duckString) bytes() []byte {
	if s.length <= inlineLength {
		return unsafe.Slice(&s.prefix[0], s.length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&s.rest)), s.length)
}

type listEntry struct{ offset, length uint64 }

// at returns value number i of a vector whose values are Ts.
func at[T any](v *vector, i int) T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(&v.fixed[0])), len(v.fixed)*8/int(unsafe.Sizeof(zero)))[i]
}

func (v *vector) isNull(row int) bool {
	return v.valid != nil && v.valid[row/64]&(1<<(row%64)) == 0
}

func (v *vector) textAt(row int) string { return v.text[v.fixed[row]:v.fixed[row+1]] }

// read copies the first rows of source, and returns the bytes that took.
func (v *vector) read(t *Type, source duck.Vector, rows int) (size int) {
	if v.Type = t; rows == 0 {
		return 0
	}
	if mask := duck.VectorGetValidity(source); mask != nil {
		v.valid = slices.Clone(unsafe.Slice((*uint64)(mask), (rows+63)/64))
	}
	child := func(t *Type, source duck.Vector, rows int) {
		v.children = append(v.children, vector{})
		size += v.children[len(v.children)-1].read(t, source, rows)
	}
	switch width := simpleTypes[t.storage].bytes; {
	case t.ID == duck.TypeList:
		v.readFixed(source, rows*int(unsafe.Sizeof(listEntry{})))
		child(t.Children[0], duck.ListVectorGetChild(source), int(duck.ListVectorGetSize(source)))
	case t.ID == duck.TypeMap:
		v.readFixed(source, rows*int(unsafe.Sizeof(listEntry{})))
		for i, t := range t.Children {
			child(t, duck.StructVectorGetChild(duck.ListVectorGetChild(source), duck.IdxT(i)), int(duck.ListVectorGetSize(source)))
		}
	case t.ID == duck.TypeArray:
		child(t.Children[0], duck.ArrayVectorGetChild(source), rows*t.Length)
	case t.ID == duck.TypeStruct:
		for i, t := range t.Children {
			child(t, duck.StructVectorGetChild(source, duck.IdxT(i)), rows)
		}
	case t.ID == duck.TypeUnion:
		v.readFixed(duck.StructVectorGetChild(source, 0), rows)
		for i, t := range t.Children {
			child(t, duck.StructVectorGetChild(source, duck.IdxT(i+1)), rows)
		}
	case width > 0:
		v.readFixed(source, rows*width)
	default:
		v.readTexts(unsafe.Slice((*duckString)(duck.VectorGetData(source)), rows))
	}
	return size + 8*len(v.fixed) + len(v.text)
}

func (v *vector) readFixed(source duck.Vector, bytes int) {
	v.fixed = make([]uint64, (bytes+7)/8)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&v.fixed[0])), bytes), unsafe.Slice((*byte)(duck.VectorGetData(source)), bytes))
}

func (v *vector) readTexts(texts []duckString) {
	v.fixed = make([]uint64, len(texts)+1)
	for row := range texts {
		if v.fixed[row+1] = v.fixed[row]; !v.isNull(row) {
			v.fixed[row+1] += uint64(texts[row].length)
		}
	}
	var all strings.Builder
	all.Grow(int(v.fixed[len(texts)]))
	for row := range texts {
		if !v.isNull(row) {
			all.Write(texts[row].bytes())
		}
	}
	v.text = all.String()
}
