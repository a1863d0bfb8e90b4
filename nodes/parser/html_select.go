package parser

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// selector is a CSS selector with jQuery's additions, which Node-RED accepts.
// cascadia does the matching. It knows nothing of filters by position, such as
// tr:eq(1) td, so a selector is cut into stages at those.
type selector struct {
	source       string
	alternatives [][]selectorStage
}

type selectorStage struct {
	match cascadia.Matcher
	keep  func(index, count int) bool // nil keeps all
}

// scopeMark is an attribute that no page can have, as the parser takes its
// space for the end of a name. It marks what the previous stage kept.
const scopeMark, scopeSelector = "in scope", `[in\ scope]`

const quotedText = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	selectorToken = regexp.MustCompile(`(?s)\\.|` + quotedText + `|` +
		`\[([^]=]+=)\s*([^]"'\s]*)\s*(i?)\]|` + // 1-3: an attribute with a bare value
		`:contains\(\s*(` + quotedText + `|[^)]*)\s*\)|` + // 4
		`:([a-z-]+)(?:\(\s*(-?\d+)\s*\))?|\s*>\s*|\s*\)|\s+|.`) // 5-6: a pseudo-class
	inputType = regexp.MustCompile(`^(checkbox|file|password|radio|reset|image|submit)$`)
)

func compileSelector(source string) (*selector, error) {
	s := &selector{source: source}
	if strings.TrimSpace(source) == "" {
		return s, nil
	}
	var stages []selectorStage
	var css string
	var closers []string      // for each open parenthesis, what ends it
	opened, relative := "", 0 // relative is the depth of an open :has(> …)
	for _, token := range append(selectorToken.FindAllStringSubmatch(source, -1), []string{",", 6: ""}) {
		keep, combinator := positionFilter(token[5], token[6]), strings.TrimSpace(token[0])
		switch {
		case len(closers) == 0 && (token[0] == "," || keep != nil):
			if keep != nil && (css == "" || strings.ContainsAny(css[len(css)-1:], " \t\n>+~")) {
				css += "*"
			}
			match, err := cascadia.Parse(strings.TrimSpace(css))
			if err != nil {
				return nil, err
			}
			if stages, css = append(stages, selectorStage{match, keep}), scopeSelector; keep == nil {
				s.alternatives, stages, css = append(s.alternatives, stages), nil, ""
			}
		case token[5] == "is" || token[5] == "where" || token[5] == "matches":
			css, opened = css+":not(:not", ")"
		case token[0] == "(":
			css, closers, opened = css+"(", append(closers, ")"+opened), ""
		case combinator == ")" && len(closers) > 0:
			if css, closers = css+closers[len(closers)-1], closers[:len(closers)-1]; relative > len(closers) {
				relative = 0
			}
		case combinator == ">" && strings.HasSuffix(css, ":has("):
			css, relative = strings.TrimSuffix(css, "(")+"child(", len(closers)
		case relative > 0 && relative == len(closers) && (combinator == ">" || combinator == ""):
			// :has(> a > b) is :haschild(a:haschild(b)).
			css += map[string]string{">": ":haschild(", "": ":has("}[combinator]
			closers[relative-1] += ")"
		default:
			css += standardToken(token)
		}
	}
	if len(closers) > 0 {
		return nil, fmt.Errorf("%d of its parentheses are never closed", len(closers))
	}
	return s, nil
}

// standardToken spells a token so that cascadia reads it as jQuery would.
func standardToken(token []string) string {
	switch pseudo := token[5]; {
	case token[1] != "":
		return "[" + token[1] + `"` + token[2] + `"` + token[3] + "]"
	case token[4] != "": // cascadia's own :contains ignores case
		text := token[4]
		if text[0] == '"' || text[0] == '\'' {
			text = strings.TrimSuffix(text[1:], text[:1])
		}
		var pattern strings.Builder
		for _, c := range strings.ReplaceAll(text, `\`, "") {
			fmt.Fprintf(&pattern, `\x{%x}`, c)
		}
		return ":matches(" + pattern.String() + ")"
	case pseudo == "icontains":
		return ":contains"
	case pseudo == "header":
		return ":not(:not(h1,h2,h3,h4,h5,h6))"
	case pseudo == "button":
		return ":not(:not(button,input[type=button]))"
	case pseudo == "parent":
		return ":not(:empty)"
	case pseudo == "selected":
		return ":checked:not(input)"
	case inputType.MatchString(pseudo):
		return "[type=" + pseudo + "]"
	}
	return token[0]
}

// positionFilter returns nil unless name is one of jQuery's filters by position.
func positionFilter(name, argument string) func(index, count int) bool {
	n, _ := strconv.Atoi(argument)
	if name == "last" {
		n = -1
	}
	var wanted int // how an index must compare with n
	switch name {
	case "even", "odd":
		return func(index, _ int) bool { return index%2 == 0 == (name == "even") }
	case "lt":
		wanted = -1
	case "gt":
		wanted = 1
	case "eq", "nth", "first", "last":
	default:
		return nil
	}
	return func(index, count int) bool {
		if n < 0 {
			index -= count
		}
		return cmp.Compare(index, n) == wanted
	}
}

// find returns the matches in document order.
func (s *selector) find(document *html.Node) (found []*html.Node) {
	if len(s.alternatives) == 1 {
		return findStages(document, s.alternatives[0])
	}
	matched := map[*html.Node]bool{}
	for _, stages := range s.alternatives {
		for _, n := range findStages(document, stages) {
			matched[n] = true
		}
	}
	for n := range document.Descendants() {
		if matched[n] {
			found = append(found, n)
		}
	}
	return found
}

func findStages(document *html.Node, stages []selectorStage) (scope []*html.Node) {
	for _, stage := range stages {
		for _, n := range scope {
			n.Attr = append(n.Attr, html.Attribute{Key: scopeMark})
		}
		matches := cascadia.QueryAll(document, stage.match)
		for _, n := range scope {
			n.Attr = n.Attr[:len(n.Attr)-1]
		}
		scope = nil
		for i, n := range matches {
			if stage.keep == nil || stage.keep(i, len(matches)) {
				scope = append(scope, n)
			}
		}
	}
	return scope
}
