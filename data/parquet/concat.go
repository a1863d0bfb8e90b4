package parquet

import (
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
)

// Field numbers in the Parquet format's parquet.thrift.
const (
	fileSchema, fileRows, fileGroups, fileMetadata, fileWriter, fileOrders, fileEncryption = 2, 3, 4, 5, 6, 7, 8
	groupColumns, groupRows, groupOffset, groupOrdinal                                     = 1, 3, 5, 7
	chunkPath, chunkOffset, chunkDetails, chunkFirstIndex, chunkLastIndex                  = 1, 2, 3, 4, 7
	detailsCodec, detailsData, detailsIndex, detailsDictionary, detailsBloom               = 4, 9, 10, 11, 14
	pairKey, pairValue                                                                     = 1, 2
)

const (
	// Row groups that average fewer rows and fewer bytes are worth rewriting as larger ones.
	fullGroupRows, fullGroupBytes = 50_000, 1 << 20
	// enoughFiles are those whose rows stand for the rest, if all are small.
	enoughFiles = 16
	// maxFooters bounds the bytes of footer held, which take 30 times as much in memory.
	maxFooters = 4 << 20
)

// concatenation is files whose row groups can be copied into one as they are,
// which costs a small part of encoding them again.
type concatenation struct {
	parts  []source
	bodies []int64 // the length of each, between its magic and its footer
	footer structure
	rows   int64
}

// concatenate returns nil unless the files have one writer, schema and the wanted compression, and large row groups.
func concatenate(ctx context.Context, parts []source, compression string) *concatenation {
	codec, known := map[string]int32{"uncompressed": 0, "": 1, "snappy": 1, "gzip": 2, "zstd": 6}[compression]
	c := &concatenation{parts: parts}
	var groups []any
	var shift, footers int64
	small := func(bytes, count int64) bool {
		return c.rows/int64(len(groups)) < fullGroupRows && bytes/count < fullGroupBytes
	}
	for i, part := range parts {
		if i == enoughFiles && groups != nil && small(sizeOf(parts), int64(len(parts))) {
			return nil
		}
		footer, end, err := readFooter(ctx, part.Path, part.Size)
		if c.footer == nil {
			c.footer = footer
		}
		if footers += part.Size - end; err != nil || !known || footers > maxFooters || !isPlain(footer) || !agree(c.footer, footer) {
			return nil
		}
		for _, group := range footer.structures(fileGroups) {
			if !move(group, shift, codec) {
				return nil
			}
			groups, c.rows = append(groups, group), c.rows+get[int64](group, groupRows)
		}
		body := end - int64(len(magic))
		c.bodies, shift = append(c.bodies, body), shift+body
	}
	if groups == nil || small(shift, int64(len(groups))) {
		return nil
	}
	c.footer[fileRows] = field{thrift.I64, c.rows}
	c.footer[fileGroups] = field{thrift.LIST, list{thrift.STRUCT, groups}}
	return c
}

// isPlain is false of an encrypted file, and of GeoParquet, whose metadata holds the file's own bounds.
func isPlain(footer structure) bool {
	return footer[fileEncryption].value == nil &&
		!slices.ContainsFunc(footer.structures(fileMetadata), func(pair structure) bool { return get[string](pair, pairKey) == "geo" })
}

// agree includes the writer, by whose version readers decide whether to trust statistics.
func agree(a, b structure) bool {
	return !slices.ContainsFunc([]int16{fileSchema, fileWriter, fileOrders}, func(number int16) bool { return !reflect.DeepEqual(a[number], b[number]) })
}

// move adds to a row group's offsets. It drops the page indexes, which hold offsets of their own.
func move(group structure, by int64, codec int32) bool {
	shift := func(s structure, numbers ...int16) {
		for _, number := range numbers {
			if offset := get[int64](s, number); offset > 0 {
				s[number] = field{thrift.I64, offset + by}
			}
		}
	}
	shift(group, groupOffset)
	delete(group, groupOrdinal)
	for _, chunk := range group.structures(groupColumns) {
		details := get[structure](chunk, chunkDetails)
		if details == nil || get[int32](details, detailsCodec) != codec || chunk[chunkPath].value != nil {
			return false
		}
		shift(chunk, chunkOffset)
		shift(details, detailsData, detailsIndex, detailsDictionary, detailsBloom)
		for number := int16(chunkFirstIndex); number <= chunkLastIndex; number++ {
			delete(chunk, number)
		}
	}
	return true
}

// write fills an empty file. As after a COPY, its only metadata is the record.
func (c *concatenation) write(ctx context.Context, path, record string) error {
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = out.WriteString(magic)
	for i := 0; i < len(c.parts) && err == nil; i++ {
		err = copyBody(ctx, out, c.parts[i].Path, c.bodies[i])
	}
	if err == nil {
		pair := structure{pairKey: {thrift.STRING, sourcesKey}, pairValue: {thrift.STRING, record}}
		c.footer[fileMetadata] = field{thrift.LIST, list{thrift.STRUCT, []any{pair}}}
		_, err = out.Write(encodeFooter(ctx, c.footer))
	}
	return errors.Join(err, out.Close())
}

func copyBody(ctx context.Context, out *os.File, path string, length int64) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	const step = 64 << 20
	for _, err = in.Seek(int64(len(magic)), io.SeekStart); err == nil && length > 0; length -= step {
		if err = context.Cause(ctx); err == nil {
			_, err = io.CopyN(out, in, min(length, step))
		}
	}
	return err
}

// mayBePartitioned reports a folder named key=value, which DuckDB reads as a column.
func mayBePartitioned(s source) bool { return strings.Contains(s.spelled, "=") }
