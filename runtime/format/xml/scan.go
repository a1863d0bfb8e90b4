package xml

import (
	stdxml "encoding/xml"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	characters
	cdataSection
	startTag
	emptyTag
	endTag
)

type attribute struct{ name, value string }

// scanner reads tokens. It stands in for encoding/xml, which copies each
// token and is several times slower. After an error it is at the end.
type scanner struct {
	text       string
	at         int
	strict     bool
	attributes []attribute // of the last start tag
	hasDoctype bool
	err        error
}

func (s *scanner) stop(err error) {
	if s.err == nil {
		s.err = err
	}
	s.at = len(s.text)
}

// fail stops at the character that comes next.
func (s *scanner) fail(problem string) {
	_, size := utf8.DecodeRuneInString(s.text[s.at:])
	read := s.text[:s.at+size]
	s.stop(&syntaxError{
		problem: problem, char: read[s.at:], position: utf8.RuneCountInString(read),
		line: strings.Count(read, "\n"), column: utf8.RuneCountInString(read[strings.LastIndexByte(read, '\n')+1:]),
	})
}

// complain fails unless the option strict is off.
func (s *scanner) complain(problem string) {
	if s.strict {
		s.fail(problem)
	}
}

// complainOfLast is complain for a fault that the last byte read brought to light.
func (s *scanner) complainOfLast(problem string) {
	if s.strict {
		s.at--
		s.fail(problem)
	}
}

func (s *scanner) skip(prefix string) bool {
	found := strings.HasPrefix(s.text[s.at:], prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func (s *scanner) skipSpace() bool {
	start := s.at
	for s.at < len(s.text) && isSpace(s.text[s.at]) {
		s.at++
	}
	return s.at > start
}

// until returns the text up to end and moves past both.
func (s *scanner) until(end string) string {
	inside, _, found := strings.Cut(s.text[s.at:], end)
	if !found {
		s.at = len(s.text)
		s.fail("Unexpected end, with no " + end)
		return ""
	}
	s.at += len(inside) + len(end)
	return inside
}

// nameLength returns the length of the XML name that text starts with.
func nameLength(text string) int {
	for i, c := range text {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z', c == '_', c == ':', c >= 0xC0 && c != '×' && c != '÷' && !unicode.IsSpace(c):
		case i > 0 && ('0' <= c && c <= '9' || c == '-' || c == '.' || c == '·'):
		default:
			return i
		}
	}
	return len(text)
}

func (s *scanner) name() string {
	start := s.at
	if s.at += nameLength(s.text[start:]); s.strict {
		return s.text[start:s.at]
	}
	return strings.ToUpper(s.text[start:s.at])
}

// next returns a token and its text or name.
func (s *scanner) next() (tokenKind, string) {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case rest[0] != '<':
			text, _, _ := strings.Cut(rest, "<")
			return characters, s.unescape(text)
		case s.skip("</"):
			name := s.name()
			if s.skipSpace(); name == "" || !s.skip(">") {
				s.complain("Invalid closing tag")
				s.until(">")
			}
			return endTag, name
		case s.skip("<!--"):
			s.until("-->")
		case s.skip("<![CDATA["):
			return cdataSection, s.until("]]>")
		case s.skip("<?"):
			s.until("?>")
		case s.skip("<!"):
			s.declaration()
		default:
			s.at++
			if name := s.name(); name != "" {
				return s.tag(), name
			}
			s.complain("Unencoded <")
			return characters, "<"
		}
	}
	return endOfText, ""
}

// declaration passes over a DOCTYPE and all that it declares.
func (s *scanner) declaration() {
	s.hasDoctype = true
	for open := 1; open > 0; {
		switch {
		case s.at >= len(s.text):
			s.fail("Unexpected end")
			return
		case s.skip("<!--"):
			s.until("-->")
		case s.skip(`"`), s.skip(`'`):
			s.until(s.text[s.at-1 : s.at])
		case s.skip("<"):
			open++
		case s.skip(">"):
			open--
		default:
			s.at++
		}
	}
}

// tag reads what follows the name in a start tag.
func (s *scanner) tag() tokenKind {
	const few = 16
	var many map[string]bool
	for s.attributes = s.attributes[:0]; ; {
		spaced := s.skipSpace()
		switch {
		case s.skip(">"):
			return startTag
		case s.skip("/>"):
			return emptyTag
		case s.at >= len(s.text):
			s.fail("Unexpected end")
			return endOfText
		}
		name := s.name()
		if name == "" || !spaced && s.strict {
			s.at -= len(name)
			s.complain("Invalid character in a tag")
		}
		if name == "" {
			s.at = min(s.at+1, len(s.text))
			continue
		}
		value := s.attributeValue()
		if many[name] || slices.ContainsFunc(s.attributes[:min(few, len(s.attributes))], func(a attribute) bool { return a.name == name }) {
			s.complainOfLast("Duplicate attribute " + name)
			continue
		}
		if s.attributes = append(s.attributes, attribute{name, value}); len(s.attributes) == few {
			many = map[string]bool{}
		} else if many != nil {
			many[name] = true
		}
	}
}

func (s *scanner) attributeValue() string {
	afterName := s.at
	if s.skipSpace(); !s.skip("=") {
		s.at = afterName
		s.complain("Attribute without value")
		return ""
	}
	if s.skipSpace(); s.skip(`"`) || s.skip(`'`) {
		quote := s.text[s.at-1 : s.at]
		raw, _, _ := strings.Cut(s.text[s.at:], quote)
		if s.strict {
			raw = strings.ReplaceAll(strings.ReplaceAll(raw, "\n", " "), "\t", " ")
		}
		value := s.unescape(raw)
		s.skip(quote)
		return value
	}
	s.complain("Unquoted attribute value")
	rest := s.text[s.at:]
	if end := strings.IndexAny(rest, " \t\r\n>"); end >= 0 {
		rest = rest[:end]
	}
	return s.unescape(rest)
}

// unescape moves past raw, which comes next, and returns it with its entities replaced.
func (s *scanner) unescape(raw string) string {
	end := s.at + len(raw)
	if strings.IndexByte(raw, '&') < 0 {
		s.at = end
		return raw
	}
	text := make([]byte, 0, len(raw))
	for {
		plain, rest, found := strings.Cut(raw, "&")
		if text = append(text, plain...); !found {
			s.at = end
			return string(text)
		}
		replacement, length := entity(rest)
		if length == 0 && s.strict {
			s.at = end - len(rest) + max(0, strings.IndexAny(rest, "; &"))
			if s.hasDoctype {
				s.fail("Invalid character entity (those that a DOCTYPE declares are never expanded)")
			}
			s.fail("Invalid character entity")
			return ""
		}
		text, raw = append(text, replacement...), rest[length:]
	}
}

// entity reads what follows an ampersand; the length is 0 if that is no entity.
func entity(text string) (replacement string, length int) {
	const longest = 32
	name, _, closed := strings.Cut(text[:min(len(text), longest)], ";")
	if !closed {
		return "&", 0
	}
	if digits, numeric := strings.CutPrefix(name, "#"); numeric && digits != "" {
		base := 10
		if digits[0]|0x20 == 'x' {
			digits, base = digits[1:], 16
		}
		if n, err := strconv.ParseUint(digits, base, 21); err == nil && isLegal(rune(n)) {
			return string(rune(n)), len(name) + 1
		}
	}
	if replacement, known := stdxml.HTMLEntity[name]; known {
		return replacement, len(name) + 1
	}
	if strings.EqualFold(name, "apos") {
		return "'", len(name) + 1
	}
	if replacement, known := stdxml.HTMLEntity[strings.ToLower(name)]; known {
		return replacement, len(name) + 1
	}
	return "&", 0
}

// isLegal reports whether XML can hold c at all.
func isLegal(c rune) bool {
	return c >= ' ' && c != 0xFFFE && c != 0xFFFF && utf8.ValidRune(c) || c == '\n' || c == '\t' || c == '\r'
}
