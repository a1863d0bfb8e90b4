package duckdb

import (
	"fmt"
	"strings"

	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// Setting is a typed field of a dialog that names a table or files. Left
// empty, it is a property of the message.
type Setting struct {
	label string
	get   property.Getter
}

// NewSetting compiles a field whose default is msg[fallback].
func NewSetting(h node.Host, kind, text, fallback string) (Setting, error) {
	if strings.TrimSpace(text) == "" {
		kind, text = "msg", fallback
	}
	get, err := property.Compile(h, kind, text)
	if kind == "" {
		kind = "str"
	}
	return Setting{kind + "." + text, get}, err
}

// Texts returns a string as a list of one, or an array of strings.
func (s Setting) Texts(msg *message.Object) ([]string, error) {
	v, err := s.get(msg)
	if err != nil {
		return nil, err
	}
	items := []message.Value{v}
	if array, ok := message.AsArray(v); ok {
		items = message.Items(array)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if kind := message.KindOf(item); kind != message.KindString {
			return nil, fmt.Errorf("%s must be a string, not %s", s.label, kind)
		}
		if texts[i] = cells.Text(item); strings.TrimSpace(texts[i]) == "" {
			return nil, fmt.Errorf("%s is empty", s.label)
		}
	}
	return texts, nil
}

// Text returns one string.
func (s Setting) Text(msg *message.Object) (string, error) {
	texts, err := s.Texts(msg)
	if err != nil {
		return "", err
	}
	if len(texts) != 1 {
		return "", fmt.Errorf("%s must be one string, not a list of %d", s.label, len(texts))
	}
	return texts[0], nil
}

// Table returns a table's name.
func (s Setting) Table(msg *message.Object) (sqltext.Name, error) {
	text, err := s.Text(msg)
	if err != nil {
		return nil, fmt.Errorf("no table is named: %w", err)
	}
	return sqltext.ParseName(text)
}
