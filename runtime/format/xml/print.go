package xml

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"duckflow/runtime/message"
)

// Print returns an object as an XML document. If the object has one property,
// that is the root element.
func Print(v message.Value, options *Options) (string, error) {
	o, ok := v.(*message.Object)
	if !ok {
		return "", errors.New("only an object can be written as XML")
	}
	name := options.rootName
	if keys := message.Keys(o); len(keys) == 1 && name == defaultRootName {
		name, v = keys[0], message.Get(o, keys[0])
	}
	p := printer{Options: options, out: make([]byte, 0, 256), pretty: options.Pretty}
	if !options.headless {
		p.prolog(name)
	}
	if p.element(name, v, 0); p.err != nil {
		return "", p.err
	}
	text := string(p.out)
	if p.pretty {
		text = strings.TrimSuffix(text, p.newline)
	}
	return text, nil
}

type printer struct {
	*Options
	out    []byte
	pretty bool   // off within mixed content, if the options say so
	items  []item // the content of every open element
	err    error
}

// item is a child element or, with no name, text.
type item struct {
	name  string
	value message.Value
}

func (p *printer) raw(pieces ...string) {
	for _, piece := range pieces {
		p.out = append(p.out, piece...)
	}
}

func (p *printer) startLine(depth int) {
	for i := 0; p.pretty && i < depth+p.offset; i++ {
		p.out = append(p.out, p.indent...)
	}
}

func (p *printer) endLine() {
	if p.pretty {
		p.out = append(p.out, p.newline...)
	}
}

func (p *printer) prolog(rootName string) {
	p.startLine(0)
	p.raw("<?xml")
	if declared := (settings{p.declaration}); message.IsUndefined(p.declaration) {
		p.raw(` version="1.0" encoding="UTF-8" standalone="yes"`)
	} else {
		p.attribute("version", message.String(declared.text("version", "1.0")))
		p.attribute("encoding", declared.get("encoding"))
		if standalone := declared.get("standalone"); standalone.ToBoolean() {
			p.raw(` standalone="yes"`)
		} else if !message.IsNullish(standalone) {
			p.raw(` standalone="no"`)
		}
	}
	p.raw(p.beforeSlash, "?>")
	p.endLine()
	public, system := settings{p.doctype}.text("pubID", ""), settings{p.doctype}.text("sysID", "")
	if public == "" && system == "" {
		return
	}
	if strings.Contains(public+system, `"`) {
		p.err = errors.New("the identifiers of a doctype cannot hold a quote")
	}
	p.startLine(0)
	if p.raw("<!DOCTYPE ", rootName); public != "" && system != "" {
		p.raw(` PUBLIC "`, public, `" "`, system, `"`)
	} else {
		p.raw(` SYSTEM "`, public, system, `"`)
	}
	p.raw(p.beforeSlash, ">")
	p.endLine()
}

func (p *printer) name(name string) {
	if name == "" || nameLength(name) < len(name) {
		p.err = fmt.Errorf("Invalid character in name: %q cannot name an XML element or attribute", name)
	}
	p.out = append(p.out, name...)
}

func (p *printer) attribute(name string, v message.Value) {
	if !message.IsNullish(v) {
		p.raw(" ")
		p.name(name)
		p.raw(`="`)
		p.escape(v, true)
		p.raw(`"`)
	}
}

// gather writes the attributes of the element that v stands for, and adds its content to items.
func (p *printer) gather(v message.Value) {
	switch kind := message.KindOf(v); {
	case kind == message.KindNull || kind == message.KindUndefined:
	case kind < message.KindObject || kind == message.KindDate || kind == message.KindBuffer:
		p.items = append(p.items, item{value: v})
	case kind == message.KindArray:
		for _, entry := range message.Items(v.(*message.Object)) {
			if o, ok := entry.(*message.Object); ok {
				for name, child := range message.Entries(o) {
					p.addChild(name, child)
				}
			} else {
				p.gather(entry)
			}
		}
	default:
		for key, child := range message.Entries(v.(*message.Object)) {
			p.property(key, child)
		}
	}
}

func (p *printer) addChild(name string, v message.Value) {
	if name == "" {
		p.name(name)
	}
	p.items = append(p.items, item{name, v})
}

func (p *printer) property(key string, v message.Value) {
	switch o, isObject := v.(*message.Object); {
	case key == p.AttrKey && isObject:
		for name, value := range message.Entries(o) {
			p.attribute(name, value)
		}
	case key == p.AttrKey:
	case key == p.CharKey:
		if !message.IsNullish(v) {
			p.items = append(p.items, item{value: v})
		}
	case isObject && message.KindOf(o) == message.KindArray:
		for i := range message.Len(o) {
			p.addChild(key, message.At(o, i))
		}
	default:
		p.addChild(key, v)
	}
}

func (p *printer) element(name string, v message.Value, depth int) {
	switch {
	case depth >= message.MaxDepth:
		p.err = message.ErrTooDeep
	case message.TooLong(len(p.out)):
		p.err = message.ErrTooLong
	}
	if p.err != nil {
		return
	}
	p.startLine(depth)
	p.raw("<")
	p.name(name)
	first := len(p.items)
	p.gather(v)
	switch content := p.items[first:]; {
	case !p.allowEmpty && isBlank(content):
		p.raw(p.beforeSlash, "/>")
	case len(content) == 1 && content[0].name == "":
		p.raw(">")
		p.text(content[0].value)
		p.raw("</", name, ">")
	case len(content) == 0:
		p.raw("></", name, ">")
	default:
		p.raw(">")
		p.children(content, depth)
		p.raw("</", name, ">")
	}
	p.items = p.items[:first]
	p.endLine()
}

func isBlank(content []item) bool {
	for _, c := range content {
		if c.name != "" || c.value.ToBoolean() || c.value.String() != "" {
			return false
		}
	}
	return true
}

func (p *printer) children(content []item, depth int) {
	wasPretty, start := p.pretty, len(p.out)
	for i := 0; p.keepMixed && i < len(content); i++ {
		p.pretty = p.pretty && content[i].name != ""
	}
	p.endLine()
	for i, c := range content {
		if c.name != "" {
			p.element(c.name, c.value, depth+1)
			p.out = message.Reserve(p.out, start, i+1, len(content))
			continue
		}
		p.startLine(depth + 1)
		p.text(c.value)
		p.endLine()
	}
	p.startLine(depth)
	p.pretty = wasPretty
}

func (p *printer) text(v message.Value) {
	if text, ok := message.AsString(v); ok && p.cdata && strings.ContainsAny(text, "&<>") {
		p.raw("<![CDATA[", strings.ReplaceAll(text, "]]>", "]]]]><![CDATA[>"), "]]>")
	} else {
		p.escape(v, false)
	}
}

func (p *printer) escape(v message.Value, inAttribute bool) {
	if f, ok := message.AsNumber(v); ok {
		p.out = message.AppendNumber(p.out, f)
		return
	}
	if t, ok := message.AsTime(v); ok {
		p.out = message.AppendISOTime(p.out, t)
		return
	}
	for _, c := range message.Text(v) {
		switch {
		case c > '>' && c < utf8.RuneSelf:
			p.out = append(p.out, byte(c))
		case c == '&':
			p.raw("&amp;")
		case c == '<':
			p.raw("&lt;")
		case c == '>' && !inAttribute:
			p.raw("&gt;")
		case c == '"' && inAttribute:
			p.raw("&quot;")
		case c == '\r' || inAttribute && (c == '\t' || c == '\n'):
			p.out = fmt.Appendf(p.out, "&#x%X;", c)
		case isLegal(c):
			p.out = utf8.AppendRune(p.out, c)
		default:
			p.err = fmt.Errorf("Invalid character in string: XML cannot hold %U", c)
		}
	}
}
