package socket

import (
	"bytes"
	"encoding/base64"
	"strings"

	"duckflow/runtime/message"
)

// Format is how received bytes become a payload: "utf8", "base64", or a Buffer.
type Format string

// Payload returns data, which it takes over, in the format.
func (f Format) Payload(r *message.Realm, data []byte) message.Value {
	switch f {
	case "utf8":
		return message.String(string(data))
	case "base64":
		return message.String(base64.StdEncoding.EncodeToString(data))
	}
	return r.NewBuffer(data)
}

// Bytes returns what is sent for a payload. It is a copy, because the flow may
// change a Buffer while it waits to be written.
func Bytes(payload message.Value, fromBase64 bool) []byte {
	if data, ok := message.AsBytes(payload); ok {
		return bytes.Clone(data)
	}
	if text, ok := message.AsString(payload); ok && fromBase64 {
		return message.DecodeBase64(text)
	}
	return []byte(payload.String())
}

// Unescape reads the \n, \r and \t that a dialog's delimiter is typed with.
func Unescape(typed string) []byte {
	return []byte(strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t").Replace(typed))
}
