package picture

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// integer is a parsed picture of a whole number.
type integer struct {
	// style is one of A, a, I, i, W, w and Ww, "0" for digits, or unsupported.
	style              string
	ordinal            bool
	zero               rune
	required, optional int // digits
	grouping           grouping
}

const decimal = "0"

// zeroOf returns the zero of the script that a digit belongs to. Unicode keeps
// each script's digits in order, in runs that start at a zero.
func zeroOf(digit rune) rune {
	first := digit
	for unicode.IsDigit(first - 1) {
		first--
	}
	return digit - (digit-first)%10
}

func parseIntegerPicture(picture string) (*integer, error) {
	p := &integer{style: picture}
	if i := strings.LastIndexByte(picture, ';'); i >= 0 {
		p.style, p.ordinal = picture[:i], strings.HasPrefix(picture[i+1:], "o")
	}
	for _, c := range slices.Backward([]rune(p.style)) {
		switch {
		case unicode.IsDigit(c):
			if p.required++; p.required > 1 && zeroOf(c) != p.zero {
				return nil, mistake("D3131", "the picture %q mixes the digits of different scripts", picture)
			}
			p.zero = zeroOf(c)
		case c == '#':
			p.optional++
		default:
			p.grouping = append(p.grouping, separator{p.required + p.optional, string(c)})
		}
	}
	switch {
	case p.required > 0:
		p.style = decimal
	case !slices.Contains([]string{"A", "a", "I", "i", "W", "w", "Ww"}, p.style):
		return nil, mistake("D3130", "numbering that starts with %q is not supported", p.style)
	}
	return p, checkLength(len(picture))
}

// FormatInteger is $formatInteger.
func FormatInteger(f float64, picture string) (string, error) {
	p, err := parseIntegerPicture(picture)
	if err != nil {
		return "", err
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return "", mistake("D1001", "the number %v is out of range", f)
	}
	if strings.EqualFold(p.style, "i") {
		if err := checkLength(int(min(math.Abs(f)/1000, math.MaxInt32))); err != nil {
			return "", err
		}
	}
	return p.format(math.Floor(f)), nil
}

func (p *integer) format(n float64) string {
	if n < 0 {
		return "-" + p.format(-n)
	}
	var text string
	switch p.style {
	case decimal:
		return p.digits(n)
	case "A", "a":
		text = letters(n)
	case "I", "i":
		text = roman(int(n))
	default:
		text = words(n, p.ordinal)
	}
	return inCase(text, p.style)
}

// inCase changes text to the case that a style such as W, w or Ww shows.
func inCase(text, style string) string {
	switch style {
	case strings.ToUpper(style):
		return strings.ToUpper(text)
	case strings.ToLower(style):
		return strings.ToLower(text)
	}
	return text
}

func (p *integer) digits(n float64) string {
	var text strings.Builder
	p.grouping.writeInteger(&text, strconv.FormatFloat(math.Abs(n), 'f', -1, 64), p.required, p.zero)
	if p.ordinal {
		text.WriteString(OrdinalSuffix(int(math.Mod(n, 100))))
	}
	return text.String()
}

// OrdinalSuffix is the English ending of 1st, 2nd, 3rd or 4th.
func OrdinalSuffix(n int) string {
	if last := n % 10; n%100/10 != 1 && last >= 1 && last <= 3 {
		return [...]string{"st", "nd", "rd"}[last-1]
	}
	return "th"
}

// ParseInteger is $parseInteger. Text that is no number gives NaN.
func ParseInteger(text, picture string) (float64, error) {
	p, err := parseIntegerPicture(picture)
	if err != nil {
		return 0, err
	}
	return p.parse(text), nil
}

func (p *integer) parse(text string) float64 {
	switch text := strings.ToLower(text); p.style {
	case "A", "a":
		return parseLetters(text)
	case "I", "i":
		return parseRoman(text)
	case "W", "w", "Ww":
		return parseWords(text)
	}
	var digits []byte
scan:
	for _, c := range strings.TrimSpace(text) {
		switch {
		case c >= p.zero && c <= p.zero+9:
			digits = append(digits, byte('0'+c-p.zero))
		case digits == nil && (c == '-' || c == '+'):
			digits = append(digits, byte(c))
		case !slices.ContainsFunc(p.grouping, func(s separator) bool { return s.mark == string(c) }):
			break scan
		}
	}
	if n, err := strconv.ParseFloat(string(digits), 64); err == nil {
		return n
	}
	return math.NaN()
}

// pattern is a regular expression for the number; width fixes how many digits it has.
func (p *integer) pattern(width int) string {
	switch p.style {
	case "A", "a":
		return "[a-z]+"
	case "I", "i":
		return "[mdclxvi]+"
	case "W", "w", "Ww":
		return wordsPattern()
	}
	pattern := "[0-9]+"
	if width > 0 {
		pattern = "[0-9]{" + strconv.Itoa(width) + "}"
	}
	if p.ordinal {
		pattern += "(?:st|nd|rd|th)"
	}
	return pattern
}
