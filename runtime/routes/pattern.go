package routes

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Param is a part of the path that a pattern captured. Unnamed ones, such as
// *, are numbered from 0.
type Param struct {
	Name, Value string
	// Absent marks an optional parameter that the path left out.
	Absent bool
}

// pattern is an Express 4 path: letter case and a final slash do not matter.
type pattern struct {
	literal    string
	expression *regexp.Regexp
}

// token finds an escape, a :name with its prefix, constraint and ?, or a
// character whose meaning differs from that in a regular expression.
var token = regexp.MustCompile(`\\.|\(\?:|(/?\.?):(\w+)(?:\((.*?)\))?(\*?)(\??)|/\((?:\?:)?|[.*]`)

func compile(path string) (pattern, error) {
	path = strings.TrimSuffix("/"+strings.TrimPrefix(path, "/"), "/")
	if !strings.ContainsAny(path, `:*?+()[]{}|\^$`) {
		return pattern{literal: path}, nil
	}
	expression, err := regexp.Compile("(?i)^" + token.ReplaceAllStringFunc(path, translate) + "/?$")
	if err != nil {
		return pattern{}, fmt.Errorf("the path %q is not a valid pattern: %w", path, err)
	}
	return pattern{expression: expression}, nil
}

func translate(text string) string {
	parts := token.FindStringSubmatch(text)
	prefix, name, constraint, rest, optional := parts[1], parts[2], parts[3], parts[4], parts[5]
	switch {
	case text == "*":
		return "(.*)"
	case text == ".":
		return `\.`
	case strings.HasPrefix(text, "/("):
		return "/(?:"
	case name == "":
		return text
	}
	separators := "/" + strings.TrimPrefix(prefix, "/")
	switch constraint {
	case "":
		constraint = "[^" + separators + "]+?"
	case "*":
		constraint = ".*"
	}
	if rest != "" {
		rest = "((?:[" + separators + "].+?)?)"
	}
	return "(?:" + regexp.QuoteMeta(prefix) + "(?P<" + name + ">" + constraint + ")" + rest + ")" + optional
}

// match takes a path that is still percent-encoded.
func (p pattern) match(path string) (params []Param, fits bool, err error) {
	if p.expression == nil {
		return nil, strings.EqualFold(strings.TrimSuffix(path, "/"), p.literal), nil
	}
	spans := p.expression.FindStringSubmatchIndex(path)
	if spans == nil {
		return nil, false, nil
	}
	unnamed := 0
	for i, name := range p.expression.SubexpNames()[1:] {
		if name == "" {
			name = strconv.Itoa(unnamed)
			unnamed++
		}
		start, end := spans[2*i+2], spans[2*i+3]
		param := Param{Name: name, Absent: start < 0}
		if !param.Absent {
			if param.Value, err = url.PathUnescape(path[start:end]); err != nil {
				return nil, true, err
			}
		}
		params = append(params, param)
	}
	return params, true, nil
}
