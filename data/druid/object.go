package druid

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxDepth bounds how deep a spec's objects and expressions nest.
const maxDepth = 100

// reader reads a spec and collects all that is wrong with it, so that one
// error names every unsupported field.
type reader struct {
	objects  []*object
	problems []error
	// typed are the input fields whose type an expression depends on.
	typed []string
}

// object is a JSON object whose members are taken as they are understood.
// An absent object is an empty one.
type object struct {
	*reader
	path    string
	depth   int
	present bool
	members map[string]any
}

// parse reads text as the object with the given name, which may be empty.
func (r *reader) parse(name string, text []byte) *object {
	v, err := decode(text)
	if err != nil {
		r.problems = append(r.problems, fmt.Errorf("%s is not JSON: %w", cmp.Or(name, "the spec"), err))
	}
	return r.newObject(name, 0, v)
}

func decode(text []byte) (v any, err error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return v, decoder.Decode(&v)
}

func (r *reader) newObject(path string, depth int, v any) *object {
	o := &object{reader: r, path: path, depth: depth}
	if o.members, o.present = v.(map[string]any); v != nil && !o.present {
		o.fail("", "must be an object")
	} else if depth > maxDepth {
		o.fail("", "is nested more than %d deep", maxDepth)
		o.ignoreRest()
	}
	r.objects = append(r.objects, o)
	return o
}

// err also reports the members that nothing took, unless they say nothing.
func (r *reader) err() error {
	for _, o := range r.objects {
		for _, key := range slices.Sorted(maps.Keys(o.members)) {
			if list, isList := o.members[key].([]any); o.members[key] != nil && (!isList || len(list) > 0) {
				o.fail(key, "is not supported")
			}
		}
	}
	const most = 20
	return errors.Join(r.problems[:min(len(r.problems), most)]...)
}

func (o *object) pathOf(key string) string { return strings.Trim(o.path+"."+key, ".") }

func (o *object) fail(key, format string, args ...any) {
	o.problems = append(o.problems, fmt.Errorf("%s %s", cmp.Or(o.pathOf(key), "the spec"), fmt.Sprintf(format, args...)))
}

// check reports err, if any, as a member's fault.
func (o *object) check(key string, err error) {
	if err != nil {
		o.problems = append(o.problems, fmt.Errorf("%s: %w", o.pathOf(key), err))
	}
}

func (o *object) take(key string) any {
	defer delete(o.members, key)
	return o.members[key]
}

func (o *object) has(key string) bool { return o.members[key] != nil }

// ignore takes members that make no difference to the rows.
func (o *object) ignore(keys ...string) {
	for _, key := range keys {
		o.take(key)
	}
}

func (o *object) ignoreRest() { clear(o.members) }

func (o *object) child(key string) *object { return o.nested(key, o.take(key)) }

func (o *object) nested(key string, v any) *object { return o.newObject(o.pathOf(key), o.depth+1, v) }

func (o *object) list(key string) []any {
	v := o.take(key)
	items, ok := v.([]any)
	if v != nil && !ok {
		o.fail(key, "must be an array")
	}
	return items
}

// children reads a list of objects; a string in it stands for one with that name.
func (o *object) children(key string) (children []*object) {
	for i, item := range o.list(key) {
		if name, ok := item.(string); ok {
			item = map[string]any{"name": name}
		}
		children = append(children, o.nested(fmt.Sprintf("%s[%d]", key, i), item))
	}
	return children
}

// scalar reads a string, number or boolean as text, as Druid does.
func (o *object) scalar(key string, v any) string {
	switch v.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(v)
	}
	o.fail(key, "must be a string or a number")
	return ""
}

func (o *object) text(key, fallback string) string {
	if v := o.take(key); v != nil {
		return o.scalar(key, v)
	}
	return fallback
}

func (o *object) required(key string) string {
	if !o.has(key) || o.members[key] == "" {
		o.fail(key, "is missing")
	}
	return o.text(key, "")
}

func (o *object) texts(key string) (texts []string) {
	for i, item := range o.list(key) {
		texts = append(texts, o.scalar(fmt.Sprintf("%s[%d]", key, i), item))
	}
	return texts
}

func (o *object) flag(key string, fallback bool) bool {
	flag, err := strconv.ParseBool(o.text(key, strconv.FormatBool(fallback)))
	if err != nil {
		o.fail(key, "must be true or false")
	}
	return flag
}

func (o *object) whole(key string) int64 {
	n, err := strconv.ParseInt(o.text(key, "0"), 10, 64)
	if err != nil {
		o.fail(key, "must be a whole number")
	}
	return n
}

// choice reads one of choices, in any letter case; otherwise it returns "".
// With no fallback the member is required.
func (o *object) choice(key, fallback string, choices ...string) string {
	given := o.text(key, fallback)
	if at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, given) }); at >= 0 {
		return choices[at]
	}
	if given == "" {
		o.fail(key, "is missing")
	} else {
		o.fail(key, "%q is not supported, only %s", given, strings.Join(choices, ", "))
	}
	return ""
}

// kind is choice for an object's type, without which its other members mean nothing.
func (o *object) kind(fallback string, choices ...string) string {
	kind := o.choice("type", fallback, choices...)
	if kind == "" {
		o.ignoreRest()
	}
	return kind
}
