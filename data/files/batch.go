package files

import (
	"bytes"
	"os"

	"duckflow/data/database"
)

// batchBytes is how much of a CSV file DuckDB should read at a time. It stores a batch of 90 to 100% of
// a row group as it is, in the thread that read it. Other batches are copied together by one thread
// while the rest wait, or leave tiny row groups that the next checkpoint writes again.
func (f *textFile) batchBytes() int {
	const least, usual, most = 2 << 20, 8 << 20, 16 << 20
	line := f.lineBytes()
	if line == 0 {
		return usual
	}
	group := int(database.RowGroupRows * line)
	size := group / 100 * 95
	for size < least {
		size += group
	}
	return size / (1 + size/most)
}

// lineBytes estimates the length of a line from places all over a large file, or returns 0.
func (f *textFile) lineBytes() float64 {
	const places, block = 16, 16 << 10
	file, err := os.Open(f.path)
	if err != nil {
		return 0
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || f.compression != "none" || info.Size() < 8*places*block {
		return 0
	}
	lines, text := 0, make([]byte, block)
	for place := range int64(places) {
		n, _ := file.ReadAt(text, (2*place+1)*info.Size()/(2*places))
		lines += bytes.Count(text[:n], []byte("\n"))
	}
	return places * block / float64(max(lines, 1))
}
