// Package xml converts between XML and message values with the layout and the
// options of xml2js, the library behind Node-RED's xml node.
package xml

import (
	"cmp"

	"duckflow/runtime/message"
)

const defaultRootName = "root"

// Options are xml2js's. Make them with [ReadOptions].
type Options struct {
	// AttrKey and CharKey name the properties for an element's attributes and text.
	AttrKey, CharKey string
	// Pretty puts each element on a line of its own.
	Pretty bool

	childKey                                                 string
	strict, namespaces, ignoreAttrs, mergeAttrs              bool
	trim, normalize, normalizeTags                           bool
	explicitCharKey, explicitRoot, explicitArray             bool
	explicitChildren, childOrder, charsAsChildren, whiteText bool
	emptyTag                                                 message.Value
	// Arrays of functions, or nil.
	tagNames, attrNames, attrValues, values *message.Object
	source                                  *message.Object // holds validator and emptyTag, if those are functions

	rootName, indent, newline, beforeSlash string
	offset                                 int
	headless, cdata, allowEmpty, keepMixed bool
	declaration, doctype                   message.Value
}

// ReadOptions reads an xml2js options object, which may be nil.
func ReadOptions(source *message.Object) *Options {
	var top settings
	if source != nil {
		top = settings{source}
	}
	o := &Options{
		AttrKey: cmp.Or(top.text("attrkey", ""), "$"), CharKey: cmp.Or(top.text("charkey", ""), "_"), childKey: top.text("childkey", "$$"),
		strict: top.flag("strict", true), namespaces: top.flag("xmlns", false),
		ignoreAttrs: top.flag("ignoreAttrs", false), mergeAttrs: top.flag("mergeAttrs", false),
		trim: top.flag("trim", false), normalize: top.flag("normalize", false), normalizeTags: top.flag("normalizeTags", false),
		explicitCharKey: top.flag("explicitCharkey", false), explicitRoot: top.flag("explicitRoot", true),
		explicitArray: top.flag("explicitArray", true), explicitChildren: top.flag("explicitChildren", false),
		charsAsChildren: top.flag("charsAsChildren", false), whiteText: top.flag("includeWhiteChars", false),
		emptyTag: top.get("emptyTag"), source: source,
		tagNames: top.list("tagNameProcessors"), attrNames: top.list("attrNameProcessors"),
		attrValues: top.list("attrValueProcessors"), values: top.list("valueProcessors"),
		rootName: top.text("rootName", defaultRootName), headless: top.flag("headless", false), cdata: top.flag("cdata", false),
		declaration: top.get("xmldec"), doctype: top.get("doctype"),
	}
	o.childOrder = o.explicitChildren && top.flag("preserveChildrenOrder", false)
	render := settings{top.get("renderOpts")}
	o.Pretty = render.flag("pretty", message.IsUndefined(render.Value))
	o.indent, o.newline = render.text("indent", "  "), render.text("newline", "\n")
	o.allowEmpty, o.keepMixed = render.flag("allowEmpty", false), render.flag("dontPrettyTextNodes", false)
	o.offset = int(min(render.get("offset").ToInteger(), message.MaxDepth))
	if space := render.get("spaceBeforeSlash"); space == message.True {
		o.beforeSlash = " "
	} else if space.ToBoolean() {
		o.beforeSlash = space.String()
	}
	return o
}

// settings reads the properties of what may be an object.
type settings struct{ message.Value }

func (s settings) get(key string) message.Value {
	if o, ok := s.Value.(*message.Object); ok {
		return message.Get(o, key)
	}
	return message.Undefined
}

func (s settings) flag(key string, fallback bool) bool {
	if v := s.get(key); !message.IsUndefined(v) {
		return v.ToBoolean()
	}
	return fallback
}

func (s settings) text(key, fallback string) string {
	if v := s.get(key); !message.IsNullish(v) {
		return v.String()
	}
	return fallback
}

func (s settings) list(key string) *message.Object {
	array, _ := message.AsArray(s.get(key))
	return array
}
