package parser

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// restoreAttributeOrder undoes the parser's sorting of the attributes of links
// and other formatting elements, for the matches and, if deep, what they hold.
// Flows that search the markup expect it as the page has it.
func restoreAttributeOrder(page string, matches []*html.Node, deep bool) {
	sorted := map[string][]*html.Node{}
	note := func(n *html.Node) {
		if len(n.Attr) > 1 && isFormatting(n.DataAtom) {
			key := attributeSet(n.Attr)
			sorted[key] = append(sorted[key], n)
		}
	}
	visited := map[*html.Node]bool{}
	for _, match := range matches {
		if visited[match] {
			continue
		}
		if note(match); deep {
			for n := range match.Descendants() {
				if note(n); n.FirstChild != nil && len(matches) > 1 {
					visited[n] = true
				}
			}
		}
	}
	for tokens := html.NewTokenizer(strings.NewReader(page)); len(sorted) > 0; {
		switch tokens.Next() {
		case html.ErrorToken:
			return
		case html.StartTagToken, html.SelfClosingTagToken:
			name, more := tokens.TagName()
			if !isFormatting(atom.Lookup(name)) {
				continue
			}
			var written []html.Attribute
			for more {
				var key, value []byte
				key, value, more = tokens.TagAttr()
				written = append(written, html.Attribute{Key: string(key), Val: string(value)})
			}
			key := attributeSet(written)
			for _, n := range sorted[key] {
				copy(n.Attr, written)
			}
			delete(sorted, key)
		}
	}
}

func isFormatting(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}

// attributeSet is the same for the same attributes in any order.
func attributeSet(attributes []html.Attribute) string {
	pairs := make([]string, len(attributes))
	for i, a := range attributes {
		pairs[i] = a.Key + "=" + a.Val
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\x00")
}
