package moment

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// token is a part of a format string: literal text, or a letter repeated.
type token struct {
	text    string
	letter  byte // 0 for literal text
	count   int
	ordinal bool
}

// lengths lists how often a letter may repeat within one token.
func lengths(letter byte) []int {
	switch letter {
	case 'M', 'D', 'd', 'y':
		return []int{4, 3, 2, 1}
	case 'w', 'W', 'h', 'H', 'k', 'm', 's', 'z', 'Z':
		return []int{2, 1}
	case 'Q', 'e', 'E', 'a', 'A', 'x', 'X':
		return []int{1}
	case 'Y':
		return []int{6, 5, 4, 2, 1}
	case 'g', 'G':
		return []int{5, 4, 2}
	case 'N':
		return []int{5, 4, 3, 2, 1}
	case 'S':
		return []int{9, 8, 7, 6, 5, 4, 3, 2, 1}
	}
	return nil
}

// tokens remembers the first few formats, which are an expression's own.
func (l *locale) tokens(layout string) []token {
	tokens, known := l.layouts[layout]
	if !known {
		if tokens = l.tokenize(nil, layout); len(l.layouts) < 16 {
			l.layouts[layout] = tokens
		}
	}
	return tokens
}

// tokenize appends the tokens of layout, with L, LT and the like spelt out for l.
func (l *locale) tokenize(tokens []token, layout string) []token {
	for layout != "" {
		if long, length := l.longFormat(layout); length > 0 {
			tokens, layout = l.tokenize(tokens, long), layout[length:]
			continue
		}
		t, length := nextToken(layout)
		tokens, layout = append(tokens, t), layout[length:]
	}
	return tokens
}

func nextToken(layout string) (t token, length int) {
	switch layout[0] {
	case '[':
		inside, _, _ := strings.Cut(layout[1:], "[")
		if end := strings.LastIndexByte(inside, ']'); end >= 0 {
			return token{text: inside[:end]}, end + 2
		}
	case '\\':
		if rest := layout[1:]; rest != "" && rest[0] != '\\' && rest[0] != '[' {
			_, length = nextToken(rest)
			return token{text: rest[:length]}, length + 1
		} else if rest != "" && rest[0] == '[' {
			return token{text: "["}, 2
		}
		return token{}, min(2, len(layout))
	}
	letter := layout[0]
	for _, count := range lengths(letter) {
		if count <= len(layout) && strings.Count(layout[:count], layout[:1]) == count {
			t = token{text: layout[:count], letter: letter, count: count}
			if strings.HasPrefix(layout[count:], "o") && slices.Contains([]string{"M", "D", "DDD", "d", "w", "W", "Q", "y"}, t.text) {
				t.ordinal = true
				count++
			}
			return t, count
		}
	}
	_, length = utf8.DecodeRuneInString(layout)
	return token{text: layout[:length]}, length
}

// longFormat returns what a leading LT, LTS, L to LLLL or l to llll stands for.
func (l *locale) longFormat(layout string) (long string, length int) {
	switch {
	case layout[0] != 'L' && layout[0] != 'l':
		return "", 0
	case strings.HasPrefix(layout, "LTS"):
		return l.long[1], 3
	case strings.HasPrefix(layout, "LT"):
		return l.long[0], 2
	}
	head := layout[:min(4, len(layout))]
	length = len(head) - len(strings.TrimLeft(head, head[:1]))
	switch {
	case layout[0] == 'L':
		return l.long[1+length], length
	case l.short != nil && l.short[length-1] != "":
		return l.short[length-1], length
	}
	return shorten.Replace(l.long[1+length]), length
}

var shorten = strings.NewReplacer("MMMM", "MMM", "MM", "M", "DD", "D", "dddd", "ddd")

// unit is the unit that a numeric token shows.
func (t token) unit() unit {
	if t.letter == 'D' && t.count > 2 {
		return dayOfYear
	}
	if i := strings.IndexByte("YMDHmsSQwWdeE gG", t.letter); i >= 0 {
		return unit(i)
	}
	return noUnit
}
