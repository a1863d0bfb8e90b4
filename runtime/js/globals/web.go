package globals

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// domError stands for a DOMException.
func (l *Library) domError(name, text string) *goja.Object {
	err := l.NewError(text)
	message.SetHidden(err, "name", message.String(name))
	return err
}

func (l *Library) btoa(c native.Call) goja.Value {
	if slices.ContainsFunc(codeUnits(c.Argument(0)), func(unit uint16) bool { return unit > 0xff }) {
		panic(l.domError("InvalidCharacterError", "Invalid character"))
	}
	return encBase64.decode(encLatin1.encode(c.Argument(0)))
}

func (l *Library) atob(c native.Call) goja.Value {
	digits, form := strings.Join(strings.Fields(c.Argument(0).String()), ""), base64.StdEncoding
	if len(digits)%4 != 0 {
		form = base64.RawStdEncoding
	}
	b, err := form.DecodeString(digits)
	if err != nil {
		panic(l.domError("InvalidCharacterError", "The string to be decoded is not correctly encoded."))
	}
	return encLatin1.decode(b)
}

// structuredClone is a message's clone, so it keeps prototypes and functions.
func (l *Library) structuredClone(c native.Call) goja.Value {
	if kind := message.KindOf(c.Argument(0)); kind == message.KindFunction || kind == message.KindSymbol {
		panic(l.domError("DataCloneError", "a "+kind.String()+" could not be cloned."))
	}
	return l.Clone(c.Argument(0))
}

func (l *Library) newTextEncoder() goja.Value {
	prototype := l.NewObject()
	message.SetHidden(prototype, "encoding", message.String("utf-8"))
	l.Method(prototype, "encode", func(c native.Call) goja.Value {
		var b []byte
		if !message.IsUndefined(c.Argument(0)) {
			b = encUTF8.encode(c.Argument(0))
		}
		return l.New("Uint8Array", l.VM().ToValue(l.VM().NewArrayBuffer(b)))
	})
	l.Method(prototype, "encodeInto", func(c native.Call) goja.Value {
		room := l.bytes(c.Argument(1), "dest")
		written := l.write(room, native.Call{Arguments: c.Arguments[:1]}).ToInteger()
		return l.record("read", message.TextLen(encUTF8.decode(room[:written])), "written", written)
	})
	return l.Class("TextEncoder", prototype, func(goja.ConstructorCall) *goja.Object { return nil })
}

// textDecoder keeps what a streamed chunk left unfinished.
type textDecoder struct {
	transformer      transform.Transformer
	name             string
	fatal, ignoreBOM bool
	pending          []byte
	started          bool
}

func (l *Library) newTextDecoder() goja.Value {
	class := l.NewObject()
	return l.Class("TextDecoder", class, func(c goja.ConstructorCall) *goja.Object {
		label := "utf-8"
		if !message.IsUndefined(c.Argument(0)) {
			label = c.Argument(0).String()
		}
		charset, err := htmlindex.Get(label)
		if err != nil {
			panic(l.Error("RangeError", "ERR_ENCODING_NOT_SUPPORTED", "The %q encoding is not supported", label))
		}
		d := &textDecoder{
			transformer: charset.NewDecoder(),
			fatal:       native.Option(c.Argument(1), "fatal").ToBoolean(),
			ignoreBOM:   native.Option(c.Argument(1), "ignoreBOM").ToBoolean(),
		}
		d.name, _ = htmlindex.Name(charset)
		decoder := l.record("encoding", d.name, "fatal", d.fatal, "ignoreBOM", d.ignoreBOM)
		_ = decoder.SetPrototype(class)
		l.Method(decoder, "decode", func(c native.Call) goja.Value {
			b, ok := viewedBytes(c.Argument(0))
			if !ok && !message.IsUndefined(c.Argument(0)) {
				panic(l.wrongType("input", "an instance of ArrayBuffer or ArrayBufferView", c.Argument(0)))
			}
			text, valid := d.decode(b, !native.Option(c.Argument(1), "stream").ToBoolean())
			if d.fatal && !valid {
				panic(l.Error("TypeError", "ERR_ENCODING_INVALID_ENCODED_DATA", "The encoded data was not valid for encoding %s", d.name))
			}
			return message.String(string(text))
		})
		return decoder
	})
}

func (d *textDecoder) decode(chunk []byte, last bool) (text []byte, valid bool) {
	source := slices.Concat(d.pending, chunk)
	// No byte becomes more than one character.
	text = make([]byte, utf8.UTFMax*(len(source)+1))
	written, read, err := d.transformer.Transform(text, source, last)
	text, d.pending = text[:written], source[read:]
	if valid = !bytes.ContainsRune(text, utf8.RuneError); d.name == "utf-8" {
		valid = utf8.Valid(source[:read])
	}
	if !d.started && !d.ignoreBOM {
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	if d.started = d.started || written > 0; last {
		d.transformer.Reset()
		d.pending, d.started = nil, false
	}
	return text, valid && (err == nil || errors.Is(err, transform.ErrShortSrc))
}
