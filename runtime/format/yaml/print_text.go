package yaml

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	pageWidth    = 80
	minLineWidth = 40
)

// printable reports whether c may stand unescaped on one line.
func printable(c rune) bool {
	if c < 0xA1 {
		return ' ' <= c && c <= '~'
	}
	return c != '\u2028' && c != '\u2029' && c != '\ufeff' && c != 0xFFFE && c != 0xFFFF
}

// text writes a string value, as a block if it has several lines or long ones.
func (p *printer) text(s string, level int) {
	width := max(minLineWidth, pageWidth-2*level)
	if len(s) <= width && strings.IndexByte(s, '\n') < 0 || strings.ContainsFunc(s, func(c rune) bool { return c != '\n' && !printable(c) }) {
		p.oneLine(s)
		return
	}
	folded := false
	for line := range strings.SplitSeq(s, "\n") {
		folded = folded || utf8.RuneCountInString(line) > width && line[0] != ' '
	}
	if folded || strings.Contains(s, "\n") {
		p.block(s, level, folded, width)
	} else {
		p.oneLine(s)
	}
}

func (p *printer) block(s string, level int, folded bool, width int) {
	if folded {
		p.out = append(p.out, '>')
	} else {
		p.out = append(p.out, '|')
	}
	if strings.HasPrefix(strings.TrimLeft(s, "\n"), " ") {
		p.out = append(p.out, '2')
	}
	body, endsLine := strings.CutSuffix(s, "\n")
	if !endsLine {
		p.out = append(p.out, '-')
	} else if body == "" || strings.HasSuffix(body, "\n") {
		p.out = append(p.out, '+')
	}
	afterFoldable := false
	for line := range strings.SplitSeq(body, "\n") {
		if line == "" {
			p.newline(0)
			continue
		}
		foldable := folded && line[0] != ' '
		if foldable && afterFoldable {
			p.newline(0) // a reader joins two such lines unless an empty one parts them
		}
		afterFoldable = foldable
		for line != "" {
			end := len(line)
			if foldable {
				end = foldPoint(line, width)
			}
			p.newline(level)
			p.out = append(p.out, line[:end]...)
			line = line[min(end+1, len(line)):]
		}
	}
}

// foldPoint returns the offset of the space at which line is best broken, or
// its length if it fits or cannot be broken.
func foldPoint(line string, width int) int {
	best, column := 0, 0
	for i, c := range line {
		if column > width && best > 0 {
			return best
		}
		if c == ' ' && i+1 < len(line) && line[i+1] != ' ' {
			best = i
		}
		column++
	}
	if column > width && best > 0 {
		return best
	}
	return len(line)
}

// oneLine writes s with the lightest quoting that reads back as the same string.
func (p *printer) oneLine(s string) {
	plain := s != "" && strings.IndexByte(" -?:,[]{}#&*!|=>'\"%@`", s[0]) < 0
	for i, c := range s {
		switch last := i+1 == len(s); {
		case c > ':' && c <= '~':
		case !printable(c):
			p.escaped(s)
			return
		case c == ':' && (last || s[i+1] == ' '), c == ' ' && (last || s[i+1] == '#'):
			plain = false
		}
	}
	if plain && !readsAsOtherType(s) {
		p.out = append(p.out, s...)
	} else {
		p.out = append(append(append(p.out, '\''), strings.ReplaceAll(s, "'", "''")...), '\'')
	}
}

var sexagesimal = regexp.MustCompile(`^[-+]?[\d_]+(:[\d_]+)+(\.[\d_]*)?$`)

// readsAsOtherType also covers what only YAML 1.1 readers would misread.
func readsAsOtherType(s string) bool {
	switch s {
	case "<<", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return true
	}
	if c := s[0]; !isDigit(c) && c != '+' && c != '.' && c != '_' {
		_, isKeyword := keyword(s)
		return isKeyword
	}
	if _, isNumber := number(s); isNumber {
		return true
	}
	_, isTime := timestamp(s)
	return isTime || strings.Contains(s, ":") && sexagesimal.MatchString(s)
}

func (p *printer) escaped(s string) {
	const named, names = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029", `0abtnvfre"\N_LP`
	p.out = append(p.out, '"')
	for _, c := range s {
		switch i := strings.IndexRune(named, c); {
		case i >= 0:
			p.out = append(p.out, '\\', names[utf8.RuneCountInString(named[:i])])
		case printable(c):
			p.out = utf8.AppendRune(p.out, c)
		case c <= 0xFF:
			p.out = fmt.Appendf(p.out, `\x%02X`, c)
		default:
			p.out = fmt.Appendf(p.out, `\u%04X`, c)
		}
	}
	p.out = append(p.out, '"')
}
