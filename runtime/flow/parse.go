package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"duckflow/runtime/format/charset"
)

// SyntaxError reports text that is not JSON, or not a list of nodes.
type SyntaxError struct {
	Line, Column int
	Cause        error
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Cause)
}

func (e *SyntaxError) Unwrap() error { return e.Cause }

// Parse reads a flow file: an array of nodes, a single node, or {"flows": […]}.
func Parse(file []byte) (*Graph, error) {
	entries, err := Entries(file)
	if err != nil {
		return nil, err
	}
	return Build(entries)
}

// Entries is the first half of [Parse]: it returns the nodes, tabs, groups and
// subflows of a file as they are saved.
func Entries(file []byte) ([]map[string]any, error) {
	file = charset.WithoutBOM(file)
	var document any
	if err := json.Unmarshal(file, &document); err != nil {
		return nil, locate(file, err)
	}
	// The decoder has put U+FFFD for such bytes, in names and code alike.
	if _, valid, err := transform.Bytes(encoding.UTF8Validator, file); err != nil {
		return nil, errorAt(file, int64(valid), errors.New("this is not UTF-8: save the file as UTF-8"))
	}
	if wrapper, ok := document.(map[string]any); ok {
		if document, ok = wrapper["flows"]; !ok {
			document = []any{wrapper}
		}
	}
	entries, ok := document.([]any)
	if !ok {
		return nil, errorAt(file, entryOffset(file, -1), errors.New("a flow is a JSON array of nodes"))
	}
	saved := make([]map[string]any, len(entries))
	for i, entry := range entries {
		saved[i], _ = entry.(map[string]any)
		if Text(saved[i]["id"]) == "" || Text(saved[i]["type"]) == "" {
			return nil, errorAt(file, entryOffset(file, i), fmt.Errorf("entry %d is not a node: it needs an id and a type", i+1))
		}
		saved[i]["id"], saved[i]["type"] = Text(saved[i]["id"]), Text(saved[i]["type"])
	}
	return saved, nil
}

func locate(file []byte, err error) error {
	var syntax *json.SyntaxError
	if !errors.As(err, &syntax) {
		return err
	}
	return errorAt(file, max(syntax.Offset-1, 0), err)
}

// entryOffset finds where an entry of a well-formed file starts; for -1, where the list does.
func entryOffset(file []byte, index int) int64 {
	list := bytes.TrimSpace(file)
	var wrapper struct{ Flows json.RawMessage }
	if json.Unmarshal(file, &wrapper) == nil && wrapper.Flows != nil {
		list = wrapper.Flows
	}
	start := int64(bytes.Index(file, list))
	if index < 0 || list[0] != '[' {
		return start
	}
	decoder := json.NewDecoder(bytes.NewReader(list))
	_, _ = decoder.Token()
	var entry json.RawMessage
	for range index + 1 {
		_ = decoder.Decode(&entry)
	}
	return start + decoder.InputOffset() - int64(len(entry))
}

func errorAt(file []byte, offset int64, err error) error {
	before := file[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return &SyntaxError{Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1, Cause: err}
}
