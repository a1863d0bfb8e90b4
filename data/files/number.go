package files

import (
	"cmp"
	"strconv"
	"strings"
)

// number is what the spelling of one number, or of all in a column, has.
type number struct {
	// whole and scale count the digits before and after the decimal mark.
	whole, scale int
	fraction     bool
	// float marks an exponent, NaN or infinity.
	float bool
	// long marks more digits than a DOUBLE keeps, and huge more than a BIGINT does.
	long, huge bool
	// padded marks a leading zero.
	padded bool
	// doubtful marks a spelling that codes have too: +4930123, 555 123 456, 12E3, 10.200.100.100.
	doubtful bool
	// grouped marks thousands separators, and signed a minus that a cast would not read.
	grouped, signed bool
}

func (n *number) merge(other number) {
	n.whole, n.scale = max(n.whole, other.whole), max(n.scale, other.scale)
	n.fraction, n.float = n.fraction || other.fraction, n.float || other.float
	n.long, n.huge = n.long || other.long, n.huge || other.huge
	n.padded, n.doubtful = n.padded || other.padded, n.doubtful || other.doubtful
	n.grouped, n.signed = n.grouped || other.grouped, n.signed || other.signed
}

// separators may stand between thousands, as may the mark that is not the decimal one.
const separators = " \u00a0\u202f'’"

func countDigits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// plainNumber reads the commonest spelling in one pass: a minus, no leading zero, and at most 15 digits with or without a mark.
func plainNumber(text string, mark byte) (digits int64, whole, scale int, ok bool) {
	if len(text) > 1 && text[0] == '-' {
		text = text[1:]
	}
	whole = len(text)
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			digits = digits*10 + int64(digit)
		} else if text[i] == mark && scale == 0 && i+1 < len(text) {
			whole, scale = i, len(text)-i-1
		} else {
			return 0, 0, 0, false
		}
	}
	return digits, whole, scale, whole > 0 && whole+scale <= 15 && (whole == 1 || text[0] != '0')
}

// parseNumber reads text as a number whose decimal mark is mark.
func parseNumber(text string, mark byte) (n number, ok bool) {
	unsigned := n.cutSign(text)
	n.whole = countDigits(unsigned)
	rest := unsigned[n.whole:]
	if n.whole == 0 && (strings.EqualFold(rest, "nan") || strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity")) {
		return number{float: true}, !n.signed
	}
	n.padded = n.whole > 1 && unsigned[0] == '0'
	if rest != "" && rest[0] != mark && 1 <= n.whole && n.whole <= 3 && unsigned[0] != '0' {
		rest = n.cutGroups(rest, mark)
	}
	if rest != "" && rest[0] == mark {
		if n.scale, n.fraction = countDigits(rest[1:]), true; n.scale == 0 {
			return n, false
		}
		rest = rest[1+n.scale:]
	}
	if n.whole+n.scale == 0 {
		return n, false
	}
	if rest != "" {
		exponent, err := strconv.Atoi(rest[1:])
		n.float, n.doubtful = true, n.doubtful || countDigits(rest[1:]) > 0
		return n, rest[0]|0x20 == 'e' && err == nil && -324 <= exponent && exponent+n.whole <= 309
	}
	if n.whole+n.scale > 15 {
		n.measure(n.plain(unsigned, mark))
	}
	return n, true
}

func (n *number) cutSign(text string) string {
	switch last := len(text) - 1; {
	case last < 1:
	case text[0] == '-':
		return text[1:]
	case text[0] == '+':
		n.doubtful = true
		return text[1:]
	case strings.HasPrefix(text, "−"):
		n.signed = true
		return text[len("−"):]
	case text[0] == '(' && text[last] == ')':
		n.signed, n.doubtful = true, true
		return text[1:last]
	case text[last] == '-':
		n.signed, n.doubtful = true, true
		return text[:last]
	}
	return text
}

// cutGroups moves past groups of three digits, each after the same separator.
func (n *number) cutGroups(rest string, mark byte) string {
	separator := string(otherMark(mark))
	for _, r := range separators {
		if strings.HasPrefix(rest, string(r)) {
			separator = string(r)
		}
	}
	groups := 0
	for ; strings.HasPrefix(rest, separator) && countDigits(rest[len(separator):]) == 3; groups++ {
		rest, n.whole, n.grouped = rest[len(separator)+3:], n.whole+3, true
	}
	n.doubtful = n.doubtful || groups > 0 && separator == " " || groups == 3 && separator == "."
	return rest
}

// plain respells an unsigned number as strconv reads it.
func (n *number) plain(unsigned string, mark byte) string {
	if !n.grouped && mark == '.' {
		return unsigned
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == rune(mark):
			return '.'
		case r == rune(otherMark(mark)) || strings.ContainsRune(separators, r):
			return -1
		}
		return r
	}, unsigned)
}

// measure finds whether a number of many digits fits a BIGINT and a DOUBLE.
func (n *number) measure(plain string) {
	if !n.fraction {
		_, err := strconv.ParseInt(plain, 10, 64)
		n.long, n.huge = n.whole > 15, err != nil
		return
	}
	// Seventeen digits are a DOUBLE that was printed in full, unless they reach into the cents.
	significant := strings.Trim(plain, "0.")
	if len(significant)-strings.Count(significant, ".") > 17 || n.whole > 13 {
		f, _ := strconv.ParseFloat(plain, 64)
		n.long = strconv.FormatFloat(f, 'f', -1, 64) != strings.TrimSuffix(strings.TrimRight(plain, "0"), ".")
	}
}

// numberProfile follows a column under both decimal marks.
type numberProfile struct {
	point, comma spelling
	hasDigits    bool
	// twoWays is a cell, such as 1,234, that is another number under each mark.
	twoWays example
	// zero is the first cell with a leading zero.
	zero example
}

type spelling struct {
	number
	// misfit is the first cell that is not spelled so.
	misfit example
}

func (p *numberProfile) under(mark byte) *spelling {
	if mark == ',' {
		return &p.comma
	}
	return &p.point
}

// add reports whether the column can still be numbers.
func (p *numberProfile) add(cell example) bool {
	fits, fraction := 0, false
	for _, mark := range [...]byte{'.', ','} {
		s := p.under(mark)
		if s.misfit.text != "" {
			continue
		}
		if _, whole, scale, ok := plainNumber(cell.text, mark); ok {
			s.whole, s.scale, s.fraction = max(s.whole, whole), max(s.scale, scale), s.fraction || scale > 0
			fits, fraction, p.hasDigits = fits+1, fraction || scale > 0, true
			continue
		}
		n, ok := parseNumber(cell.text, mark)
		if !ok {
			s.misfit = cell
			continue
		}
		s.merge(n)
		fits, fraction, p.hasDigits = fits+1, fraction || n.fraction, p.hasDigits || n.whole+n.scale > 0
		if n.padded {
			p.zero = cmp.Or(p.zero, cell)
		}
	}
	if fits == 2 && fraction {
		p.twoWays = cmp.Or(p.twoWays, cell)
	}
	return fits > 0
}

// mark returns the one decimal mark that fits, or 0.
func (p *numberProfile) mark() byte {
	switch point, comma := p.point.misfit.text == "", p.comma.misfit.text == ""; {
	case point && !comma:
		return '.'
	case comma && !point:
		return ','
	}
	return 0
}
