package files

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// kindOf splits a name such as a.CSV.gz into its extension and DuckDB's name for its compression.
func kindOf(path string) (extension, compression string) {
	name := strings.ToLower(path)
	if IsRemote(name) {
		name, _, _ = strings.Cut(name, "?")
	}
	compression = "none"
	if plain, ok := strings.CutSuffix(name, ".gz"); ok {
		name, compression = plain, "gzip"
	} else if plain, ok := strings.CutSuffix(name, ".zst"); ok {
		name, compression = plain, "zstd"
	}
	return filepath.Ext(name), compression
}

// textFile is a file of CSV or JSON.
type textFile struct {
	// name is for messages, and path for reading; that may be a copy.
	name, path  string
	compression string
	encoding    encoding.Encoding
	// recoded is true once read has found that DuckDB could not take the bytes as they are.
	recoded bool
	// marked is true once read has found UTF-8's byte-order mark.
	marked bool
}

// read hands the file's text to use, as UTF-8 with no byte-order mark.
func (f *textFile) read(use func(io.Reader) error) error {
	file, err := os.Open(f.path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	var bytes io.Reader = file
	switch f.compression {
	case "gzip":
		if bytes, err = gzip.NewReader(file); err != nil {
			return err
		}
	case "zstd":
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		bytes = decoder
	}
	// DuckDB knows compression only by an ending in lower case.
	f.recoded = f.compression != "none" && !strings.HasSuffix(f.path, ".gz") && !strings.HasSuffix(f.path, ".zst")
	buffered := bufio.NewReader(bytes)
	start, _ := buffered.Peek(3)
	switch mark := string(start); {
	case mark == byteOrderMark:
		_, _ = buffered.Discard(len(mark))
		f.marked = true
	case f.encoding != nil || strings.HasPrefix(mark, "\xff\xfe") || strings.HasPrefix(mark, "\xfe\xff"):
		fallback := encoding.Nop
		if f.recoded = true; f.encoding != nil {
			fallback = f.encoding
		}
		return use(transform.NewReader(buffered, unicode.BOMOverride(fallback.NewDecoder())))
	}
	return use(buffered)
}

const byteOrderMark = "\ufeff"

// rewrite has the file stand for a temporary one that write makes of its text.
func (f *textFile) rewrite(r *Relation, write func(io.Writer, io.Reader) error) error {
	copied, err := r.createTemporary()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(copied, 1<<16)
	err = f.read(func(text io.Reader) error { return write(out, text) })
	if err == nil {
		err = out.Flush()
	}
	*f = textFile{name: f.name, path: copied.Name(), compression: "none"}
	return errors.Join(err, copied.Close())
}

func copyText(out io.Writer, text io.Reader) error {
	_, err := io.Copy(out, text)
	return err
}

// IsStream reports whether path is a pipe or a device, which can be neither read twice nor replaced.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}
