// Package yaml converts between YAML and message values with the types and
// layout of js-yaml, the library behind Node-RED's yaml and template nodes.
package yaml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"duckflow/runtime/message"
)

// An alias costs nothing here, but whoever prints the result pays for each
// use of it, so the size that aliases stand for is limited.
const (
	maxAliasedBytes = 64 << 20
	bytesPerValue   = 16
)

// ErrAliasBomb reports a document whose aliases stand for too much data.
var ErrAliasBomb = fmt.Errorf("YAML aliases expand to more than the limit of %d MiB", maxAliasedBytes>>20)

// Parse returns the value of a single YAML document, or undefined for no text.
func Parse(realm *message.Realm, text string) (message.Value, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if v, ok := parseQuickly(realm, text); ok {
		return v, nil
	}
	return parseFully(realm, text)
}

func parseFully(realm *message.Realm, text string) (message.Value, error) {
	// The library refuses to be told of version 1.2, whose types these are.
	if rest, declared := strings.CutPrefix(text, "%YAML 1.2"); declared {
		text = "%YAML 1.1" + rest
	}
	loader, err := goyaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return message.Undefined, err
	}
	var document, extra goyaml.Node
	switch err := loader.Load(&document); {
	case errors.Is(err, io.EOF) && strings.Contains(text, "#"):
		return message.Null, nil
	case errors.Is(err, io.EOF):
		return message.Undefined, nil
	case err != nil:
		return message.Undefined, err
	}
	if err := loader.Load(&extra); err == nil {
		return message.Undefined, errors.New("expected a single YAML document, but found more")
	} else if !errors.Is(err, io.EOF) {
		return message.Undefined, err
	}
	b := builder{realm: realm, anchors: map[*goyaml.Node]anchor{}}
	v := b.value(document.Content[0])
	if b.err != nil {
		return message.Undefined, b.err
	}
	return v, nil
}

type anchor struct {
	value message.Value
	size  int
}

// builder turns a node tree into values. It keeps the first error.
type builder struct {
	realm   *message.Realm
	anchors map[*goyaml.Node]anchor
	size    int // of everything so far, with aliases expanded
	aliased int
	depth   int
	err     error
}

func (b *builder) fail(at *goyaml.Node, problem string) message.Value {
	if b.err == nil {
		b.err = fmt.Errorf("%s in YAML at line %d, column %d", problem, at.Line, at.Column)
	}
	return message.Null
}

func (b *builder) value(n *goyaml.Node) (v message.Value) {
	if b.depth > message.MaxDepth {
		b.err = message.ErrTooDeep
	}
	if b.err != nil {
		return message.Null
	}
	before := b.size
	b.size += bytesPerValue + len(n.Value)
	b.depth++
	switch n.Kind {
	case goyaml.AliasNode:
		v = b.alias(n)
	case goyaml.SequenceNode:
		v = b.sequence(n)
	case goyaml.MappingNode:
		v = b.mapping(n)
	default:
		v = b.scalar(n)
	}
	b.depth--
	b.remember(n, v, b.size-before)
	return v
}

func (b *builder) remember(n *goyaml.Node, v message.Value, size int) {
	if n.Anchor != "" {
		b.anchors[n] = anchor{v, size}
	}
}

func (b *builder) alias(n *goyaml.Node) message.Value {
	target, known := b.anchors[n.Alias]
	if !known {
		return b.fail(n, "unknown alias "+n.Value)
	}
	b.size += target.size
	if b.aliased += target.size; b.aliased > maxAliasedBytes {
		b.err = ErrAliasBomb
	}
	return target.value
}

// explicitTag is the tag that the text gives n, if any.
func explicitTag(n *goyaml.Node) string {
	if n.Style&goyaml.TaggedStyle == 0 {
		return ""
	}
	return n.Tag
}

func (b *builder) scalar(n *goyaml.Node) message.Value {
	if n.Style&^goyaml.FlowStyle == 0 {
		return plainValue(b.realm, n.Value)
	}
	v, ok := taggedValue(b.realm, explicitTag(n), n.Value)
	if !ok {
		return b.fail(n, fmt.Sprintf("cannot read %q as %s", n.Value, n.Tag))
	}
	return v
}

func (b *builder) sequence(n *goyaml.Node) message.Value {
	tag := explicitTag(n)
	if tag != "" && tag != "!!seq" && tag != "!!omap" && tag != "!!pairs" {
		return b.fail(n, "unknown tag "+tag)
	}
	array := b.realm.NewArray(nil)
	b.remember(n, array, 0) // an item may refer to the array
	for i, item := range n.Content {
		if tag == "!!pairs" && item.Kind == goyaml.MappingNode {
			item = &goyaml.Node{Kind: goyaml.SequenceNode, Content: item.Content}
		}
		message.SetAt(array, i, b.value(item))
	}
	return array
}

func (b *builder) mapping(n *goyaml.Node) message.Value {
	if tag := explicitTag(n); tag != "" && tag != "!!map" && tag != "!!set" {
		return b.fail(n, "unknown tag "+tag)
	}
	o := b.realm.NewObject()
	b.remember(n, o, 0)
	written := make(map[string]bool, len(n.Content)/2) // false for a merged key, which may be overridden
	for i := 0; i+1 < len(n.Content) && b.err == nil; i += 2 {
		keyNode := n.Content[i]
		key, v := b.value(keyNode), b.value(n.Content[i+1])
		if b.err != nil {
			break
		}
		if keyNode.Tag == "!!merge" {
			b.merge(keyNode, o, v, written)
			continue
		}
		name := "[object Object]" // its own toString may be data
		if keyNode.Kind == goyaml.SequenceNode || message.KindOf(key) != message.KindObject {
			name = key.String()
		}
		if written[name] {
			return b.fail(keyNode, fmt.Sprintf("duplicated mapping key %q", name))
		}
		written[name] = true
		message.Set(o, name, v)
	}
	return o
}

func (b *builder) merge(at *goyaml.Node, into *message.Object, from message.Value, written map[string]bool) {
	sources := []message.Value{from}
	if list, ok := message.AsArray(from); ok {
		sources = message.Items(list)
	}
	for _, source := range sources {
		o, ok := source.(*message.Object)
		if !ok {
			b.fail(at, "only mappings can be merged")
			return
		}
		for key, v := range message.Entries(o) {
			if _, present := written[key]; !present {
				written[key] = false
				message.Set(into, key, v)
			}
		}
	}
}
