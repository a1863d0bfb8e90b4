package picture

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// symbols are the characters that have a meaning in a number's picture.
type symbols struct {
	point, group, exponent, optional, zero rune
	percent, perMille, minus, divider      string
	infinity, notNumber                    string
}

func readSymbols(options map[string]string) symbols {
	text := func(name, standard string) string { return cmp.Or(options[name], standard) }
	char := func(name, standard string) rune {
		c, _ := utf8.DecodeRuneInString(text(name, standard))
		return c
	}
	return symbols{
		point: char("decimal-separator", "."), group: char("grouping-separator", ","),
		exponent: char("exponent-separator", "e"), optional: char("digit", "#"), zero: char("zero-digit", "0"),
		percent: text("percent", "%"), perMille: text("per-mille", "‰"), minus: text("minus-sign", "-"),
		divider: text("pattern-separator", ";"), infinity: text("infinity", "Infinity"), notNumber: text("NaN", "NaN"),
	}
}

// shape maps a picture's character to the standard one, and passive ones to a space.
func (s *symbols) shape(c rune) byte {
	switch {
	case c >= s.zero && c <= s.zero+9:
		return '0'
	case c == s.point:
		return '.'
	case c == s.group:
		return ','
	case c == s.optional:
		return '#'
	case c == s.exponent:
		return 'e'
	}
	return ' '
}

// number is the picture for numbers of one sign. Its parts are in standard characters.
type number struct {
	prefix, suffix            string
	whole, fraction, exponent string
	hasPoint, hasExponent     bool
	percents, perMilles       int
}

func (s *symbols) parse(picture string) (*number, error) {
	chars := []rune(picture)
	shapes := make([]byte, len(chars))
	for i, c := range chars {
		shapes[i] = s.shape(c)
	}
	all := string(shapes)
	start, end := strings.IndexAny(all, "0#.,"), strings.LastIndexAny(all, "0#.,")+1
	if start < 0 {
		start, end = 0, len(all)
	}
	n := &number{
		prefix: string(chars[:start]), suffix: string(chars[end:]),
		percents: strings.Count(picture, s.percent), perMilles: strings.Count(picture, s.perMille),
	}
	var mantissa string
	mantissa, n.exponent, n.hasExponent = strings.Cut(all[start:end], "e")
	n.whole, n.fraction, n.hasPoint = strings.Cut(mantissa, ".")
	return n, n.check(all[start:end])
}

func (n *number) check(active string) error {
	follows := func(part, first, second string) bool {
		_, after, found := strings.Cut(part, first)
		return found && strings.Contains(after, second)
	}
	for _, rule := range [...]struct {
		broken     bool
		code, text string
	}{
		{n.hasExponent && (n.exponent == "" || strings.Trim(n.exponent, "0") != ""), "D3093", "an exponent that is not all digits"},
		{n.hasExponent && n.percents+n.perMilles > 0, "D3092", "both an exponent and a percent or per-mille sign"},
		{follows(n.fraction, "#", "0"), "D3091", "a required digit after an optional one in its fraction"},
		{follows(n.whole, "0", "#"), "D3090", "an optional digit after a required one in its whole part"},
		{strings.Contains(active, ",,"), "D3089", "two grouping separators in a row"},
		{!n.hasPoint && strings.HasSuffix(n.whole, ","), "D3088", "a grouping separator at the end of its whole part"},
		{strings.Contains(active, ",.") || strings.Contains(active, ".,"), "D3087", "a grouping separator next to the decimal separator"},
		{strings.Contains(active, " "), "D3086", "other text among its digits"},
		{!strings.ContainsAny(n.whole+n.fraction, "0#"), "D3085", "no digit"},
		{n.percents > 0 && n.perMilles > 0, "D3084", "both a percent and a per-mille sign"},
		{n.perMilles > 1, "D3083", "more than one per-mille sign"},
		{n.percents > 1, "D3082", "more than one percent sign"},
		{strings.Count(active, ".") > 1, "D3081", "more than one decimal separator"},
	} {
		if rule.broken {
			return mistake(rule.code, "the picture has %s", rule.text)
		}
	}
	return nil
}

// FormatNumber is $formatNumber; options replaces symbols such as "decimal-separator".
func FormatNumber(f float64, picture string, options map[string]string) (string, error) {
	if err := checkLength(len(picture)); err != nil {
		return "", err
	}
	s := readSymbols(options)
	pictures := strings.Split(picture, s.divider)
	if len(pictures) > 2 {
		return "", mistake("D3080", "the picture has more than two parts")
	}
	var chosen *number
	for i, text := range pictures {
		n, err := s.parse(text)
		if err != nil {
			return "", err
		}
		if i == 0 || f < 0 {
			chosen = n
		}
	}
	if f < 0 && len(pictures) == 1 {
		chosen.prefix = s.minus + chosen.prefix
	}
	switch f = math.Abs(f) * math.Pow10(2*chosen.percents+3*chosen.perMilles); {
	case math.IsNaN(f):
		return s.notNumber, nil
	case math.IsInf(f, 0):
		return chosen.prefix + s.infinity + chosen.suffix, nil
	}
	return chosen.format(f, &s), nil
}

// sizes returns the least digits before the point, and the least and most after it.
func (n *number) sizes() (whole, least, most int) {
	whole, least = strings.Count(n.whole, "0"), strings.Count(n.fraction, "0")
	most = least + strings.Count(n.fraction, "#")
	if whole == 0 && most == 0 {
		if n.hasExponent {
			least, most = 1, 1
		} else {
			whole = 1
		}
	}
	if whole == 0 && n.hasExponent && strings.Contains(n.whole, "#") {
		whole = 1
	}
	if whole == 0 && least == 0 {
		least = 1
	}
	return whole, least, most
}

func (n *number) format(f float64, s *symbols) string {
	exponent := 0
	if n.hasExponent && f != 0 {
		// The mantissa may reach its upper bound: 100 by 0.0e0 is 10.0e1.
		digits, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
		exponent, _ = strconv.Atoi(power)
		if exponent -= strings.Count(n.whole, "0") - 1; digits == "1" && exponent > 0 {
			exponent--
		}
		f = shift(f, -exponent)
	}
	width, least, most := n.sizes()
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(Round(f, most), 'f', most, 64), ".")
	fraction = strings.TrimRight(fraction, "0")
	fraction += strings.Repeat("0", max(0, least-len(fraction)))

	var text strings.Builder
	text.WriteString(n.prefix)
	outward := []byte(n.whole)
	slices.Reverse(outward)
	groupingOf(string(outward), s.group).writeInteger(&text, strings.TrimLeft(whole, "0"), width, s.zero)
	if fraction != "" {
		text.WriteRune(s.point)
	}
	marks := groupingOf(n.fraction, s.group)
	for i, digit := range fraction {
		text.WriteString(marks.markAt(i))
		text.WriteRune(s.zero + digit - '0')
	}
	if n.hasExponent {
		if text.WriteRune(s.exponent); exponent < 0 {
			text.WriteString(s.minus)
		}
		grouping{}.writeInteger(&text, strconv.Itoa(max(exponent, -exponent)), len(n.exponent), s.zero)
	}
	text.WriteString(n.suffix)
	return text.String()
}

// groupingOf finds the separators in a part that is written outward from the point.
func groupingOf(part string, mark rune) (g grouping) {
	for i, c := range part {
		if c == ',' {
			g = append(g, separator{i - len(g), string(mark)})
		}
	}
	return g
}
