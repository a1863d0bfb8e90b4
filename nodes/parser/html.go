package parser

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

type htmlNode struct {
	converter // its property is where the result goes
	config    struct {
		Property    string `json:"property"`
		OutProperty string `json:"outproperty"`
		Selector    string `json:"tag"`
		Extract     string `json:"ret"`
		As          string `json:"as"`
		ContentKey  string `json:"chr"`
	}
	selector *selector // the last one used
}

func newHTML(h node.Host) (node.Node, error) {
	n := &htmlNode{}
	if err := h.Decode(&n.config); err != nil {
		return nil, err
	}
	input, err := newConverter(h, n.config.Property)
	if err != nil {
		return nil, err
	}
	n.converter, err = newConverter(h, cmp.Or(n.config.OutProperty, n.config.Property))
	return input.receiver(n.convert), err
}

func (n *htmlNode) convert(msg *message.Object, v message.Value) error {
	found, err := n.find(msg, v)
	if err != nil {
		return err
	}
	realm := n.host.Realm()
	results, objects := make([]message.Value, len(found)), realm.NewBuilder()
	size := 0
	for i, element := range found {
		content := n.content(element)
		// Each match holds all those nested in it, so the total can far exceed the page.
		if size += len(content); message.TooLong(size) {
			return message.ErrTooLong
		}
		results[i] = n.result(objects, element, content)
	}
	if n.config.As != "multi" {
		return n.send(msg, realm.NewArray(results))
	}
	model, partKeys := realm.ShallowCopy(msg), message.NewColumns([]string{"id", "index", "count", "type", "ch"})
	for i, result := range results {
		if !result.ToBoolean() {
			continue
		}
		out := realm.CloneMessage(model)
		if err := n.store(out, result); err != nil {
			return err
		}
		message.Set(out, "parts", realm.NewRow(partKeys, []message.Value{
			message.Get(msg, "_msgid"), message.Int(i), message.Int(len(results)), message.String("string"), message.String(""),
		}))
		n.host.Send(out)
	}
	return nil
}

func (n *htmlNode) find(msg *message.Object, page message.Value) ([]*html.Node, error) {
	source := n.config.Selector
	if fromMessage := message.Get(msg, "select"); source == "" && fromMessage.ToBoolean() {
		source = fromMessage.String()
	}
	if n.selector == nil || n.selector.source != source {
		var err error
		if n.selector, err = compileSelector(source); err != nil {
			return nil, fmt.Errorf("the selector %q is not valid: %w", source, err)
		}
	}
	text, ok := textOf(page)
	if !ok && message.KindOf(page) < message.KindObject {
		return nil, fmt.Errorf("expected HTML as a string or a Buffer, but got a value of type %s", message.KindOf(page))
	}
	document, err := html.Parse(strings.NewReader(withoutBOM(text)))
	if err != nil {
		return nil, err
	}
	found := n.selector.find(document)
	if n.config.Extract != "text" {
		restoreAttributeOrder(text, found, n.config.Extract != "attr")
	}
	return found, nil
}

func (n *htmlNode) content(element *html.Node) string {
	switch n.config.Extract {
	case "attr":
		return ""
	case "text":
		return elementText(element)
	case "compl":
		return innerHTML(element)
	}
	return innerXML(element)
}

func (n *htmlNode) result(objects *message.Builder, element *html.Node, content string) message.Value {
	mark := objects.Mark()
	switch n.config.Extract {
	case "compl":
		objects.Add(cmp.Or(n.config.ContentKey, "_"), message.String(content))
	case "attr":
	default:
		return message.String(content)
	}
	for _, attribute := range element.Attr {
		objects.Add(attribute.Key, message.String(attribute.Val))
	}
	return objects.Object(mark)
}
