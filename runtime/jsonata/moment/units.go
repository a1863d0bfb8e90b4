package moment

import (
	"math"
	"strings"
)

type unit int

// The units. Those up to millisecond index [fields].
const (
	year unit = iota
	month
	date
	hour
	minute
	second
	millisecond
	quarter
	week
	isoWeek
	day // of the week when read or set, and otherwise the same as date
	weekday
	isoWeekday
	dayOfYear
	weekYear
	isoWeekYear
	noUnit
)

// unitNames holds each unit's name and its abbreviation.
var unitNames = [noUnit][2]string{
	{"year", "y"}, {"month", "M"}, {"date", "D"}, {"hour", "h"}, {"minute", "m"}, {"second", "s"}, {"millisecond", "ms"},
	{"quarter", "Q"}, {"week", "w"}, {"isoWeek", "W"}, {"day", "d"}, {"weekday", "e"}, {"isoWeekday", "E"},
	{"dayOfYear", "DDD"}, {"weekYear", "gg"}, {"isoWeekYear", "GG"},
}

func unitNamed(name string) unit {
	for _, name := range [...]string{name, strings.ToLower(name)} {
		for u, names := range unitNames {
			if name == names[1] || strings.EqualFold(strings.TrimSuffix(name, "s"), names[0]) {
				return unit(u)
			}
		}
	}
	return noUnit
}

// length is in milliseconds, or 0 for a unit that has no fixed length.
func (u unit) length() float64 {
	switch u {
	case week, isoWeek:
		return 7 * 864e5
	case day:
		return 864e5
	case hour:
		return 36e5
	case minute:
		return 6e4
	case second:
		return 1e3
	case millisecond:
		return 1
	}
	return 0
}

// months is the unit's length in months, or 0.
func (u unit) months() float64 {
	switch u {
	case year:
		return 12
	case quarter:
		return 3
	case month:
		return 1
	}
	return 0
}

func (m moment) weeks(u unit) weekRule {
	if u == isoWeek || u == isoWeekday || u == isoWeekYear {
		return isoWeeks
	}
	return m.locale.weeks
}

func (m moment) get(u unit) int {
	switch u {
	case quarter:
		return (int(m.Month()) + 2) / 3
	case day:
		return int(m.Weekday())
	case weekday:
		return m.locale.weeks.place(m.Weekday())
	case isoWeekday:
		return isoWeeks.place(m.Weekday()) + 1
	case dayOfYear:
		return m.YearDay()
	case week, isoWeek:
		_, number := m.weeks(u).of(m.Time)
		return number
	case weekYear, isoWeekYear:
		number, _ := m.weeks(u).of(m.Time)
		return number
	}
	return m.fields()[u]
}

// set lets a value out of range spill into the larger units.
func (m moment) set(u unit, n int) moment {
	f, change := m.fields(), n-m.get(u)
	switch u {
	case year, quarter, month:
		return m.addMonths(change * int(u.months()))
	case week, isoWeek:
		f[date] += 7 * change
	case day, weekday, isoWeekday, dayOfYear:
		f[date] += change
	case weekYear, isoWeekYear:
		rule := m.weeks(u)
		_, number := rule.of(m.Time)
		f[year], f[month], f[date] = n, 0, rule.start(n)+7*(min(number, rule.weeksIn(n))-1)+rule.place(m.Weekday())
	default:
		f[u] = n
	}
	if change == 0 {
		return m
	}
	return m.showing(f)
}

// addMonths stops at the end of a shorter month.
func (m moment) addMonths(n int) moment {
	if n == 0 {
		return m
	}
	f := m.fields()
	f[month] += n
	f[date] = min(f[date], f.daysInMonth())
	return m.showing(f)
}

// duration keeps apart the parts whose length depends on the calendar.
type duration struct{ months, days, millis float64 }

func (d *duration) add(amount float64, u unit) {
	if length := u.length(); length >= day.length() {
		d.days += amount * (length / day.length())
	} else {
		d.millis += amount * length
		d.months += amount * u.months()
	}
}

func (m moment) add(d duration, sign float64) moment {
	if !(math.Abs(d.months)+math.Abs(d.days) < 1e9) {
		return m.at(math.NaN())
	}
	m = m.addMonths(int(math.Round(sign * d.months)))
	m = m.set(date, m.Day()+int(math.Round(sign*d.days)))
	return m.at(m.millis() + sign*d.millis)
}

// bounds returns the start of the period that m lies in, and of the next one.
func (m moment) bounds(u unit) (start, next moment) {
	f := m.fields()
	from, step := fields{f[year], f[month], f[date]}, fields{date: 1}
	switch u {
	case year, quarter, month:
		months := int(u.months())
		from, step = fields{f[year], f[month] - f[month]%months, 1}, fields{month: months}
	case week, isoWeek:
		from[date] -= m.weeks(u).place(m.Weekday())
		step[date] = 7
	case day, date:
	case hour, minute, second:
		start = m.at(m.millis() - math.Mod(float64(f[minute]*6e4+f[second]*1e3+f[millisecond]), u.length()))
		return start, start.at(start.millis() + u.length())
	default:
		return m, m.at(m.millis() + 1)
	}
	return m.showing(from), m.showing(fields{from[year], from[month] + step[month], from[date] + step[date]})
}

// diff is m less other. Days and longer units go by m's calendar.
func (m moment) diff(other moment, u unit) float64 {
	other = other.in(m.Location(), false)
	millis := m.millis() - other.millis()
	switch {
	case math.IsNaN(millis):
		return millis
	case u.months() > 0:
		return m.monthsSince(other) / u.months()
	case u == day || u == week:
		return (millis + float64(m.offset()-other.offset())*minute.length()) / u.length()
	case u == hour || u == minute || u == second:
		return millis / u.length()
	}
	return millis
}

func (m moment) wholeMonthsTo(other moment) int {
	return (other.Year()-m.Year())*12 + int(other.Month()-m.Month())
}

func (m moment) monthsSince(other moment) float64 {
	// Counting from the later day of the month makes Jan 31 to Feb 28 one month.
	if m.Day() < other.Day() {
		return -other.monthsSince(m)
	}
	whole := m.wholeMonthsTo(other)
	anchor := m.addMonths(whole).millis()
	rest := other.millis() - anchor
	beyond := m.addMonths(whole + int(math.Copysign(1, rest))).millis()
	return 0 - (float64(whole) + rest/math.Abs(beyond-anchor))
}
