package express

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"duckflow/runtime/message"
)

const (
	maxFormFields = 1000
	maxFormDepth  = 32
)

var (
	errTooManyFields = fmt.Errorf("the form or query has more than %d fields", maxFormFields)
	errFormTooDeep   = fmt.Errorf("a field name is nested more than %d levels deep", maxFormDepth)
)

// form is a query string or a form, with names such as a[b][] unfolded.
type form struct {
	values   []string
	keys     []string
	children map[string]*form
}

func parseForm(encoded string) (*form, error) {
	f, count := &form{}, 0
	for field := range strings.SplitSeq(encoded, "&") {
		name, value, _ := strings.Cut(field, "=")
		if name == "" {
			continue
		}
		if count++; count > maxFormFields {
			return nil, errTooManyFields
		}
		if err := f.add(unescape(name, url.QueryUnescape), unescape(value, url.QueryUnescape)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// unescape leaves text that is not validly encoded as it is.
func unescape(text string, decode func(string) (string, error)) string {
	if decoded, err := decode(text); err == nil {
		return decoded
	}
	return text
}

func (f *form) add(name, value string) error {
	path := []string{name}
	if first, nested, found := strings.Cut(name, "["); found && first != "" && strings.HasSuffix(nested, "]") {
		path = append([]string{first}, strings.SplitN(strings.TrimSuffix(nested, "]"), "][", maxFormDepth+1)...)
	}
	if len(path) > maxFormDepth+1 {
		return errFormTooDeep
	}
	for _, key := range path {
		f = f.child(cmp.Or(key, strconv.Itoa(len(f.keys))))
	}
	f.values = append(f.values, value)
	return nil
}

func (f *form) child(key string) *form {
	if f.children == nil {
		f.children = map[string]*form{}
	}
	if f.children[key] == nil {
		f.children[key], f.keys = &form{}, append(f.keys, key)
	}
	return f.children[key]
}

func (f *form) object(r *message.Realm) *message.Object {
	o := r.NewObject()
	for _, key := range f.keys {
		if key != "__proto__" {
			message.Set(o, key, f.children[key].value(r))
		}
	}
	return o
}

// value is a string for a field given once, an array for one that is repeated
// or indexed, and otherwise an object.
func (f *form) value(r *message.Realm) message.Value {
	items := make([]message.Value, len(f.values))
	for i, text := range f.values {
		items[i] = message.String(text)
	}
	if len(f.keys) > 0 && !slices.ContainsFunc(f.keys, func(key string) bool { return index(key) < 0 }) {
		slices.SortFunc(f.keys, func(a, b string) int { return index(a) - index(b) })
		for _, key := range f.keys {
			items = append(items, f.children[key].value(r))
		}
		return r.NewArray(items)
	}
	if len(f.keys) > 0 {
		items = append(items, f.object(r))
	}
	if len(items) == 1 {
		return items[0]
	}
	return r.NewArray(items)
}

// index is the array position that key names, or -1.
func index(key string) int {
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < maxFormFields && strconv.Itoa(i) == key {
		return i
	}
	return -1
}

var componentSpelling = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

// EscapeComponent is JavaScript's encodeURIComponent.
func EscapeComponent(text string) string { return componentSpelling.Replace(url.QueryEscape(text)) }
