package express

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"unicode/utf8"

	"duckflow/runtime/message"
)

// minRawLimit is the least limit on a body that is not parsed, such as an upload.
const minRawLimit = 64 << 20

// BodyOptions say how a request's body is read.
type BodyOptions struct {
	// Limit is the size in bytes of the largest JSON or form body.
	Limit int64
	// Raw gives a Buffer, whatever the content type.
	Raw bool
	// Uploads parses multipart forms.
	Uploads bool
}

type bodyKind uint8

const (
	noBody bodyKind = iota
	textBody
	bufferBody
	jsonBody
	formBody
	multipartBody
)

// body is read off the loop, and turned into a value on it.
type body struct {
	kind  bodyKind
	data  []byte
	form  *form
	files []upload
}

type upload struct {
	field, name, encoding, mediaType string
	data                             []byte
}

// ReadBody reads the request's body. [Status] gives the code for its error.
func (q *Request) ReadBody(w http.ResponseWriter, options BodyOptions) (err error) {
	r, b := q.http, &q.body
	mediaType := mediaTypeOf(r.Header.Get("Content-Type"))
	limit := max(options.Limit, minRawLimit)
	switch {
	case options.Raw:
		b.kind = bufferBody
	case mediaType == "application/json":
		b.kind, limit = jsonBody, options.Limit
	case mediaType == "application/x-www-form-urlencoded":
		b.kind, limit = formBody, options.Limit
	case mediaType == "multipart/form-data" && options.Uploads:
		b.kind = multipartBody
	}
	if r.ContentLength > limit {
		return tooLarge(limit)
	}
	err = b.read(w, r, limit)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(limit)
	}
	if b.kind == noBody {
		b.kind = unparsedKind(mediaType, b.data)
	}
	return err
}

func (b *body) read(w http.ResponseWriter, r *http.Request, limit int64) (err error) {
	source := r.Body
	if b.kind == jsonBody || b.kind == formBody {
		switch strings.ToLower(r.Header.Get("Content-Encoding")) {
		case "gzip":
			source, err = gzip.NewReader(source)
		case "deflate":
			source, err = zlib.NewReader(source)
		}
		if err != nil {
			return err
		}
	}
	source = http.MaxBytesReader(w, source, limit)
	if b.kind == multipartBody {
		_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		return b.readParts(multipart.NewReader(source, params["boundary"]))
	}
	if b.data, err = io.ReadAll(source); err == nil && b.kind == formBody {
		b.form, err = parseForm(string(b.data))
	}
	return err
}

func (b *body) readParts(parts *multipart.Reader) error {
	b.form = &form{}
	for range maxFormFields + 1 {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a form that was cut short.
			return nil
		}
		if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		switch {
		case err != nil:
		case part.FileName() != "":
			header := part.Header
			b.files = append(b.files, upload{part.FormName(), part.FileName(), header.Get("Content-Transfer-Encoding"), mediaTypeOf(header.Get("Content-Type")), data})
		case !strings.Contains(part.Header.Get("Content-Disposition"), `filename=""`): // A file input left empty.
			err = b.form.add(part.FormName(), string(data))
		}
		if err != nil {
			return err
		}
	}
	return errTooManyFields
}

func mediaTypeOf(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func unparsedKind(mediaType string, data []byte) bodyKind {
	family, subtype, _ := strings.Cut(mediaType, "/")
	switch {
	case mediaType == "", family == "text", subtype == "xml", strings.HasSuffix(subtype, "+xml"):
		return textBody
	case family == "application" && subtype != "octet-stream" && subtype != "cbor" && subtype != "x-protobuf" && utf8.Valid(data):
		return textBody
	}
	return bufferBody
}

func (b *body) value(r *message.Realm) (message.Value, error) {
	text := bytes.TrimPrefix(b.data, []byte("\uFEFF"))
	switch b.kind {
	case textBody:
		return message.String(string(text)), nil
	case bufferBody:
		return r.NewBuffer(b.data), nil
	case formBody, multipartBody:
		return b.form.object(r), nil
	case jsonBody:
		if text = bytes.TrimSpace(text); len(text) == 0 {
			break
		}
		if text[0] != '{' && text[0] != '[' {
			return nil, errors.New("a JSON body must be an object or an array")
		}
		return r.ParseJSON(string(text))
	}
	return r.NewObject(), nil
}

type tooLarge int64

func (limit tooLarge) Error() string {
	return fmt.Sprintf("the body is larger than the limit of %d bytes, which the apiMaxLength setting raises", int64(limit))
}

// Status is the code that refuses a request for the given fault in it.
func Status(err error) int {
	if _, over := errors.AsType[tooLarge](err); over || errors.Is(err, errTooManyFields) {
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}
