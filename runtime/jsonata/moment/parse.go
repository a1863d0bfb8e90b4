package moment

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

const digitChars = "0123456789"

// reading is what has been found in a text so far.
type reading struct {
	values [noUnit]int
	has    [noUnit]bool
	offset *int     // minutes
	epoch  *float64 // milliseconds
	// afternoon is set once a meridiem has been read.
	afternoon *bool
	broken    bool
}

func (r *reading) put(u unit, n int) { r.values[u], r.has[u] = n, true }

func (r *reading) or(u unit, otherwise int) int {
	if r.has[u] {
		return r.values[u]
	}
	return otherwise
}

// resolve makes a moment of the reading. Larger units that it lacks are those
// of now, and smaller ones are at their least.
func (r *reading) resolve(now moment) moment {
	if r.epoch != nil {
		return now.at(*r.epoch)
	}
	f := fields{date: 1}
	for u := year; u <= date && !r.has[u]; u++ {
		f[u] = now.get(u)
	}
	for u := range f {
		f[u] = r.or(unit(u), f[u])
	}
	if r.afternoon != nil && f[hour] <= 12 {
		if f[hour] %= 12; *r.afternoon {
			f[hour] += 12
		}
	}
	ok := r.placeDay(&f, now)
	midnight := f[hour] == 24 && f[minute]+f[second]+f[millisecond] == 0
	for u, most := range [...]int{month: 11, hour: 23, minute: 59, second: 59, millisecond: 999} {
		ok = ok && (most == 0 || f[u] >= 0 && f[u] <= most || unit(u) == hour && midnight)
	}
	m := now
	if m.valid, m.written = ok && !r.broken, r.offset; r.offset != nil {
		return m.in(fixedZone(*r.offset), false).showing(f).in(now.Location(), false)
	}
	return m.showing(f)
}

// placeDay settles the day of f, and reports whether there is such a day.
func (r *reading) placeDay(f *fields, now moment) bool {
	iso := r.has[isoWeek] || r.has[isoWeekYear] || r.has[isoWeekday]
	switch {
	case r.has[dayOfYear]:
		f[month], f[date] = 0, r.values[dayOfYear]
		return f.asUTC().Year() == f[year]
	case r.has[month] || r.has[date] || !iso && !r.has[week] && !r.has[weekYear] && !r.has[day] && !r.has[weekday]:
		return f[date] >= 1 && f[date] <= f.daysInMonth() && r.or(day, int(f.asUTC().Weekday())) == int(f.asUTC().Weekday())
	}
	rule, yearUnit, number := now.locale.weeks, weekYear, r.or(week, now.get(week))
	place := r.or(weekday, 0)
	if iso {
		rule, yearUnit, number, place = isoWeeks, isoWeekYear, r.or(isoWeek, 1), r.or(isoWeekday, 1)-1
	} else if r.has[day] {
		place = (r.values[day] - rule.firstDay + 7) % 7
	}
	f[year] = r.or(yearUnit, r.or(year, now.get(yearUnit)))
	f[month], f[date] = 0, rule.start(f[year])+7*(number-1)+place
	return number >= 1 && number <= rule.weeksIn(f[year]) && place >= 0 && place < 7 && r.or(day, 0) < 7
}

// isoText matches ISO 8601 dates by calendar, week or ordinal day, with or
// without separators.
var isoText = regexp.MustCompile(`^\s*([+-]\d{6}|\d{4})(?:-?(?:(\d\d)-?(\d\d)|W(\d\d)(?:-?(\d))?|(\d{3})|(\d\d)))?` +
	`(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?([+-]\d\d(?::?\d\d)?|\s*Z)?)?$`)

func parseISO(text string, now moment) (moment, bool) {
	match := isoText.FindStringSubmatch(text)
	if match == nil {
		return now, false
	}
	var r reading
	for i, u := range [...]unit{year, month, date, isoWeek, isoWeekday, dayOfYear, month, hour, minute, second, millisecond} {
		if digits := match[i+1]; digits != "" {
			r.putDigits(u, digits)
		}
	}
	if zone := match[len(match)-1]; zone != "" {
		r.offset = new(offsetMinutes(zone))
	}
	return r.resolve(now), true
}

func (r *reading) putDigits(u unit, digits string) {
	if u == millisecond {
		digits = (digits + "00")[:3]
	}
	n, err := strconv.ParseInt(digits, 10, 32)
	r.broken = r.broken || err != nil
	switch u {
	case month:
		n--
	case quarter:
		u, n = month, (n-1)*3
	}
	r.put(u, int(n))
}

var (
	offsetText    = regexp.MustCompile(`(?i)Z|[+-]\d\d(?::?\d\d)?`)
	timestampText = regexp.MustCompile(`[+-]?\d+(\.\d{1,3})?`)
	meridiemText  = regexp.MustCompile(`(?i)[ap]\.?m?\.?|午前|午後|上午|下午|晚上`)
)

func offsetMinutes(text string) int {
	digits := strings.ReplaceAll(strings.TrimSpace(text), ":", "")
	n, _ := strconv.Atoi((digits + "00")[:min(5, len(digits)+2)])
	return n/100*60 + n%100
}

// parse reads text by a format. Unless strict, it skips what does not fit;
// misfit says how much that was, to choose among formats.
func parse(text, layout string, strict bool, now moment) (m moment, misfit int) {
	var r reading
	found := false
	tokens := now.locale.tokens(layout)
	for i, t := range tokens {
		// By Hmm, 930 is half past nine.
		if digits := len(text) - len(strings.TrimLeft(text, digitChars)); digits%2 == 1 &&
			strings.EqualFold(t.text, "H") && i+1 < len(tokens) && tokens[i+1].text == "mm" {
			text = "0" + text
		}
		start, end := r.take(t, text, strict, now.locale)
		switch {
		case start >= 0:
			found = found || t.letter != 0
			misfit, text = misfit+start, text[end:]
		case t.letter != 0 || strict:
			misfit += 10
		}
	}
	misfit += len(text)
	r.broken = r.broken || !found || strict && (misfit > 0 || r.afternoon != nil && r.values[hour] > 12)
	if m = r.resolve(now); r.broken {
		m.valid = false
	}
	return m, misfit
}

// take reads the first thing in text that fits t, and returns where it is, or -1.
func (r *reading) take(t token, text string, strict bool, l *locale) (start, end int) {
	search := func(pattern *regexp.Regexp, use func(found string)) (int, int) {
		at := pattern.FindStringIndex(text)
		if at == nil {
			return -1, -1
		}
		use(text[at[0]:at[1]])
		return at[0], at[1]
	}
	if l.namesFor(t) != nil {
		return r.takeName(t, text, strict, l)
	}
	switch t.letter {
	case 0, 'z', 'N':
		start = strings.Index(text, t.text)
		return start, start + len(t.text)
	case 'Z':
		return search(offsetText, func(found string) { r.offset = new(offsetMinutes(found)) })
	case 'a', 'A':
		return search(meridiemText, func(found string) {
			r.afternoon = new(found[0]|0x20 == 'p' || found == "午後" || found == "下午" || found == "晚上")
		})
	case 'x', 'X':
		return search(timestampText, func(found string) {
			n, _ := strconv.ParseFloat(found, 64)
			if t.letter == 'X' {
				n = math.Round(n * 1000)
			}
			r.epoch = &n
		})
	}
	return r.takeNumber(t, text, strict, l)
}

func (r *reading) takeNumber(t token, text string, strict bool, l *locale) (start, end int) {
	u, most := t.unit(), 2
	switch {
	case t.letter == 'h' || t.letter == 'k':
		u = hour
	case t.letter == 'y' || u == year && t.count == 1:
		u, most = year, 9
	case u == year || u == weekYear || u == isoWeekYear || u == millisecond && strict:
		most = t.count
	case u == millisecond && t.count > 3:
		most = len(text)
	case u == millisecond || u == dayOfYear:
		most = 3
	case u == quarter:
		most = 1
	}
	if start = strings.IndexAny(text, digitChars); start < 0 {
		return -1, -1
	}
	for end = start; end < len(text) && end-start < most && '0' <= text[end] && text[end] <= '9'; {
		end++
	}
	digits := text[start:end]
	if strict && t.count > 1 && t.text != "DDD" && len(digits) < most {
		return -1, -1
	}
	r.putDigits(u, digits)
	switch n := r.values[u]; {
	case t.ordinal:
		if suffix := strings.TrimLeft(l.ordinal(n, u), digitChars); strings.HasPrefix(text[end:], suffix) {
			end += len(suffix)
		}
	case t.letter == 'k' && n == 24:
		r.put(hour, 0)
	case t.text == "YY" || t.text == "gg" || t.text == "GG" || t.text == "YYYY" && len(digits) == 2:
		r.put(u, 1969+(n+31)%100)
	case t.count > 4 && u == year && start > 0 && (text[start-1] == '-' || text[start-1] == '+'):
		start--
		r.putDigits(u, text[start:end])
	}
	return start, end
}

// takeName finds the earliest name of a month or weekday; unless strict, of any length.
func (r *reading) takeName(t token, text string, strict bool, l *locale) (start, end int) {
	lists := [][]string{l.namesFor(t)}
	if !strict {
		lists = l.allNames(t.unit())
	}
	for start = range text {
		if n, length := nameAt(text[start:], lists); length > 0 {
			r.put(t.unit(), n)
			return start, start + length
		}
	}
	r.broken = true
	return -1, -1
}

// nameAt returns the position in its list, and the length, of the longest name that starts text.
func nameAt(text string, lists [][]string) (position, length int) {
	for _, names := range lists {
		for i, name := range names {
			for _, name := range [...]string{name, strings.TrimSuffix(name, ".")} {
				if len(name) > length && len(name) <= len(text) && strings.EqualFold(text[:len(name)], name) {
					position, length = i, len(name)
				}
			}
		}
	}
	return position, length
}

var (
	clockDuration = regexp.MustCompile(`^([+-])?(?:(\d*)[. ])?(\d+):(\d+)(?::(\d+(?:\.\d*)?))?$`)
	isoDuration   = regexp.MustCompile(strings.ReplaceAll(`^([+-])?P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", `([-+]?[\d,.]*)`))
)

// parseDuration reads 1.02:30:00 or P1DT2H30M. Anything else is no time at all.
func parseDuration(text string) (d duration) {
	units, match := []unit{day, hour, minute, second}, clockDuration.FindStringSubmatch(text)
	if match == nil {
		units, match = []unit{year, month, week, day, hour, minute, second}, isoDuration.FindStringSubmatch(text)
	}
	for i := 2; i < len(match); i++ {
		amount, _ := strconv.ParseFloat(strings.Replace(match[i], ",", ".", 1), 64)
		if match[1] == "-" {
			amount = -amount
		}
		d.add(amount, units[i-2])
	}
	return d
}
