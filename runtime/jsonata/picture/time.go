package picture

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
)

// part is literal text or, if component is set, a marker such as [MNn,*-3].
type part struct {
	text      string
	component byte
	names     string // N, n or Nn when the component is written by name
	integer   *integer
	maxWidth  int
	zulu      bool // an offset of zero is written Z
}

func parseTimePicture(picture string) ([]part, error) {
	if err := checkLength(len(picture)); err != nil {
		return nil, err
	}
	parts := make([]part, 0, 2*strings.Count(picture, "[")+1)
	for picture != "" {
		literal, rest, opens := strings.Cut(picture, "[")
		literal = strings.ReplaceAll(literal, "]]", "]")
		if strings.HasPrefix(rest, "[") {
			literal, rest, opens = literal+"[", rest[1:], false
		}
		if literal != "" {
			parts = append(parts, part{text: literal})
		}
		if picture = rest; !opens {
			continue
		}
		marker, after, closed := strings.Cut(rest, "]")
		if !closed {
			return nil, mistake("D3135", "a [ in the picture is not closed")
		}
		parts, picture = append(parts, part{text: strings.Join(strings.Fields(marker), ""), component: '?'}), after
	}
	for i := range parts {
		if parts[i].component != 0 {
			if err := parts[i].parseMarker(); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}

func (p *part) parseMarker() (err error) {
	if p.text == "" || !strings.ContainsAny(p.text[:1], "YMDdFWwXxHhPmsfZzCE") {
		return mistake("D3132", "[%s] is not a part of a date or time", p.text)
	}
	p.component = p.text[0]
	style, minWidth := p.text[1:], 0
	if comma := strings.LastIndexByte(style, ','); comma >= 0 {
		least, most, _ := strings.Cut(style[comma+1:], "-")
		minWidth, _ = strconv.Atoi(least) // "*" is no bound
		p.maxWidth, _ = strconv.Atoi(most)
		style = style[:comma]
	}
	modifier := ""
	if last := len(style) - 1; last > 0 && strings.ContainsAny(style[last:], "atco") {
		style, modifier = style[:last], style[last:]
	}
	style, p.zulu = cmp.Or(style, defaultStyle(p.component)), modifier == "t"
	if style[0] == 'n' || style[0] == 'N' {
		if p.names = style[:min(2, len(style))]; !strings.ContainsAny(p.text[:1], "MxFPCE") {
			return mistake("D3133", "[%s] has no name; only months and days do", p.text)
		}
		return nil
	}
	if p.integer, err = parseIntegerPicture(style + ";" + modifier); err != nil {
		return err
	}
	p.integer.required = max(p.integer.required, minWidth)
	if p.component == 'Y' {
		if p.maxWidth > 0 {
			p.integer.required = p.maxWidth
		} else if digits := p.integer.required + p.integer.optional; digits >= 2 && p.integer.style == decimal {
			p.maxWidth = digits
		}
	}
	return checkLength(p.integer.required)
}

func defaultStyle(component byte) string {
	switch component {
	case 'F', 'P', 'C', 'E':
		return "n"
	case 'm', 's':
		return "01"
	case 'Z', 'z':
		return "01:01"
	}
	return "1"
}

// FormatTime writes t in its own time zone.
func FormatTime(t time.Time, picture string) (string, error) {
	parts, err := parseTimePicture(picture)
	var text strings.Builder
	for _, p := range parts {
		switch p.component {
		case 0:
			text.WriteString(p.text)
		case 'C', 'E':
			text.WriteString("ISO")
		case 'Z', 'z':
			if p.integer.grouping.interval() == 0 && (p.integer.required < 1 || p.integer.required > 4) {
				return "", mistake("D3134", "a time zone is written with one to four digits")
			}
			text.WriteString(p.formatOffset(t))
		default:
			text.WriteString(p.format(componentOf(t, p.component)))
		}
	}
	return text.String(), err
}

func (p *part) format(n int) string {
	switch {
	case p.component == 'P' && p.names == "N":
		return [...]string{"AM", "PM"}[n]
	case p.component == 'P':
		return [...]string{"am", "pm"}[n]
	case p.names != "":
		return inCase(p.name(n), p.names)
	case p.component == 'Y' && p.maxWidth > 0:
		return p.integer.format(math.Mod(float64(n), math.Pow10(p.maxWidth)))
	}
	return p.integer.format(float64(n))
}

// name returns the name of a month or a day, cut to the marker's width.
func (p *part) name(n int) string {
	name := time.Month(n).String()
	if p.component == 'F' {
		name = time.Weekday(n % 7).String()
	}
	if p.maxWidth > 0 {
		return name[:min(len(name), p.maxWidth)]
	}
	return name
}

func (p *part) formatOffset(t time.Time) string {
	_, seconds := t.Zone()
	if seconds == 0 && p.zulu {
		return "Z"
	}
	text := "+"
	if seconds < 0 {
		text, seconds = "-", -seconds
	}
	if p.component == 'z' {
		text = "GMT" + text
	}
	hours, minutes := seconds/3600, seconds/60%60
	if p.integer.grouping.interval() > 0 || p.integer.required > 2 {
		return text + p.integer.format(float64(hours*100+minutes))
	}
	if text += p.integer.format(float64(hours)); minutes != 0 {
		text += ":" + strconv.Itoa(100 + minutes)[1:]
	}
	return text
}

func componentOf(t time.Time, component byte) int {
	weekday := (int(t.Weekday())+6)%7 + 1
	// A week belongs to the month and the year of its Thursday.
	thursday := func() time.Time { return t.AddDate(0, 0, 4-weekday) }
	switch component {
	case 'Y':
		return t.Year()
	case 'M':
		return int(t.Month())
	case 'D':
		return t.Day()
	case 'd':
		return t.YearDay()
	case 'F':
		return weekday
	case 'X':
		return thursday().Year()
	case 'x':
		return int(thursday().Month())
	case 'W':
		return (thursday().YearDay() + 6) / 7
	case 'w':
		return (thursday().Day() + 6) / 7
	case 'H':
		return t.Hour()
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'P':
		return t.Hour() / 12
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	}
	return t.Nanosecond() / 1e6
}
