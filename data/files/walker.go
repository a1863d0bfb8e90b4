package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
)

// shapeWalker follows JSON without checking it, which DuckDB does as it reads the rows.
type shapeWalker struct {
	text []byte
	// novel is true once the row has shown something new.
	novel bool
	paths int
}

// The walker's methods take and return a position in text, or one of these.
const cutShort, unusual = -1, -2

var errUnusual = errors.New("the JSON is left to DuckDB")

// walk reads objects that follow one another, or fill one array.
func (w *shapeWalker) walk(ctx context.Context, source io.Reader, root *shape, witnesses io.Writer) error {
	buffer, started := make([]byte, 1<<18), false
	for w.text = nil; ctx.Err() == nil; {
		if len(w.text) > maxRecord {
			return errUnusual
		} else if len(w.text) > len(buffer)/2 {
			buffer = make([]byte, 2*len(buffer))
		}
		kept := copy(buffer, w.text)
		n, err := io.ReadFull(source, buffer[kept:])
		w.text = buffer[:kept+n]
		at := w.pastSpace(0)
		for ; at < len(w.text); at = w.pastSpace(at) {
			if c := w.text[at]; c == '[' && !started || c == ',' || c == ']' {
				at, started = at+1, true
				continue
			}
			end := w.value(at, root, 0)
			if started = true; end == unusual || w.text[at] != '{' {
				return errUnusual
			} else if end == cutShort {
				break
			}
			if w.novel {
				_, _ = witnesses.Write(append(w.text[at:end:end], '\n')) // Flush reports it.
			}
			at, w.novel = end, false
		}
		w.text = w.text[at:]
		if len(w.text) == 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *shapeWalker) pastSpace(at int) int {
	for at < len(w.text) && w.text[at] <= ' ' {
		at++
	}
	return at
}

func (w *shapeWalker) value(at int, s *shape, depth int) (end int) {
	const deepest, mostPaths = 64, 10_000
	var kind jsonKinds
	switch {
	case at == len(w.text):
		return cutShort
	case w.text[at] == '"':
		kind, end = jsonString, w.pastString(at+1)
	case w.text[at] != '{' && w.text[at] != '[':
		kind, end = w.literal(at)
	case depth > deepest || w.paths > mostPaths:
		return unusual
	case w.text[at] == '{':
		kind, end = jsonObject, w.object(at+1, s, depth+1)
		s.filled++
	default:
		kind, end = jsonArray, w.array(at+1, s, depth+1)
	}
	if s.values++; end >= 0 && s.kinds&kind != kind {
		s.kinds, w.novel = s.kinds|kind, true
	}
	return end
}

func (w *shapeWalker) pastString(at int) int {
	for {
		length := bytes.IndexByte(w.text[at:], '"')
		if length < 0 {
			return cutShort
		}
		quote, escaped := at+length, false
		for i := quote - 1; w.text[i] == '\\'; i-- {
			escaped = !escaped
		}
		if at = quote + 1; !escaped {
			return at
		}
	}
}

func (w *shapeWalker) literal(start int) (kind jsonKinds, end int) {
	fraction, exponent := false, false
	for end = start; end < len(w.text); end++ {
		if c := w.text[end]; c-'0' <= 9 {
			continue
		} else if c <= ' ' || c == ',' || c == '}' || c == ']' {
			break
		}
		fraction, exponent = fraction || w.text[end] == '.', exponent || w.text[end]|0x20 == 'e'
	}
	text := w.text[start:end]
	if len(text) > 15 || exponent {
		kind = jsonLong
	}
	switch first := w.text[start]; {
	case end == len(w.text):
		return 0, cutShort
	case first == 't' || first == 'f':
		return jsonBool, end
	case string(text) == "null":
		return jsonNull, end
	case len(text) == 0 || text[len(text)-1]-'0' > 9: // NaN, Infinity
		return 0, unusual
	case fraction || exponent:
		return kind | jsonFraction, end
	case len(text) < 19 || fitsBigint(text):
		if first == '-' {
			return kind | jsonNegative, end
		}
		return kind | jsonInteger, end
	}
	if _, err := strconv.ParseUint(string(text), 10, 64); err != nil {
		return 0, unusual
	}
	return kind | jsonUnsigned, end
}

func fitsBigint(digits []byte) bool {
	_, err := strconv.ParseInt(string(digits), 10, 64)
	return err == nil
}

func (w *shapeWalker) array(at int, s *shape, depth int) int {
	for at >= 0 {
		switch at = w.pastSpace(at); {
		case at == len(w.text):
			return cutShort
		case w.text[at] == ']':
			return at + 1
		case w.text[at] == ',':
			at++
		case s.items == nil:
			s.items = &shape{}
		default:
			at = w.value(at, s.items, depth)
		}
	}
	return at
}

func (w *shapeWalker) object(at int, s *shape, depth int) int {
	for next := 0; at >= 0; next++ {
		if at = w.pastSpace(at); at < len(w.text) && w.text[at] == ',' {
			at = w.pastSpace(at + 1)
		}
		switch {
		case at == len(w.text):
			return cutShort
		case w.text[at] == '}':
			return at + 1
		case w.text[at] != '"':
			return unusual
		}
		end := w.pastString(at + 1)
		if end < 0 {
			return end
		}
		// Keys mostly come in the order of the rows before.
		if key := w.text[at+1 : end-1]; next >= len(s.fields) || s.fields[next].key != string(key) {
			next = w.find(s, key)
		}
		if at = w.pastSpace(end); at == len(w.text) {
			return cutShort
		}
		at = w.value(w.pastSpace(at+1), s.fields[next], depth)
	}
	return at
}

// find returns the position of a key among the fields, to which it may add it.
func (w *shapeWalker) find(s *shape, key []byte) int {
	at, known := s.index[string(key)]
	if !known {
		if s.index == nil {
			s.index = map[string]int{}
		}
		at = len(s.fields)
		s.fields = append(s.fields, &shape{key: string(key)})
		s.index[s.fields[at].key] = at
		w.paths++
	}
	return at
}
