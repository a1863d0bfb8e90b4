// Package moment gives expressions the dates of Moment.js and Moment Timezone:
// the objects that Node-RED's $moment returns, and their format strings.
package moment

import (
	"math"
	"time"
	_ "time/tzdata" // small devices and containers often have no zone files
)

// latestMillis is the end of the range of JavaScript's dates.
const latestMillis = 8.64e15

// moment is an instant, and the zone and language that it is shown in.
type moment struct {
	// Time is in time.Local, a named zone or, if it has no name, a fixed offset.
	time.Time
	valid  bool
	locale *locale
	// written is the offset in minutes that the parsed text had, if any.
	written *int
}

func fixedZone(minutes int) *time.Location { return time.FixedZone("", minutes*60) }

func (m moment) isLocal() bool { return m.Location() == time.Local }

// offset is in minutes east of UTC.
func (m moment) offset() int {
	_, seconds := m.Zone()
	return seconds / 60
}

func (m moment) isUTC() bool { return !m.isLocal() && m.offset() == 0 }

// millis is NaN for an invalid moment, so that it compares with nothing.
func (m moment) millis() float64 {
	if !m.valid {
		return math.NaN()
	}
	return float64(m.UnixMilli())
}

// at moves m to another instant.
func (m moment) at(millis float64) moment {
	if m.valid = m.valid && math.Abs(millis) <= latestMillis; m.valid {
		m.Time = time.UnixMilli(int64(millis)).In(m.Location())
	}
	return m
}

// in moves m to another zone; with keepClock the instant changes instead of the clock.
func (m moment) in(zone *time.Location, keepClock bool) moment {
	clock := m.fields()
	if m.Time = m.In(zone); keepClock {
		return m.showing(clock)
	}
	return m
}

// fields is what a clock and calendar show, indexed by unit; months count from 0.
type fields [millisecond + 1]int

func (m moment) fields() fields {
	y, mo, d := m.Date()
	h, mi, s := m.Clock()
	return fields{y, int(mo) - 1, d, h, mi, s, m.Nanosecond() / 1e6}
}

func (f fields) asUTC() time.Time {
	return time.Date(f[year], time.Month(f[month]+1), f[date], f[hour], f[minute], f[second], 0, time.UTC).
		Add(time.Duration(f[millisecond]) * time.Millisecond)
}

func (f fields) daysInMonth() int { return fields{f[year], f[month] + 1}.asUTC().Day() }

// showing moves m to the instant at which its zone shows f. As in JavaScript, a
// time that occurs twice is the earlier, and one that is skipped moves forward.
func (m moment) showing(f fields) moment {
	clock := f.asUTC()
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(m.Location()).Zone()
		return time.Duration(seconds) * time.Second
	}
	offset, later := offsetAt(clock.Add(-24*time.Hour)), offsetAt(clock.Add(24*time.Hour))
	if offset != later && offsetAt(clock.Add(-offset)) != offset && offsetAt(clock.Add(-later)) == later {
		offset = later
	}
	t := clock.Add(-offset)
	return m.at(float64(t.Unix())*1000 + float64(t.Nanosecond()/1e6))
}

// weekRule says which day starts a week, and which day of January is always in week 1.
type weekRule struct{ firstDay, january int }

var isoWeeks = weekRule{1, 4}

// place is the position of a weekday within the week, from 0.
func (w weekRule) place(day time.Weekday) int { return (int(day) - w.firstDay + 7) % 7 }

// start returns the date of January, perhaps 0 or less, on which week 1 begins.
func (w weekRule) start(year int) int {
	return w.january - w.place(fields{year, 0, w.january}.asUTC().Weekday())
}

// of returns the year that t's week belongs to, and the week's number.
func (w weekRule) of(t time.Time) (year, week int) {
	decisive := fields{t.Year(), 0, t.YearDay() - w.place(t.Weekday()) + 7 - w.january}.asUTC()
	return decisive.Year(), (decisive.YearDay() + 6) / 7
}

func (w weekRule) weeksIn(year int) int {
	_, weeks := w.of(fields{year + 1, 0, w.start(year+1) - 1}.asUTC())
	return weeks
}
