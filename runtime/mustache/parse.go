// Package mustache renders Mustache templates on message values, with the
// look-up, escaping and white space rules of mustache.js, which Node-RED uses.
package mustache

import (
	"fmt"
	"strings"

	"duckflow/runtime/message"
)

const maxNesting = 1000

// Template is a parsed template. It holds no values, so goroutines may share it.
type Template struct {
	body  []part
	names []string
}

// Names lists what the template's tags look up, with repeats.
func (t *Template) Names() []string { return t.names }

// A part's kind is the character that marks its tag, if it has one.
const (
	literal    = 't'
	escaped    = 'v'
	raw        = '&'
	section    = '#'
	inverted   = '^'
	end        = '/'
	delimiters = '='
)

type part struct {
	kind byte
	text string   // a literal's text or a tag's name
	keys []string // the name, split at its dots
	// from and to are where a tag starts and ends in the source.
	from, to int
	body     []part
	source   string // a section's body as written
}

// Parse reads a template. Partials render as nothing, as they do in Node-RED.
func Parse(source string) (*Template, error) {
	s := scanner{source: source, opening: "{{", closing: "}}"}
	if err := s.scan(); err != nil {
		return nil, err
	}
	return nest(source, s.parts)
}

// scanner makes a flat list of literals and tags.
type scanner struct {
	source           string
	at               int
	opening, closing string
	parts            []part

	lineStart               int // the first part on this line
	lineHasTag, lineHasText bool
}

func (s *scanner) scan() error {
	for {
		text, _, found := strings.Cut(s.source[s.at:], s.opening)
		for line := range strings.Lines(text) {
			s.parts = append(s.parts, part{kind: literal, text: line})
			s.lineHasText = s.lineHasText || message.Trim(line) != ""
			if strings.HasSuffix(line, "\n") {
				s.endLine()
			}
		}
		if s.at += len(text); !found {
			s.endLine()
			return nil
		}
		if err := s.tag(); err != nil {
			return err
		}
	}
}

// endLine drops a line that has only white space and tags that print nothing.
func (s *scanner) endLine() {
	if s.lineHasTag && !s.lineHasText {
		for i := s.lineStart; i < len(s.parts); i++ {
			if s.parts[i].kind == literal {
				s.parts[i].text = ""
			}
		}
	}
	s.lineStart, s.lineHasTag, s.lineHasText = len(s.parts), false, false
}

func (s *scanner) tag() error {
	tag := part{kind: escaped, from: s.at}
	rest := strings.TrimLeftFunc(s.source[s.at+len(s.opening):], message.IsSpace)
	if rest != "" && strings.IndexByte("#^/>{&=!", rest[0]) >= 0 {
		tag.kind, rest = rest[0], rest[1:]
	}
	var closed bool
	switch tag.kind {
	case '{':
		tag.kind = raw
		tag.text, rest, closed = strings.Cut(rest, "}"+s.closing)
	case delimiters:
		tag.text, rest, _ = strings.Cut(rest, "=")
		_, rest, closed = strings.Cut(rest, s.closing)
	default:
		tag.text, rest, closed = strings.Cut(rest, s.closing)
	}
	if !closed {
		return problem(s.source, tag, "Unclosed tag")
	}
	s.at = len(s.source) - len(rest)
	tag.text, tag.to = message.Trim(tag.text), s.at
	if tag.kind == delimiters {
		pair := strings.FieldsFunc(tag.text, message.IsSpace)
		if len(pair) < 2 {
			return problem(s.source, tag, "A change of delimiters needs two of them")
		}
		s.opening, s.closing = pair[0], pair[1]
	}
	s.parts = append(s.parts, tag)
	s.lineHasTag = true
	s.lineHasText = s.lineHasText || tag.kind == escaped || tag.kind == raw
	return nil
}

// nest moves the parts between a section's tags into the section.
func nest(source string, parts []part) (*Template, error) {
	t := &Template{}
	open := []part{{}}
	for i := 0; i < len(parts); i++ {
		p, inner := parts[i], &open[len(open)-1]
		switch p.kind {
		case literal:
			var text strings.Builder
			for text.WriteString(p.text); i+1 < len(parts) && parts[i+1].kind == literal; i++ {
				text.WriteString(parts[i+1].text)
			}
			inner.body = append(inner.body, part{kind: literal, text: text.String()})
		case escaped, raw:
			inner.body = append(inner.body, t.named(p))
		case section, inverted:
			if len(open) > maxNesting {
				return nil, problem(source, p, fmt.Sprintf("Sections are nested more than %d deep", maxNesting))
			}
			open = append(open, t.named(p))
		case end:
			if len(open) == 1 {
				return nil, problem(source, p, fmt.Sprintf("Unopened section %q", p.text))
			}
			if inner.text != p.text {
				return nil, unclosed(source, *inner)
			}
			inner.source = source[inner.to:p.from]
			open = open[:len(open)-1]
			open[len(open)-1].body = append(open[len(open)-1].body, *inner)
		}
	}
	if len(open) > 1 {
		return nil, unclosed(source, open[len(open)-1])
	}
	t.body = open[0].body
	return t, nil
}

func (t *Template) named(tag part) part {
	t.names = append(t.names, tag.text)
	if tag.keys = []string{tag.text}; strings.IndexByte(tag.text, '.') > 0 {
		tag.keys = strings.Split(tag.text, ".")
	}
	return tag
}

func unclosed(source string, tag part) error {
	return problem(source, tag, fmt.Sprintf("Unclosed section %q", tag.text))
}

func problem(source string, tag part, what string) error {
	return fmt.Errorf("%s on line %d of the template", what, 1+strings.Count(source[:tag.from], "\n"))
}
