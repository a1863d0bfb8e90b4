package xml

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"duckflow/runtime/message"
)

// Parse returns the value of the root element, or null if the text is blank.
// What follows the root element is ignored.
func Parse(realm *message.Realm, text string, options *Options) (message.Value, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if options.strict && strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	p := parser{scanner: scanner{text: text, strict: options.strict}, options: options, realm: realm, build: realm.NewBuilder()}
	if len(text) >= message.LargeText {
		p.singles = &singles{realm: realm}
		p.build.Defer(p.singles)
	}
	for p.root == nil && p.err == nil {
		p.token(p.next())
	}
	if malformed, ok := errors.AsType[*syntaxError](p.err); ok {
		return message.Undefined, malformed.thrown(realm)
	} else if p.err != nil {
		return message.Undefined, p.err
	}
	return p.root, nil
}

type parser struct {
	scanner
	options *Options
	realm   *message.Realm
	build   *message.Builder
	singles *singles // nil for a small text
	// elements are those that are open; the rest of its capacity is reused.
	elements []*element
	openTags map[string]int // counted only when strict is off
	bindings map[string][]string
	root     message.Value
}

func (p *parser) token(kind tokenKind, text string) {
	switch {
	case p.err != nil:
	case kind == startTag || kind == emptyTag:
		if p.open(text); kind == emptyTag && p.err == nil {
			p.close()
		}
	case kind == endTag:
		p.closeNamed(text)
	case kind == endOfText && len(p.elements) == 0:
		p.root = message.Null
	case kind == endOfText:
		p.complain("Unclosed tag <" + p.top().tag + ">")
		p.close()
	case len(p.elements) > 0:
		p.characters(text, kind == cdataSection)
	case message.Trim(text) != "" && p.strict:
		p.at = max(0, p.at-len(strings.TrimLeftFunc(text, message.IsSpace)))
		p.fail("Non-whitespace before first tag")
	}
}

func (p *parser) top() *element { return p.elements[len(p.elements)-1] }

// defers reports whether an object at this depth may be one of many alike.
func (p *parser) defers() bool { return p.singles != nil && len(p.elements) > 1 }

// process passes v through the functions that an option lists.
func (p *parser) process(functions *message.Object, v message.Value, context string) message.Value {
	for i := 0; functions != nil && i < message.Len(functions); i++ {
		v = p.call(functions, strconv.Itoa(i), v, message.String(context))
	}
	return v
}

func (p *parser) processName(functions *message.Object, name string) string {
	if functions == nil {
		return name
	}
	return p.process(functions, message.String(name), "").String()
}

func (p *parser) call(holder *message.Object, key string, args ...message.Value) message.Value {
	v, err := p.realm.Invoke(holder, key, args...)
	if err != nil {
		p.stop(err)
		return message.Undefined
	}
	return v
}

func (p *parser) open(tag string) {
	o, depth := p.options, len(p.elements)
	if depth >= message.MaxDepth {
		p.stop(message.ErrTooDeep)
		return
	}
	if p.elements = slices.Grow(p.elements, 1)[:depth+1]; p.top() == nil {
		p.elements[depth] = &element{}
	}
	e := p.top()
	if e.reset(tag); o.normalizeTags {
		e.name = strings.ToLower(tag)
	}
	e.name = p.processName(o.tagNames, e.name)
	if !p.strict {
		if p.openTags == nil {
			p.openTags = map[string]int{}
		}
		p.openTags[tag]++
	}
	if o.namespaces {
		p.bind(e)
	}
	if !o.ignoreAttrs && len(p.attributes) > 0 {
		p.addAttributes(e)
	}
	if o.childOrder {
		e.add(nameKey, message.String(e.name), false)
	}
	if o.namespaces {
		e.add(o.AttrKey+"ns", p.qualifiedTag(tag), false)
	}
}

func (p *parser) addAttributes(e *element) {
	o, mark := p.options, p.build.Mark()
	for _, a := range p.attributes {
		v := message.String(a.value)
		if o.namespaces {
			v = p.qualifiedAttribute(a)
		}
		v = p.process(o.attrValues, v, a.name)
		if name := p.processName(o.attrNames, a.name); o.mergeAttrs {
			e.add(name, v, o.explicitArray)
		} else {
			p.build.Add(name, v)
		}
	}
	if !o.mergeAttrs {
		e.add(o.AttrKey, p.build.Object(mark), false)
	}
}

var spaceRun = regexp.MustCompile(`[\s\p{Z}]{2,}`)

func normalized(text string) string { return message.Trim(spaceRun.ReplaceAllString(text, " ")) }

func (p *parser) characters(text string, cdata bool) {
	o, e := p.options, p.top()
	if text == "" {
		return
	}
	e.addText(text)
	e.cdata = e.cdata || cdata
	if o.childOrder && o.charsAsChildren && (o.whiteText || message.Trim(text) != "") {
		if o.normalize {
			text = normalized(text)
		}
		mark := p.build.Mark()
		p.build.Add(nameKey, message.String("__text__"))
		p.build.Add(o.CharKey, message.String(text))
		e.add(o.childKey, p.build.Object(mark), true)
	}
}

func (p *parser) closeNamed(tag string) {
	if len(p.elements) > 0 && p.top().tag == tag {
		p.close()
		return
	}
	p.complainOfLast("Unexpected close tag </" + tag + ">")
	if malformed, ok := errors.AsType[*syntaxError](p.err); ok && len(p.elements) > 0 {
		malformed.closeTag, malformed.openTag = tag, p.top().tag
	}
	if p.openTags[tag] == 0 {
		if len(p.elements) > 0 {
			p.characters(p.text[max(0, strings.LastIndex(p.text[:p.at], "</")):p.at], false)
		}
		return
	}
	for open := p.openTags[tag]; p.openTags[tag] == open && p.err == nil; {
		p.close()
	}
}

func (p *parser) close() {
	if p.err != nil {
		return
	}
	o, e := p.options, p.top()
	v := p.value(e)
	if p.unbind(e); !p.strict {
		p.openTags[e.tag]--
	}
	switch p.elements = p.elements[:len(p.elements)-1]; {
	case len(p.elements) > 0:
		p.top().add(e.name, v, o.explicitArray)
	case o.explicitRoot:
		root := p.realm.NewObject()
		message.Set(root, e.name, v)
		p.root = root
	default:
		p.root = v
	}
}
