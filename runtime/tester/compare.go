package tester

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"duckflow/runtime/message"
)

// absent stands for a property or message that is not there.
type absent struct{}

// difference is the first place at which a value is not what was expected.
type difference struct {
	path             message.Path
	expected, actual any
}

func (d *difference) describe(where, root string) string {
	return fmt.Sprintf("%s, %s\n  expected: %s\n  actual:   %s", where, spell(root, d.path), show(d.expected), show(d.actual))
}

func spell(root string, path message.Path) string {
	for _, step := range path {
		if step.IsIndex {
			root += "[" + step.Key + "]"
		} else {
			root += "." + step.Key
		}
	}
	return root
}

func show(v any) string {
	if v == (absent{}) {
		return "nothing"
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // it was decoded from JSON
	shown := []rune(string(bytes.TrimSpace(text.Bytes())))
	if len(shown) > 500 {
		return string(shown[:500]) + "…"
	}
	return string(shown)
}

// decode keeps every digit of a number. Empty text is what has no JSON form.
func decode(text []byte) (v any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&v) != nil {
		return absent{}
	}
	return v
}

// compareListed compares only the properties that expected has, each in full.
func compareListed(expected, actual any) *difference {
	want, _ := expected.(map[string]any)
	got, _ := actual.(map[string]any)
	return compareKeys(want, got, slices.Sorted(maps.Keys(want)))
}

func compareKeys(expected, actual map[string]any, keys []string) *difference {
	at := func(o map[string]any, key string) any {
		if v, ok := o[key]; ok {
			return v
		}
		return absent{}
	}
	for _, key := range keys {
		if d := compare(at(expected, key), at(actual, key)); d != nil {
			d.path = slices.Insert(d.path, 0, message.Step{Key: key})
			return d
		}
	}
	return nil
}

func compare(expected, actual any) *difference {
	switch want := expected.(type) {
	case map[string]any:
		if got, ok := actual.(map[string]any); ok {
			if want["..."] != nil {
				return compareListed(without(want, "..."), got)
			}
			return compareKeys(want, got, slices.Sorted(maps.Keys(overlay(want, got))))
		}
	case []any:
		if got, ok := actual.([]any); ok && len(got) == len(want) {
			for i := range want {
				if d := compare(want[i], got[i]); d != nil {
					d.path = slices.Insert(d.path, 0, message.Step{Key: fmt.Sprint(i), IsIndex: true})
					return d
				}
			}
			return nil
		}
	case json.Number:
		if got, ok := actual.(json.Number); ok && sameNumber(want, got) {
			return nil
		}
	default:
		if expected == actual {
			return nil
		}
	}
	return &difference{expected: expected, actual: actual}
}

func without(o map[string]any, key string) map[string]any {
	o = maps.Clone(o)
	delete(o, key)
	return o
}

func sameNumber(a, b json.Number) bool {
	x, _, xErr := big.ParseFloat(string(a), 10, 256, big.ToNearestEven)
	y, _, yErr := big.ParseFloat(string(b), 10, 256, big.ToNearestEven)
	return xErr == nil && yErr == nil && x.Cmp(y) == 0
}

func snapshot(v message.Value) []byte {
	text, err := message.JSONFormat{Lenient: true}.Append(nil, v)
	if err != nil {
		return message.AppendQuoted(nil, err.Error())
	}
	return text
}

// parseObject makes the value that a test file wrote; the file has been checked.
func parseObject(realm *message.Realm, text json.RawMessage) *message.Object {
	v, err := realm.ParseExactJSON(string(text))
	if err != nil {
		panic(err)
	}
	object := v.ToObject(realm.VM())
	reviveBuffers(realm, object)
	return object
}

// reviveBuffers turns each {type: "Buffer", data: […]} back into the Buffer that prints so.
func reviveBuffers(realm *message.Realm, parent *message.Object) {
	for key, v := range message.Entries(parent) {
		o, ok := v.(*message.Object)
		if !ok {
			continue
		}
		data, isList := message.AsArray(message.Get(o, "data"))
		if kind, _ := message.AsString(message.Get(o, "type")); kind != "Buffer" || !isList {
			reviveBuffers(realm, o)
			continue
		}
		var b []byte
		for _, item := range message.Items(data) {
			b = append(b, byte(item.ToInteger()))
		}
		message.Set(parent, key, realm.NewBuffer(b))
	}
}
