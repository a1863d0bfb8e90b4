package moment

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const daysPerMonth = 146097.0 / 4800

// from says in words how far m is from base, such as "in 2 hours".
func (m moment) from(base moment, bare bool) string {
	l := m.locale
	if !m.valid || !base.valid {
		return l.invalid
	}
	early, late, pattern := base, m.in(base.Location(), false), l.future
	if !late.After(early.Time) {
		early, late, pattern = late, early, l.past
	}
	months := early.wholeMonthsTo(late)
	if early.addMonths(months).After(late.Time) {
		months--
	}
	rest := late.millis() - early.addMonths(months).millis()
	phrase, count := phraseFor(math.Round(float64(months)*daysPerMonth)*day.length()+rest, float64(months)+rest/day.length()/daysPerMonth)

	phrases := l.spans
	if bare {
		pattern = "%s"
		if l.bareSpans != nil {
			phrases = l.bareSpans
		}
	}
	return strings.Replace(pattern, "%s", strings.Replace(phrases[phrase], "%d", strconv.Itoa(count), 1), 1)
}

// phraseFor picks one of a locale's spans for a length given in two ways.
func phraseFor(millis, months float64) (phrase, count int) {
	if math.Round(millis/1000) < 45 {
		return 0, 0
	}
	for i, scale := range [...]struct{ amount, below float64 }{
		{millis / minute.length(), 45}, {millis / hour.length(), 22}, {millis / day.length(), 26}, {months, 11}, {months / 12, math.Inf(1)},
	} {
		if count = int(math.Round(scale.amount)); float64(count) < scale.below {
			phrase = 2*i + max(1, min(count, 2))
			break
		}
	}
	return phrase, count
}

var calendarKeys = [...]string{"lastWeek", "lastDay", "sameDay", "nextDay", "nextWeek", "sameElse"}

// calendar writes m as "Tomorrow at 9:00 AM"; own gives the caller's format for a key, or "".
func (m moment) calendar(base moment, own func(key string) string) (string, error) {
	today, _ := base.in(m.Location(), false).bounds(day)
	which := len(calendarKeys) - 1
	switch days := math.Floor(m.diff(today, day)); {
	case math.Abs(days) <= 1:
		which = 2 + int(days)
	case math.Abs(days) < 7:
		which = 2 + int(math.Copysign(2, days))
	}
	switch layout := own(calendarKeys[which]); {
	case layout != "":
		return m.format(layout), nil
	case which == len(calendarKeys)-1:
		return m.format("L"), nil
	case m.locale.calendar == nil:
		return "", fmt.Errorf("calendar needs its formats given for the locale %s", m.locale.name)
	}
	return m.format(m.locale.calendar[which]), nil
}
