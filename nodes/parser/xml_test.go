package parser

import (
	"fmt"
	"testing"
)

func TestXMLToObject(t *testing.T) {
	with := func(options string) string {
		return `{payload: '<A x="1"> t  u<b>2</b><c/><b>3</b></A>', options: {` + options + `}}`
	}
	bomb := `<!DOCTYPE a [<!ENTITY e0 "x">`
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf(`<!ENTITY e%d "&e%d;&e%[2]d;">`, i, i-1)
	}
	checkConversions(t, "xml", []conversion{
		{msg: with(``), payload: `{"A":{"_":" t  u","$":{"x":"1"},"b":["2","3"],"c":[""]}}`},
		{fields: `"attr":"@","chr":"#"`, msg: `{payload: '<a x="1">t</a>'}`, payload: `{"a":{"#":"t","@":{"x":"1"}}}`},
		{msg: with(`explicitArray: false, mergeAttrs: true, normalize: true, normalizeTags: true, emptyTag: null`), payload: `{"a":{"_":"t u","x":"1","b":["2","3"],"c":null}}`},
		{msg: with(`explicitRoot: false, ignoreAttrs: true, trim: true, explicitCharkey: true`), payload: `{"_":"t  u","b":[{"_":"2"},{"_":"3"}],"c":[""]}`},
		{msg: with(`explicitChildren: true`), payload: `{"A":{"$":{"x":"1"},"_":" t  u","$$":{"b":["2","3"],"c":[""]}}}`},
		{
			msg:     `{payload: '<a>t<b>1</b></a>', options: {explicitChildren: true, preserveChildrenOrder: true}}`,
			payload: `{"a":{"_":"t","#name":"a","$$":[{"_":"1","#name":"b"}],"b":["1"]}}`,
		},
		{
			msg:     with(`valueProcessors: [v => +v || v], tagNameProcessors: [n => n + n], attrNameProcessors: [n => "y"], attrValueProcessors: [Number], emptyTag: () => []`),
			payload: `{"AA":{"_":" t  u","$":{"y":1},"bb":[2,3],"cc":[[]]}}`,
		},
		{msg: with(`validator(path) { throw new Error("refused " + path) }`), err: "refused /A/b"},
		{msg: `{payload: '<s:a xmlns:s="u"/>', options: {xmlns: true, ignoreAttrs: true}}`, payload: `{"s:a":{"$ns":{"uri":"u","local":"a"}}}`},
		{msg: `{payload: '<a x=1><b>&z</a>', options: {strict: false}}`, payload: `{"A":{"$":{"X":"1"},"B":["&z"]}}`},
		{msg: `{payload: '\ufeff<?xml version="1.0"?>\r\n<a>&lt;&#233;\r\n<!-- c --><![CDATA[<b>]]></a>'}`, payload: `{"a":"<é\n<b>"}`},
		{
			msg:     `{payload: '<a><r x="1"><b>1</b><c>2</c><c>3</c></r><r><c>4</c></r></a>' + " ".repeat(5000)}`,
			payload: `{"a":{"r":[{"$":{"x":"1"},"b":["1"],"c":["2","3"]},{"c":["4"]}]}}`,
		},
		{msg: `{payload: " "}`, payload: `null`},
		{msg: `{payload: "<a>\n<b></a>"}`, err: "Unexpected close tag </a> at line 2, column 7"},
		{msg: `{payload: "<a>".repeat(1e5)}`, err: "10000 levels"},
		{msg: `{payload: '` + bomb + `]><a>&e39;</a>'}`, err: "never expanded"},
	})
}

func TestObjectToXML(t *testing.T) {
	checkConversions(t, "xml", []conversion{
		{
			msg:     `{payload: {a: {$: {x: '<"'}, _: "&", b: [1, {c: null}]}}}`,
			payload: `"<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?><a x=\"&lt;&quot;\">&amp;<b>1</b><b><c/></b></a>"`,
		},
		{
			msg:     `{payload: {a: "]]>]]>", b: new Date(0)}, options: {headless: true, cdata: true}}`,
			payload: `"<root>\n  <a><![CDATA[]]]]><![CDATA[>]]]]><![CDATA[>]]></a>\n  <b>1970-01-01T00:00:00.000Z</b>\n</root>"`,
		},
		{
			msg:     `{payload: {a: ""}, options: {rootName: "r", xmldec: {}, doctype: {sysID: "r.dtd"}, renderOpts: {allowEmpty: true}}}`,
			payload: `"<?xml version=\"1.0\"?><!DOCTYPE r SYSTEM \"r.dtd\"><r><a></a></r>"`,
		},
		{msg: `{payload: {"a><b": 1}}`, err: "Invalid character in name"},
		{msg: `{payload: {a: "\0"}}`, err: "cannot hold U+0000"},
		{msg: `(() => { const o = {}; o.o = o; return {payload: o} })()`, err: "10000 levels"},
	})
}
