package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"duckflow/runtime/flow"
	"duckflow/runtime/format/charset"
	"duckflow/runtime/message"
	"duckflow/runtime/storage/safefile"
)

// Node is a saved node. It keeps the order of its fields and their exact text,
// so that saving a flow changes only what the user changed.
type Node []field

type field struct {
	key   string
	value json.RawMessage
}

// UnmarshalJSON reads an object.
func (n *Node) UnmarshalJSON(text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, _ := decoder.ReadToken(); open.Kind() != '{' {
		return errors.New("a node must be a JSON object")
	}
	for *n = nil; decoder.PeekKind() != '}'; {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		key := name.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		*n = append(*n, field{key, bytes.Clone(value)})
	}
	return nil
}

// MarshalJSON writes the fields in their order.
func (n Node) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, f := range n {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(message.AppendQuoted(text, f.key), ':'), f.value...)
	}
	return append(text, '}'), nil
}

// Get returns a field's JSON, or nil.
func (n Node) Get(key string) json.RawMessage {
	for _, f := range slices.Backward(n) {
		if f.key == key {
			return f.value
		}
	}
	return nil
}

// Text returns a field that is a string, or "".
func (n Node) Text(key string) (text string) {
	_ = json.Unmarshal(n.Get(key), &text)
	return text
}

// With returns a copy in which a field has the given value.
func (n Node) With(key string, value any) Node {
	changed := slices.Clone(n)
	if i := slices.IndexFunc(n, func(f field) bool { return f.key == key }); i >= 0 {
		changed[i].value = Compact(value)
		return changed
	}
	return append(changed, field{key, Compact(value)})
}

// Without returns a copy that lacks some fields.
func (n Node) Without(keys ...string) Node {
	return slices.DeleteFunc(slices.Clone(n), func(f field) bool { return slices.Contains(keys, f.key) })
}

// Compact writes values that came from JSON back as JSON.stringify would.
func Compact(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return bytes.TrimSpace(text.Bytes())
}

// ReadFlows returns the saved nodes; none, if there is no file yet.
func (d *UserDir) ReadFlows() (nodes []Node, err error) {
	err = d.read(d.FlowFile, func(text []byte) error {
		// Only what cannot be read is damage. A flow that cannot run is for the editor to mend.
		if text = bytes.TrimSpace(charset.WithoutBOM(text)); !json.Valid(text) {
			_, err := flow.Parse(text)
			return err
		}
		var wrapper Node
		if json.Unmarshal(text, &wrapper) == nil {
			if text = wrapper.Get("flows"); text == nil {
				text = Compact([]Node{wrapper})
			}
		}
		return json.Unmarshal(text, &nodes)
	})
	return nodes, err
}

// WriteFlows saves a JSON array of nodes.
func (d *UserDir) WriteFlows(text []byte) error {
	if d.settings.FlowFilePretty {
		var pretty bytes.Buffer
		if err := json.Indent(&pretty, text, "", "    "); err != nil {
			return err
		}
		text = pretty.Bytes()
	}
	return d.write(safefile.File{Path: d.FlowFile, KeepPrevious: true}, text)
}
