// Package charset converts text to and from the encodings that Node-RED's file
// nodes offer.
package charset

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Charset is an encoding. Any goroutine may use it. The zero Charset is UTF-8
// in which a byte-order mark is an ordinary character.
type Charset struct {
	decoder func() transform.Transformer
	encode  func(text string) ([]byte, error)
}

// Lookup finds an encoding by name, ignoring case and punctuation. "none" and
// "" are the zero Charset.
func Lookup(name string) (Charset, error) {
	switch key := squash(name); key {
	case "", "none":
		return Charset{}, nil
	case "utf8":
		return Charset{decoder: func() transform.Transformer { return unicode.UTF8BOM.NewDecoder() }}, nil
	case "ucs2", "utf16le":
		return utf16(unicode.LittleEndian), nil
	case "utf16be":
		return utf16(unicode.BigEndian), nil
	case "base64":
		return Charset{spelling{3, 4, base64.StdEncoding.AppendEncode}.new, fromBase64}, nil
	case "hex":
		return Charset{spelling{1, 2, hex.AppendEncode}.new, fromHex}, nil
	case "shiftjis", "sjis", "windows31j", "windows932", "cp932":
		return multiByte(japanese.ShiftJIS), nil
	case "eucjp":
		return multiByte(japanese.EUCJP), nil
	case "gb2312", "gbk", "windows936", "cp936", "euccn":
		return multiByte(simplifiedchinese.GBK), nil
	case "gb18030":
		return multiByte(simplifiedchinese.GB18030), nil
	case "ksc5601", "windows949", "cp949", "euckr":
		return multiByte(korean.EUCKR), nil
	case "big5", "big5hkscs", "windows950", "cp950":
		return multiByte(traditionalchinese.Big5), nil
	default:
		if page := findCodePage(key); page != nil {
			return page.charset(), nil
		}
	}
	return Charset{}, fmt.Errorf("Encoding not recognized: %q", name)
}

func squash(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
}

// Reader returns r's text as UTF-8. What cannot be decoded becomes U+FFFD.
func (c Charset) Reader(r io.Reader) io.Reader {
	if c.decoder == nil {
		return transform.NewReader(r, unicode.UTF8.NewDecoder())
	}
	return transform.NewReader(r, c.decoder())
}

// Decode is Reader for a whole text. It takes over data.
func (c Charset) Decode(data []byte) (string, error) {
	if c.decoder == nil && utf8.Valid(data) {
		return unsafe.String(unsafe.SliceData(data), len(data)), nil
	}
	var text strings.Builder
	text.Grow(len(data))
	_, err := io.Copy(&text, c.Reader(bytes.NewReader(data)))
	return text.String(), err
}

// Encode returns text's bytes. A character that the encoding lacks becomes "?".
func (c Charset) Encode(text string) ([]byte, error) {
	if c.encode == nil {
		return []byte(text), nil
	}
	return c.encode(text)
}

// IsUTF8 reports whether Encode leaves text as it is.
func (c Charset) IsUTF8() bool { return c.encode == nil }

func utf16(order unicode.Endianness) Charset {
	c := multiByte(unicode.UTF16(order, unicode.IgnoreBOM))
	c.decoder = func() transform.Transformer { return unicode.UTF16(order, unicode.UseBOM).NewDecoder() }
	return c
}

func multiByte(e encoding.Encoding) Charset {
	encode := func(text string) ([]byte, error) {
		rest := []byte(text)
		out := make([]byte, 0, len(rest))
		for encoder := e.NewEncoder(); len(rest) > 0; {
			var used int
			var lacking error
			if out, used, lacking = transform.Append(encoder, out, rest); lacking != nil {
				_, size := utf8.DecodeRune(rest[used:])
				out, used = append(out, '?'), used+size
			}
			rest = rest[used:]
		}
		return out, nil
	}
	return Charset{func() transform.Transformer { return e.NewDecoder() }, encode}
}

// spelling is a decoder that writes each unit of bytes as at most width bytes of text.
type spelling struct {
	unit, width int
	spell       func(dst, src []byte) []byte
}

func (s spelling) new() transform.Transformer { return s }

func (spelling) Reset() {}

func (s spelling) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	switch room := len(dst) / s.width * s.unit; {
	case room < len(src):
		src, err = src[:room], transform.ErrShortDst
	case !atEOF && len(src)%s.unit != 0:
		src, err = src[:len(src)/s.unit*s.unit], transform.ErrShortSrc
	}
	return len(s.spell(dst[:0], src)), len(src), err
}

func fromBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.NewReplacer("=", "", " ", "", "-", "+", "_", "/").Replace(text))
}

func fromHex(text string) ([]byte, error) { return hex.DecodeString(strings.TrimSpace(text)) }

// WithoutBOM drops a byte-order mark, and decodes UTF-16 if it says so.
func WithoutBOM(text []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
		return decoded
	}
	return text
}
