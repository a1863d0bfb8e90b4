package globals

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/message"
)

// encoding is one of Buffer's conversions between text and bytes.
type encoding uint8

const (
	encUTF8 encoding = iota
	encUTF16
	encLatin1
	encASCII
	encHex
	encBase64
	encBase64URL
)

func findEncoding(name string) (encoding, bool) {
	switch strings.ToLower(name) {
	case "utf8", "utf-8":
		return encUTF8, true
	case "utf16le", "utf-16le", "ucs2", "ucs-2":
		return encUTF16, true
	case "latin1", "binary":
		return encLatin1, true
	case "ascii":
		return encASCII, true
	case "hex":
		return encHex, true
	case "base64":
		return encBase64, true
	case "base64url":
		return encBase64URL, true
	}
	return encUTF8, false
}

// encodingOf takes anything but a non-empty string for UTF-8.
func (l *Library) encodingOf(v goja.Value) encoding {
	name, _ := message.AsString(v)
	e, known := findEncoding(name)
	if !known && name != "" {
		panic(l.Error("TypeError", "ERR_UNKNOWN_ENCODING", "Unknown encoding: %s", name))
	}
	return e
}

// codeUnits returns a string as JavaScript indexes it.
func codeUnits(v goja.Value) []uint16 {
	s, ok := v.ToString().(goja.String)
	if !ok {
		s = message.String(v.String()).(goja.String)
	}
	units := make([]uint16, s.Length())
	for i := range units {
		units[i] = s.CharAt(i)
	}
	return units
}

// encode, like Node.js, keeps what precedes bad hex and skips bad base64.
func (e encoding) encode(text goja.Value) (b []byte) {
	switch e {
	case encUTF8:
		return []byte(text.String())
	case encHex:
		b, _ = hex.DecodeString(text.String())
	case encBase64, encBase64URL:
		return message.DecodeBase64(text.String())
	default:
		for _, unit := range codeUnits(text) {
			if b = append(b, byte(unit)); e == encUTF16 {
				b = append(b, byte(unit>>8))
			}
		}
	}
	return b
}

func (e encoding) decode(b []byte) goja.Value {
	switch e {
	case encUTF8:
		return message.String(message.DecodeUTF8(b))
	case encHex:
		return message.String(hex.EncodeToString(b))
	case encBase64:
		return message.String(base64.StdEncoding.EncodeToString(b))
	case encBase64URL:
		return message.String(base64.RawURLEncoding.EncodeToString(b))
	case encUTF16:
		units := make([]uint16, len(b)/2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(b[2*i:])
		}
		return goja.StringFromUTF16(units)
	}
	units := make([]uint16, len(b))
	for i, c := range b {
		if units[i] = uint16(c); e == encASCII {
			units[i] &= 0x7f
		}
	}
	return goja.StringFromUTF16(units)
}
