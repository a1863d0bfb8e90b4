package xml

import (
	"strings"

	"duckflow/runtime/message"
)

func splitName(name string) (prefix, local string) {
	if prefix, local, found := strings.Cut(name, ":"); found || name == "xmlns" {
		return prefix, local
	}
	return "", name
}

// bind brings the namespaces that the last start tag declares into scope.
func (p *parser) bind(e *element) {
	if p.bindings == nil {
		p.bindings = map[string][]string{"xml": {"http://www.w3.org/XML/1998/namespace"}, "xmlns": {"http://www.w3.org/2000/xmlns/"}}
	}
	for _, a := range p.attributes {
		if prefix, declared := splitName(a.name); prefix == "xmlns" {
			p.bindings[declared], e.prefixes = append(p.bindings[declared], a.value), append(e.prefixes, declared)
		}
	}
}

func (p *parser) unbind(e *element) {
	for _, prefix := range e.prefixes {
		p.bindings[prefix] = p.bindings[prefix][:len(p.bindings[prefix])-1]
	}
}

func (p *parser) resolve(prefix string) string {
	if uris := p.bindings[prefix]; len(uris) > 0 {
		return uris[len(uris)-1]
	}
	if prefix != "" {
		p.complainOfLast("Unbound namespace prefix " + prefix)
	}
	return prefix
}

func (p *parser) qualifiedTag(tag string) message.Value {
	prefix, local := splitName(tag)
	return p.texts(attribute{"uri", p.resolve(prefix)}, attribute{"local", local})
}

func (p *parser) qualifiedAttribute(a attribute) message.Value {
	prefix, local := splitName(a.name)
	uri := ""
	if prefix != "" {
		uri = p.resolve(prefix)
	}
	return p.texts(attribute{"name", a.name}, attribute{"value", a.value}, attribute{"prefix", prefix}, attribute{"local", local}, attribute{"uri", uri})
}

// texts returns an object whose properties are strings.
func (p *parser) texts(properties ...attribute) message.Value {
	mark := p.build.Mark()
	for _, property := range properties {
		p.build.Add(property.name, message.String(property.value))
	}
	return p.build.Object(mark)
}
