// Package isotime reads ISO 8601 instants, periods and intervals.
package isotime

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var instant = regexp.MustCompile(`^([-+]?\d{4,6})(?:-(\d\d?)(?:-(\d\d?))?)?` +
	`(?:[T ](\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?)?)? ?(?:Z|UTC|([-+])(\d\d)(?::?(\d\d))?)?$`)

// ParseInstant reads a time of any precision from a year down. With no offset it is in UTC.
func ParseInstant(text string) (time.Time, error) {
	m := instant.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if m != nil {
		month, day := number(cmp.Or(m[2], "1")), number(cmp.Or(m[3], "1"))
		t := time.Date(number(m[1]), time.Month(month), day, number(m[4]), number(m[5]), number(m[6]), nanoseconds(m[7]), time.UTC)
		if int(t.Month()) == month && t.Day() == day && t.Hour() == number(m[4]) && t.Minute() == number(m[5]) {
			return t.Add(-time.Duration(number(m[8]+m[9])*60+number(m[8]+m[10])) * time.Minute), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not an ISO 8601 time such as 2024-05-01T12:00:00Z", text)
}

// ParseInstantOrMillis also reads milliseconds since 1970, if there are too many digits for a year or a date.
func ParseInstantOrMillis(text string) (time.Time, error) {
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil && millis >= 1e11 {
		return time.UnixMilli(millis).UTC(), nil
	}
	return ParseInstant(text)
}

// number is 0 for a part that is left out.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

// Period is a length of time on the calendar.
type Period struct {
	Months, Days int
	Time         time.Duration
}

var period = regexp.MustCompile(`^P(?:(\d{1,5})Y)?(?:(\d{1,6})M)?(?:(\d{1,6})W)?(?:(\d{1,7})D)?` +
	`(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})(?:[.,](\d{1,9}))?S)?)?$`)

// ParsePeriod reads a period such as P1M or PT1H30M.
func ParsePeriod(text string) (Period, error) {
	m := period.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if m == nil || strings.Join(m[1:], "") == "" {
		return Period{}, fmt.Errorf("%q is not an ISO 8601 period such as P1D or PT15M", text)
	}
	seconds := number(m[5])*3600 + number(m[6])*60 + number(m[7])
	return Period{12*number(m[1]) + number(m[2]), 7*number(m[3]) + number(m[4]), time.Duration(seconds)*time.Second + time.Duration(nanoseconds(m[8]))}, nil
}

// After returns the time that is the period later than t. A month after 31 January is February's last day.
func (p Period) After(t time.Time) time.Time {
	moved := t.AddDate(0, p.Months, 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved.AddDate(0, 0, p.Days).Add(p.Time)
}

// Before returns the time that is the period earlier than t.
func (p Period) Before(t time.Time) time.Time { return Period{-p.Months, -p.Days, -p.Time}.After(t) }

// ParseInterval reads start/end, start/period or period/end.
func ParseInterval(text string) (start, end time.Time, err error) {
	first, second, found := strings.Cut(text, "/")
	if !found {
		return start, end, fmt.Errorf("%q is not an ISO 8601 interval such as 2024-05-01/2024-06-01", text)
	}
	start, startErr := ParseInstant(first)
	end, endErr := ParseInstant(second)
	if p, err := ParsePeriod(first); err == nil {
		start, startErr = p.Before(end), nil
	} else if p, err := ParsePeriod(second); err == nil {
		end, endErr = p.After(start), nil
	}
	if err = cmp.Or(startErr, endErr); err == nil && end.Before(start) {
		err = fmt.Errorf("the interval %q ends before it starts", text)
	}
	return start, end, err
}
