package locale

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DateOptions are those of Intl.DateTimeFormat; "" is an option not given.
type DateOptions struct {
	Weekday, Year, Month, Day          string
	Hour, Minute, Second, TimeZoneName string
	DateStyle, TimeStyle               string
	// HourCycle is h11, h12, h23 or h24, or "12" for the locale's 12-hour clock.
	HourCycle        string
	FractionalDigits int
	Zone             *time.Location
}

// HasDate reports whether the options ask for part of the date.
func (o *DateOptions) HasDate() bool { return cmp.Or(o.Weekday, o.Year, o.Month, o.Day) != "" }

// HasTime reports whether the options ask for part of the time.
func (o *DateOptions) HasTime() bool {
	return cmp.Or(o.Hour, o.Minute, o.Second) != "" || o.FractionalDigits > 0
}

// DateFormat formats instants in one way.
type DateFormat struct {
	DateOptions
	Locale  *Locale
	pattern string
}

// patternIndex numbers a combination of options as generate.mjs orders them.
type patternIndex int

func (i patternIndex) then(value string, choices ...string) patternIndex {
	return i*patternIndex(len(choices)) + patternIndex(max(slices.Index(choices, value), 0))
}

func (i patternIndex) number(value string) patternIndex {
	return i.then(value, "", "numeric", "2-digit")
}

func (i patternIndex) style(value string) patternIndex {
	return i.then(value, "full", "long", "medium", "short")
}

// DateFormat prepares a format; the options must be valid.
func (l *Locale) DateFormat(o DateOptions) *DateFormat {
	if o.HourCycle == "12" {
		o.HourCycle = l.Cycle12
	}
	o.HourCycle = cmp.Or(o.HourCycle, l.Tag.TypeForKey("hc"), l.Cycle)
	var clock patternIndex
	if strings.HasPrefix(o.HourCycle, "h2") {
		clock = 1
	}
	var date [2]string
	if o.DateStyle != "" {
		date = l.DateStyles[patternIndex(0).style(o.DateStyle)]
	} else if o.HasDate() {
		date = l.Dates[patternIndex(0).then(o.Weekday, "", "narrow", "short", "long").number(o.Year).
			then(o.Month, "", "numeric", "2-digit", "narrow", "short", "long").number(o.Day)]
	}
	var timeOfDay string
	switch {
	case o.TimeStyle != "":
		timeOfDay = l.TimeStyles[clock.style(o.TimeStyle)]
	case cmp.Or(o.Hour, o.Minute, o.Second) != "":
		width := strings.TrimSuffix(strings.TrimSuffix(o.TimeZoneName, "Offset"), "Generic")
		timeOfDay = l.Times[clock.number(o.Hour).number(o.Minute).number(o.Second).then(width, "", "short", "long")]
	case o.FractionalDigits > 0:
		timeOfDay = "{fractionalSecond}"
	case o.TimeZoneName != "":
		timeOfDay = "{timeZoneName}"
	}
	f := &DateFormat{DateOptions: o, Locale: l, pattern: cmp.Or(date[0], timeOfDay)}
	if date[0] != "" && timeOfDay != "" {
		f.pattern = strings.Replace(date[1], "{time}", timeOfDay, 1)
	}
	return f
}

// Parts formats t.
func (f *DateFormat) Parts(t time.Time) []Part {
	t = t.In(f.Zone)
	parts := make([]Part, 0, 16)
	for kind, argument := range fields(f.pattern) {
		part := Part{kind, f.field(t, kind, argument)}
		if last := len(parts) - 1; kind == "literal" && last >= 0 && parts[last].Type == kind {
			parts[last].Value += part.Value
			continue
		}
		parts = append(parts, part)
		if kind == "second" && f.FractionalDigits > 0 {
			parts = append(parts, Part{"literal", f.Locale.Styles["decimal"].Decimal}, Part{"fractionalSecond", f.field(t, "fractionalSecond", "")})
		}
	}
	return parts
}

func (f *DateFormat) field(t time.Time, kind, argument string) string {
	var n int
	switch kind {
	case "literal":
		return argument
	case "timeZoneName":
		if f.TimeStyle == "full" {
			return f.Locale.ZoneText(t, "long")
		}
		return f.Locale.ZoneText(t, f.TimeZoneName)
	case "fractionalSecond":
		return fmt.Sprintf("%03d", t.Nanosecond()/1e6)[:f.FractionalDigits]
	case "year":
		n = max(t.Year(), 1-t.Year())
	case "month":
		n = int(t.Month())
	case "day":
		n = t.Day()
	case "weekday":
		n = int(t.Weekday()) + 1
	case "dayPeriod":
		n = t.Hour() + 1
	case "hour":
		n = onClock(t.Hour(), f.HourCycle)
	case "minute":
		n = t.Minute()
	case "second":
		n = t.Second()
	}
	if list, named := strings.CutPrefix(argument, "#"); named {
		i, _ := strconv.Atoi(list)
		return f.Locale.Names[i][n-1]
	}
	if argument == "2" {
		return strconv.Itoa(100 + n%100)[1:]
	}
	return strconv.Itoa(n)
}

func onClock(hour int, cycle string) int {
	switch cycle {
	case "h11":
		return hour % 12
	case "h12":
		return cmp.Or(hour%12, 12)
	case "h24":
		return cmp.Or(hour, 24)
	}
	return hour
}
