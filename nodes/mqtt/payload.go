package mqtt

import (
	"encoding/base64"
	"errors"
	"strings"
	"unicode/utf8"

	"duckflow/nodes/link"
	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/message"
)

var (
	errNotText = errors.New("Invalid JSON string")
	errNotJSON = errors.New("Failed to parse JSON string")
)

// decodePayload gives a received payload the form that datatype names. With
// an error it returns the payload to report.
func decodePayload(r *message.Realm, m *client.Message, datatype string) (message.Value, error) {
	buffer := func() message.Value { return r.NewBuffer([]byte(m.Payload)) }
	switch datatype {
	case "buffer":
		return buffer(), nil
	case "base64":
		return message.String(base64.StdEncoding.EncodeToString([]byte(m.Payload))), nil
	case "utf8":
		return link.Text(m.Payload), nil
	case "json":
		if !utf8.ValidString(m.Payload) {
			return buffer(), errNotText
		}
		if parsed, err := r.ParseJSON(m.Payload); err == nil {
			return parsed, nil
		}
		return buffer(), errNotJSON
	}

	// The rest are "auto-detect" and the older "auto", which does not parse.
	stated := statedForm(m)
	switch {
	case stated == "buffer":
		return buffer(), nil
	case stated == "utf8":
		return link.Text(m.Payload), nil
	case stated == "" && !utf8.ValidString(m.Payload):
		return buffer(), nil
	case stated == "" && datatype != "auto-detect":
		return message.String(m.Payload), nil
	}
	parsed, err := r.ParseJSON(m.Payload)
	switch {
	case err != nil && stated == "json":
		return link.Text(m.Payload), errNotJSON
	case err != nil || datatype != "auto-detect":
		return link.Text(m.Payload), nil
	}
	return parsed, nil
}

// statedForm is the datatype that an MQTT 5 message's content type calls for, if any.
func statedForm(m *client.Message) string {
	if m.Properties == nil {
		return ""
	}
	switch strings.ToLower(m.Properties.ContentType) {
	case "application/json":
		return "json"
	case "text/plain", "text/html", "text/css", "application/xml":
		return "utf8"
	case "application/octet-stream", "application/pdf", "application/zip", "application/x-tar", "application/x-gtar",
		"application/x-gzip", "image/png", "image/jpeg", "image/gif", "image/tiff", "image/bmp",
		"audio/ogg", "audio/mp4", "audio/aac", "audio/ac3", "audio/basic":
		return "buffer"
	}
	return ""
}

func encodePayload(payload message.Value) (string, error) {
	if message.IsNullish(payload) {
		return "", nil
	}
	return link.Wire(payload)
}
