package picture

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// TimeParser reads times that are written by one picture.
type TimeParser struct {
	parts   []part
	pattern *regexp.Regexp
}

// NewTimeParser prepares a picture for $toMillis.
func NewTimeParser(picture string) (*TimeParser, error) {
	parts, err := parseTimePicture(picture)
	if err != nil {
		return nil, err
	}
	pattern := "(?i)^"
	for i, p := range parts {
		if p.component == 'C' || p.component == 'E' {
			return nil, mistake("D3133", "[%s] cannot be parsed", p.text)
		}
		// Only their widths can tell apart two numbers that touch.
		touches := i+1 < len(parts) && parts[i+1].integer != nil && !parts[i+1].isOffset()
		pattern += "(" + p.pattern(touches) + ")"
	}
	compiled, err := regexp.Compile(pattern + "$")
	if err != nil {
		return nil, mistake("D3136", "times cannot be parsed by this picture: %v", err)
	}
	return &TimeParser{parts, compiled}, nil
}

func (p *part) isOffset() bool { return p.component == 'Z' || p.component == 'z' }

func (p *part) pattern(fixedWidth bool) string {
	switch {
	case p.component == 0:
		return regexp.QuoteMeta(p.text)
	case p.isOffset():
		pattern := "[-+][0-9]+"
		if p.integer.grouping.interval() > 0 {
			pattern += regexp.QuoteMeta(p.integer.grouping[0].mark) + "[0-9]+"
		}
		if p.component == 'z' {
			pattern = "GMT" + pattern
		}
		if p.zulu {
			pattern += "|Z"
		}
		return pattern
	case p.integer == nil || p.component == 'P':
		return "[a-z]+"
	case fixedWidth && p.component != 'f':
		return p.integer.pattern(p.integer.required)
	}
	return p.integer.pattern(0)
}

// read returns the number that text stands for, or false.
func (p *part) read(text string) (int, bool) {
	switch {
	case p.isOffset():
		return offsetMinutes(text), true
	case p.component == 'P':
		if strings.EqualFold(text, "pm") {
			return 1, true
		}
		return 0, strings.EqualFold(text, "am")
	case p.component == 'f':
		millis, err := strconv.Atoi((text + "00")[:3])
		return millis, err == nil
	case p.integer != nil:
		n := p.integer.parse(text)
		return int(n), math.Abs(n) < math.MaxInt32
	}
	for n := 1; n <= 12; n++ {
		if strings.EqualFold(p.name(n), text) {
			return n, true
		}
	}
	return 0, false
}

func offsetMinutes(text string) int {
	numbers := strings.FieldsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
	if len(numbers) == 1 && len(numbers[0]) > 2 {
		numbers = []string{numbers[0][:2], numbers[0][2:]}
	}
	numbers = append(numbers, "0", "0")
	hours, _ := strconv.Atoi(numbers[0])
	minutes, _ := strconv.Atoi(numbers[1])
	if strings.Contains(text, "-") {
		return -hours*60 - minutes
	}
	return hours*60 + minutes
}

// Parse returns nil if text does not fit the picture. Larger parts that the
// picture lacks are those of now, and smaller ones are at their least.
func (t *TimeParser) Parse(text string, now time.Time) (*time.Time, error) {
	match := t.pattern.FindStringSubmatch(text)
	if match == nil {
		return nil, nil
	}
	found := map[byte]int{}
	for i, p := range t.parts {
		if p.component == 0 {
			continue
		}
		n, ok := p.read(match[i+1])
		if !ok {
			return nil, nil
		}
		found[p.component] = n
	}
	if len(found) == 0 {
		return nil, nil
	}
	return assemble(found, now.UTC())
}

func assemble(found map[byte]int, now time.Time) (*time.Time, error) {
	has := func(component byte) bool {
		_, ok := found[component]
		return ok
	}
	if !has('Y') && !has('M') && !has('D') && (has('X') || has('x') || has('W') || has('w')) {
		return nil, mistake("D3136", "a date cannot be parsed from its week")
	}
	if has('h') && !has('H') {
		found['H'] = found['h']%12 + 12*found['P']
	}
	if has('d') && !has('M') && !has('D') {
		found['M'], found['D'] = 1, found['d']
	}
	started, ended := false, false
	for _, component := range []byte("YMDHmsf") {
		switch {
		case has(component) && ended:
			return nil, mistake("D3136", "the picture leaves out a part of the date or time between two others")
		case has(component):
			started = true
		case !started:
			found[component] = componentOf(now, component)
		default:
			if ended = true; component == 'M' || component == 'D' {
				found[component] = 1
			}
		}
	}
	year := found['Y']
	if year >= 0 && year < 100 {
		year += 1900 // as JavaScript's Date.UTC does
	}
	return new(time.Date(year, time.Month(max(found['M'], 1)), found['D'],
		found['H'], found['m']-found['Z']-found['z'], found['s'], found['f']*1e6, time.UTC)), nil
}
