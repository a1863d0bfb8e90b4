package jsonata

import (
	"math"
	"strconv"
	"strings"

	"duckflow/runtime/message"
)

// limit reads the argument that caps the number of matches.
func (c call) limit(i int, code string) int {
	if c.args[i] == nil {
		return maxTextBytes
	}
	if c.number(i) < 0 {
		panic(fail(code, "the limit in argument %d cannot be negative", i+1))
	}
	return whole(math.Ceil(c.number(i)))
}

func contains(c call) value {
	switch pattern := c.args[1].(type) {
	case nil:
		return nil
	case *function:
		return message.Bool(c.firstMatch(pattern, c.string(0)) != nil)
	}
	return message.Bool(strings.Contains(c.string(0), c.string(1)))
}

func matchAll(c call) value {
	found := sequenceOf()
	c.eachMatch(c.function(), c.string(0), c.limit(2, "D3040"), func(m *match) {
		o := c.Realm.NewObject()
		message.Set(o, "match", message.String(m.text))
		message.Set(o, "index", message.Int(m.index))
		message.Set(o, "groups", c.export(arrayOf(m.groups)))
		found.add(o)
	})
	return found
}

func split(c call) value {
	s, limit, parts := c.string(0), c.limit(2, "D3020"), &list{}
	add := func(part string) bool {
		if parts.len() < limit {
			parts.add(message.String(part))
		}
		c.spend(1)
		return parts.len() < limit
	}
	switch separator := c.args[1].(type) {
	case nil:
		panic(fail("T0410", "$split needs a separator"))
	case *function:
		at := 0
		c.eachMatch(separator, s, limit, func(m *match) {
			add(s[at:m.from])
			at = m.to
		})
		add(s[at:])
	default:
		if c.args[2] != nil {
			limit = whole(c.number(2))
		}
		strings.SplitSeq(s, c.string(1))(add)
	}
	return parts
}

func replace(c call) value {
	s, limit := c.string(0), c.limit(3, "D3011")
	if c.args[1] == nil {
		panic(fail("T0410", "$replace needs a pattern"))
	}
	matcher, isMatcher := c.args[1].(*function)
	if !isMatcher {
		return message.String(replaceText(c, s, c.string(1), limit))
	}
	var text strings.Builder
	at := 0
	c.eachMatch(matcher, s, limit, func(m *match) {
		text.WriteString(s[at:m.from])
		if at = m.to; typeOf(c.args[2]) == tString {
			c.expand(&text, c.string(2), m)
			return
		}
		replacement := c.args[2]
		if f, ok := replacement.(*function); ok {
			replacement = c.invoke(f, c.matchObject(m))
		}
		text.WriteString(replacementText(replacement))
		checkText(text.Len())
	})
	text.WriteString(s[at:])
	return message.String(text.String())
}

func replacementText(v value) string {
	s, ok := message.AsString(v)
	if !ok {
		panic(fail("D3012", "$replace can put only a string in place of a match, not %s", describe(v)))
	}
	return s
}

func replaceText(c call, s, pattern string, limit int) string {
	if pattern == "" {
		panic(fail("D3010", "the pattern of $replace cannot be empty"))
	}
	count := min(limit, strings.Count(s, pattern))
	if count == 0 {
		return s
	}
	replacement := replacementText(c.args[2])
	checkText(whole(float64(len(s)) + float64(count)*float64(len(replacement)-len(pattern))))
	c.spendOnText(count * len(replacement))
	return strings.Replace(s, pattern, replacement, count)
}

// expand writes a replacement in which $0 is the match, $1 its first group and $$ a dollar.
func (r *run) expand(text *strings.Builder, template string, m *match) {
	for {
		before, rest, found := strings.Cut(template, "$")
		text.WriteString(before)
		checkText(text.Len())
		if !found {
			return
		}
		number, digits := groupNumber(rest, len(m.groups))
		switch template = rest[digits:]; {
		case digits == 0:
			text.WriteByte('$')
			template = strings.TrimPrefix(rest, "$")
		case number == 0:
			text.WriteString(m.text)
		case number <= len(m.groups):
			text.WriteString(r.text(m.groups[number-1], ""))
		}
	}
}

// groupNumber reads one digit, and more while they still name a group.
func groupNumber(s string, groups int) (number, digits int) {
	for digits < len(s) && (digits == 0 || number > 0) {
		longer, err := strconv.ParseUint(s[:digits+1], 10, 31)
		if err != nil || digits > 0 && int(longer) > groups {
			break
		}
		number, digits = int(longer), digits+1
	}
	return number, digits
}
