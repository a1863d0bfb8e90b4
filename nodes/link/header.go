package link

import (
	"fmt"

	"golang.org/x/net/http/httpguts"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// HeaderRow is a row of a dialog's list of headers. A type that is not "other",
// "msg" or "env" is itself the text, picked from the dialog's menu.
type HeaderRow struct {
	KeyType   string `json:"keyType"`
	KeyValue  string `json:"keyValue"`
	ValueType string `json:"valueType"`
	Value     string `json:"valueValue"`
}

// Header gives a row's name, which is "" if it has none, and its value.
type Header func(msg *message.Object) (name string, value message.Value)

// Compile prepares the row.
func (r HeaderRow) Compile(env node.Environment) (Header, error) {
	name, err := compilePart(env, r.KeyType, r.KeyValue)
	if err != nil {
		return nil, err
	}
	value, err := compilePart(env, r.ValueType, r.Value)
	return func(msg *message.Object) (string, message.Value) {
		if text := name(msg); text.ToBoolean() {
			return text.String(), value(msg)
		}
		return "", message.Undefined
	}, err
}

func compilePart(env node.Environment, kind, text string) (func(*message.Object) message.Value, error) {
	switch {
	case kind == "other" || kind == "msg" && text == "":
		kind = "str"
	case kind != "msg" && kind != "env":
		kind, text = "str", kind
	}
	get, err := property.Compile(env, kind, text)
	return func(msg *message.Object) message.Value {
		if v, err := get(msg); err == nil {
			return v
		}
		return message.Undefined
	}, err
}

// CheckHeader refuses text that could end a header or start another.
func CheckHeader(name, value string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("Header name must be a valid HTTP token [%q]", name)
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("Invalid character in header content [%q]", name)
	}
	return nil
}
