package files

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// orders is a set of ways to read a date such as 03/04/05.
type orders uint8

const (
	dayFirst orders = 1 << iota
	monthFirst
	yearFirst
	anyOrder = dayFirst | monthFirst | yearFirst
)

// moment is what the spelling of one date, or of all in a column, has.
type moment struct {
	// misfit has the orders that give no date.
	misfit orders
	// iso marks a spelling that a cast reads.
	iso bool
	// clock marks a time of day, and nanos one that is finer than microseconds.
	clock, nanos bool
	zoned, local bool
	// dotted marks 03.04.2026, which nobody writes with the month first.
	dotted bool
	// ordered marks a spelling that needs an order, and twoWays a date that depends on which.
	ordered, twoWays bool
}

func (m *moment) merge(other moment) {
	m.misfit |= other.misfit
	m.iso, m.clock, m.nanos = m.iso || other.iso, m.clock || other.clock, m.nanos || other.nanos
	m.zoned, m.local = m.zoned || other.zoned, m.local || other.local
	m.dotted, m.ordered, m.twoWays = m.dotted || other.dotted, m.ordered || other.ordered, m.twoWays || other.twoWays
}

// dateReader reads a date, and writes the strptime format of what it has read.
// There, %1, %2 and %3 stand for parts whose meaning depends on the order,
// and %o and %O for the hours and minutes of an offset.
type dateReader struct {
	moment
	rest   string
	format []byte
}

// digits takes between least and most digits, or returns -1.
func (r *dateReader) digits(least, most int, code string) int {
	count, n := countDigits(r.rest), 0
	if count < least || count > most {
		return -1
	}
	for _, c := range []byte(r.rest[:count]) {
		n = n*10 + int(c-'0')
	}
	r.rest, r.format = r.rest[count:], append(r.format, code...)
	return n
}

// take moves past the first of the given texts that comes next, and returns it.
func (r *dateReader) take(texts ...string) string {
	for _, text := range texts {
		if strings.HasPrefix(r.rest, text) {
			r.rest, r.format = r.rest[len(text):], append(r.format, text...)
			return text
		}
	}
	return ""
}

func (r *dateReader) monthName() int {
	for month := time.January; month <= time.December && len(r.rest) >= 3; month++ {
		if name := month.String(); strings.EqualFold(r.rest[:3], name[:3]) {
			length, code := 3, "%b"
			if len(r.rest) >= len(name) && strings.EqualFold(r.rest[:len(name)], name) {
				length, code = len(name), "%B"
			}
			r.rest, r.format = r.rest[length:], append(r.format, code...)
			return int(month)
		}
	}
	return -1
}

func (r *dateReader) year() int {
	if year := r.digits(2, 2, "%y"); year >= 0 {
		return 2000 + year
	}
	return r.digits(4, 4, "%Y")
}

func isDate(year, month, day int) bool {
	return year >= 1 && 1 <= month && month <= 12 && day >= 1 &&
		(day <= 28 || time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day)
}

func (r *dateReader) date() bool {
	text, leading := r.rest, countDigits(r.rest)
	switch {
	case leading == 0: // Jan 31, 2026
		month, gap, day := r.monthName(), r.take(" "), r.digits(1, 2, "%d")
		return gap != "" && r.take(", ", " ") != "" && isDate(r.digits(4, 4, "%Y"), month, day)
	case leading == 4:
		year, separator, least := r.digits(4, 4, "%Y"), r.take("-", "/", "."), 1
		if r.iso = separator == "-"; separator == "." {
			least = 2 // 2026.1.5 is a version.
		}
		month := r.digits(least, 2, "%m")
		return r.take(separator) != "" && isDate(year, month, r.digits(least, 2, "%d"))
	case leading+1 < len(text) && countDigits(text[leading+1:]) == 0: // 31 Jan 2026
		day, separator, month := r.digits(1, 2, "%d"), r.take(" ", "-", "/"), r.monthName()
		return r.take(separator) != "" && isDate(r.year(), month, day)
	}
	a, separator, b := r.digits(1, 2, "%1"), r.take("/", ".", "-"), r.digits(1, 2, "%2")
	if r.ordered, r.dotted = true, separator == "."; r.take(separator) == "" {
		return false
	}
	year := r.digits(4, 4, "%Y")
	if r.twoWays = a != b; year >= 0 {
		r.misfit = yearFirst
	} else if c := r.digits(2, 2, "%3"); c >= 0 {
		full := len(text)-len(r.rest) == len("03.04.05")
		if !full && separator != "/" {
			return false // 1.2.10 is a version.
		}
		if !full || !isDate(2000+a, b, c) {
			r.misfit = yearFirst
		}
		year, r.twoWays = 2000+c, a != b || r.misfit == 0 && a != c
	}
	if !isDate(year, b, a) {
		r.misfit |= dayFirst
	}
	if !isDate(year, a, b) {
		r.misfit |= monthFirst
	}
	return r.misfit != anyOrder
}

// time reads a time of day, and reports whether it has seconds.
func (r *dateReader) time() (seconds, ok bool) {
	hourCode := len(r.format) + 1
	hour, colon, minute := r.digits(1, 2, "%H"), r.take(":"), r.digits(2, 2, "%M")
	if hour < 0 || hour > 23 || colon == "" || minute < 0 || minute > 59 {
		return false, false
	}
	if seconds = r.take(":") != ""; seconds {
		if second := r.digits(2, 2, "%S"); second < 0 || second > 59 {
			return false, false
		}
		if r.take(".") != "" && r.digits(1, 6, "%f") < 0 {
			nanos := r.digits(7, 9, "%n")
			if r.nanos = nanos > 0; nanos < 0 || !r.iso {
				return false, false
			}
		}
	}
	r.clock = true
	if half := strings.TrimPrefix(r.rest, " "); !r.iso && (strings.EqualFold(half, "AM") || strings.EqualFold(half, "PM")) {
		r.take(" ")
		r.rest, r.format = "", append(r.format, "%p"...)
		r.format[hourCode] = 'I'
		return seconds, 1 <= hour && hour <= 12
	}
	return seconds, true
}

func (r *dateReader) zone() bool {
	if r.take("Z", " UTC") != "" {
		return true
	}
	if r.take("+", "-") == "" {
		return false
	}
	if packed := r.digits(4, 4, "%o%O"); packed >= 0 {
		return packed < 1600 && packed%100 < 60
	}
	hours, minutes := r.digits(2, 2, "%o"), 0
	if r.take(":") != "" {
		minutes = r.digits(2, 2, "%O")
	}
	return 0 <= hours && hours < 16 && 0 <= minutes && minutes < 60
}

// read reports whether text is a date, with or without a time.
func (r *dateReader) read(text string) bool {
	*r = dateReader{rest: text, format: r.format[:0]}
	if !r.date() {
		return false
	}
	if r.rest != "" {
		gap := r.take(", ", " ", "T")
		if r.iso && r.rest == "24:00:00" {
			r.rest = "00:00:00" // the end of the day
		}
		seconds, ok := r.time()
		if r.zoned = r.rest != ""; !ok || gap == "" || r.iso && gap == ", " || r.zoned && (!r.iso || !seconds || !r.zone()) {
			return false
		}
	}
	r.local = !r.zoned
	return r.rest == ""
}

// isClock reports whether text is a time of day. 1:30 is not: it may be a score or a scale.
func (r *dateReader) isClock(text string) bool {
	*r = dateReader{moment: moment{iso: true}, rest: text, format: r.format[:0]}
	seconds, ok := r.time()
	return ok && r.rest == "" && !r.nanos && (seconds || len(text) == len("01:30"))
}

// dateProfile follows a column of dates.
type dateProfile struct {
	moment
	reader     dateReader
	formats    map[string]bool
	isoFormats []string
	// open is the first cell that depends on the order, and settled the first that rules one out.
	open, settled, clash example
}

// add reports whether the column can still be dates.
func (p *dateProfile) add(cell example) bool {
	r := &p.reader
	if !r.read(cell.text) {
		return false
	}
	if p.merge(r.moment); r.twoWays {
		p.open = cmp.Or(p.open, cell)
	}
	if r.misfit&^yearFirst != 0 {
		p.settled = cmp.Or(p.settled, cell)
	}
	if p.misfit == anyOrder {
		p.clash = cmp.Or(p.clash, cell)
	}
	if r.iso && !slices.ContainsFunc(p.isoFormats, func(format string) bool { return format == string(r.format) }) {
		p.isoFormats = append(p.isoFormats, string(r.format))
	}
	if !r.iso && !p.formats[string(r.format)] {
		if p.formats == nil {
			p.formats = map[string]bool{}
		}
		p.formats[string(r.format)] = true
	}
	return true
}

// order returns the one order that fits, or 0.
func (p *dateProfile) order() orders {
	switch fit := anyOrder &^ p.misfit; {
	case fit&(fit-1) == 0:
		return fit
	case p.dotted && fit&dayFirst != 0:
		return dayFirst
	}
	return 0
}

// formatsIn returns the formats for an order; those with two-digit years first, since %Y would take such a year too.
func (p *dateProfile) formatsIn(order orders) (formats []string) {
	parts := map[orders][3]string{dayFirst: {"%d", "%m", "%y"}, monthFirst: {"%m", "%d", "%y"}, yearFirst: {"%y", "%m", "%d"}}[order]
	replacer := strings.NewReplacer("%1", parts[0], "%2", parts[1], "%3", parts[2])
	for _, format := range slices.Sorted(maps.Keys(p.formats)) {
		if format = replacer.Replace(format); strings.Contains(format, "%y") {
			formats = slices.Insert(formats, 0, format)
		} else {
			formats = append(formats, format)
		}
	}
	return formats
}
