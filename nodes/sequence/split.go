package sequence

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// splitNode turns a string, Buffer, array or object into a sequence.
type splitNode struct {
	host     node.Host
	property string
	path     message.Path
	keyPath  message.Path // where an object's key is copied to, if anywhere
	perPart  int          // array elements in each message

	// A string or Buffer is cut into pieces of length or, if that is 0, at
	// delimiter, which msg.parts.ch shows as shown.
	length    int
	delimiter []byte
	shown     message.Value

	stream bool
	carry  carry
	limit  hold.Limit
}

func newSplit(h node.Host) (node.Node, error) {
	config := struct {
		Property string          `json:"property"`
		By       string          `json:"splt"`
		ByType   string          `json:"spltType"`
		PerPart  property.Number `json:"arraySplt"`
		Stream   bool            `json:"stream"`
		KeyTo    string          `json:"addname"`
	}{PerPart: "1"}
	err := h.Decode(&config)
	if err != nil {
		return nil, err
	}
	n := &splitNode{host: h, property: cmp.Or(config.Property, "payload"), stream: config.Stream, limit: hold.LimitOf(h)}
	if n.path, err = message.ParseMessagePath(n.property); err != nil {
		return nil, err
	}
	if config.KeyTo != "" {
		if n.keyPath, err = message.ParseMessagePath(config.KeyTo); err != nil {
			return nil, err
		}
	}
	if n.perPart, err = splitLength(config.PerPart); err != nil {
		return nil, err
	}
	switch config.ByType {
	case "len":
		n.length, err = splitLength(property.Number(config.By))
	case "bin":
		if n.shown, n.delimiter, err = parseBytes(h.Realm(), config.By); err == nil && len(n.delimiter) == 0 {
			err = errors.New("the delimiter is empty")
		}
	default:
		text := unescape(cmp.Or(config.By, `\n`))
		n.shown, n.delimiter = message.String(text), []byte(text)
	}
	return n, err
}

func splitLength(saved property.Number) (int, error) {
	if length := saved.Leading(); length >= 1 {
		return int(min(length, math.MaxInt32)), nil
	}
	return 0, fmt.Errorf("invalid split length: %q", saved)
}

// unescape reads the escapes of a delimiter; \e is a plain e in Node-RED too.
func unescape(text string) string {
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\f`, "\f", `\0`, "\x00", `\e`, "e").Replace(text)
}

// parseBytes reads a delimiter saved as a JSON array of bytes.
func parseBytes(realm *message.Realm, text string) (message.Value, []byte, error) {
	v, err := realm.ParseJSON(text)
	if err != nil || message.KindOf(v) != message.KindArray {
		return nil, nil, fmt.Errorf("the delimiter %q is not a JSON array of bytes", text)
	}
	data, _ := message.ToBytes(v)
	return v, data, nil
}

func (n *splitNode) Receive(msg *message.Object) error {
	v, err := n.path.Get(msg)
	switch {
	case err != nil:
		return err
	case message.IsUndefined(v):
		return node.ErrLater
	}
	n.begin(msg)
	switch kind := message.KindOf(v); {
	case kind == message.KindNull:
		return fmt.Errorf("msg.%s is null, which cannot be split", n.property)
	case kind == message.KindArray:
		n.splitArray(msg, v.(*message.Object))
	case kind == message.KindString && n.length > 0:
		return n.textByLength(msg, v)
	case kind == message.KindString:
		return n.textByDelimiter(msg, v.String())
	case kind == message.KindBuffer:
		data, _ := message.AsBytes(v)
		return n.splitBuffer(msg, data)
	case kind >= message.KindObject && kind != message.KindFunction:
		return n.splitObject(msg, v.(*message.Object))
	}
	return nil
}

// begin gives msg the parts of a new sequence, with any earlier ones inside.
func (n *splitNode) begin(msg *message.Object) {
	parts := n.host.Realm().NewObject()
	if message.HasOwn(msg, "parts") {
		message.Set(parts, "parts", message.Get(msg, "parts"))
	}
	message.Set(parts, "id", message.String(message.NewID()))
	if n.property != "payload" {
		message.Set(parts, "property", message.String(n.property))
	}
	message.Set(msg, "parts", parts)
	message.Delete(msg, "_msgid")
}

func describe(msg *message.Object, key string, v message.Value) { message.Set(hold.Parts(msg), key, v) }

func (n *splitNode) splitArray(msg, array *message.Object) {
	size := message.Len(array)
	count := (size + n.perPart - 1) / n.perPart
	describe(msg, "type", message.String("array"))
	describe(msg, "count", message.Int(count))
	describe(msg, "len", message.Int(n.perPart))
	out := n.stencil(msg, array)
	if size >= message.ManyRecords {
		out.economise()
	}
	if n.perPart == 1 {
		for i := range size {
			out.send(message.At(array, i), i)
		}
		return
	}
	items := message.Items(array)
	for i := range count {
		out.send(n.host.Realm().NewArray(items[i*n.perPart:min((i+1)*n.perPart, size)]), i)
	}
}

func (n *splitNode) splitObject(msg, o *message.Object) error {
	keys := message.Keys(o)
	describe(msg, "type", message.String("object"))
	out := n.stencil(msg, o)
	for i, key := range keys {
		name := message.String(key)
		if n.keyPath != nil {
			if _, err := n.keyPath.Set(n.host.Realm(), out.msg, name); err != nil {
				return err
			}
		}
		message.Set(out.parts, "key", name)
		message.Set(out.parts, "count", message.Int(len(keys)))
		out.send(message.Get(o, key), i)
	}
	n.host.Done(out.last(), nil)
	return node.ErrLater
}
