package moment

import (
	"strconv"
	"strings"

	"duckflow/runtime/jsonata/picture"
)

// locale is the words and habits of a language. Weekdays start at Sunday.
type locale struct {
	name                      string
	months, shortMonths       []string
	days, shortDays, tinyDays []string
	dashesDropDot             bool     // -MMM- writes a short month without its dot
	long                      []string // LT, LTS, L, LL, LLL and LLLL
	short                     []string // l to llll, where they do not follow from those
	weeks                     weekRule
	ordinal                   func(n int, u unit) string
	meridiem                  func(hhmm int) string
	future, past              string
	// spans are a few seconds, then one and several minutes, hours, days, months
	// and years; bareSpans are those without future or past, if they differ.
	spans, bareSpans []string
	calendar         []string // by calendarKeys
	invalid          string
	layouts          map[string][]token
}

func (l *locale) namesFor(t token) []string {
	switch {
	case t.letter == 'M' && t.count > 2:
		return l.allNames(month)[4-t.count]
	case t.letter == 'd' && t.count > 1:
		return l.allNames(day)[4-t.count]
	}
	return nil
}

func (l *locale) allNames(u unit) [][]string {
	if u == month {
		return [][]string{l.months, l.shortMonths}
	}
	return [][]string{l.days, l.shortDays, l.tinyDays}
}

func list(items string) []string { return strings.Split(items, "|") }

// names sets the months, short months, days, short days and shortest days.
func (l *locale) names(months, shortMonths, days, shortDays, tinyDays string) {
	l.months, l.shortMonths = strings.Fields(months), strings.Fields(shortMonths)
	l.days, l.shortDays, l.tinyDays = strings.Fields(days), strings.Fields(shortDays), strings.Fields(tinyDays)
}

// formats sets the long formats of a locale that writes a date and then a time.
func (l *locale) formats(clock, numeric, written, beforeClock, beforeDate string) {
	both := written + beforeClock + clock
	l.long = []string{clock, strings.Replace(clock, "mm", "mm:ss", 1), numeric, written, both, "dddd" + beforeDate + both}
}

func (l *locale) relative(future, past, spans string) {
	l.future, l.past, l.spans = future, past, list(spans)
}

// ending makes ordinals of a number and what suffix gives for it.
func ending(suffix func(n int, u unit) string) func(int, unit) string {
	return func(n int, u unit) string { return strconv.Itoa(n) + suffix(n, u) }
}

func always(suffix string) func(int, unit) string {
	return ending(func(int, unit) string { return suffix })
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func english() *locale {
	l := &locale{
		name: "en", weeks: weekRule{0, 1}, invalid: "Invalid date", layouts: map[string][]token{},
		ordinal:  ending(func(n int, _ unit) string { return picture.OrdinalSuffix(n) }),
		meridiem: func(hhmm int) string { return either(hhmm < 1200, "AM", "PM") },
		calendar: list("[Last] dddd [at] LT|[Yesterday at] LT|[Today at] LT|[Tomorrow at] LT|dddd [at] LT"),
	}
	l.names("January February March April May June July August September October November December",
		"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
		"Sunday Monday Tuesday Wednesday Thursday Friday Saturday", "Sun Mon Tue Wed Thu Fri Sat", "Su Mo Tu We Th Fr Sa")
	l.formats("h:mm A", "MM/DD/YYYY", "MMMM D, YYYY", " ", ", ")
	l.relative("in %s", "%s ago", "a few seconds|a minute|%d minutes|an hour|%d hours|a day|%d days|a month|%d months|a year|%d years")
	return l
}

// findLocale returns the locale for a tag such as en-GB or de_CH, that of its
// language if the region has none, or nil.
func findLocale(tag string) *locale {
	tag = strings.ReplaceAll(strings.ToLower(tag), "_", "-")
	language, _, _ := strings.Cut(tag, "-")
	l := english()
	if language != "en" {
		l.weeks, l.calendar = isoWeeks, nil
	}
	if !l.speak(language) {
		return nil
	}
	if l.name = language; l.settle(tag) {
		l.name = tag
	}
	// Chinese has no form that suits all its regions.
	if l.name == "zh" {
		return nil
	}
	return l
}

// settle applies the habits of a region, and reports whether it has any.
func (l *locale) settle(tag string) bool {
	switch tag {
	case "en-gb", "en-ie":
		l.weeks = isoWeeks
		l.formats("HH:mm", "DD/MM/YYYY", "D MMMM YYYY", " ", either(tag == "en-gb", ", ", " "))
	case "en-au", "en-nz", "en-in":
		l.weeks = map[string]weekRule{"en-au": {0, 4}, "en-nz": isoWeeks, "en-in": {0, 1}}[tag]
		l.formats("h:mm A", "DD/MM/YYYY", "D MMMM YYYY", " ", ", ")
	case "en-ca":
		l.long[2] = "YYYY-MM-DD"
	case "de-at":
		l.months[0], l.shortMonths[0] = "Jänner", "Jän."
	case "de-ch":
		l.shortDays = l.tinyDays
	case "fr-ca", "fr-ch":
		l.ordinal = frenchOrdinal("e")
		if l.long[2] = "DD.MM.YYYY"; tag == "fr-ca" {
			l.long[2], l.weeks = "YYYY-MM-DD", weekRule{0, 1}
		}
	case "es-mx":
		l.weeks = weekRule{0, 4}
	case "nl-be":
		l.long[2] = "DD/MM/YYYY"
	case "pt-br":
		l.weeks, l.invalid, l.spans[0] = weekRule{0, 1}, "Data inválida", "poucos segundos"
		l.days = strings.Fields(strings.ToLower(strings.Join(l.days, " ")))
		l.shortDays, l.tinyDays = strings.Fields("dom seg ter qua qui sex sáb"), strings.Fields("do 2ª 3ª 4ª 5ª 6ª sá")
		l.formats("HH:mm", "DD/MM/YYYY", "D [de] MMMM [de] YYYY", " [às] ", ", ")
	case "zh-cn":
	default:
		return false
	}
	return true
}
