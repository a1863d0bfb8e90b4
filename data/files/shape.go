package files

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strings"
)

// This file spares DuckDB its slow search of all rows for their keys and types. Those depend
// only on which kinds of value stand where, so it is shown just the rows that have a new one.

// jsonKinds is a set of the kinds of JSON value that can lead to different types.
type jsonKinds uint16

const (
	jsonNull jsonKinds = 1 << iota
	jsonBool
	jsonString
	jsonObject
	jsonArray
	jsonInteger
	jsonNegative
	jsonUnsigned // beyond a BIGINT
	jsonFraction
	jsonLong // a number that a DOUBLE may round
)

// shape is what the values at one path have been.
type shape struct {
	key            string
	kinds          jsonKinds
	values, filled int // filled counts the objects
	items          *shape
	fields         []*shape
	index          map[string]int
}

// hasShortNumbers reports whether a DOUBLE keeps every number under a key. s may be nil.
func (s *shape) hasShortNumbers(key string) bool {
	if s == nil {
		return false
	}
	// An escape may spell the same key in another way.
	for _, field := range s.fields {
		if field.kinds&jsonLong != 0 && (field.key == key || strings.ContainsRune(field.key, '\\')) {
			return false
		}
	}
	return true
}

// mayHoldMap reports whether DuckDB, which goes by how often keys appear, could take a value within s for a map.
func (s *shape) mayHoldMap(nested bool) bool {
	const mostKeys, leastShare = 100, 0.2 // DuckDB's limits are 200 and 0.1.
	values := 0
	for _, field := range s.fields {
		if values += field.values; field.mayHoldMap(true) {
			return true
		}
	}
	return nested && (len(s.fields) > mostKeys || float64(values) < leastShare*float64(s.filled*len(s.fields))) ||
		s.items != nil && s.items.mayHoldMap(true)
}

// findShape returns the shape of files of objects, and a file of the rows that make it. For any other files it returns nil.
func (r *reading) findShape(ctx context.Context, files []textFile) (_ *shape, witnesses string) {
	file, err := r.createTemporary()
	if err != nil {
		return nil, ""
	}
	root, out := &shape{}, bufio.NewWriter(file)
	w := shapeWalker{}
	for i := 0; i < len(files) && err == nil; i++ {
		err = files[i].read(func(text io.Reader) error { return w.walk(ctx, text, root, out) })
	}
	if cmp.Or(err, out.Flush(), file.Close()) != nil || root.fields == nil || root.mayHoldMap(false) {
		return nil, ""
	}
	return root, file.Name()
}
