package express

import (
	"encoding/hex"
	"hash/fnv"

	"duckflow/runtime/message"
)

// stampHeader marks the headers that an http request node received.
const stampHeader = "x-node-red-request-node"

// Stamp marks a response's headers, so that [Headers] passes them on only if
// the flow has changed them.
func Stamp(headers *message.Object) {
	message.Set(headers, stampHeader, message.String(fingerprint(headers)))
}

// Headers returns the msg.headers that the flow means to be sent, if any.
func Headers(msg *message.Object) (*message.Object, bool) {
	headers, ok := message.AsObject(message.Get(msg, "headers"))
	if !ok || !message.Has(headers, stampHeader) {
		return headers, ok
	}
	stamp := message.Get(headers, stampHeader).String()
	if message.Delete(headers, stampHeader); stamp == fingerprint(headers) {
		message.Delete(msg, "headers")
		return nil, false
	}
	return headers, true
}

func fingerprint(headers *message.Object) string {
	var text []byte
	for name, value := range message.Entries(headers) {
		text = append(append(append(append(text, name...), ':'), value.String()...), '\n')
	}
	hash := fnv.New32a()
	hash.Write(text)
	return hex.EncodeToString(hash.Sum(nil))
}
