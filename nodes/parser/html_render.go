package parser

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"duckflow/runtime/message"
)

func isProse(n *html.Node) bool {
	return n.Type == html.TextNode && n.Parent.DataAtom != atom.Script && n.Parent.DataAtom != atom.Style
}

func elementText(element *html.Node) string {
	if only := element.FirstChild; only != nil && only == element.LastChild && isProse(only) {
		return only.Data
	}
	var text strings.Builder
	for n := range element.Descendants() {
		if isProse(n) {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

// innerHTML is the DOM's, trimmed. html.Render escapes more and closes void
// elements, which flows that match on the text would notice.
func innerHTML(element *html.Node) string {
	var m markup
	m.children(element)
	return message.Trim(string(m.out))
}

// innerXML returns an element's trimmed content as XML in ASCII.
func innerXML(element *html.Node) string {
	if holdsRawText(element) || element.Namespace != "" {
		// Node-RED parses the content again as HTML, which shows only here.
		context := &html.Node{Type: html.ElementNode, Data: "template", DataAtom: atom.Template}
		if nodes, err := html.ParseFragment(strings.NewReader(innerHTML(element)), context); err == nil {
			for _, n := range nodes {
				context.AppendChild(n)
			}
			element = context
		}
	}
	m := markup{xml: true, trimmed: element}
	m.children(element)
	return string(m.out)
}

func holdsRawText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Noscript, atom.Iframe, atom.Xmp, atom.Noembed, atom.Noframes, atom.Plaintext:
		return n.Namespace == ""
	}
	return false
}

func isVoid(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Area, atom.Base, atom.Basefont, atom.Bgsound, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr,
		atom.Img, atom.Input, atom.Keygen, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return n.Namespace == ""
	}
	return false
}

type markup struct {
	out     []byte
	xml     bool
	trimmed *html.Node // the element whose content loses its outer white space
}

func (m *markup) raw(pieces ...string) {
	for _, piece := range pieces {
		m.out = append(m.out, piece...)
	}
}

func (m *markup) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch n.Type {
		case html.CommentNode:
			m.raw("<!--", n.Data, "-->")
		case html.ElementNode:
			m.element(n)
		case html.TextNode:
			m.text(n)
		}
	}
}

func (m *markup) text(n *html.Node) {
	text, blank := n.Data, func(c rune) bool { return c != '\u00a0' && message.IsSpace(c) }
	if n.Parent == m.trimmed && n.PrevSibling == nil {
		text = strings.TrimLeftFunc(text, blank)
	}
	if n.Parent == m.trimmed && n.NextSibling == nil {
		text = strings.TrimRightFunc(text, blank)
	}
	if !m.xml && holdsRawText(n.Parent) {
		m.raw(text)
	} else {
		m.escape(text, false)
	}
}

func (m *markup) element(n *html.Node) {
	m.raw("<", n.Data)
	for _, attribute := range n.Attr {
		if m.raw(" "); attribute.Namespace != "" && !m.xml {
			m.raw(attribute.Namespace, ":")
		}
		m.raw(attribute.Key, `="`)
		m.escape(attribute.Val, true)
		m.raw(`"`)
	}
	switch {
	case m.xml && n.FirstChild == nil:
		m.raw("/>")
	case !m.xml && isVoid(n):
		m.raw(">")
	default:
		m.raw(">")
		m.children(n)
		m.raw("</", n.Data, ">")
	}
}

func (m *markup) escape(text string, inAttribute bool) {
	for _, c := range text {
		switch {
		case c == '&':
			m.raw("&amp;")
		case c == '<' && (m.xml || !inAttribute):
			m.raw("&lt;")
		case c == '>' && (m.xml || !inAttribute):
			m.raw("&gt;")
		case c == '"' && (m.xml || inAttribute):
			m.raw("&quot;")
		case c == '\'' && m.xml:
			m.raw("&apos;")
		case c >= utf8.RuneSelf && m.xml:
			m.out = fmt.Appendf(m.out, "&#x%X;", c)
		case c == '\u00a0':
			m.raw("&nbsp;")
		default:
			m.out = utf8.AppendRune(m.out, c)
		}
	}
}
