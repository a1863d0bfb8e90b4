package httprequest

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path"
	"strings"

	"duckflow/nodes/link"
	"duckflow/nodes/network/express"
	"duckflow/nodes/network/socket"
	"duckflow/runtime/message"
)

func (n *requester) addPayload(r *request, payload message.Value) (err error) {
	switch {
	case message.IsUndefined(payload) || r.method == http.MethodHead:
	case r.method != http.MethodGet:
		return r.setBody(payload)
	case n.PayloadAs == "body":
		r.body, err = encode(payload)
	case n.PayloadAs == "query" || n.PayloadAs == "true":
		if message.TypeOf(payload) != "object" {
			return errors.New("Invalid payload")
		}
		query := strings.ReplaceAll(formEncode(payload), "'", "%27")
		if r.url.RawQuery != "" && query != "" {
			query = "&" + query
		}
		r.url.RawQuery += query
	}
	return err
}

func isVerbatim(v message.Value) bool {
	kind := message.KindOf(v)
	return kind == message.KindString || kind == message.KindBuffer || kind == message.KindNumber
}

// encode gives text and bytes as they are, and the rest as JSON.
func encode(v message.Value) ([]byte, error) {
	if isVerbatim(v) {
		return socket.Bytes(v, false), nil
	}
	return message.JSONFormat{}.Append(nil, v)
}

func (r *request) setBody(payload message.Value) (err error) {
	contentType := r.headers.get("Content-Type")
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	fields, isObject := payload.(*message.Object)
	switch mediaType = strings.TrimSpace(mediaType); {
	case isVerbatim(payload):
	case mediaType == "multipart/form-data" && isObject:
		return r.setMultipart(fields)
	case mediaType == "application/x-www-form-urlencoded":
		r.body = []byte(formEncode(payload))
		return nil
	case contentType == "":
		r.headers.set("Content-Type", "application/json")
	}
	r.body, err = encode(payload)
	return err
}

// formEncode is Node.js's querystring.stringify.
func formEncode(v message.Value) string {
	fields, ok := v.(*message.Object)
	if !ok {
		return ""
	}
	var pairs []string
	for name, value := range message.Entries(fields) {
		for _, item := range itemsOf(value) {
			text := ""
			switch message.KindOf(item) {
			case message.KindString, message.KindBool, message.KindBigInt:
				text = item.String()
			case message.KindNumber:
				if f := item.ToFloat(); !math.IsNaN(f) && !math.IsInf(f, 0) {
					text = item.String()
				}
			}
			pairs = append(pairs, express.EscapeComponent(name)+"="+express.EscapeComponent(text))
		}
	}
	return strings.Join(pairs, "&")
}

func (r *request) setMultipart(fields *message.Object) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range message.Entries(fields) {
		if message.IsNullish(value) {
			continue
		}
		options := message.Undefined
		if field, ok := message.AsObject(value); ok && message.HasOwn(field, "value") {
			value, options = message.Get(field, "value"), message.Get(field, "options")
		}
		head, err := partHeader(name, value, options)
		if err != nil {
			return err
		}
		data, err := encode(value)
		if err != nil {
			return err
		}
		part, _ := form.CreatePart(head) // Writing to memory cannot fail.
		_, _ = part.Write(data)
	}
	err := form.Close()
	r.body = body.Bytes()
	r.headers.set("Content-Type", form.FormDataContentType())
	return err
}

var parameterSpelling = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A")

// partHeader takes a file name, or options with filename, filepath and contentType.
func partHeader(name string, value, options message.Value) (textproto.MIMEHeader, error) {
	option := func(key string) string {
		if o, ok := message.AsObject(options); ok && message.Get(o, key).ToBoolean() {
			return message.Get(o, key).String()
		}
		return ""
	}
	file, _ := message.AsString(options)
	file = cmp.Or(file, option("filename"))
	file = cmp.Or(option("filepath"), file[strings.LastIndexAny(file, `/\`)+1:])
	disposition := `form-data; name="` + parameterSpelling.Replace(name) + `"`
	if file != "" {
		disposition += `; filename="` + parameterSpelling.Replace(file) + `"`
	}
	head := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	guessed, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(file)), ";")
	contentType := cmp.Or(option("contentType"), guessed)
	if contentType == "" && message.KindOf(value) == message.KindBuffer {
		contentType = "application/octet-stream"
	}
	if contentType != "" {
		head.Set("Content-Type", contentType)
	}
	return head, link.CheckHeader("Content-Type", contentType)
}
