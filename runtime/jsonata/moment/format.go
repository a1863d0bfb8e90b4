package moment

import (
	"strconv"
	"strings"
	"time"
)

// Formatter returns a function that writes a time by a format string, in the
// local time zone and in English.
func Formatter(layout string) func(time.Time) string {
	l := english()
	tokens := l.tokens(layout)
	return func(t time.Time) string { return moment{Time: t.Local(), valid: true, locale: l}.write(tokens) }
}

func (m moment) format(layout string) string {
	switch {
	case !m.valid:
		return m.locale.invalid
	case layout == "" && m.isUTC():
		layout = "YYYY-MM-DDTHH:mm:ss[Z]"
	case layout == "":
		layout = "YYYY-MM-DDTHH:mm:ssZ"
	}
	return m.write(m.locale.tokens(layout))
}

func (m moment) write(tokens []token) string {
	var text strings.Builder
	text.Grow(32)
	dashed := false
	for i := 2; i < len(tokens) && m.locale.dashesDropDot; i++ {
		dashed = dashed || tokens[i-2].text+tokens[i-1].text+tokens[i].text == "-MMM-"
	}
	for _, t := range tokens {
		piece := m.piece(t)
		if dashed && t.text == "MMM" {
			piece = strings.TrimSuffix(piece, ".")
		}
		text.WriteString(piece)
	}
	return text.String()
}

func padded(n, width int) string {
	if n < 0 {
		return "-" + padded(-n, width)
	}
	digits := strconv.Itoa(n)
	return strings.Repeat("0", max(0, width-len(digits))) + digits
}

func signed(n, width int) string {
	if n < 0 {
		return padded(n, width)
	}
	return "+" + padded(n, width)
}

func (m moment) piece(t token) string {
	if names := m.locale.namesFor(t); names != nil {
		if t.letter == 'M' {
			return names[m.Month()-1]
		}
		return names[m.Weekday()]
	}
	switch t.letter {
	case 0:
		return t.text
	case 'h':
		return padded((m.Hour()+11)%12+1, t.count)
	case 'k':
		return padded((m.Hour()+23)%24+1, t.count)
	case 'A':
		return m.locale.meridiem(m.Hour()*100 + m.Minute())
	case 'a':
		return strings.ToLower(m.locale.meridiem(m.Hour()*100 + m.Minute()))
	case 'S':
		return (padded(m.get(millisecond), 3) + "000000")[:t.count]
	case 'x':
		return strconv.FormatInt(m.UnixMilli(), 10)
	case 'X':
		return strconv.FormatInt(m.Unix(), 10)
	case 'z':
		return m.zoneName(t.count == 2)
	case 'Z':
		text := signed(m.offset()/60*100+m.offset()%60, 4)
		if t.count == 1 {
			return text[:3] + ":" + text[3:]
		}
		return text
	case 'N', 'y':
		return m.era(t)
	}
	return m.number(t)
}

func (m moment) number(t token) string {
	u := t.unit()
	n := m.get(u)
	if u == month {
		n++
	}
	switch isYear := u == year || u == weekYear || u == isoWeekYear; {
	case t.ordinal:
		return m.locale.ordinal(n, u)
	case u == dayOfYear:
		return padded(n, 2*t.count-5)
	case isYear && t.count == 2:
		return padded(n%100, 2)
	case isYear && (t.count == 6 || t.count == 1 && n > 9999):
		return signed(n, t.count)
	case isYear:
		return padded(n, max(t.count, 4))
	}
	return padded(n, t.count)
}

func (m moment) era(t token) string {
	short, long, n := "AD", "Anno Domini", m.Year()
	if n < 1 {
		short, long, n = "BC", "Before Christ", 1-n
	}
	switch {
	case t.ordinal:
		return m.locale.ordinal(n, year)
	case t.letter == 'y':
		return padded(n, t.count)
	case t.count == 4:
		return long
	}
	return short
}

func (m moment) zoneName(long bool) string {
	switch name, _ := m.Zone(); {
	case m.isLocal():
		return ""
	case name != "":
		return name
	case long:
		return "Coordinated Universal Time"
	}
	return "UTC"
}
